"""How often a line was played in each period, and when it was adopted and abandoned."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from goleague.analysis.openings.tree import OpeningTree
from goleague.analysis.timeline import time_label
from goleague.ratings.units import Z95
from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.game_record import Array

ADOPTION = 0.01
DATES = ("first_seen", "adopted", "peak", "abandoned")
PERIOD_GAMES = 50
"""A period with fewer games is too small to date a line."""
_ADOPTION_GAMES = 5
_ABANDONED = 0.2  # A fraction of the share at the peak.


@dataclass(frozen=True)
class PeriodCounts:
    """The counts of one line. Each array has an item for each period."""

    labels: pl.Series
    counts: Array
    games: Array
    """The games in which the line occurs at least once."""
    chances: Array
    """The games or corners in which it could have been played."""
    rows_per_game: int

    @property
    def shares(self) -> Array:
        shares: Array = self.counts / np.maximum(self.chances, self.counts).clip(min=1e-9)
        return shares

    def dates(self, adoption: float) -> dict[str, Any]:
        """Return `adopted`, `peak` and `abandoned`, as labels or None, and `peak_share`."""
        large = np.flatnonzero(self.chances >= PERIOD_GAMES * self.rows_per_game)
        shares = self.shares[large]
        is_used = (shares >= adoption) & (self.games[large] >= _ADOPTION_GAMES)
        adopted, peak, abandoned = large[:-1][is_used[:-1] & is_used[1:]], large[:0], large[:0]
        if shares.any():
            peak = large[shares == shares.max()]
        if len(adopted):
            last_held = np.flatnonzero(shares >= _ABANDONED * shares.max())[-1]
            abandoned = large[last_held + 1 :]
        firsts = {"adopted": adopted, "peak": peak, "abandoned": abandoned}
        return {
            name: self.labels[int(periods[0])] if len(periods) else None
            for name, periods in firsts.items()
        } | {"peak_share": float(shares.max()) if len(peak) else None}

    def frequency(self) -> pl.DataFrame:
        """Return `period`, `count`, and `share` with Wilson's 95% interval, `low` to `high`."""
        shares, trials = self.shares, np.maximum(self.chances, self.counts).clip(min=1e-9)
        weight = Z95**2 / trials
        middle = (shares + weight / 2) / (1 + weight)
        reach = Z95 * np.sqrt((shares * (1 - shares) + weight / 4) / trials) / (1 + weight)
        low, high = (middle - reach).clip(0, shares), (middle + reach).clip(shares, 1)
        columns = {"count": self.counts, "share": shares, "low": low, "high": high}
        return pl.DataFrame({"period": self.labels, **columns}).filter(self.chances > 0)


def describe_dates(row: Mapping[str, Any], by: str) -> str:
    """Put the dates of a row of `sequences` into words."""
    known = (name for name in DATES if row[name] is not None)
    return ", ".join(f"{name.replace('_', ' ')} {_when(row[name], by)}" for name in known)


def _when(time: Any, by: str) -> str:
    return f"{time / 1e6:,.0f}M" if by == "steps" and time >= 1e8 else time_label(time, by)


class FrequencyCounter:
    """Counts the occurrences of a tree's lines by period."""

    def __init__(self, tree: OpeningTree) -> None:
        self._tree, self._labels = tree, tree.corpus.timeline.labels
        self.rows_by_side = np.bincount(tree.rows.game, minlength=len(tree.periods) // 2).repeat(2)
        black, white = (self._total(tree.periods[n::2], self.rows_by_side[n::2]) for n in (0, 1))
        self._chances = {BLACK: black, WHITE: white, None: (black + white) / 2}

    def count(self, sides: Array, colour: int | None) -> PeriodCounts:
        """Count a line from the side of each occurrence.

        `colour` is the only one that can end the line, or None if both can.
        """
        periods, rows_per_game = self._tree.periods[sides], self._tree.tokenizer.rows_per_game
        width = len(self._labels) + 1  # One more for the sides that have no date.
        distinct = np.unique((sides // 2).astype(np.int64) * width + periods + 1) % width - 1
        counts, games = (self._total(dated).astype(np.int64) for dated in (periods, distinct))
        return PeriodCounts(self._labels, counts, games, self._chances[colour], rows_per_game)

    def _total(self, periods: Array, weights: Array | None = None) -> Array:
        is_dated = periods >= 0
        weights = None if weights is None else weights[is_dated]
        return np.bincount(periods[is_dated], weights, minlength=len(self._labels))
