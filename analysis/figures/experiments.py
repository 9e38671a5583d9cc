"""The ratings of an experiment: over training, over thinking time, or side by side."""

import plotly.graph_objects as go
import polars as pl

from goleague.analysis.figures.parts import COLOURS, Subplot, escaped, finish

_ELO = "Elo about the mean, with 95% intervals"


def experiment_figure(points: pl.DataFrame, title: str) -> go.Figure:
    subplot, points = Subplot(go.Figure()), points.drop_nulls("elo")
    if points["cpu_hours"].count():
        _curves(subplot, points.drop_nulls("cpu_hours"), "cpu_hours")
        subplot.x_axis(title="CPU hours of training", rangemode="tozero")
    elif points["series"].is_duplicated().any():
        _curves(subplot, points, "seconds")
        subplot.x_axis(
            title="seconds a move, as measured", type="log", dtick=1, exponentformat="power"
        )
    else:
        ranked = points.sort("elo")
        bars = {"array": ranked["error"].to_list()}
        labels = list(map(escaped, ranked["series"]))
        subplot.add(
            x=ranked["elo"].to_list(),
            y=labels,
            error_x=bars,
            mode="markers",
            marker_color=COLOURS[0],
        )
        subplot.x_axis(title=_ELO)
        subplot.y_axis(type="category", automargin=True)
    return finish(subplot.figure, escaped(title), 460)


def _curves(subplot: Subplot, points: pl.DataFrame, axis: str) -> None:
    for colour, series in enumerate(points.partition_by("series", maintain_order=True)):
        elo, error = series["elo"], series["error"]
        legend = {"name": escaped(series["series"][0]), "showlegend": True}
        subplot.curve(series[axis].to_list(), elo, (elo - error, elo + error), colour, **legend)
    subplot.y_axis(title=_ELO)
