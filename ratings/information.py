"""The Fisher information matrix of the rating model's parameters."""

from functools import cached_property

import numpy as np

from goleague.ratings.banded import BandedCholesky, BandPattern
from goleague.ratings.pair_counts import PairCounts
from goleague.ratings.units import Floats, Indices


class InformationLayout:
    """Which entries of the matrix these rows fill, when only the `free` parameters can move."""

    def __init__(self, counts: PairCounts, free: Indices) -> None:
        self.counts, self.free = counts, free
        number = np.full(counts.players + 1, -1)
        number[free] = np.arange(len(free))
        # The entries are each row's two players, each player with the advantage, and the diagonal.
        rows = np.r_[number[counts.black], number[:-1], number]
        columns = np.r_[number[counts.white], np.full(counts.players, number[-1]), number]
        is_free = (rows >= 0) & (columns >= 0)
        self.pattern = BandPattern(len(free), rows[is_free], columns[is_free])
        self.cells = np.full(len(rows), self.pattern.cells)  # Fixed parameters share a spare cell.
        self.cells[is_free] = self.pattern.locate(rows[is_free], columns[is_free])


class Information:
    """The Fisher information of rows with these weights, factored so that it can be inverted."""

    def __init__(self, layout: InformationLayout, weights: Floats) -> None:
        counts, self.layout, self.weights = layout.counts, layout, weights
        diagonal = np.append(counts.by_player(weights, weights), weights.sum())
        entries = np.concatenate([-weights, counts.by_player(weights, -weights), diagonal])
        values = np.bincount(layout.cells, entries, layout.pattern.cells + 1)
        self._factor = BandedCholesky(layout.pattern, values.astype(np.float64, copy=False))
        self.log_determinant = self._factor.log_determinant

    def solve(self, right: Floats) -> Floats:
        """Return the inverse matrix times `right`, which has a row for each parameter."""
        solution = np.zeros(right.shape)
        solution[self.layout.free] = self._factor.solve(right[self.layout.free])
        return solution

    @property
    def variances(self) -> Floats:
        """The diagonal of the inverse matrix. It is 0 for a fixed parameter."""
        return self._inverse[2]

    @property
    def leverages(self) -> Floats:
        """Each row's weight times the variance of its log-odds."""
        counts, (between, with_advantage, own) = self.layout.counts, self._inverse
        as_black, as_white = own[:-1] + 2 * with_advantage, own[:-1] - 2 * with_advantage
        variances = as_black[counts.black] + as_white[counts.white] + own[-1] - 2 * between
        leverages: Floats = self.weights * variances
        return leverages

    @cached_property
    def _inverse(self) -> list[Floats]:
        """The inverse matrix at the layout's three kinds of entry."""
        counts = self.layout.counts
        entries = np.append(self._factor.inverse(), 0)[self.layout.cells]
        return np.split(entries, np.cumsum([len(counts.games), counts.players]))
