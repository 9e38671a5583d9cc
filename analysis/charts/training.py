"""The chart of the losses of training runs."""

import polars as pl

from goleague.analysis.charts.chart import Chart, Curve, CurvePanel
from goleague.analysis.charts.elo import TRAINING_TITLES
from goleague.analysis.charts.x_axis import XAxis
from goleague.selfplay.core.errors import LeagueError

_LOGGED = {
    "policy_loss": "Policy loss",
    "value_loss": "Value loss",
    "lead_loss": "Lead loss",
    "draw_loss": "Draw loss",
    "ownership_loss": "Ownership loss",
    "held_out_accuracy": "Held-out moves predicted",
    "held_out_value_error": "Held-out value error",
}


def losses_chart(log: pl.DataFrame) -> Chart:
    """`log` is the history of one run, or of several with a column `run`."""
    if not (names := [name for name in _LOGGED if name in log.columns and log[name].count()]):
        raise LeagueError("No loss has been logged yet.", "Train for longer with `league train`.")
    runs = (log if "run" in log.columns else log.with_columns(run=pl.lit(""))).partition_by("run")
    panels = [
        CurvePanel(
            x_axis=XAxis.of(log["steps"], TRAINING_TITLES["steps"]),
            title=_LOGGED[name],
            curves=[
                Curve(run.select(x="steps", y=name), run["run"][0], style)
                for style, run in enumerate(runs)
            ],
        )
        for name in names
    ]
    return Chart(title="Losses in training", panels=panels, columns=2)
