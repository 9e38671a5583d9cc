"""A 3×3 convolution with a quarter of the multiplications, in float32 or int16.

The board is cut into *tiles* of 5×5 outputs, each from a *patch* of 7×7 inputs. Once transformed,
each of the 49 cells is one matrix product over the channels. A few tiles at a time go through all
three stages, so that they stay in the cache. An 8×8 board is cut into tiles of 4×4, which use 36 of
the same cells.

Each patch is scaled by its own largest value, so int16 needs no calibration, and a position's
outputs do not depend on its batch.
"""

from numba.cpython.unsafe.numbers import trailing_zeros

from goleague.selfplay.core.jit import Array, Record, helper, inline
from goleague.selfplay.networks.cpu.products import Six, multiply_rows, offsets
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
    Vector,
    add_times,
    at_least,
    broadcast,
    larger_magnitude,
    largest_lane,
    load,
    plus,
    store,
    times,
)

RANGE = 32_000.0
"""No transformed input is larger than this."""

GROUP = 24
"""This many tiles are convolved at a time."""


@helper
def convolve(
    step: Record,
    weights: Array,
    cell_weights: Array,
    memory: Array,
    stride: int,
    positions: int,
    before: Array,
    after: Array,
    magnitudes: Array,
) -> None:
    """Run a WINOGRAD step for positions whose memories are `stride` apart.

    `cell_weights` is `weights`, which in int16 is seen as int32. There, each cell has a matrix. The
    last three are scratch memory for [GROUP, CELLS, inputs], [GROUP, CELLS, outputs] and [GROUP].
    """
    across, is_whole = -(-step.side // step.tile), step.tile == TILE
    tiles, patch = positions * across * across, after
    for first in range(0, tiles, GROUP):
        count, tall, wide = min(GROUP, tiles - first), 0, 0
        for slot in range(count):
            position, top, left = _place(first + slot, across, step.tile)
            tall |= (is_whole and top + TILE <= step.side) << slot
            wide |= (is_whole and left + TILE <= step.side) << slot
            x = position * stride + step.x
            largest = _expand_columns(step, weights, memory, x, top - 1, left - 1, patch)
            magnitudes[slot] = magnitude = (largest + 1e-20) / RANGE
            _expand_rows(step, patch, 1 / magnitude, before[slot * CELLS * step.inputs :])
        pairs = before.view(cell_weights.dtype)
        shape = step.inputs * len(pairs) // len(before), step.outputs
        _multiply(pairs, cell_weights, step.weights, shape, after, (1 << count) - 1, tall, wide)
        for slot in range(count):
            position, top, left = _place(first + slot, across, step.tile)
            cells, base = after[slot * CELLS * step.outputs :], position * stride
            _contract(step, weights, cells, magnitudes[slot], memory, base, top, left)


@inline
def _place(tile: int, across: int, size: int) -> tuple[int, int, int]:
    """Return the position, the top row and the left column of a tile."""
    return tile // (across * across), size * (tile // across % across), size * (tile % across)


@helper
def _expand_columns(
    step: Record, weights: Array, memory: Array, x: int, top: int, left: int, patch: Array
) -> float:
    """Transform the columns of the board at `x` into `patch`. Returns the largest magnitude."""
    side, channels, is_activated = step.side, step.inputs, step.is_activated
    down, rows, largest = side * channels, min(side - top, step.tile + 2), broadcast(0.0)
    for c in range(0, channels, LANES):
        norm = is_activated, load(weights, step.scale + c), load(weights, step.shift + c)
        for j in range(step.tile + 2):
            at, target = x + (top * side + left + j) * channels + c, j * channels + c
            if 0 <= left + j < side:
                line = expand(
                    (
                        _input(memory, at, top >= 0, norm),
                        _input(memory, at + down, True, norm),
                        _input(memory, at + 2 * down, rows > 2, norm),
                        _input(memory, at + 3 * down, rows > 3, norm),
                        _input(memory, at + 4 * down, rows > 4, norm),
                        _input(memory, at + 5 * down, rows > 5, norm),
                        _input(memory, at + 6 * down, rows > 6, norm),
                    )
                )
                for i in range(SIDE):
                    largest = larger_magnitude(largest, line[i])
                    store(patch, target + i * SIDE * channels, line[i])
            else:
                for i in range(SIDE):
                    store(patch, target + i * SIDE * channels, broadcast(0.0))
    return float(largest_lane(largest))


@inline
def _input(memory: Array, at: int, is_on_board: bool, norm: tuple[bool, Vector, Vector]) -> Vector:
    is_activated, scale, shift = norm
    if not is_on_board:
        return broadcast(0.0)
    if is_activated:
        return at_least(add_times(shift, scale, load(memory, at)), broadcast(0.0))
    return load(memory, at)


@helper
def _expand_rows(step: Record, patch: Array, factor: float, cells: Array) -> None:
    channels = step.inputs
    for row in range(0, (step.tile + 2) * SIDE * channels, SIDE * channels):
        for start in range(row, row + channels, LANES):
            line = expand(load_line(patch, start, channels))
            for j in range(SIDE):
                store(cells, start + j * channels, times(factor, line[j]))


@helper
def _multiply(
    before: Array,
    weights: Array,
    first: int,
    shape: tuple[int, int],
    after: Array,
    used: int,
    tall: int,
    wide: int,
) -> None:
    """Multiply each cell by its weights. `used`, `tall` and `wide` are sets of slots, as bits.

    The last row of cells serves only a tile's fifth row, so only `tall` tiles need it, and likewise
    the last column. That saves a seventh of the work on 9×9.
    """
    inputs, outputs = shape
    for cell in range(CELLS):
        row, column = divmod(cell, SIDE)
        slots = (tall if row == SIDE - 1 else used) & (wide if column == SIDE - 1 else used)
        at = first + cell * inputs * outputs
        ahead = inputs * outputs * (2 if column == SIDE - 2 and not wide else 1)
        while slots:
            slots, six = _take_six(slots)
            sources = offsets(six, CELLS * inputs, cell * inputs)
            targets = offsets(six, CELLS * outputs, cell * outputs)
            if six[4]:
                multiply_rows(6, before, sources, weights, at, ahead, shape, after, targets)
            elif six[2]:
                multiply_rows(4, before, sources, weights, at, ahead, shape, after, targets)
            else:
                multiply_rows(2, before, sources, weights, at, ahead, shape, after, targets)


@inline
def _take_six(slots: int) -> tuple[int, Six]:
    """Return the slots that remain, and the lowest six. Slot 0 stands in for missing ones."""
    slots, r0 = slots & slots - 1, trailing_zeros(slots) % 64
    slots, r1 = slots & slots - 1, trailing_zeros(slots) % 64
    slots, r2 = slots & slots - 1, trailing_zeros(slots) % 64
    slots, r3 = slots & slots - 1, trailing_zeros(slots) % 64
    slots, r4 = slots & slots - 1, trailing_zeros(slots) % 64
    slots, r5 = slots & slots - 1, trailing_zeros(slots) % 64
    return slots, (r0, r1, r2, r3, r4, r5)


@helper
def _contract(
    step: Record,
    weights: Array,
    cells: Array,
    magnitude: float,
    memory: Array,
    base: int,
    top: int,
    left: int,
) -> None:
    """Transform one tile's cells into its outputs, and finish those as an AFFINE step does."""
    side, channels, floor = step.side, step.outputs, broadcast(step.floor)
    down, skip_stride, columns = SIDE * channels, step.skip_stride, min(step.tile, side - left)
    for start in range(0, (step.tile + 2) * channels, LANES):
        line = contract(load_line(cells, start, down))
        for i in range(TILE):
            store(cells, start + i * down, line[i])
    for c in range(0, channels, LANES):
        unit = times(magnitude, load(weights, step.unit + c))
        bias = plus(load(weights, step.bias + c), load(memory, base + step.term + c))
        y, skip = base + step.y + c, base + step.skip + c
        for i in range(min(step.tile, side - top)):
            line, point = (
                contract(load_line(cells, i * down + c, channels)),
                (top + i) * side + left,
            )
            for j in range(TILE):
                if j < columns:
                    value = add_times(bias, unit, line[j])
                    value = plus(value, load(memory, skip + (point + j) * skip_stride))
                    store(memory, y + (point + j) * channels, at_least(value, floor))
