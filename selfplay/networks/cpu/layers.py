"""The layers that trunks are rebuilt from.

They work on float32 *boards* [board, row, column, channel], whose channels are padded with zeros
to a whole number of wide vectors.
"""

import math
import threading

import numpy as np
import torch
from torch import Tensor, nn

from goleague.selfplay.core.jit import Array, inline, kernel
from goleague.selfplay.networks.cpu.transforms import CELLS, weight_cells
from goleague.selfplay.networks.cpu.vectors import (
    LANES,
    WIDE,
    add_times,
    at_least,
    broadcast,
    load,
    plus,
    store,
    times,
)
from goleague.selfplay.networks.cpu.winograd import GROUP, RANGE, convolve

_LARGEST_SUM = 2**31 - 1


class Convolution:
    """A 3×3 convolution, in float32 or int16.

    Given a `relu_scale`, it takes relu(scale × x + shift) for its input. If a board has more
    channels than the weights have, it reads the first ones.
    """

    def __init__(
        self,
        weights: Tensor,
        dtype: torch.dtype,
        relu_scale: Array | None = None,
        bias: Tensor | None = None,
        ends_in_relu: bool = False,
    ) -> None:
        self._cell_type = np.int16 if dtype == torch.int16 else np.float32
        arrange = _in_int16 if dtype == torch.int16 else _in_float32
        cells, self._unit = arrange(padded(weights, axes=2))
        self._weights, self.bias = _aligned(cells), _bias(bias, len(weights))
        self._shift = _bias(None, weights.shape[1])
        self._scale = self._shift[0] + 1 if relu_scale is None else relu_scale
        self._floor_in, self._floor_out = _floor(relu_scale is not None), _floor(ends_in_relu)

    def __call__(
        self,
        x: Array,
        onto: Array | None = None,
        shift: Array | None = None,
        bias: Array | None = None,
    ) -> Array:
        """Convolve `x`.

        `onto` is a skip connection, and is overwritten. `shift` and `bias` have one row, or one for
        each board.
        """
        y = empty(*x.shape[:3], len(self._unit)) if onto is None else onto
        convolve(
            *(x, self._scale, self._shift if shift is None else shift, self._floor_in),
            *(self._weights, self._unit, self.bias if bias is None else bias),
            *(onto is not None, self._floor_out, y),
            *_SCRATCH.of(len(self._scale), len(self._unit), self._cell_type),
        )
        return y


class Stem:
    """A first convolution, of any size. Few of its inputs are not 0, and it visits only those."""

    def __init__(
        self, convolution: nn.Conv2d, features: nn.Linear | None, ends_in_relu: bool = False
    ) -> None:
        self._taps = _aligned(np.moveaxis(padded(convolution.weight.flip(2, 3)), 0, -1))
        self._bias = _bias(convolution.bias, convolution.out_channels)
        self._features = padded(features.weight).T if features else None
        self._ends_in_relu = ends_in_relu

    def __call__(self, planes: Tensor, features: Tensor | None) -> Array:
        bias = self._bias
        if self._features is not None and features is not None:
            bias = bias + features.numpy() @ self._features
        y = empty(len(planes), *planes.shape[2:], bias.shape[1])
        _scatter(planes.permute(0, 2, 3, 1).contiguous().numpy(), self._taps, bias, y)
        return np.maximum(y, 0, out=y) if self._ends_in_relu else y


def pool(x: Array, first: int = 0, relu_shift: Array | None = None) -> tuple[Array, Array]:
    """Return each board's means and maxima of the channels from `first` on.

    With `relu_shift`, they are those of relu(x + shift).
    """
    channels = x.shape[3] - first
    shift = np.zeros(channels, np.float32) if relu_shift is None else relu_shift
    means, peaks = np.empty((2, len(x), channels), np.float32)
    _pool(x, first, shift, _floor(relu_shift is not None), means, peaks)
    return means, peaks


def padded(tensor: Tensor, axes: int = 1) -> Array:
    """Return the tensor as an array, with its first axes padded to whole wide vectors."""
    shape = [-(-n // WIDE) * WIDE if axis < axes else n for axis, n in enumerate(tensor.shape)]
    array = np.zeros(shape, np.float32)
    array[tuple(map(slice, tensor.shape))] = tensor.numpy()
    return array


def empty(*shape: int) -> Array:
    """Return an array that starts on a cache line, as torch's do and NumPy's need not."""
    return torch.empty(shape, dtype=torch.float32).numpy()


def as_tensor(x: Array, channels: int) -> Tensor:
    """Return a view of the boards as [board, channel, row, column]."""
    return torch.from_numpy(x[..., :channels].transpose(0, 3, 1, 2))


def _aligned(array: Array) -> Array:
    copy = empty(*array.shape).view(array.dtype)
    copy[:] = array
    return copy


def _bias(bias: Tensor | None, channels: int) -> Array:
    return padded(torch.zeros(channels) if bias is None else bias)[None]


def _floor(is_relu: bool) -> float:
    return 0.0 if is_relu else -math.inf


def _in_float32(weights: Array) -> tuple[Array, Array]:
    """Return the `weights` and the `unit` that `convolve` takes in float32."""
    panels = weights.reshape(-1, WIDE, *weights.shape[1:]).swapaxes(1, 2)
    return weight_cells(panels), np.ones(len(weights), np.float32)


def _in_int16(weights: Array) -> tuple[Array, Array]:
    """Return the same in int16. Each output's unit is the finest with which no sum overflows."""
    inputs = weights.shape[1]
    cells = weight_cells(weights.reshape(-1, WIDE, inputs // 2, 2, 3, 3).swapaxes(1, 2))
    magnitudes = np.abs(cells)
    sums, peaks = magnitudes.sum(2).sum(3).max(0), magnitudes.max((0, 2)).max(2)
    budget = _LARGEST_SUM / (RANGE + 1) - inputs / 2  # Rounding may add a half to each weight.
    unit = np.maximum(sums / budget, peaks / RANGE) + 1e-30
    cells /= unit[:, None, :, None].repeat(2, axis=3)
    with np.errstate(invalid="ignore"):  # A NaN still shows, in the unit.
        return np.rint(cells, out=cells).astype(np.int16).view(np.int32)[..., 0], unit.ravel()


class _ConvolutionScratch(threading.local):
    """Memory that all convolutions of a thread share, so that it stays in the cache."""

    def __init__(self) -> None:
        self._memory = empty(2, 0)
        self._views: dict[tuple[int, int, type], tuple[Array, Array, Array]] = {}

    def of(self, inputs: int, outputs: int, dtype: type) -> tuple[Array, Array, Array]:
        if (key := (inputs, outputs, dtype)) not in self._views:
            if (size := GROUP * CELLS * max(inputs, outputs)) > self._memory.shape[1]:
                self._memory, self._views = empty(2, size), {}
                self._memory[:] = 0
            before = self._memory[0].view(dtype)[: GROUP * CELLS * inputs]
            after = self._memory[1, : GROUP * CELLS * outputs]
            shape = GROUP, CELLS, -1
            self._views[key] = before.reshape(shape), after.reshape(shape), empty(GROUP)
        return self._views[key]


_SCRATCH = _ConvolutionScratch()


@kernel
def _scatter(planes: Array, taps: Array, bias: Array, y: Array) -> None:
    """Convolve by adding the taps of each input that is not 0 to the outputs around it."""
    size, channels = y.shape[1], y.shape[3]
    for board in range(len(y)):
        out, offsets = y[board], bias[min(board, len(bias) - 1)]
        for at in range(0, out.size, channels):
            for c in range(0, channels, LANES):
                store(out, at + c, load(offsets, c))
        for row in range(size):
            for column in range(size):
                for plane, value in enumerate(planes[board, row, column]):
                    if value:
                        _add_taps(taps[plane], value, out, row, column)


@inline
def _add_taps(taps: Array, value: float, y: Array, row: int, column: int) -> None:
    """Add the taps around a point, as far as the board goes."""
    size, channels, reach = len(y), y.shape[2], len(taps) // 2
    left, right = max(0, column - reach), min(size, column + reach + 1)
    for i in range(max(0, row - reach), min(size, row + reach + 1)):
        line, target = taps[i - row + reach, left - column + reach], y[i, left]
        for c in range(0, (right - left) * channels, LANES):
            store(target, c, add_times(load(target, c), value, load(line, c)))


@kernel
def _pool(x: Array, first: int, shift: Array, floor: float, means: Array, peaks: Array) -> None:
    points, width = x.shape[1] * x.shape[2], x.shape[3]
    for board in range(len(x)):
        for c in range(0, len(shift), LANES):
            total, peak = broadcast(0.0), broadcast(-math.inf)
            for point in range(board * points, (board + 1) * points):
                value = plus(load(x, point * width + first + c), load(shift, c))
                value = at_least(value, broadcast(floor))
                total, peak = plus(total, value), at_least(peak, value)
            store(means, board * len(shift) + c, times(1 / points, total))
            store(peaks, board * len(shift) + c, peak)
