"""Cholesky factors of a matrix that is banded but for a few full rows, and their inverses.

In a chain of checkpoints each meets only its neighbours, while a baseline or the colour term
meets everyone. Ordered well, that matrix is block tridiagonal with a *border*. It is stored as
one panel for each block, holding the upper triangle of

    [ the block | the next block | the border ]

so time and memory are linear in the chain's length. A well-mixed league is the case of one block.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse
from scipy.sparse import csgraph

from goleague.ratings.errors import RatingError
from goleague.ratings.units import Floats, Indices

_SMALLEST_BLOCK = 48  # Below this, calling LAPACK costs more than its work.
_DENSE_SIZE, _DENSE_SHARE = 200, 0.05
_HUB_FACTOR = 8  # A row with this many times the median number of entries goes to the border.
_MOST_MIXED = 5000


@dataclass(frozen=True)
class _Panel:
    """The rows of one block, and the `cells` of the array of values that store them."""

    block: slice
    rest: Indices
    """The columns beyond the block: the next block, then the border."""
    cells: slice
    shared: Indices
    """Where the previous panel's `rest` lies among this one's columns."""

    def of(self, values: Floats) -> Floats:
        return values[self.cells].reshape(self.block.stop - self.block.start, -1)


class BandPattern:
    """Where to store a symmetric matrix that is zero except at `rows`, `columns`."""

    def __init__(self, size: int, rows: Indices, columns: Indices) -> None:
        self.order, ends, self._border = _arrange(size, rows, columns)
        self._place = np.argsort(self.order)
        self._row_start, self._border_shift = np.zeros((2, size), np.intp)
        self.panels: list[_Panel] = []
        self.cells, rest = 0, np.arange(0)
        for start, end, reach in zip([0, *ends], ends, [*ends[1:], size], strict=False):
            kept = np.r_[start:reach, max(reach, self._border) : size]
            rows_here, cells = np.arange(end - start), (end - start) * len(kept)
            self._row_start[start:end] = self.cells + rows_here * len(kept) - start
            self._border_shift[start:end] = min(0, reach - self._border)
            shared, rest = np.searchsorted(kept, rest), kept[end - start :]
            self.panels.append(
                _Panel(slice(start, end), rest, slice(self.cells, self.cells + cells), shared)
            )
            self.cells += cells
        if self.cells > (_MOST_MIXED + 1) ** 2:
            raise RatingError(
                f"{size:,} players are linked, and they do not form a chain. At most "
                f"{_MOST_MIXED:,} well-mixed players can be rated together: rate a selection."
            )

    def locate(self, rows: Indices, columns: Indices) -> Indices:
        """Return the cells of these entries, which must be in the pattern or on the diagonal."""
        a, b = self._place[rows], self._place[columns]
        row, column = np.minimum(a, b), np.maximum(a, b)
        shift = np.where(column >= self._border, self._border_shift[row], 0)
        cells: Indices = self._row_start[row] + column + shift
        return cells


class BandedCholesky:
    """The factored matrix. Making it raises LinAlgError unless the matrix is positive definite."""

    def __init__(self, pattern: BandPattern, values: Floats) -> None:
        self._pattern = pattern
        self._steps: list[tuple[_Panel, Floats, Floats]] = []
        self.log_determinant, carried = 0.0, np.zeros((0, 0))
        for panel in pattern.panels:
            height, width = panel.of(values).shape
            front = np.zeros((width, width))
            front[:height] = panel.of(values)
            front[np.ix_(panel.shared, panel.shared)] += carried
            root = linalg.cholesky(front[:height, :height], check_finite=False)
            multipliers = _divide(root, front[:height, height:])
            carried = front[height:, height:] - front[:height, height:].T @ multipliers
            self.log_determinant += 2 * np.log(root.diagonal()).sum()
            self._steps.append((panel, root, multipliers))

    def solve(self, right: Floats) -> Floats:
        x = right[self._pattern.order]
        for panel, _, multipliers in self._steps:
            x[panel.rest] -= multipliers.T @ x[panel.block]
        for panel, root, multipliers in reversed(self._steps):
            x[panel.block] = _divide(root, x[panel.block]) - multipliers @ x[panel.rest]
        solution = np.empty_like(x)
        solution[self._pattern.order] = x
        return solution

    def inverse(self) -> Floats:
        """Return the inverse's entries within the pattern, by Takahashi's recursion (1973)."""
        values, later = np.empty(self._pattern.cells), np.zeros((0, 0))
        for panel, root, multipliers in reversed(self._steps):
            own, across = np.hsplit(panel.of(values), [len(root)])
            own[:] = linalg.lapack.dpotri(root)[0]
            if later.size:
                across[:] = -multipliers @ later
                own -= across @ multipliers.T
            if panel.shared.size:
                front = np.block([[own, across], [across.T, later]])
                upper = np.triu(front[np.ix_(panel.shared, panel.shared)])
                later = upper + np.triu(upper, 1).T
        return values


def _divide(root: Floats, right: Floats) -> Floats:
    return linalg.cho_solve((root, False), right, check_finite=False) if right.size else right


def _arrange(size: int, rows: Indices, columns: Indices) -> tuple[Indices, list[int], int]:
    """Return an order of the rows, the ends of its blocks, and where the border starts."""
    if size <= _DENSE_SIZE or len(rows) > _DENSE_SHARE * size**2:
        return np.arange(size), [size], size
    graph = sparse.csr_array((np.ones(len(rows), np.bool_), (rows, columns)), (size, size))
    graph = graph + graph.T + sparse.eye_array(size, dtype=np.bool_, format="csr")
    neighbours = np.diff(graph.indptr)
    is_hub = neighbours > _HUB_FACTOR * np.median(neighbours)
    inner = np.flatnonzero(~is_hub)
    inner = inner[csgraph.reverse_cuthill_mckee(graph[inner][:, inner], symmetric_mode=True)]
    band = graph[inner][:, inner]
    reach = np.maximum.accumulate(np.maximum.reduceat(band.indices, band.indptr[:-1]))
    ends = [_SMALLEST_BLOCK]
    while ends[-1] < len(inner):
        ends.append(max(ends[-1] + _SMALLEST_BLOCK, int(reach[ends[-1] - 1]) + 1))
    return np.r_[inner, np.flatnonzero(is_hub)], [*ends[:-1], size], len(inner)
