"""The charts of the checkpoints' evaluations and accuracy over training."""

from collections.abc import Iterator

import polars as pl

from goleague.analysis.accuracy import Accuracy
from goleague.analysis.charts.chart import Chart, Curve, CurvePanel
from goleague.analysis.charts.elo import TRAINING_TITLES
from goleague.analysis.charts.x_axis import XAxis
from goleague.analysis.formatting import SIDE_NAMES, chance_title, counted
from goleague.analysis.opinions import Opinions
from goleague.ratings.units import Z95

_ACCURACIES = {"moves": "Moves predicted", "results": "Results predicted"}


def opinions_chart(opinions: Opinions) -> Chart:
    """Each move has a colour, and each run its dashes."""
    side, (table, x_axis) = SIDE_NAMES[opinions.to_play], _in_time(opinions.checkpoints)
    wins = {"win": "before", "win_after": "after the line"} if opinions.line else {"win": ""}
    if "draw" in table and table["draw"].count():
        wins = {column: label or "expected score" for column, label in wins.items()}
        wins["draw"] = "chance of a draw"
    policies, values = [], []
    for dash, (prefix, run) in enumerate(_runs(table)):
        moves = opinions.moves.join(run.select("name", "x"), "name", maintain_order="left")
        by_move = moves.partition_by("number", "move")
        for style, each in enumerate(by_move):
            label = (
                f"{each['number'][0]}: " * bool(opinions.line) + each[opinions.written("move")][0]
            )
            policies.append(
                Curve(each.select("name", "x", y="probability"), prefix + label, style, dash)
            )
        for style, (column, label) in enumerate(wins.items(), start=len(by_move)):
            values.append(Curve(run.select("name", "x", y=column), prefix + label, style, dash))
    policy = CurvePanel(
        x_axis=x_axis,
        curves=policies,
        title=f"Probability of each move, with {side} to play",
        is_share=True,
        includes=[0],
        diagram=opinions.diagram,
    )
    title = chance_title(side, opinions.analysis.game.has_draws)
    value = CurvePanel(x_axis=x_axis, curves=values, title=title, is_share=True, includes=[0, 1])
    return Chart(title="What the checkpoints say", panels=[policy, value])


def accuracy_chart(accuracy: Accuracy) -> Chart:
    """Chart the accuracy over time, and against Elo where that is known."""
    table, x_axis = _in_time(accuracy.checkpoints)
    has_elo, panels = bool(table["elo"].count()), []
    for column, title in _ACCURACIES.items():
        mean, reach = pl.col(column), Z95 * pl.col(f"{column}_se")
        measured = table.with_columns(y=mean, low=mean - reach, high=mean + reach)
        runs = [(style, label.strip(), run) for style, (label, run) in enumerate(_runs(measured))]
        curves = [Curve(run, label, style) for style, label, run in runs]
        panels.append(CurvePanel(x_axis=x_axis, curves=curves, title=title, is_share=True))
        if has_elo:
            curves = [
                Curve(run.with_columns(x="elo").drop_nulls("x"), label, style, mode="points")
                for style, label, run in runs
            ]
            by_elo = XAxis.of(table["elo"], "Elo", is_log=False)
            panels.append(CurvePanel(x_axis=by_elo, curves=curves, title=title, is_share=True))
    title = f"Accuracy on {counted(accuracy.positions, 'position')}, with 95% intervals"
    return Chart(title=title, panels=panels, columns=1 + has_elo)


def _in_time(checkpoints: pl.DataFrame) -> tuple[pl.DataFrame, XAxis]:
    """Add `x`: steps or hours if they tell the checkpoints apart, and else the order in a run."""
    runs = checkpoints["run"].n_unique()
    known = (name for name in ("steps", "hours") if not checkpoints[name].has_nulls())
    telling = (
        it for it in known if runs == len(checkpoints) or checkpoints.n_unique(["run", it]) > runs
    )
    unit = next(telling, None)
    table = checkpoints.with_columns(x=unit or pl.int_range(1, pl.len() + 1).over("run"))
    return table, XAxis.of(table["x"], TRAINING_TITLES[unit or "order"])


def _runs(checkpoints: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame]]:
    """Split the checkpoints by run. If there are several, each has a prefix for its labels."""
    runs = checkpoints.partition_by("run")
    return ((f"{run['run'][0] or 'top folder'} " * (len(runs) > 1), run) for run in runs)
