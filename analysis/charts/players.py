"""The charts of one or two players: a match, a tuning, and a check of how networks are loaded."""

import polars as pl

from goleague.analysis.charts.chart import BarPanel, Chart, Curve, CurvePanel, DotPanel
from goleague.analysis.charts.x_axis import XAxis
from goleague.analysis.formatting import counted
from goleague.analysis.results import CheckLike, MatchLike, TuningLike

_CHECKED = {"policy": "Moves ranked below a sensible one", "value": "Winners named"}


def match_chart(match: MatchLike) -> Chart:
    total = [black + white for black, white in zip(match.as_black, match.as_white, strict=True)]
    panel = BarPanel(
        title=f"{match.a} against {match.b}",
        parts=("Wins", "Draws", "Losses"),
        bars={"As Black": match.as_black, "As White": match.as_white, "In all": total},
    )
    return Chart(title=f"The results of {match.a} in {counted(sum(total), 'game')}", panels=[panel])


def tuning_chart(tuning: TuningLike) -> Chart:
    panels = [
        CurvePanel(
            x_axis=XAxis.of(tuning.trials[option], option),
            title=f"Chosen: {option} = {best:g}",
            y_title="Modelled Elo",
            curves=[Curve(tuning.trials.select(x=option, y="elo"), mode="points")],
        )
        for option, best in tuning.options.items()
    ]
    notes = ["Each point is a trial, in which all the options vary."]
    return Chart(title="The settings that were tried", panels=panels, notes=notes)


def check_chart(check: CheckLike) -> Chart:
    panels, unknown = [], pl.lit(None, pl.Float64)
    for measure, title in _CHECKED.items():
        rows = [{"label": it.checkpoint, "value": getattr(it, measure)} for it in check.checked]
        table = pl.DataFrame(rows).with_columns(low=unknown, high=unknown)
        panels.append(DotPanel(rows=table, x_title=title, mark=0.5, is_share=True))
    notes = ["The line is what chance would score."]
    return Chart(title="How well the checkpoints predict", panels=panels, notes=notes)
