"""The charts of one or two players: a match, a tuning, and a check of how networks are loaded."""

import polars as pl

from goleague.analysis.charts.chart import BarPanel, Chart, Curve, CurvePanel, DotPanel, omitted
from goleague.analysis.charts.x_axis import XAxis
from goleague.analysis.formatting import counted
from goleague.analysis.results import (
    OUTCOMES,
    CheckLike,
    MatchLike,
    TuningLike,
    match_rows,
    match_title,
)

_CHECKED = {"policy": "Moves ranked below a sensible one", "value": "Winners named"}


def match_chart(match: MatchLike) -> Chart:
    panel = BarPanel(title=match_title(match), parts=OUTCOMES, bars=match_rows(match))
    games = counted(sum(match.as_black) + sum(match.as_white), "game")
    return Chart(title=f"The results of {match.a} in {games}", panels=[panel])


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
    scores = pl.DataFrame(
        [(it.checkpoint, it.policy, it.value) for it in check.checked],
        {"label": pl.String} | dict.fromkeys(_CHECKED, pl.Float64),
        orient="row",
    )
    panels, unknown = [], pl.lit(None, pl.Float64)
    for measure, title in _CHECKED.items():
        rows = scores.drop_nulls(measure).select("label", value=measure, low=unknown, high=unknown)
        panels += [DotPanel(rows=rows, x_title=title, mark=0.5, is_share=True)] * bool(len(rows))
    lacking = omitted(scores.filter(pl.col("value").is_null())["label"], "no value head")
    return Chart(
        title="How well the checkpoints predict",
        panels=panels,
        notes=["The line is what chance would score."],
        omissions=[f"the winners named by {names}" for names in lacking],
    )
