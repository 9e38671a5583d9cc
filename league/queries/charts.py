"""The figures of a league for the dashboard and the report, with the data behind them."""

from dataclasses import replace
from typing import NamedTuple

import plotly.graph_objects as go
import polars as pl

from goleague.analysis.charts import games as game_charts
from goleague.analysis.charts import training as training_charts
from goleague.analysis.charts.chart import Chart, CurvePanel
from goleague.analysis.charts.cross_table import scores_chart
from goleague.analysis.charts.elo import on_one_scale, open_end_notes
from goleague.analysis.charts.scaling import budget_chart
from goleague.analysis.figures import ratings
from goleague.analysis.figures.interactive import interactive_figure
from goleague.league.queries import line_cards, summaries
from goleague.league.queries.league_view import LeagueView, cached_in_view
from goleague.league.queries.rating_choice import RatingChoice, chosen_standings
from goleague.league.queries.selection import Selection
from goleague.league.standings.scaling import budget_series


class DrawnChart(NamedTuple):
    """A chart, which can be printed, and its figure for a page."""

    chart: Chart
    figure: go.Figure

    @classmethod
    def of(cls, chart: Chart) -> "DrawnChart":
        return cls(chart, interactive_figure(chart, is_titled=False))


class DrawnStrategies(NamedTuple):
    """One group of strategies, such as the castles of shogi, under a heading."""

    title: str
    drawn: DrawnChart
    table: pl.DataFrame
    shares: pl.DataFrame
    """The points of the curves."""


@cached_in_view(8)
def strategy_charts(league: LeagueView, selection: Selection) -> list[DrawnStrategies]:
    return [_drawn_strategies(*group) for group in line_cards.strategy_cards(league, selection)]


def _drawn_strategies(chart: Chart, table: pl.DataFrame) -> DrawnStrategies:
    (panel,) = chart.panels
    assert isinstance(panel, CurvePanel)
    figure = interactive_figure(replace(chart, panels=[replace(panel, title="")]), is_titled=False)
    columns = {panel.x_axis.title.lower(): "x", "share": "y", "low": "low", "high": "high"}
    shares = (it.points.select(strategy=pl.lit(it.label), **columns) for it in panel.curves)
    pattern = ["pattern"] * any(table["pattern"])
    results = "count", "share", "wins", "draws", "losses", "score"
    shown = table.select(pl.col("name").alias("strategy"), *pattern, *results)
    return DrawnStrategies(panel.title, DrawnChart(chart, figure), shown, pl.concat(shares))


@cached_in_view(8)
def cross_table_chart(league: LeagueView, size: int | None, names: tuple[str, ...]) -> go.Figure:
    return ratings.plot_cross_table(scores_between(league, size, names))


def scores_between(league: LeagueView, size: int | None, names: tuple[str, ...]) -> Chart:
    players = league.standings(size, None).players
    in_order = pl.DataFrame({"name": names}).join(players, "name", maintain_order="left")
    return scores_chart(summaries.pair_results(league, size), in_order)


@cached_in_view(8)
def style_chart(league: LeagueView, selection: Selection) -> DrawnChart:
    return DrawnChart.of(game_charts.style_chart(league.style(selection)))


@cached_in_view(4)
def losses_chart(league: LeagueView, run: str | None) -> DrawnChart:
    return DrawnChart.of(training_charts.losses_chart(league.training_log()).with_only(run))


@cached_in_view(4)
def scaling_charts(
    league: LeagueView, choice: RatingChoice
) -> list[tuple[pl.DataFrame, DrawnChart]]:
    """Return the points and the chart of Elo against each unit of search: visits or seconds."""
    standings, charts = chosen_standings(league, choice), []
    series = budget_series(league.result_set(choice.size), standings)
    for points in series.partition_by("unit"):
        scale = on_one_scale(standings, points["name"])
        linked = points.join(scale.players, "name", "semi", maintain_order="left")
        chart = budget_chart(linked)
        notes, omissions = [scale.note, *open_end_notes(linked)], scale.omissions
        chart = replace(chart, notes=notes, omissions=[*chart.omissions, *omissions])
        charts.append((points, DrawnChart.of(chart)))
    return charts
