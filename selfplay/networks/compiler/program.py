"""Run compiled networks on arrays."""

import math
import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.core.jit import Array
from goleague.selfplay.networks.compiler.plan import Plan, aligned_zeros
from goleague.selfplay.networks.cpu.interpreter import run_steps, scratch_size

# A small chunk of positions keeps its activations in the cache. A large one loads each weight less
# often, which matters more if the weights do not fit there. Each has at most so many positions and
# so many tiles.
_SMALL_CHUNK, _LARGE_CHUNK, _LARGE_WEIGHTS_BYTES = (6, 48), (24, 96), 16 << 20


class Program(NamedTuple):
    """A plan with one checkpoint's weights. Any thread may run it."""

    plan: Plan
    weights: Array

    def __call__(self, *inputs: Tensor) -> list[Tensor | None]:
        outputs = run_programs([self], [len(inputs[0])], [x.numpy() for x in inputs])
        return [None if y is None else torch.from_numpy(y) for y in outputs]


def run_programs(
    programs: Sequence[Program], counts: Sequence[int], inputs: Sequence[Array]
) -> list[Array | None]:
    """Give each program its count of the positions, in turn. All must have the same shapes."""
    first, start = programs[0].plan, 0
    if tuple(x.shape[1:] for x in inputs) != first.input_shapes:
        raise PlayerError(f"its inputs had the shapes {first.input_shapes}, and now have others.")
    rows = _as_rows(inputs)
    sizes = [0 if shape is None else math.prod(shape) for shape in first.output_shapes]
    outputs = np.empty((len(rows), sum(sizes)), np.float32)
    for (plan, weights), count in zip(programs, counts, strict=True):
        positions, tiles = _LARGE_CHUNK if weights.nbytes > _LARGE_WEIGHTS_BYTES else _SMALL_CHUNK
        chunk = min(count, positions, max(1, tiles // plan.tiles))
        layout, end = (plan.stride, chunk, plan.channels), start + count
        arrays = rows[start:end], outputs[start:end], _SCRATCH.of(scratch_size(*layout))
        run_steps(plan.steps, weights, plan.is_int16, *arrays, *layout)
        start = end
    results: list[Array | None] = []
    for shape, size in zip(first.output_shapes, sizes, strict=True):
        results.append(None if shape is None else outputs[:, :size].copy().reshape(-1, *shape))
        outputs = outputs[:, size:]
    return results


def _as_rows(inputs: Sequence[Array]) -> Array:
    """Put all of each position's inputs in one row of float32, with the channels last."""
    moved = (x.transpose(0, 2, 3, 1) if x.ndim == 4 else x for x in inputs)
    rows = np.concatenate([x.reshape(len(x), -1) for x in moved], axis=1, dtype=np.float32)
    return np.ascontiguousarray(rows)  # The kernels ignore strides.


class _ProgramScratch(threading.local):
    """Memory that all the programs of a thread share, so that it stays in the cache."""

    def __init__(self) -> None:
        self._memory = np.zeros(0, np.float32)

    def of(self, size: int) -> Array:
        if size > len(self._memory):
            self._memory = aligned_zeros(size)
        return self._memory


_SCRATCH = _ProgramScratch()
