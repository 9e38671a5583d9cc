"""Tests of what each pair of players scored against each other.

Whether one player beats another is an exact sign test of their wins and losses. Whether a score
differs from the ratings is a binomial test with a draw as half a win, which errs on the safe side.
Each family of tests raises a false alarm in at most one league of twenty.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special
from scipy.sparse import csgraph

from goleague.ratings.pair_counts import PairCounts
from goleague.ratings.units import RISK, Floats, Indices, Mask


@dataclass(frozen=True)
class CrossTable:
    """Each row is a pair who have met, in either colour, seen from the side of the `first`."""

    players: int
    first: Indices
    second: Indices
    games: Floats
    points: Floats
    draws: Floats
    expected: Floats
    """The points that the ratings and the colours predict."""
    as_black: Floats
    """The games in which the first had Black."""

    @classmethod
    def of(cls, counts: PairCounts, parameters: Floats) -> "CrossTable":
        is_first = counts.black < counts.white
        keys = np.minimum(counts.black, counts.white) * counts.players
        keys, row = np.unique(keys + np.maximum(counts.black, counts.white), return_inverse=True)
        log_odds = counts.log_odds(parameters)
        columns = (
            counts.games,
            np.where(is_first, counts.points, counts.games - counts.points),
            counts.draws,
            counts.games * special.expit(np.where(is_first, log_odds, -log_odds)),
            counts.games * is_first,
        )
        sums = (np.bincount(row, column).astype(np.float64) for column in columns)
        return cls(counts.players, *np.divmod(keys, counts.players), *sums)

    def surprises(self) -> tuple[Floats, Mask]:
        """Return each score's two-sided p-value under the ratings, and which are significant."""
        chance = self.expected / self.games
        above = _at_least(self.points, self.games, chance)
        below = _at_least(self.games - self.points, self.games, 1 - chance)
        p_values = np.minimum(2 * np.minimum(above, below), 1)
        least = 2 * np.minimum(chance, 1 - chance) ** self.games
        return p_values, p_values <= _threshold(least)

    def wins_of(self, is_first: Mask, tested: Mask) -> tuple[Indices, Floats]:
        """Return the `tested` rows in which one side is significantly better, and their p-values.

        That side is the first player where `is_first`, and the second elsewhere.
        """
        points = np.where(is_first, self.points, self.games - self.points)
        return self._significant(points, tested, sides=1)

    def cycles(self) -> list[list[int]]:
        """Return cycles in which each player beats the next significantly.

        There is one for each strongly connected component of such wins.
        """
        first_leads = 2 * self.points > self.games
        points = np.maximum(self.points, self.games - self.points)
        rows, _ = self._significant(points, np.ones_like(first_leads), sides=2)
        ends = np.array([self.first, self.second])
        winners, losers = np.where(first_leads, ends, ends[::-1])[:, rows]
        graph = sparse.csr_array((np.ones(len(rows)), (winners, losers)), (self.players,) * 2)
        labels = csgraph.connected_components(graph, connection="strong")[1]
        components = (np.flatnonzero(labels == k) for k in np.flatnonzero(np.bincount(labels) > 1))
        return [part[_shortest_cycle(graph[part][:, part])].tolist() for part in components]

    def has_even_colours(self, a: int, b: int) -> bool:
        row = (self.first == min(a, b)) & (self.second == max(a, b))
        return bool(abs(self.as_black[row] / self.games[row] - 0.5) <= 0.1)

    def _significant(self, points: Floats, tested: Mask, sides: int) -> tuple[Indices, Floats]:
        wins, decisive = points - self.draws / 2, self.games - self.draws
        least = sides * 0.5**decisive
        threshold = _threshold(least[tested])
        rows = np.flatnonzero(tested & (least <= threshold))
        p_values = sides * _at_least(wins[rows], decisive[rows], 0.5)
        return rows[p_values <= threshold], p_values[p_values <= threshold]


def _at_least(points: Floats, games: Floats, chance: Floats | float) -> Floats:
    """Return the binomial chance of at least this many points."""
    tail = special.betainc(np.maximum(points, 1e-9), games - points + 1, chance)
    return np.where(points > 1e-9, tail, 1.0)


def _threshold(least_p_values: Floats) -> float:
    """Return Bonferroni's threshold, ignoring pairs too small to reach it (Tarone, 1990)."""
    tests = np.arange(1, len(least_p_values) + 2)
    testable = np.searchsorted(np.sort(least_p_values), RISK / tests, side="right")
    return float(RISK / tests[testable <= tests][0])


def _shortest_cycle(graph: sparse.csr_array) -> list[int]:
    """Return the shortest cycle through the first player of a strongly connected graph."""
    order, before = csgraph.breadth_first_order(graph, 0)
    path = [int(order[graph[:, [0]].toarray().ravel()[order] > 0][0])]
    while path[-1]:
        path.append(int(before[path[-1]]))
    return path[::-1]
