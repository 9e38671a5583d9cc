"""The charts of Elo against the budget of the search, or against what a move costs."""

import polars as pl

from goleague.analysis.charts.chart import Chart, CurvePanel, omitted
from goleague.analysis.charts.elo import (
    baseline_levels,
    on_one_scale,
    open_end_notes,
    rating_curves,
)
from goleague.analysis.charts.x_axis import XAxis
from goleague.analysis.costs import COST_AXES, cost_axis
from goleague.analysis.results import ScalingLike, StandingsLike, named_points
from goleague.selfplay.core.errors import LeagueError

_AGAINST_COST = "Elo against the cost of a move"
_BUDGET_TITLES = {"visits": "Visits a move", "seconds": "Seconds a move", "threads": "Threads"}


def scaling_chart(
    scaling: ScalingLike, against: str | None = None, log: bool | None = None
) -> Chart:
    """Chart a curve for each player, against its `budget` or one of COST_AXES."""
    scale = on_one_scale(scaling.standings, scaling.points["name"])
    points = named_points(scaling).select("player", "budget", "name")
    points = points.join(scale.players, "name", maintain_order="left")
    if against in COST_AXES:
        drawn, column, title = cost_axis(points, against)
    elif against in (None, "budget", scaling.unit):
        drawn, column, title = points, "budget", _BUDGET_TITLES[scaling.unit]
    else:
        raise LeagueError(
            f"A scaling curve cannot be drawn against {against}.",
            f"Give --against one of budget, {', '.join(COST_AXES)}.",
        )
    curves, dropped = rating_curves(drawn, "player", column)
    baselines = scale.players.join(scaling.points, "name", "anti", maintain_order="left")
    levels, far = baseline_levels(baselines, curves)
    values = drawn[column].unique().sort()
    x_axis = XAxis(title, values, is_log=log is not False, ticks_at_values=column == "budget")
    return Chart(
        title="Elo against search" if column == "budget" else _AGAINST_COST,
        panels=[CurvePanel(x_axis=x_axis, y_title="Elo", curves=curves, levels=levels)],
        notes=[scale.note, *open_end_notes(scale.players)],
        omissions=[*dropped, *_unmeasured(points, drawn), *far, *scale.omissions],
    )


def cost_chart(standings: StandingsLike, against: str, log: bool | None = None) -> Chart:
    """Chart every player as a point, against one of COST_AXES. A run's points look alike."""
    scale = on_one_scale(standings)
    drawn, column, title = cost_axis(scale.players, against)
    drawn = drawn.join(standings.curves, "name", "left", maintain_order="left")
    drawn = drawn.with_columns(label=pl.coalesce("curve", "name"))
    curves, dropped = rating_curves(drawn, "label", column, is_joined=False)
    x_axis = XAxis.of(drawn[column], title, log is not False)
    return Chart(
        title=_AGAINST_COST,
        panels=[CurvePanel(x_axis=x_axis, y_title="Elo", curves=curves)],
        notes=[scale.note, *open_end_notes(drawn)],
        omissions=[*dropped, *_unmeasured(scale.players, drawn), *scale.omissions],
    )


def budget_chart(points: pl.DataFrame) -> Chart:
    """Chart the ratings of each `series` against their `budget`. All have the same `unit`."""
    curves, dropped = rating_curves(points, "series", "budget")
    title, budgets = _BUDGET_TITLES[points["unit"][0]], points["budget"].unique().sort()
    x_axis = XAxis(title, budgets, is_log=True, ticks_at_values=True)
    panel = CurvePanel(x_axis=x_axis, y_title="Elo", curves=curves)
    return Chart(title="Elo against search", panels=[panel], omissions=dropped)


def _unmeasured(players: pl.DataFrame, drawn: pl.DataFrame) -> list[str]:
    others = players.join(drawn, "name", "anti", maintain_order="left")
    return omitted(others["name"], "this cost is unknown or 0")
