"""When each player of each game played: in training steps, by the calendar, or in order.

A *side* is one player of one game. Its index is twice that of the game, plus 1 for White.
"""

import datetime
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game_record import Array, read_date

UNDATED, NOT_COUNTED = -1, -2

Time: TypeAlias = str | float | datetime.date
"""A time as a user gives it, such as `"10k"`, `2016` or `"2016-03"`."""

_CALENDAR = {"decade": 3, "year": 4, "month": 7, "day": 10, "hour": 13}  # Characters of a date.
AXES = ("steps", *_CALENDAR, "folder", "order")
_ENOUGH_PERIODS = {"year": 3, "month": 6, "day": 6, "hour": 6}
_MOST_UNMERGED, _MERGED, _GAMES_A_PERIOD = 40, (4, 20), 100
_DATE_DIGITS = 14
_DATE = re.compile(r"[12]\d{3}(-\d\d){0,2}")


@dataclass(frozen=True)
class Timeline:
    """The periods into which some games are divided, and the period of each side of each game."""

    by: str
    """One of AXES."""
    labels: pl.Series
    """The label of each period, in order. A merged period has the label of its start."""
    periods: Array
    """[games, 2]: an index into `labels`, or UNDATED or NOT_COUNTED, for Black and for White."""
    times: Array
    """[games, 2]: steps, a date's digits, or a place in order. NaN where unknown."""
    unit_labels: pl.Series
    units: Array
    """These two are `labels` and `periods` before any period was merged or left out."""
    is_merged: bool
    folders: tuple[str, ...] = ()

    def earliest(self, sides: Array) -> Any:
        """Return the label of the first unmerged period with one of these sides, or None."""
        units = self.units.ravel()[sides]
        return self.unit_labels[int(units[units >= 0].min())] if (units >= 0).any() else None

    def span(self, text: object) -> tuple[float, float]:
        """Return the first and last time that `2016`, `10k` or `2010..2016` stands for."""
        if str(text) in self.folders:
            return (place := self.folders.index(str(text))), place
        first, dots, last = (part.strip() for part in str(text).partition(".."))
        if dots:
            return self.span(first)[0] if first else 0, self.span(last)[1] if last else math.inf
        if self.by in _CALENDAR and (date := read_date(first)):
            digits = re.sub(r"\D", "", date)
            if len(digits) >= len(re.sub(r"\D", "", first)):  # No part of it was impossible.
                return int(digits.ljust(_DATE_DIGITS, "0")), int(digits.ljust(_DATE_DIGITS, "9"))
        if self.by in ("steps", "order"):
            with suppress(ValueError):
                number = float(
                    re.sub("[,_]", "", first.lower()).replace("k", "e3").replace("m", "e6")
                )
                return number, number
        example = f", such as {self.labels[len(self.labels) // 2]}" if len(self.labels) else ""
        raise LeagueError(
            f"{text!r} is not a time. These games are dated by {self.by}{example}.",
            "Give such a time, or change the unit with --by.",
        )

    def within(self, low: float, high: float) -> Array:
        """Return a mask, [games, 2], of the counted sides whose time is in this range."""
        inside: Array = (self.times >= low) & (self.times <= high) & (self.periods != NOT_COUNTED)
        return inside

    def only(self, sides: Array) -> "Timeline":
        """Count only the sides in the mask, and drop the periods that are then empty."""
        periods = np.where(sides, self.periods, NOT_COUNTED)
        kept = np.unique(periods[periods >= 0])
        periods = np.where(periods >= 0, np.searchsorted(kept, periods), periods)
        return replace(self, labels=self.labels.gather(kept), periods=periods)

    def of_games(self, games: Array) -> "Timeline":
        return replace(
            self, periods=self.periods[games], times=self.times[games], units=self.units[games]
        )


def time_label(time: object, by: str) -> str:
    return "" if time is None else f"{time:,}" if by in ("steps", "order") else str(time)


def axes_with_times(table: pl.DataFrame, has_steps: bool) -> list[str]:
    """Return the axes on which at least one of these games has a time."""
    characters = table.select(pl.col("date").str.len_bytes().max()).item() or 0
    units = [unit for unit, needed in _CALENDAR.items() if characters >= needed]
    return [*["steps"] * has_steps, *units, *["folder"] * bool(table["origin"].count()), "order"]


def choose_axis(table: pl.DataFrame, has_steps: bool, limits: Sequence[Time] = ()) -> str:
    """Choose the usual axis, or else the year if the `limits` on time can only be dates."""
    by, texts = _usual_axis(table, has_steps), list(map(str, limits))
    if by in _CALENDAR or not (texts and all(map(_DATE.fullmatch, texts))):
        return by
    if by == "folder" and _folders(table).is_in(texts).any():
        return by
    if all(map(str.isdecimal, texts)):  # Steps and the numbers of a league's games look like years.
        table = table.filter(pl.col("origin").is_not_null() & (by != "steps"))
    return "year" if table["date"].count() else by


def _usual_axis(table: pl.DataFrame, has_steps: bool) -> str:
    """Choose steps if most players have them, else the date, else the folder, else the order."""
    if has_steps:
        return "steps"
    dates = table.filter(pl.col("origin").is_not_null())["date"].drop_nulls()
    counts = {}
    for unit, enough in _ENOUGH_PERIODS.items():
        precise = dates.filter(dates.str.len_bytes() >= _CALENDAR[unit])
        if 2 * len(precise) > len(table):
            counts[unit] = precise.str.head(_CALENDAR[unit]).n_unique()
            if counts[unit] >= enough:
                return unit
    if max(counts.values(), default=0) > 1:
        return max(counts, key=counts.__getitem__)
    return "folder" if _folders(table).n_unique() > 1 else "order"


def build_timeline(
    table: pl.DataFrame, by: str, steps: Array, periods: int | None, may_merge: bool
) -> Timeline:
    """Date games from their `id`, `date` and `origin`, or from `steps`: [games, 2], or NaN.

    Periods are merged to at most `periods`. Without that, and with `may_merge`, they are merged
    if there are many.
    """
    folders: tuple[str, ...] = ()
    if by == "steps":
        times, keys = steps, pl.Series(steps.ravel(), nan_to_null=True).cast(pl.Int64)
    else:
        if by in _CALENDAR:
            times, keys = _by_calendar(table["date"], by)
        elif by == "folder":
            keys = _folders(table)
            names = keys.drop_nulls().unique().to_frame("name")
            folders = tuple(names.sort(natural_order(pl.col("name")), "name")["name"])
            times = keys.replace_strict(folders, range(len(folders)), default=None).to_numpy()
        else:
            order = table.select(pl.arg_sort_by(natural_order(_file()), "id").arg_sort() + 1)
            keys = order.to_series().cast(pl.Int64)
            times = keys.to_numpy()
        times = np.repeat(times.astype(float)[:, None], 2, axis=1)
        keys = keys.gather(np.repeat(np.arange(len(table)), 2))
    sides = pl.DataFrame({"key": keys, "time": times.ravel()})
    units = sides.drop_nulls("key").group_by("key").agg(pl.min("time"), sides=pl.len()).sort("time")
    if periods is None and may_merge and len(units) > _MOST_UNMERGED:
        periods = int(np.clip(len(table) // _GAMES_A_PERIOD, *_MERGED))
    period = pl.int_range(pl.len())
    if periods and len(units) > periods:
        before = pl.col("sides").cum_sum() - pl.col("sides")
        period = (before.cast(pl.Int64) * periods // pl.sum("sides")).rank("dense") - 1
    units = units.with_columns(
        period=period.cast(pl.Int32), unit=pl.int_range(pl.len(), dtype=pl.Int32)
    )
    labels = units.filter(pl.col("period").is_first_distinct())["key"].rename("period")
    placed = sides.join(units, "key", "left", maintain_order="left").select("period", "unit")
    period_of, unit_of = (c.to_numpy().reshape(-1, 2) for c in placed.fill_null(UNDATED))
    is_merged = len(labels) < len(units)
    return Timeline(by, labels, period_of, times, units["key"], unit_of, is_merged, folders)


def _by_calendar(dates: pl.Series, unit: str) -> tuple[Array, pl.Series]:
    digits = dates.str.replace_all(r"\D", "").str.pad_end(_DATE_DIGITS, "0").cast(pl.Int64)
    keys = dates.str.head(_CALENDAR[unit]).set(dates.str.len_bytes() < _CALENDAR[unit], None)
    if unit in ("decade", "year"):
        keys = keys.cast(pl.Int64) * (10 if unit == "decade" else 1)
    return digits.to_numpy(), keys + ":00" if unit == "hour" else keys


def _file() -> pl.Expr:
    return pl.col("origin").str.replace(r"#\d+$", "")


def _folders(table: pl.DataFrame) -> pl.Series:
    """Return each game's folder, without the parent folders that all games share."""
    paths = table.select(_file().str.replace(r"(^|[/!])[^/!]*$", "")).to_series()
    first, last = str(paths.min()), str(paths.max())  # All paths share what these two share.
    ends = (mark.end() for mark in re.finditer("[/!]", first))
    return paths.str.slice(max((end for end in ends if last.startswith(first[:end])), default=0))


def natural_order(names: pl.Expr) -> pl.Expr:
    """Return a key under which 2 sorts before 10."""
    padded = names.str.replace_all(r"(\d+)", "0" * 15 + "${1}")
    return padded.str.replace_all(r"0*(\d{16})", "${1}")
