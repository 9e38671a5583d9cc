"""The result of `league compare` for a page, whose controls take the place of the flags."""

import re
from typing import NamedTuple

import polars as pl

from goleague.analysis.charts.comparison import comparison_chart
from goleague.analysis.comparison import Comparison
from goleague.analysis.comparison_text import (
    UNITS,
    VERDICTS,
    interval_over_seeds,
)
from goleague.analysis.formatting import counted, some_of
from goleague.league.queries.charts import DrawnChart
from goleague.league.queries.league_view import LeagueView, cached_in_view
from goleague.league.queries.rating_choice import MEAN, RatingChoice, anchor_of, rating_options
from goleague.league.standings.comparison import Anchor, compare_league
from goleague.league.standings.method_runs import COLUMNS, LAST
from goleague.league.store.reader import read_league
from goleague.league.store.run_entries import run_entries
from goleague.selfplay.core.errors import LeagueError

_CONTROLS = {"--by": "“Against”", "--at": "“At”", "--group": "“Grouping”"}


class ComparisonQuery(NamedTuple):
    """The keywords of `compare_league`. `at` and `group` are as typed, and may be empty."""

    anchor: str | None = None
    by: str | None = None
    at: str = ""
    group: str = ""


class ComparedMethods(NamedTuple):
    """A comparison, and its tables and sentences for people to read."""

    comparison: Comparison
    drawn: DrawnChart
    headline: str
    advice: str
    methods: pl.DataFrame
    differences: pl.DataFrame
    notes: list[str]


@cached_in_view()
def axes_for(league: LeagueView) -> list[str]:
    """Return what can be held equal, or nothing if the league has no two runs."""
    with read_league(league.folder) as reader:
        entries = list(run_entries(reader))
    if len({*rating_options(league, None).runs, *(entry["run"] for entry in entries)} - {""}) < 2:
        return []
    entries += league.standings(None, None).players.drop_nulls("curve").rows(named=True)
    known = (axis for axis, key in COLUMNS.items() if any(it.get(key) for it in entries))
    return [*known, LAST]


@cached_in_view(8)
def compared(league: LeagueView, query: ComparisonQuery) -> ComparedMethods:
    zero = anchor_of(league, RatingChoice(anchor=query.anchor))
    anchor: Anchor = "mean" if zero == MEAN else None if zero is None else {zero: 0}
    at = _point(query.at)
    try:
        found = compare_league(
            league.folder, group=query.group or None, by=query.by, at=at, anchor=anchor
        )
    except LeagueError as error:
        message = error.message.removeprefix(f"{league.folder}: ")
        raise LeagueError(_without_flags(message[0].upper() + message[1:])) from error
    notes = [*map(_without_flags, found.warnings)]
    if (tests := found.differences["p_value"].count()) > 1:
        notes.insert(0, f"The verdicts allow for the {tests} tests, by Holm's method.")
    drawn, advice = DrawnChart.of(comparison_chart(found)), _without_flags(found.advice)
    tables = _methods(found), _differences(found)
    return ComparedMethods(found, drawn, _headline(found), advice, *tables, notes)


def _point(text: str) -> float | None:
    try:
        return float(text.replace(",", "")) if text else None
    except ValueError as error:
        raise LeagueError(f"“At” must be a number, not {text!r}.") from error


def _without_flags(text: str) -> str:
    return re.sub(rf"(?:{'|'.join(_CONTROLS)})\b", lambda flag: _CONTROLS[flag[0]], text)


def _headline(comparison: Comparison) -> str:
    unit, best = UNITS.get(comparison.axis), comparison.methods["name"][0]
    at = comparison.at
    point = "the end of each run" if at is None else f"{at:,.{0 if at >= 100 else 2}f} {unit}"
    gaps, finding = comparison.differences.filter(a=best), f"{best} is the only method"
    if beaten := gaps.filter("different")["b"].to_list():
        finding = f"{best} is better than {some_of(beaten)}"
    elif len(gaps):
        finding = f"{best} leads, but is not shown to be better"
    return f"At {point}, {finding}. This is from {counted(comparison.games, 'rated game')}."


def _methods(comparison: Comparison) -> pl.DataFrame:
    methods = comparison.methods.rename({"name": "method", "runs": "seeds"})
    return methods.select("method", "seeds", "elo", _intervals(methods, methods["seeds"] > 1))


def _differences(comparison: Comparison) -> pl.DataFrame:
    gaps = comparison.differences
    p_values = ["" if p is None else f"{p:.2g}" for p in gaps["p_value"]]
    return gaps.select(
        pl.col("a").alias("method"),
        pl.col("b").alias("against"),
        pl.col("elo").round().cast(int).alias("lead"),
        _intervals(gaps, gaps["p_value"].is_not_null()),
        pl.Series("p-value", p_values, pl.String),
        pl.Series("verdict", [VERDICTS[it] for it in gaps["different"]], pl.String),
    )


def _intervals(table: pl.DataFrame, has_seeds: pl.Series) -> pl.Series:
    ends = zip(table["low"], table["high"], has_seeds, strict=True)
    texts = [interval_over_seeds(*row) for row in ends]
    return pl.Series("95% interval", texts, pl.String)
