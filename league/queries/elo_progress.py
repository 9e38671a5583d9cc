"""Elo over training in one group of players, as the dashboard and the report show it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import plotly.graph_objects as go
import polars as pl

from goleague.analysis.charts.chart import Chart, Curve, CurvePanel, omitted
from goleague.analysis.charts.standings import elo_chart
from goleague.analysis.elo_curves import AXES, axes_of, crossings
from goleague.analysis.figures.ratings import plot_elo, with_hover_texts
from goleague.analysis.formatting import counted
from goleague.analysis.timeline import natural_order
from goleague.league.queries.league_view import LeagueView, cached_in_view
from goleague.league.queries.rating_choice import RatingChoice, chosen_standings, zero_notes
from goleague.league.queries.summaries import rated_players, strongest_in, strongest_sentence
from goleague.league.standings.standings import Standings
from goleague.ratings.units import Z95


class EloProgress(NamedTuple):
    """The chart of `league plot`, with what a screen adds to it."""

    headline: tuple[str, str, str] | None
    chart: Chart
    figure: go.Figure
    notes: list[str]
    """How to read the figure, and what it leaves out."""
    players: pl.DataFrame
    passed: pl.DataFrame
    """Each `baseline` that a `run` has passed, with its `last_below` and its `first_above`."""
    regressions: pl.DataFrame
    """`name` is below the earlier `peak` by `drop`, with a 95% interval from `low` to `high`."""


def axes_for(standings: Standings, group: int) -> list[str]:
    """Return the axes on which some checkpoint has a value. The usual one comes first."""
    checkpoints = rated_players(standings, group).drop_nulls("curve")
    known = [axis for axis, column in AXES.items() if checkpoints[column].count()]
    return list(dict.fromkeys([axes_of(checkpoints)[0], *known]))


@cached_in_view(8)
def elo_progress(
    league: LeagueView, choice: RatingChoice, group: int, axis: str, is_log: bool | None
) -> EloProgress:
    standings, least = chosen_standings(league, choice), choice.least(league)
    players = rated_players(standings, group).sort("curve", "order", maintain_order=True)
    sure = players.filter(pl.col("games") >= least)
    checkpoints, baselines = sure.drop_nulls("curve"), sure.filter(pl.col("curve").is_null())
    chart = _chart(standings, players, least, axis, is_log)
    passed = crossings(checkpoints, baselines).join(
        baselines.select(baseline="name", level="elo"), "baseline"
    )
    passed = passed.join(checkpoints, ["name", "curve"]).sort("curve", "order", "level")
    names = {"run": "curve", "last_below": "before", "first_above": "name"}
    fallen = standings.regressions.join(players, "name", "semi").sort("drop", descending=True)
    drop, error = pl.col("drop"), Z95 * pl.col("se")
    return EloProgress(
        strongest_sentence(standings, group, choice.run),
        chart,
        plot_elo(chart, fallen, passed),
        [
            " ".join(
                [*chart.notes, *zero_notes(league, choice), *_meanings_of_marks(fallen, passed)]
            ),
            *_left_out(chart, players, strongest_in(standings, group), axis),
        ],
        players.select("name", "curve", *AXES.values(), "elo", "low", "high", "games"),
        passed.select("baseline", **names, **{f"its_{axis}": AXES[axis]}),
        fallen.select("name", "peak", "drop", low=drop - error, high=drop + error),
    )


def _chart(
    standings: Standings, players: pl.DataFrame, least: int, axis: str, is_log: bool | None
) -> Chart:
    """A run has the same style whatever else is drawn."""
    few = players.filter(pl.col("games") < least)
    unsure, unlisted = few.drop_nulls("curve"), few.filter(pl.col("curve").is_null())
    shown = replace(
        standings,
        players=standings.players.join(unlisted, "name", "anti", maintain_order="left"),
        curves=standings.curves.join(players, "name", "semi"),
    )
    chart = elo_chart(shown, axis, is_log)
    (panel,) = chart.panels
    assert isinstance(panel, CurvePanel)
    runs = standings.curves.sort(natural_order(pl.col("curve")), "curve")["curve"]
    styles = {run: style for style, run in enumerate(runs.unique(maintain_order=True))}
    run_of = dict(standings.curves.select("name", "curve").iter_rows())
    curves: list[Curve] = []
    for curve in panel.curves:
        styled = replace(curve, style=styles[run_of[curve.points["name"][0]]])
        curves += _split(with_hover_texts(styled, players), unsure)
    loose = sum(len(curve.points) for curve in curves if curve.is_minor)
    note = (
        f"Points without a line or a band have fewer than {least} games: "
        f"{counted(loose, 'checkpoint')}."
    )
    return replace(
        chart,
        panels=[replace(panel, curves=curves)],
        notes=[*chart.notes, *[note] * bool(loose)],
        omissions=[*chart.omissions, *omitted(unlisted["name"], f"fewer than {least} games")],
    )


def _split(curve: Curve, unsure: pl.DataFrame) -> Iterator[Curve]:
    """Take the `unsure` checkpoints off the line, which they would make zigzag."""
    is_unsure = pl.col("name").is_in(unsure["name"].implode())
    if len(points := curve.points.filter(~is_unsure)):
        yield replace(curve, points=points)
    if len(points := curve.points.filter(is_unsure).drop("low", "high")):
        yield replace(curve, points=points, mode="points", is_minor=True)


def _meanings_of_marks(regressions: pl.DataFrame, passed: pl.DataFrame) -> Iterator[str]:
    if len(regressions):
        yield "A hollow triangle marks a regression."
    if passed["share"].count():
        yield "A hollow diamond marks where a baseline is passed."
    if passed["share"].has_nulls():
        yield "Somewhere along a thick bar a baseline is passed, between checkpoints far apart."


def _left_out(chart: Chart, players: pl.DataFrame, best: str | None, axis: str) -> Iterator[str]:
    if not chart.omissions:
        return
    (panel,) = chart.panels
    assert isinstance(panel, CurvePanel)
    drawn = {name for curve in panel.curves for name in curve.points["name"]}
    absent = players.drop_nulls("curve").filter(~pl.col("name").is_in(drawn))[AXES[axis]]
    yield (
        chart.footnote
        + f" The strongest, {best}, is among those." * (best not in (None, *drawn))
        + " Every checkpoint can be drawn against its order." * absent.has_nulls()
        + " Any run can be chosen and drawn alone." * bool(absent.count())
    )
