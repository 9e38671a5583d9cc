"""How often something was played in each period, and the dates that follow from that."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from goleague.analysis.openings.tree import OpeningTree
from goleague.analysis.timeline import time_label
from goleague.ratings.units import Z95
from goleague.selfplay.core.game_record import Array

ADOPTION = 0.01
DATES = ("first_seen", "adopted", "peak", "abandoned")
PERIOD_GAMES, _ADOPTION_GAMES = 50, 5
_ABANDONED = 0.2  # Of the peak's share.


@dataclass(frozen=True)
class History:
    """Each array is by period."""

    labels: pl.Series
    counts: Array
    games: Array
    """With at least one."""
    chances: Array
    """The games or corners in which it could have been played."""
    rows_a_game: int

    @property
    def shares(self) -> Array:
        shares: Array = self.counts / np.maximum(self.chances, self.counts).clip(min=1e-9)
        return shares

    def dates(self, adoption: float) -> dict[str, Any]:
        """`adopted`, `peak` and `abandoned`, as labels or None, and `peak_share`."""
        large = np.flatnonzero(self.chances >= PERIOD_GAMES * self.rows_a_game)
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
        """`period`, `count`, and `share` with Wilson's 95% interval, `low` to `high`."""
        shares, trials = self.shares, np.maximum(self.chances, self.counts).clip(min=1e-9)
        weight = Z95**2 / trials
        middle = (shares + weight / 2) / (1 + weight)
        reach = Z95 * np.sqrt((shares * (1 - shares) + weight / 4) / trials) / (1 + weight)
        low, high = (middle - reach).clip(0, shares), (middle + reach).clip(shares, 1)
        columns = {"count": self.counts, "share": shares, "low": low, "high": high}
        return pl.DataFrame({"period": self.labels, **columns}).filter(self.chances > 0)


def describe_dates(row: Mapping[str, Any], by: str) -> str:
    """Those of a row of `sequences`."""
    known = (name for name in DATES if row[name] is not None)
    return ", ".join(f"{name.replace('_', ' ')} {_when(row[name], by)}" for name in known)


def _when(time: Any, by: str) -> str:
    return f"{time / 1e6:,.0f}M" if by == "steps" and time >= 1e8 else time_label(time, by)


class FrequencyCounter:
    def __init__(self, tree: OpeningTree) -> None:
        self._tree, self._labels = tree, tree.corpus.timeline.labels
        self.rows_by_seat = np.bincount(tree.rows.game, minlength=len(tree.periods) // 2).repeat(2)
        by_side = [slice(side, None, 2) for side in range(2)]
        self._chances = [self._tally(tree.periods[s], self.rows_by_seat[s]) for s in by_side]

    def chances(self, side: int | None = None) -> Array:
        """By period. `side` is 0 or 1 for a line that only Black or only White can end."""
        chances: Array = np.mean(self._chances, axis=0) if side is None else self._chances[side]
        return chances

    def history(self, seats: Array, side: int | None) -> History:
        """From the seat of each occurrence."""
        periods = self._tree.periods[seats]
        count = len(self._labels) + 1  # The undated have a place too.
        distinct = np.unique((seats // 2).astype(np.int64) * count + periods + 1) % count - 1
        counts, games = (self._tally(dated).astype(np.int64) for dated in (periods, distinct))
        return History(
            self._labels, counts, games, self.chances(side), self._tree.region.rows_a_game
        )

    def _tally(self, periods: Array, weights: Array | None = None) -> Array:
        is_dated = periods >= 0
        weights = None if weights is None else weights[is_dated]
        return np.bincount(periods[is_dated], weights, minlength=len(self._labels))
