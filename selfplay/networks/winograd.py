"""A 3×3 convolution for the CPU with a third of the multiplications (Lavin and Gray, 2016).

This is F(3×3, 3×3). The board is cut into *tiles* of 3×3 outputs, each with 5×5 inputs. In the
transformed domain, each of those 25 *cells* is one matrix product over the channels. A few tiles
at a time go through all three stages, so that they stay in the cache.
"""

import numpy as np

from goleague.selfplay.jit import Array, helper, inline
from goleague.selfplay.networks.vectors import (
    LANES,
    Vector,
    add_times,
    load,
    minus,
    plus,
    relu,
    spread,
    store,
)

_ROWS = 6  # Tiles whose sums fit in the registers together.
GROUP = 3 * _ROWS
_G = np.array([[3, 0, 0], [-3, -3, -3], [-1, 1, -1], [1, 2, 4], [0, 0, 6]]) / 6


def transformed(weights: Array) -> Array:
    """From [outputs, inputs, 3, 3], both in whole vectors, to what `convolve` takes."""
    cells: Array = np.einsum("ai,bj,ocij->abco", _G, _G, weights, optimize=True)
    return cells.reshape(25, weights.shape[1], -1, LANES).transpose(0, 2, 1, 3)


@helper
def convolve(
    x: Array, weights: Array, bias: Array, is_residual: bool, y: Array, before: Array, after: Array
) -> None:
    """y = relu(convolution of x + bias), with y itself added first if `is_residual`.

    Boards are [board, row, column, channel], and `bias` has one row or one a board. `before` and
    `after` are scratch: [25, GROUP, channel].
    """
    across = (x.shape[1] + 2) // 3
    tiles = len(x) * across * across
    for first in range(0, tiles, GROUP):
        count = min(GROUP, tiles - first)
        for slot in range(count):
            board, top, left = _place(first + slot, across)
            _transform_in(x, board, top, left, before, slot)
        _multiply(before, weights, after, count)
        for slot in range(count):
            board, top, left = _place(first + slot, across)
            _transform_out(after, slot, bias, is_residual, y, board, top, left)


@inline
def _place(tile: int, across: int) -> tuple[int, int, int]:
    return tile // (across * across), 3 * (tile // across % across), 3 * (tile % across)


@helper
def _transform_in(x: Array, board: int, top: int, left: int, cells: Array, slot: int) -> None:
    size, channels = x.shape[1], x.shape[3]
    step = GROUP * channels  # From one cell to the next.
    for channel in range(0, channels, LANES):
        start = slot * channels + channel
        for i in range(5):
            row = top + i - 1
            at = ((board * size + row) * size + left) * channels + channel
            width = size - left if 0 <= row < size else 0
            d0 = _load_if(width > 0 and left > 0, x, at - channels)
            d1, d2 = _load_if(width > 0, x, at), _load_if(width > 1, x, at + channels)
            d3 = _load_if(width > 2, x, at + 2 * channels)
            d4 = _load_if(width > 3, x, at + 3 * channels)
            _store_expanded(cells, start + 5 * i * step, step, d0, d1, d2, d3, d4)
        for j in range(5):
            d0, d1, d2, d3, d4 = _load_five(cells, start + j * step, 5 * step)
            _store_expanded(cells, start + j * step, 5 * step, d0, d1, d2, d3, d4)


@helper
def _multiply(before: Array, weights: Array, after: Array, count: int) -> None:
    inputs, outputs = before.shape[2], after.shape[2]
    for cell in range(25):
        for vector in range(outputs // LANES):
            column = (cell * (outputs // LANES) + vector) * inputs * LANES
            for slot in range(0, count, _ROWS):
                a = before[cell, slot:]
                s0 = s1 = s2 = s3 = s4 = s5 = spread(0.0)
                for k in range(inputs):
                    w = load(weights, column + k * LANES)
                    s0, s1 = add_times(s0, a[0, k], w), add_times(s1, a[1, k], w)
                    s2, s3 = add_times(s2, a[2, k], w), add_times(s3, a[3, k], w)
                    s4, s5 = add_times(s4, a[4, k], w), add_times(s5, a[5, k], w)
                at = (cell * GROUP + slot) * outputs + vector * LANES
                store(after, at, s0)
                store(after, at + outputs, s1)
                store(after, at + 2 * outputs, s2)
                store(after, at + 3 * outputs, s3)
                store(after, at + 4 * outputs, s4)
                store(after, at + 5 * outputs, s5)


@helper
def _transform_out(
    cells: Array,
    slot: int,
    bias: Array,
    is_residual: bool,
    y: Array,
    board: int,
    top: int,
    left: int,
) -> None:
    size, channels = y.shape[1], y.shape[3]
    step = GROUP * channels
    for channel in range(0, channels, LANES):
        start = slot * channels + channel
        for j in range(5):
            _contract(cells, start + j * step, 5 * step)
        offset = load(bias, min(board, len(bias) - 1) * channels + channel)
        for i in range(min(3, size - top)):
            _contract(cells, start + 5 * i * step, step)
            for j in range(min(3, size - left)):
                at = ((board * size + top + i) * size + left + j) * channels + channel
                total = plus(load(cells, start + (5 * i + j) * step), offset)
                store(y, at, relu(plus(total, _load_if(is_residual, y, at))))


@inline
def _store_expanded(
    cells: Array, at: int, step: int, d0: Vector, d1: Vector, d2: Vector, d3: Vector, d4: Vector
) -> None:
    """One dimension of the input transform, at the points 0, 1, −1, 2 and ∞."""
    odd, top = minus(d3, d1), minus(d3, d2)
    store(cells, at, add_times(odd, 2.0, minus(d0, d2)))
    store(cells, at + step, add_times(top, -2.0, d1))
    store(cells, at + 2 * step, add_times(top, 2.0, minus(d1, d2)))
    store(cells, at + 3 * step, odd)
    store(cells, at + 4 * step, add_times(minus(d4, d2), -2.0, odd))


@inline
def _contract(cells: Array, at: int, step: int) -> None:
    """One dimension of the output transform: five cells to the first three."""
    m0, m1, m2, m3, m4 = _load_five(cells, at, step)
    even = plus(m1, m2)
    store(cells, at, plus(plus(m0, even), m3))
    store(cells, at + step, add_times(minus(m1, m2), 2.0, m3))
    store(cells, at + 2 * step, add_times(plus(even, m4), 4.0, m3))


@inline
def _load_five(cells: Array, at: int, step: int) -> tuple[Vector, ...]:
    return (
        load(cells, at),
        load(cells, at + step),
        load(cells, at + 2 * step),
        load(cells, at + 3 * step),
        load(cells, at + 4 * step),
    )


@inline
def _load_if(is_there: bool, array: Array, at: int) -> Vector:
    return load(array, at) if is_there else spread(0.0)
