"""The figures of a league for the dashboard and the report, with the data behind them."""

from dataclasses import replace
from typing import NamedTuple

import plotly.graph_objects as go
import polars as pl

from goleague.analysis.charts import games as game_charts
from goleague.analysis.charts import training as training_charts
from goleague.analysis.charts.scaling import budget_chart
from goleague.analysis.figures import games, ratings, training
from goleague.analysis.figures.interactive import interactive_figure
from goleague.analysis.openings.sequences import OpeningQuery, Sequences
from goleague.league.queries import summaries
from goleague.league.queries.league_view import LeagueView, cached_in_view
from goleague.league.queries.selection import Selection

CARDS_PER_ROW = 3
_POPULAR = 6


class EloOptions(NamedTuple):
    """What the chart of Elo over training shows."""

    group: int
    least_games: int
    curve: str | None
    anchor: str | None
    axis: str
    is_log: bool | None


class LineCards(NamedTuple):
    """Some lines, and one figure of their frequencies for each row of cards."""

    report: Sequences
    curves: list[go.Figure]

    @property
    def frequencies(self) -> pl.DataFrame:
        return self.report.frequency.join(
            self.report.sequences.select("moves", "vertices"), "moves"
        )


@cached_in_view(8)
def elo_chart(
    league: LeagueView, size: int | None, options: EloOptions
) -> tuple[summaries.RatedGroup, go.Figure]:
    standings = league.standings(size, options.anchor)
    group = summaries.rated_group(standings, options.group, options.least_games, options.curve)
    tables = group.checkpoints, group.baselines, standings.regressions
    return group, ratings.plot_elo(*tables, options.axis, options.is_log)


@cached_in_view(8)
def cross_table_chart(league: LeagueView, size: int | None, names: tuple[str, ...]) -> go.Figure:
    return ratings.plot_cross_table(summaries.pair_results(league, size), list(names))


@cached_in_view(8)
def style_chart(league: LeagueView, selection: Selection) -> go.Figure:
    return interactive_figure(game_charts.style_chart(league.style(selection)), is_titled=False)


@cached_in_view()
def losses_chart(league: LeagueView) -> go.Figure:
    return interactive_figure(training_charts.losses_chart(league.training_log()), is_titled=False)


def scaling_charts(league: LeagueView, size: int | None) -> list[tuple[pl.DataFrame, go.Figure]]:
    """Return the points and the figure of Elo against each unit of search: visits or seconds."""
    units = league.budget_series(size).partition_by("unit")
    return [(points, interactive_figure(budget_chart(points), is_titled=False)) for points in units]


@cached_in_view(8)
def popular_openings(league: LeagueView, selection: Selection, length: int) -> LineCards:
    query = OpeningQuery(length=length, top=_POPULAR)
    return _cards(league.sequences(selection, False, query, None))


@cached_in_view(8)
def joseki_charts(
    league: LeagueView, selection: Selection, top: int, is_named: bool, reference: LeagueView | None
) -> tuple[LineCards, go.Figure]:
    """Return the most interesting joseki or the commonest named ones, and when each was found."""
    query = OpeningQuery(top=top, sort="count" if is_named else "time", known=is_named)
    report = league.sequences(selection, True, query, reference)
    report = replace(report, sequences=report.sequences.filter(pl.col("count") > 0).head(top))
    return _cards(report), discoveries_chart(league, selection, report)


def discoveries_chart(league: LeagueView, selection: Selection, report: Sequences) -> go.Figure:
    return training.plot_discoveries(report, summaries.checkpoints_behind(league, selection))


def _cards(report: Sequences) -> LineCards:
    rows = report.sequences.iter_slices(CARDS_PER_ROW)
    keys = (lines["moves"].to_list() for lines in rows)
    return LineCards(report, [games.plot_frequencies(report, row, CARDS_PER_ROW) for row in keys])
