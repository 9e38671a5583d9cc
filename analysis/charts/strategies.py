"""The share of the players who chose each strategy, over time."""

import polars as pl

from goleague.analysis.charts.chart import Chart, Curve, CurvePanel, omitted
from goleague.analysis.charts.games import time_axis, undrawn_periods
from goleague.analysis.openings import wording
from goleague.analysis.openings.sequences import SequencesWithStrategies
from goleague.analysis.strategies import StrategyGroup

_MOST_CURVES = 6


def strategy_chart(report: SequencesWithStrategies, group: StrategyGroup) -> Chart:
    """Chart in one panel the commonest strategies of a group that anybody chose."""
    chosen = report.strategies.filter(pl.col("count") > 0, group=group.name)["name"]
    shown = chosen.head(_MOST_CURVES) if len(chosen) else [group.strategies[0].name]
    periods = report.periods.filter("drawn")["period"]
    frequency = report.strategy_frequency.filter(pl.col("period").is_in(periods.implode()))
    curves = []
    for style, name in enumerate(shown):
        shares = frequency.filter(group=group.name, name=name)
        text = pl.format("{}: {} times in {} games", "period", "count", "games")
        x = report.time.coordinates(shares["period"])
        points = shares.select("low", "high", x=x, y="share", name=text)
        curves.append(Curve(points, name if len(chosen) else "none so far", style))
    panel = CurvePanel(
        x_axis=time_axis(report, periods),
        curves=curves,
        title=group.title,
        y_title="Share of players",
        is_share=True,
        includes=[0],
    )
    return Chart(
        title=f"{group.title} in {wording.describe_players(report)}, with 95% intervals",
        panels=[panel],
        notes=[group.rule],
        key=wording.name_folders(report),
        omissions=[*omitted(chosen[_MOST_CURVES:], "rarer"), *undrawn_periods(report)],
    )
