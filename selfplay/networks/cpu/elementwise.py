"""The steps without products of matrices. Each serves the position whose memory is at `base`."""

import math

import numpy as np

from goleague.selfplay.core.jit import Array, Record, helper, inline
from goleague.selfplay.networks.cpu.steps import Op
from goleague.selfplay.networks.cpu.vectors import (
    LANES,
    Vector,
    add_times,
    at_least,
    at_most,
    broadcast,
    load,
    load_one,
    minus,
    nearest_integer,
    over,
    plus,
    power_of_two,
    store,
    times,
)

_POWERS_OF_TWO = np.array([math.log(2) ** n / math.factorial(n) for n in range(7)])
_LOG2_E = math.log2(math.e)


@helper
def affine(step: Record, weights: Array, memory: Array, base: int, x: int) -> None:
    """Set y to max(floor, unit × x + bias + term + skip), where x may be y."""
    width, floor, skip_stride = step.outputs, broadcast(step.floor), step.skip_stride
    for c in range(0, width, LANES):
        unit = load(weights, step.unit + c)
        bias = plus(load(weights, step.bias + c), load(memory, base + step.term + c))
        source, skip, target = base + x + c, base + step.skip + c, base + step.y + c
        for row in range(step.rows):
            value = add_times(bias, unit, load(memory, source + row * width))
            value = plus(value, load(memory, skip + row * skip_stride))
            store(memory, target + row * width, at_least(value, floor))


@helper
def combine(step: Record, memory: Array, base: int) -> None:
    """MULTIPLY or MAXIMUM."""
    width, is_product = step.outputs, step.op == Op.MULTIPLY
    for row in range(step.rows):
        x, y = base + step.x + row * width, base + step.y + row * width
        skip = base + step.skip + row * step.skip_stride
        for c in range(0, width, LANES):
            a, b = load(memory, x + c), load(memory, skip + c)
            store(memory, y + c, times(a, b) if is_product else at_least(a, b))


@helper
def activate(step: Record, memory: Array, base: int) -> None:
    """SIGMOID or MISH, which a trunk may apply to whole boards."""
    x, y, is_mish = base + step.x, base + step.y, step.op == Op.MISH
    one, two = broadcast(1.0), broadcast(2.0)
    for at in range(0, step.rows * step.outputs, LANES):
        value = load(memory, x + at)
        power = _exp(value)
        if is_mish:
            n = times(power, plus(power, two))
            store(memory, y + at, times(value, over(n, plus(n, two))))
        else:
            store(memory, y + at, over(power, plus(power, one)))


@inline
def _exp(x: Vector) -> Vector:
    """It is held between 2⁻⁶⁰ and 2⁶⁰, so that its square is finite."""
    x = at_most(at_least(times(_LOG2_E, x), broadcast(-60.0)), broadcast(60.0))
    whole = nearest_integer(x)
    fraction, series = minus(x, whole), broadcast(_POWERS_OF_TWO[6])
    for n in range(5, -1, -1):
        series = add_times(broadcast(_POWERS_OF_TWO[n]), fraction, series)
    return times(series, power_of_two(whole))


@helper
def apply_function(step: Record, memory: Array, base: int) -> None:
    """EXP, LOG, SOFTPLUS, RECIPROCAL or LOG_SOFTMAX. Only heads use them, so they go one by one."""
    op, channels, width = step.op, step.channels, step.outputs
    for start in range(base, base + step.rows * width, width):
        x, y = memory[start + step.x :][:channels], memory[start + step.y :][:width]
        log_total = _log_sum_exp(x) if op == Op.LOG_SOFTMAX else 0.0
        for c in range(width):
            if c >= channels:
                y[c] = 0
            elif op == Op.EXP:
                y[c] = math.exp(x[c])
            elif op == Op.LOG:
                y[c] = math.log(x[c])
            elif op == Op.SOFTPLUS:
                y[c] = x[c] if x[c] > 20 else math.log1p(math.exp(x[c]))
            elif op == Op.RECIPROCAL:
                y[c] = 1 / x[c]
            else:
                y[c] = x[c] - log_total


@helper
def _log_sum_exp(x: Array) -> float:
    peak, total = x[0], 0.0
    for value in x:
        peak = max(peak, value)
    for value in x:
        total += math.exp(value - peak)
    return float(peak + math.log(total))


@helper
def reduce_rows(step: Record, memory: Array, base: int) -> None:
    """SUM_ROWS or MAX_ROWS."""
    width, is_sum = step.outputs, step.op == Op.SUM_ROWS
    for c in range(0, width, LANES):
        x = base + step.x + c
        result = load(memory, x)
        for row in range(1, step.rows):
            value = load(memory, x + row * width)
            result = plus(result, value) if is_sum else at_least(result, value)
        store(memory, base + step.y + c, result)


@helper
def gather(step: Record, places: Array, memory: Array, base: int) -> None:
    y, first = memory[base + step.y :], step.weights
    for at in range(step.rows * step.outputs):
        y[at] = load_one(memory, base + load_one(places, first + at))


@helper
def copy_rows(source: Array, channels: int, target: Array, width: int, rows: int) -> None:
    """Copy rows of `channels` numbers into rows of `width`, and fill the rest of those with 0."""
    for row in range(rows):
        line = target[row * width :]
        for c in range(channels):
            line[c] = load_one(source, row * channels + c)
        for c in range(channels, width):
            line[c] = 0
