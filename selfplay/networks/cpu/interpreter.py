"""Run all the steps of a network, from its inputs to its outputs, in one call."""

import numpy as np

from goleague.selfplay.core.jit import Array, Record, helper, kernel
from goleague.selfplay.networks.cpu import elementwise
from goleague.selfplay.networks.cpu.products import matmul, scatter
from goleague.selfplay.networks.cpu.steps import Op
from goleague.selfplay.networks.cpu.transforms import CELLS
from goleague.selfplay.networks.cpu.vectors import HAS_INT16, WIDE
from goleague.selfplay.networks.cpu.winograd import GROUP, convolve


def scratch_size(stride: int, chunk: int, channels: int) -> int:
    """Return how many float32 `run_steps` needs, if no convolution has more than `channels`."""
    return GROUP * (2 * CELLS * channels + WIDE) + chunk * stride


@kernel
def run_steps(
    steps: Array,
    weights: Array,
    is_int16: bool,
    inputs: Array,
    outputs: Array,
    scratch: Array,
    stride: int,
    chunk: int,
    channels: int,
) -> None:
    """`inputs` and `outputs` have a row for each position.

    The positions go through all the steps `chunk` at a time, and each has `stride` of memory.
    """
    cells = GROUP * CELLS * channels
    before, after = scratch[:cells], scratch[cells : 2 * cells]
    magnitudes, memory = scratch[2 * cells :], scratch[2 * cells + GROUP * WIDE :]
    for first in range(0, len(inputs), chunk):
        count = min(chunk, len(inputs) - first)
        for step in steps:
            if step.op != Op.WINOGRAD:
                if step.op == Op.MATMUL:
                    matmul(step, weights, memory, stride, count)
                for index in range(count):
                    rows = inputs[first + index], outputs[first + index]
                    _run_step(step, weights, memory, index * stride, *rows)
            elif HAS_INT16 and is_int16:
                pairs, shorts = weights.view(np.int32), before.view(np.int16)
                convolve(step, weights, pairs, memory, stride, count, shorts, after, magnitudes)
            else:
                convolve(step, weights, weights, memory, stride, count, before, after, magnitudes)


@helper
def _run_step(
    step: Record, weights: Array, memory: Array, base: int, inputs: Array, outputs: Array
) -> None:
    """Do all that is left of a step for the position whose memory is at `base`."""
    op, y = step.op, memory[base + step.y :]
    if op == Op.SCATTER:
        scatter(step, weights, memory, base)
    if op <= Op.AFFINE:
        elementwise.affine(step, weights, memory, base, step.x if op == Op.AFFINE else step.y)
    elif op <= Op.MAXIMUM:
        elementwise.combine(step, memory, base)
    elif op <= Op.MISH:
        elementwise.activate(step, memory, base)
    elif op <= Op.LOG_SOFTMAX:
        elementwise.apply_function(step, memory, base)
    elif op <= Op.MAX_ROWS:
        elementwise.reduce_rows(step, memory, base)
    elif op == Op.GATHER:
        elementwise.gather(step, weights.view(np.int32), memory, base)
    elif op == Op.FILL:
        elementwise.copy_rows(weights[step.weights :], step.outputs, y, step.outputs, step.rows)
    elif op == Op.READ:
        elementwise.copy_rows(inputs[step.x :], step.channels, y, step.outputs, step.rows)
    else:
        x = memory[base + step.x :]
        elementwise.copy_rows(x, step.channels, outputs[step.y :], step.channels, 1)
