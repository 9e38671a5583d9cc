"""Figures of the checkpoints' evaluations and accuracy over training."""

from collections.abc import Iterator
from typing import Any

import plotly.graph_objects as go
import polars as pl
from plotly.subplots import make_subplots

from goleague.analysis.accuracy import Accuracy
from goleague.analysis.figures.parts import Subplot, TimeAxis, escaped, finish, training_time
from goleague.analysis.formatting import SIDE_NAMES, counted
from goleague.analysis.opinions import Opinions
from goleague.ratings.units import Z95

_DASHES = ("solid", "dash", "dot", "dashdot")
_ACCURACIES = {"moves": "Moves predicted", "results": "Results predicted"}


def plot_opinions(opinions: Opinions, is_titled: bool = True) -> go.Figure:
    side = SIDE_NAMES[opinions.to_play]
    figure = make_subplots(
        *(2, 2),
        specs=[[{"rowspan": 2}, {}], [None, {}]],
        column_widths=[0.35, 0.65],
        vertical_spacing=0.2,
        subplot_titles=[f"{side} to play", "Probability of each move", f"{side} wins"],
    )
    Subplot(figure, 1, 1).board(opinions.diagram)

    policy, value, table = Subplot(figure, 1, 2), Subplot(figure, 2, 2), opinions.checkpoints
    for subplot in (policy, value):
        table = table.with_columns(x=_draw_time_axis(subplot, table))
        subplot.y_axis(
            tickformat=".1~%", range=[0, 1] if subplot is value else None, rangemode="tozero"
        )
    values = {"win": "before", "win_after": "after the line"} if opinions.line else {"win": ""}
    for index, (prefix, run) in enumerate(_runs(table)):
        style: dict[str, Any] = {
            "line_dash": _DASHES[index % len(_DASHES)],
            "hovertext": _names(run),
        }
        moves = opinions.moves.join(run, "name", "semi", maintain_order="left")
        for colour, each in enumerate(moves.partition_by("number", "move")):
            label = f"{each['number'][0]}: " * bool(opinions.line) + each["move"][0]
            named = {"name": prefix + label, "showlegend": True}
            policy.curve(run["x"].to_list(), each["probability"], None, colour, **style, **named)
        for colour, (name, label) in enumerate(values.items(), start=1):
            named = {
                "name": prefix + label,
                "showlegend": bool(prefix + label),
                "legend": "legend2",
            }
            value.curve(run["x"].to_list(), run[name], None, -colour, **style, **named)
    finish(figure, "What the checkpoints say", 640).update_layout(legend2={"y": 0.4})
    return figure if is_titled else figure.update_layout(title="", margin_t=40)


def plot_accuracy(accuracy: Accuracy) -> go.Figure:
    """Draw the accuracy over time, and against Elo where that is known."""
    table = accuracy.checkpoints
    columns = 2 if table["elo"].count() else 1
    titles = [title for title in _ACCURACIES.values() for _ in range(columns)]
    figure = make_subplots(2, columns, subplot_titles=titles, vertical_spacing=0.2)
    for row, name in enumerate(_ACCURACIES, start=1):
        over_time = Subplot(figure, row, 1)
        for colour, (prefix, run) in enumerate(
            _runs(table.with_columns(x=_draw_time_axis(over_time, table)))
        ):
            means, reach = run[name], Z95 * run[f"{name}_se"]
            style = {"name": prefix.strip(), "legendgroup": prefix, "hovertext": _names(run)}
            band, is_listed = (means - reach, means + reach), bool(prefix) and row == 1
            over_time.curve(run["x"].to_list(), means, band, colour, showlegend=is_listed, **style)
            if columns == 2:
                bars = {"array": reach.to_list(), "thickness": 1, "width": 0}
                elo, by_elo = run["elo"].to_list(), Subplot(figure, row, 2)
                by_elo.curve(elo, means, None, colour, mode="markers", error_y=bars, **style)
                by_elo.x_axis(title="Elo")
    figure.update_yaxes(tickformat=".1~%")
    title = f"Accuracy on {counted(accuracy.positions, 'position')}, with 95% intervals"
    return finish(figure, title, 680)


def _draw_time_axis(subplot: Subplot, checkpoints: pl.DataFrame) -> pl.Series:
    """Returns the coordinate of each checkpoint."""
    times = training_time(checkpoints)
    time_axis = TimeAxis.of(times, times.name)
    time_axis.draw(subplot)
    return pl.Series(time_axis.coordinates(times), dtype=pl.Float64, strict=False)


def _runs(checkpoints: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame]]:
    """Split the checkpoints by run. If there are several, each has a prefix for its labels."""
    runs = checkpoints.partition_by("run")
    return ((f"{escaped(run['run'][0] or 'top folder')} " * (len(runs) > 1), run) for run in runs)


def _names(checkpoints: pl.DataFrame) -> list[str]:
    return [escaped(name) for name in checkpoints["name"]]
