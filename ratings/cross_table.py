"""What pairs of players scored against each other, whatever one number each would predict.

The tests are exact binomial ones, with a draw as half a win, which errs on the safe side. Each
family of tests raises a false alarm in at most one league of twenty.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special
from scipy.sparse import csgraph

from goleague.ratings.likelihood import PairCounts
from goleague.ratings.units import RISK, Floats, Indices, Mask


@dataclass(frozen=True)
class CrossTable:
    """A row for each pair who have met, in either colour. All is from the `first`'s side."""

    players: int
    first: Indices
    second: Indices
    games: Floats
    points: Floats
    expected: Floats
    """Points, by the ratings and the colours."""
    as_black: Floats

    @classmethod
    def of(cls, tally: PairCounts, parameters: Floats) -> "CrossTable":
        is_first = tally.black < tally.white
        keys = np.minimum(tally.black, tally.white) * tally.players
        keys, row = np.unique(keys + np.maximum(tally.black, tally.white), return_inverse=True)
        odds = tally.odds(parameters)
        columns = (
            tally.games,
            np.where(is_first, tally.points, tally.games - tally.points),
            tally.games * special.expit(np.where(is_first, odds, -odds)),
            tally.games * is_first,
        )
        sums = (np.bincount(row, column).astype(np.float64) for column in columns)
        return cls(tally.players, *np.divmod(keys, tally.players), *sums)

    def surprises(self) -> tuple[Floats, Mask]:
        """Each score's two-sided p-value under the ratings, and whether it is significant."""
        chance = self.expected / self.games
        above = _at_least(self.points, self.games, chance)
        below = _at_least(self.games - self.points, self.games, 1 - chance)
        p_values = np.minimum(2 * np.minimum(above, below), 1)
        least = 2 * np.minimum(chance, 1 - chance) ** self.games
        return p_values, p_values <= _threshold(least)

    def wins_of(self, is_first: Mask, tested: Mask) -> tuple[Indices, Floats]:
        """The `tested` rows in which that side is significantly the better, and their p-values."""
        points = np.where(is_first, self.points, self.games - self.points)
        return self._significant(points, tested, sides=1)

    def cycles(self) -> list[list[int]]:
        """A shortest one in each knot of significant wins. Each player beats the next."""
        first_leads = 2 * self.points > self.games
        points = np.maximum(self.points, self.games - self.points)
        rows, _ = self._significant(points, np.ones_like(first_leads), sides=2)
        ends = np.array([self.first, self.second])
        winners, losers = np.where(first_leads, ends, ends[::-1])[:, rows]
        graph = sparse.csr_array((np.ones(len(rows)), (winners, losers)), (self.players,) * 2)
        labels = csgraph.connected_components(graph, connection="strong")[1]
        knots = (np.flatnonzero(labels == k) for k in np.flatnonzero(np.bincount(labels) > 1))
        return [knot[_shortest_cycle(graph[knot][:, knot])].tolist() for knot in knots]

    def has_even_colours(self, a: int, b: int) -> bool:
        row = (self.first == min(a, b)) & (self.second == max(a, b))
        return bool(abs(self.as_black[row] / self.games[row] - 0.5) <= 0.1)

    def _significant(self, points: Floats, tested: Mask, sides: int) -> tuple[Indices, Floats]:
        least = sides * 0.5**self.games
        threshold = _threshold(least[tested])
        rows = np.flatnonzero(tested & (least <= threshold))
        p_values = sides * _at_least(points[rows], self.games[rows], 0.5)
        return rows[p_values <= threshold], p_values[p_values <= threshold]


def _at_least(points: Floats, games: Floats, chance: Floats | float) -> Floats:
    tail = special.betainc(np.maximum(points, 1e-9), games - points + 1, chance)
    return np.where(points > 1e-9, tail, 1.0)


def _threshold(least_p_values: Floats) -> float:
    """Bonferroni's, not counting pairs with too few games ever to reach it (Tarone, 1990)."""
    counts = np.arange(1, len(least_p_values) + 2)
    testable = np.searchsorted(np.sort(least_p_values), RISK / counts, side="right")
    return float(RISK / counts[testable <= counts][0])


def _shortest_cycle(graph: sparse.csr_array) -> list[int]:
    """Through the first player of a strongly connected graph."""
    order, before = csgraph.breadth_first_order(graph, 0)
    path = [int(order[graph[:, [0]].toarray().ravel()[order] > 0][0])]
    while path[-1]:
        path.append(int(before[path[-1]]))
    return path[::-1]
