"""Transform a 3×3 convolution's weights into one matrix for each of Winograd's cells."""

import numpy as np

from goleague.selfplay.core.jit import Array, kernel
from goleague.selfplay.networks.cpu.transforms import CELLS, weight_cells
from goleague.selfplay.networks.cpu.vectors import (
    LANES,
    WIDE,
    broadcast,
    larger_magnitude,
    load,
    plus,
    store,
    times,
)
from goleague.selfplay.networks.cpu.winograd import RANGE

_LARGEST_SUM = 2**31 - 1


def write_in_float32(weights: Array, target: Array) -> None:
    """`weights` are [outputs, inputs, 3, 3], and are padded to whole wide vectors."""
    panels = weights.reshape(-1, WIDE, *weights.shape[1:]).swapaxes(1, 2)
    target[:] = weight_cells(panels).ravel()


def write_in_int16(weights: Array, target: Array) -> Array:
    """Return each output's unit, which is the finest with which no sum overflows."""
    inputs = weights.shape[1]
    cells = weight_cells(weights.reshape(-1, WIDE, inputs // 2, 2, 3, 3).swapaxes(1, 2))
    cells = cells.reshape(CELLS, -1, inputs // 2, 2 * WIDE)
    sums, peaks = np.zeros((2, len(weights), 2), np.float32)
    _measure(cells, sums, peaks)
    budget = _LARGEST_SUM / (RANGE + 1) - inputs / 2  # Rounding may add a half to each weight.
    unit: Array = np.maximum(sums.sum(1) / budget, peaks.max(1) / RANGE) + 1e-30
    _round(cells, (1 / unit).repeat(2), target.view(np.int16))  # A NaN still shows, in the unit.
    return unit


@kernel
def _measure(cells: Array, sums: Array, peaks: Array) -> None:
    """For each lane, find the largest magnitude, and the largest sum of them over the inputs."""
    for cell in range(CELLS):
        for vector in range(cells.shape[1]):
            panel = cells[cell, vector]
            for lane in range(0, 2 * WIDE, LANES):
                at = vector * 2 * WIDE + lane
                total, peak = broadcast(0.0), load(peaks, at)
                for k in range(lane, panel.size, 2 * WIDE):
                    magnitude = larger_magnitude(broadcast(0.0), load(panel, k))
                    total, peak = plus(total, magnitude), larger_magnitude(peak, magnitude)
                store(sums, at, larger_magnitude(load(sums, at), total))
                store(peaks, at, peak)


@kernel
def _round(cells: Array, factors: Array, target: Array) -> None:
    panel = cells.shape[2] * 2 * WIDE
    for start in range(0, cells.size, panel):
        first_factor = start // panel % cells.shape[1] * 2 * WIDE
        for lane in range(0, 2 * WIDE, LANES):
            factor = load(factors, first_factor + lane)
            for at in range(start + lane, start + panel, 2 * WIDE):
                store(target, at, times(factor, load(cells, at)))
