"""How often a line was played in each period, and when it was adopted and abandoned."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from goleague.analysis.openings.periods import PERIOD_GAMES, Periods
from goleague.analysis.openings.tree import OpeningTree
from goleague.ratings.units import Z95
from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.game_record import Array

ADOPTION, ADOPTION_GAMES = 0.01, 5
DATES = ("first_seen", "adopted", "peak", "abandoned")
_ABANDONED = 0.2  # A fraction of the share at the peak.


@dataclass(frozen=True)
class PeriodCounts:
    """The counts of one line. Each array has an item for each period."""

    periods: Periods
    counts: Array
    games: Array
    """The games in which the line occurs at least once."""
    chances: Array
    """The games, corners or players that could have had it."""

    @property
    def shares(self) -> Array:
        shares: Array = self.counts / np.maximum(self.chances, self.counts).clip(min=1e-9)
        return shares

    def dates(self, adoption: float) -> dict[str, int | None]:
        """Return the periods `adopted`, `peak` and `abandoned`. Each is a point of the curve."""
        drawn = np.flatnonzero(self.periods.is_drawn & (self.chances > 0))
        shares = self.shares[drawn]
        is_used = (shares >= adoption) & (self.games[drawn] >= ADOPTION_GAMES)
        adopted, abandoned = drawn[:-1][is_used[:-1] & is_used[1:]], drawn[:0]
        peak = drawn[(shares > 0) & (shares == shares.max(initial=0))]
        if len(adopted):
            is_held = (shares > 0) & (shares >= min(adoption, _ABANDONED * shares.max()))
            rest = drawn[np.flatnonzero(is_held)[-1] + 1 :]
            abandoned = rest if self.periods.games[rest].sum() >= PERIOD_GAMES else abandoned
        found = {"adopted": adopted, "peak": peak, "abandoned": abandoned}
        return {name: int(periods[0]) if len(periods) else None for name, periods in found.items()}

    def frequency(self) -> pl.DataFrame:
        """Return `period`, `count`, `share` with Wilson's 95% `low` and `high`, and `games`."""
        shares, trials = self.shares, np.maximum(self.chances, self.counts).clip(min=1e-9)
        weight = Z95**2 / trials
        middle = (shares + weight / 2) / (1 + weight)
        reach = Z95 * np.sqrt((shares * (1 - shares) + weight / 4) / trials) / (1 + weight)
        low, high = (middle - reach).clip(0, shares), (middle + reach).clip(shares, 1)
        columns = {"count": self.counts, "share": shares, "low": low, "high": high}
        table = pl.DataFrame({"period": self.periods.labels, **columns, "games": self.games})
        return table.filter(self.chances > 0)


class FrequencyCounter:
    """Counts the occurrences of a tree's lines by period."""

    def __init__(self, tree: OpeningTree) -> None:
        self._tree, self._labels = tree, tree.corpus.timeline.labels
        self.rows_by_side = np.bincount(tree.rows.game, minlength=len(tree.periods) // 2).repeat(2)
        self.periods = Periods.of(tree.corpus.timeline, self.rows_by_side[::2] > 0)
        black, white = (self._total(tree.periods[n::2], self.rows_by_side[n::2]) for n in (0, 1))
        self._chances = {BLACK: black, WHITE: white, None: (black + white) / 2}

    def count(self, sides: Array, colour: int | None) -> PeriodCounts:
        """Count a line from the side of each occurrence.

        `colour` is the only one that can end the line, or None if both can.
        """
        return self._count(sides, self._chances[colour])

    def count_players(self, sides: Array) -> PeriodCounts:
        """Count what both players of a game can do."""
        return self._count(sides, self._chances[BLACK] + self._chances[WHITE])

    def count_games(self, games: Array) -> PeriodCounts:
        """Count whole games. One whose players are of two periods counts in both."""
        black, white = self._tree.periods.reshape(-1, 2)[games].T
        counts = self._total(np.append(black, white[white != black])).astype(np.int64)
        return PeriodCounts(self.periods, counts, counts, self.periods.games)

    def _count(self, sides: Array, chances: Array) -> PeriodCounts:
        periods = self._tree.periods[sides]
        width = len(self._labels) + 1  # One more for the sides that have no date.
        distinct = np.unique((sides // 2).astype(np.int64) * width + periods + 1) % width - 1
        counts, games = (self._total(dated).astype(np.int64) for dated in (periods, distinct))
        return PeriodCounts(self.periods, counts, games, chances)

    def _total(self, periods: Array, weights: Array | None = None) -> Array:
        is_dated = periods >= 0
        weights = None if weights is None else weights[is_dated]
        return np.bincount(periods[is_dated], weights, minlength=len(self._labels))
