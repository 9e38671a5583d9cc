"""Matrix products: a few rows at a time, so that their sums stay in the registers."""

from typing import TypeAlias

from goleague.selfplay.core.jit import Array, Record, helper, inline
from goleague.selfplay.networks.cpu.vectors import (
    LANES,
    WIDE,
    add_times,
    broadcast,
    load,
    load_one,
    load_wide,
    prefetch_wide,
    store,
    wide_zeros,
)

Six: TypeAlias = tuple[int, ...]


@inline
def multiply_rows(
    count: int,
    x: Array,
    sources: Six,
    weights: Array,
    at: int,
    ahead: int,
    shape: tuple[int, int],
    y: Array,
    targets: Six,
) -> None:
    """Multiply 2, 4 or 6 rows of x by a matrix, into rows of y. `count` must be a constant.

    `shape` has the matrix's inputs and outputs. It is stored as [wide vector of outputs, input,
    lane]. In int16, two inputs make one int32, and count as one. The matrix that is `ahead` of it
    is fetched meanwhile, since a network seldom fits in the cache.
    """
    inputs, outputs = shape
    for output in range(0, outputs, WIDE):
        s0 = s1 = s2 = s3 = s4 = s5 = wide_zeros(weights)
        for k in range(inputs):
            here = at + output * inputs + k * WIDE
            prefetch_wide(weights, here + ahead)
            w = load_wide(weights, here)
            s0 = add_times(s0, load_one(x, sources[0] + k), w)
            s1 = add_times(s1, load_one(x, sources[1] + k), w)
            if count > 2:
                s2 = add_times(s2, load_one(x, sources[2] + k), w)
                s3 = add_times(s3, load_one(x, sources[3] + k), w)
            if count > 4:
                s4 = add_times(s4, load_one(x, sources[4] + k), w)
                s5 = add_times(s5, load_one(x, sources[5] + k), w)
        sums = s0, s1, s2, s3, s4, s5
        for row in range(6):
            if row < count:
                store(y, targets[row] + output, sums[row])


@inline
def offsets(rows: Six, stride: int, start: int) -> Six:
    return (
        start + rows[0] * stride,
        start + rows[1] * stride,
        start + rows[2] * stride,
        start + rows[3] * stride,
        start + rows[4] * stride,
        start + rows[5] * stride,
    )


@helper
def matmul(step: Record, weights: Array, memory: Array, stride: int, positions: int) -> None:
    """Set y to x times the weights. The positions' memories are `stride` apart."""
    if step.rows == 1:  # Then the positions serve as rows, and share each load of a weight.
        _multiply(step, weights, memory, 0, positions, stride, stride)
    else:
        for base in range(0, positions * stride, stride):
            _multiply(step, weights, memory, base, step.rows, step.inputs, step.outputs)


@helper
def _multiply(
    step: Record, weights: Array, memory: Array, base: int, rows: int, x_stride: int, y_stride: int
) -> None:
    shape, size, last = (step.inputs, step.outputs), step.inputs * step.outputs, rows - 1
    for row in range(0, rows, 6):
        more = min(row + 3, last), min(row + 4, last), min(row + 5, last)
        six = row, min(row + 1, last), min(row + 2, last), *more
        sources = offsets(six, x_stride, base + step.x)
        targets = offsets(six, y_stride, base + step.y)
        multiply_rows(6, memory, sources, weights, step.weights, size, shape, memory, targets)


@helper
def scatter(step: Record, weights: Array, memory: Array, base: int) -> None:
    """Convolve by adding the taps of each input that is not 0 to the outputs around it.

    The weights are [input, row, column, output], and are flipped along the rows and the columns.
    """
    side, inputs, outputs, taps = step.side, step.inputs, step.outputs, step.taps
    x, y, first_tap, reach = base + step.x, base + step.y, step.weights, step.taps // 2
    for at in range(y, y + step.rows * outputs, LANES):
        store(memory, at, broadcast(0.0))
    for row in range(side):
        for column in range(side):
            left, right = max(0, column - reach), min(side, column + reach + 1)
            for channel in range(inputs):
                value = load_one(memory, x + (row * side + column) * inputs + channel)
                for i in range(max(0, row - reach), min(side, row + reach + 1) if value else 0):
                    tap = (channel * taps + i - row + reach) * taps + left - column + reach
                    source, target = first_tap + tap * outputs, y + (i * side + left) * outputs
                    for c in range(0, (right - left) * outputs, LANES):
                        total = add_times(
                            load(memory, target + c), value, load(weights, source + c)
                        )
                        store(memory, target + c, total)
