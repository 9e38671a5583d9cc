"""A 3×3 convolution with a quarter of the multiplications, in float32 or int16.

The board is cut into *tiles* of 5×5 outputs, each from a *patch* of 7×7 inputs. Once transformed,
each of the 49 cells is one matrix product over the channels. A few tiles at a time go through all
three stages, so that they stay in the cache.

Each patch is scaled by its own largest input, so int16 needs no calibration, and a position's
outputs do not depend on its batch.
"""

from numba.cpython.unsafe.numbers import trailing_zeros

from goleague.selfplay.core.jit import Array, helper, inline, kernel
from goleague.selfplay.networks.cpu.transforms import (
    CELLS,
    SIDE,
    TILE,
    contract,
    expand,
    load_line,
)
from goleague.selfplay.networks.cpu.vectors import (
    LANES,
    WIDE,
    add_times,
    at_least,
    broadcast,
    larger_magnitude,
    largest_lane,
    load,
    load_wide,
    plus,
    prefetch_wide,
    store,
    times,
    wide_zeros,
)

RANGE = 32_000.0
"""No transformed input is larger than this."""

GROUP = 24
"""This many tiles are convolved at a time."""


@kernel
def convolve(
    x: Array,
    scale: Array,
    shift: Array,
    floor_in: float,
    weights: Array,
    unit: Array,
    bias: Array,
    is_added: bool,
    floor_out: float,
    y: Array,
    before: Array,
    after: Array,
    magnitudes: Array,
) -> None:
    """Set y to max(floor_out, unit × conv(max(floor_in, scale × x + shift)) + bias).

    With `is_added`, the old y is added inside the outer max. Boards are [board, row, column,
    channel]. `shift` and `bias` have one row, or one for each board. `weights` are [cell, wide
    vector of outputs, input, lane], with two inputs to an int32. The last three arrays are scratch
    memory: [GROUP, CELLS, inputs], [GROUP, CELLS, outputs] and [GROUP].
    """
    across = -(-x.shape[1] // TILE)
    tiles, patch = len(x) * across * across, after
    for first in range(0, tiles, GROUP):
        count, tall, wide = min(GROUP, tiles - first), 0, 0
        for slot in range(count):
            board, top, left = _place(first + slot, across)
            tall |= (top + TILE <= x.shape[1]) << slot
            wide |= (left + TILE <= x.shape[1]) << slot
            offsets = shift[min(board, len(shift) - 1)]
            largest = _cut_patch(x[board], top - 1, left - 1, scale, offsets, floor_in, patch)
            magnitudes[slot] = magnitude = (largest + 1e-20) / RANGE
            _transform_in(patch, 1 / magnitude, before[slot])
        _multiply(before.view(weights.dtype), weights, after, (1 << count) - 1, tall, wide)
        for slot in range(count):
            board, top, left = _place(first + slot, across)
            offsets = bias[min(board, len(bias) - 1)]
            cells, magnitude = after[slot], magnitudes[slot]
            _transform_out(
                cells, magnitude, unit, offsets, is_added, floor_out, y[board], top, left
            )


@inline
def _place(tile: int, across: int) -> tuple[int, int, int]:
    """Return the board, the top row and the left column of a tile."""
    return tile // (across * across), TILE * (tile // across % across), TILE * (tile % across)


@helper
def _cut_patch(
    x: Array, top: int, left: int, scale: Array, shift: Array, floor: float, patch: Array
) -> float:
    """Fill `patch` with activated inputs, and 0 off the board. Returns the largest magnitude."""
    size, channels, largest = len(x), len(scale), broadcast(0.0)
    for i in range(SIDE):
        for j in range(SIDE):
            row, column, target = top + i, left + j, (i * SIDE + j) * channels
            if 0 <= row < size and 0 <= column < size:
                source = (row * size + column) * x.shape[2]
                for c in range(0, channels, LANES):
                    value = add_times(load(shift, c), load(scale, c), load(x, source + c))
                    value = at_least(value, broadcast(floor))
                    largest = larger_magnitude(largest, value)
                    store(patch, target + c, value)
            else:
                for c in range(0, channels, LANES):
                    store(patch, target + c, broadcast(0.0))
    return float(largest_lane(largest))


@helper
def _transform_in(patch: Array, factor: float, cells: Array) -> None:
    channels = cells.shape[1]
    down = SIDE * channels
    for start in range(0, down, LANES):
        line = expand(load_line(patch, start, down))
        for i in range(SIDE):
            store(patch, start + i * down, times(factor, line[i]))
    for row in range(0, SIDE * down, down):
        for start in range(row, row + channels, LANES):
            line = expand(load_line(patch, start, channels))
            for j in range(SIDE):
                store(cells, start + j * channels, line[j])


@helper
def _multiply(before: Array, weights: Array, after: Array, used: int, tall: int, wide: int) -> None:
    """Multiply each cell by its weights. `used`, `tall` and `wide` are sets of slots, as bits.

    The last row of cells serves only a tile's fifth row, so only `tall` tiles need it, and likewise
    the last column. That saves a seventh of the work on 9×9.
    """
    for cell in range(CELLS):
        row, column = divmod(cell, SIDE)
        slots = (tall if row == SIDE - 1 else used) & (wide if column == SIDE - 1 else used)
        while slots:
            slots, six = _take_six(slots)
            for vector in range(weights.shape[1]):
                _multiply_six(before, weights[cell, vector], after, cell, vector * WIDE, six)


@inline
def _take_six(slots: int) -> tuple[int, tuple[int, ...]]:
    """Return the slots that remain, and the lowest six. Slot 0 stands in for missing ones."""
    slots, r0 = slots & slots - 1, trailing_zeros(slots) % 64
    slots, r1 = slots & slots - 1, trailing_zeros(slots) % 64
    slots, r2 = slots & slots - 1, trailing_zeros(slots) % 64
    slots, r3 = slots & slots - 1, trailing_zeros(slots) % 64
    slots, r4 = slots & slots - 1, trailing_zeros(slots) % 64
    slots, r5 = slots & slots - 1, trailing_zeros(slots) % 64
    return slots, (r0, r1, r2, r3, r4, r5)


@inline
def _multiply_six(
    before: Array, panel: Array, after: Array, cell: int, output: int, six: tuple[int, ...]
) -> None:
    """Multiply one cell of six tiles, whose sums fit in the registers together."""
    a0, a1, a2 = before[six[0], cell], before[six[1], cell], before[six[2], cell]
    a3, a4, a5 = before[six[3], cell], before[six[4], cell], before[six[5], cell]
    s0 = s1 = s2 = s3 = s4 = s5 = wide_zeros(panel)
    next_cell = before.shape[2] * after.shape[2]
    for k in range(before.shape[2]):
        prefetch_wide(panel, k * WIDE + next_cell)  # A whole network seldom fits in the cache.
        w = load_wide(panel, k * WIDE)
        s0, s1 = add_times(s0, a0[k], w), add_times(s1, a1[k], w)
        s2, s3 = add_times(s2, a2[k], w), add_times(s3, a3[k], w)
        s4, s5 = add_times(s4, a4[k], w), add_times(s5, a5[k], w)
    sums = s0, s1, s2, s3, s4, s5
    for i in range(6):
        store(after[six[i], cell], output, sums[i])


@helper
def _transform_out(
    cells: Array,
    magnitude: float,
    unit: Array,
    bias: Array,
    is_added: bool,
    floor: float,
    y: Array,
    top: int,
    left: int,
) -> None:
    size, channels = len(y), y.shape[2]
    down = SIDE * channels
    for start in range(0, down, LANES):
        line = contract(load_line(cells, start, down))
        for i in range(TILE):
            store(cells, start + i * down, line[i])
    for i in range(min(TILE, size - top)):
        for c in range(0, channels, LANES):
            line = contract(load_line(cells, i * down + c, channels))
            factor, offset = times(magnitude, load(unit, c)), load(bias, c)
            for j in range(TILE):
                if left + j < size:
                    at = ((top + i) * size + left + j) * channels + c
                    value = add_times(offset, factor, line[j])
                    if is_added:
                        value = plus(value, load(y, at))
                    store(y, at, at_least(value, broadcast(floor)))
