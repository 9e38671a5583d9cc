"""The arithmetic of F(5×5, 3×3) (Lavin and Gray, 2016), one dimension at a time.

Seven inputs and three weights are each turned into seven *cells*, and the seven products of those
give five outputs. The cells stand for the points ±a, ±b, ±c and ∞. These three values amplify
rounding errors about 40% less than the usual 0, ±1, ±2 and ½.
"""

from typing import TypeAlias

import numpy as np

from goleague.selfplay.core.jit import Array, inline
from goleague.selfplay.networks.cpu.vectors import Vector, add_times, load, minus, plus, times

TILE, SIDE = 5, 7
CELLS = SIDE * SIDE

Vectors: TypeAlias = tuple[Vector, ...]

_A, _B, _C = 0.3, 0.8, 1.8
_POINTS = np.array([_A, -_A, _B, -_B, _C, -_C])


def _unit_polynomial(roots: Array) -> Array:
    coefficients: Array = np.polynomial.polynomial.polyfromroots(roots)
    return np.pad(coefficients / np.abs(coefficients).sum(), (0, SIDE - len(coefficients)))


def _powers(count: int) -> Array:
    return np.vstack([np.vander(_POINTS, count, increasing=True), np.eye(count)[-1]])


# The magnitudes in a row of the inputs' matrix sum to 1, so no cell exceeds the largest input.
# The weights' rows have length 1, so that all cells fill an integer's range alike.
_IN = np.array([_unit_polynomial(_POINTS[point != _POINTS]) for point in [*_POINTS, np.inf]])
_LENGTHS = np.linalg.norm(_powers(3), axis=1)
_WEIGHTS = _powers(3) / _LENGTHS[:, None]
_OUT = _powers(TILE).T * _LENGTHS / np.diag(_powers(SIDE) @ _IN.T)
_CELLS_OF_TAPS = np.kron(_WEIGHTS, _WEIGHTS).astype(np.float32)


def tile_for(side: int) -> int:
    """Return the side of the tiles for a board. Four outputs need only the first six cells."""
    return TILE - 1 if side == 2 * (TILE - 1) else TILE


def weight_cells(weights: Array) -> Array:
    """Transform weights [..., 3, 3] into [cells, ...]."""
    cells: Array = _CELLS_OF_TAPS @ weights.reshape(-1, 9).T
    return cells.reshape(CELLS, *weights.shape[:-2])


@inline
def load_line(array: Array, at: int, step: int) -> Vectors:
    return (
        load(array, at),
        load(array, at + step),
        load(array, at + 2 * step),
        load(array, at + 3 * step),
        load(array, at + 4 * step),
        load(array, at + 5 * step),
        load(array, at + 6 * step),
    )


@inline
def expand(inputs: Vectors) -> Vectors:
    """Transform seven inputs into seven cells."""
    last = add_times(_every_other(_IN[6], inputs, 0), _IN[6, 6], inputs[6])
    return (*_pair(_IN[0], inputs), *_pair(_IN[2], inputs), *_pair(_IN[4], inputs), last)


@inline
def contract(cells: Vectors) -> Vectors:
    """Transform seven cells into five outputs."""
    # The rows of _IN for −p are minus the mirror of those for p, which swaps sums and differences.
    even = minus(cells[0], cells[1]), minus(cells[2], cells[3]), minus(cells[4], cells[5])
    odd = plus(cells[0], cells[1]), plus(cells[2], cells[3]), plus(cells[4], cells[5])
    return (
        _blend(_OUT[0], even),
        _blend(_OUT[1], odd),
        _blend(_OUT[2], even),
        _blend(_OUT[3], odd),
        add_times(_blend(_OUT[4], even), _OUT[4, 6], cells[6]),
    )


@inline
def _pair(row: Array, inputs: Vectors) -> Vectors:
    """Return the cells of p and −p, whose rows differ only in the signs of their even terms."""
    even, odd = _every_other(row, inputs, 0), _every_other(row, inputs, 1)
    return plus(odd, even), minus(odd, even)


@inline
def _every_other(row: Array, inputs: Vectors, first: int) -> Vector:
    total = times(row[first], inputs[first])
    total = add_times(total, row[first + 2], inputs[first + 2])
    return add_times(total, row[first + 4], inputs[first + 4])


@inline
def _blend(row: Array, terms: Vectors) -> Vector:
    return add_times(add_times(times(row[0], terms[0]), row[2], terms[1]), row[4], terms[2])
