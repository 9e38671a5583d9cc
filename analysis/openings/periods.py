"""The periods over which lines are counted: which of them a curve shows, and their names."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from goleague.analysis.timeline import Timeline, time_label
from goleague.selfplay.core.game_record import Array

PERIOD_GAMES = 50
"""The share in a period with fewer games is mostly noise."""
_LONGEST_FOLDER = 18  # Letters. A longer name does not fit under a curve.


def is_drawn(games: Array) -> Array:
    """Leave out the periods with few games, unless they hold a quarter of all games."""
    is_large = games >= PERIOD_GAMES
    if is_large.sum() < 2 or 4 * games[is_large].sum() < 3 * games.sum():
        return games > 0
    return is_large


def are_numbered(by: str, times: pl.Series) -> bool:
    """Tell whether the times are folders with such long names that numbers stand in for them."""
    return by == "folder" and any(len(name) > _LONGEST_FOLDER for name in times)


@dataclass(frozen=True)
class Periods:
    """Each array has an item for each period. A *time* is one of `units`."""

    by: str
    units: pl.Series
    """The labels of the periods before any were merged."""
    starts: Array
    ends: Array
    """These two are indices into `units`, and both belong to the period."""
    games: Array
    """A game whose players are of two periods counts in both."""

    @classmethod
    def of(cls, timeline: Timeline, is_counted: Array) -> "Periods":
        """`is_counted` is a mask over the games."""
        black, white = timeline.periods[is_counted].T
        periods = np.append(black, white[white != black])
        games = np.bincount(periods[periods >= 0], minlength=len(timeline.labels))
        units, is_dated = timeline.unit_labels, timeline.periods >= 0
        starts = np.flatnonzero(units.is_in(timeline.labels.implode()).to_numpy())
        ends = starts.astype(timeline.units.dtype)
        np.maximum.at(ends, timeline.periods[is_dated], timeline.units[is_dated])
        return cls(timeline.by, units, starts, ends, games)

    @cached_property
    def labels(self) -> pl.Series:
        return self.units.gather(self.starts)

    @cached_property
    def is_drawn(self) -> Array:
        return is_drawn(self.games)

    @cached_property
    def are_numbered(self) -> bool:
        return are_numbered(self.by, self.units)

    def table(self) -> pl.DataFrame:
        columns = {"last": self.units.gather(self.ends), "games": self.games}
        return pl.DataFrame({"period": self.labels, **columns, "drawn": self.is_drawn})

    def index_of(self, time: Any) -> int:
        """Return the period that holds a time."""
        return int(np.searchsorted(self.starts, self._place(time), "right")) - 1

    def coordinates(self, times: pl.Series) -> pl.Series:
        """Return where on a horizontal axis the times are drawn."""
        if not self.are_numbered:
            return times
        numbers = range(1, len(self.units) + 1)
        return times.replace_strict(self.units, numbers, return_dtype=pl.Int64)

    def name(self, time: Any) -> str:
        if self.are_numbered:
            return f"folder {self._place(time) + 1}"
        if self.by == "steps" and time >= 1e8:
            return f"{time / 1e6:,.0f}M"
        return time_label(time, self.by)

    def span(self, time: Any) -> str:
        """Name the time from this one to the end of its period."""
        first, last = self.name(time), self.name(self.units[int(self.ends[self.index_of(time)])])
        return first if first == last else f"{first} to {last}"

    def _place(self, time: Any) -> int:
        return int((self.units == time).arg_true()[0])
