"""A whole tower as one CPU kernel, which takes a few boards at a time through every layer."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn

from goleague.selfplay.jit import Array, helper, kernel
from goleague.selfplay.networks.layers import Block, Tower
from goleague.selfplay.networks.vectors import LANES, add_times, load, plus, spread, store
from goleague.selfplay.networks.winograd import GROUP, convolve, transformed

_POINTS_AT_ONCE = 700  # Their activations fit in the second-level cache beside a layer's weights.


class _Layers(NamedTuple):
    """Every layer is padded to one width, in whole vectors."""

    weights: Array  # [convolution, ...], as `convolve` takes them
    biases: Array  # [convolution, channel]
    pooled: Array  # [block, input, output]; zeros for a block without pooling
    has_pooling: Array  # [block]
    is_residual: bool
    before: Array
    after: Array


class FusedTower(nn.Module):
    """Stands in for a `Tower` whose units are folded. It serves one thread at a time."""

    def __init__(self, tower: Tower) -> None:
        super().__init__()
        self.features, self._channels = tower.features, tower.stem.conv.out_channels
        width = -(-max(self._channels, tower.stem.conv.in_channels) // LANES) * LANES
        blocks = cast(list[Block], list(tower.blocks))
        units = [tower.stem, *(unit for block in blocks for unit in (block.first, block.second))]
        weights = _stacked([unit.conv.weight for unit in units], width, width, 3, 3)
        pooled = [block.pooled.weight.T if block.pooled else None for block in blocks]
        self._layers = _Layers(
            weights=_aligned(np.array([transformed(layer) for layer in weights])),
            biases=_stacked([unit.conv.bias for unit in units], width),
            pooled=_stacked(pooled, width, width),
            has_pooling=np.array([bool(block.pooled) for block in blocks], np.bool_),
            is_residual=all(block.residual for block in blocks),
            before=_aligned(np.zeros((25, GROUP, width))),
            after=_aligned(np.zeros((25, GROUP, width))),
        )

    def forward(self, planes: Tensor, features: Tensor | None) -> Tensor:
        count, size, width = len(planes), planes.shape[2], self._layers.biases.shape[1]
        biases = np.tile(self._layers.biases[0], (count, 1))
        if self.features and features is not None:
            biases[:, : self._channels] += self.features(features).numpy()
        out = torch.empty(count, size, size, width)
        spare = torch.empty(max(1, _POINTS_AT_ONCE // size**2), size, size, width)
        by_point = planes.permute(0, 2, 3, 1).contiguous()
        _run(self._layers, by_point.numpy(), biases, out.numpy(), spare.numpy())
        return out.permute(0, 3, 1, 2)[:, : self._channels]


def _stacked(tensors: Sequence[Tensor | None], *shape: int) -> Array:
    stack = np.zeros((len(tensors), *shape), np.float32)
    for padded, tensor in zip(stack, tensors, strict=True):
        if tensor is not None:
            padded[tuple(map(slice, tensor.shape))] = tensor.numpy()
    return stack


def _aligned(array: Array) -> Array:
    """torch's memory starts on a cache line, and NumPy's need not."""
    return torch.empty(array.shape).copy_(torch.from_numpy(array)).numpy()


@kernel
def _run(layers: _Layers, planes: Array, biases: Array, out: Array, spare: Array) -> None:
    """`biases` are the first layer's, for each board. They are overwritten."""
    weights, before, after = layers.weights, layers.before, layers.after
    plain = bool(0)  # A literal would have `convolve` compiled twice.
    for first in range(0, len(out), len(spare)):
        boards = slice(first, first + len(spare))
        x, bias = out[boards], biases[boards]
        y = spare[: len(x)]
        _widen(planes[boards], y)
        convolve(y, weights[0], bias, plain, x, before, after)
        for block in range(len(layers.pooled)):
            layer = 2 * block + 1
            convolve(x, weights[layer], layers.biases[layer : layer + 1], plain, y, before, after)
            second = layers.biases[layer + 1 : layer + 2]
            if layers.has_pooling[block]:
                _pool(y, layers.pooled[block], second[0], bias, before[0, 0])
                second = bias
            convolve(y, weights[layer + 1], second, layers.is_residual, x, before, after)


@helper
def _widen(planes: Array, wide: Array) -> None:
    for start in range(0, wide.size, LANES):
        store(wide, start, spread(0.0))
    for board, row, column in np.ndindex(planes.shape[:3]):
        source, target = planes[board, row, column], wide[board, row, column]
        for plane in range(len(source)):
            target[plane] = source[plane]


@helper
def _pool(x: Array, matrix: Array, usual: Array, biases: Array, sums: Array) -> None:
    """Each board's bias: the usual one, plus the matrix times its mean. `sums` is scratch."""
    points, width = x.shape[1] * x.shape[2], x.shape[3]
    for board in range(len(x)):
        for channel in range(0, width, LANES):
            total = spread(0.0)
            for point in range(board * points, (board + 1) * points):
                total = plus(total, load(x, point * width + channel))
            store(sums, channel, total)
        for channel in range(0, width, LANES):
            total = load(usual, channel)
            for k in range(width):
                total = add_times(total, sums[k] / points, load(matrix, k * width + channel))
            store(biases, board * width + channel, total)
