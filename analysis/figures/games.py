"""The figures of lines on a page: a card's small curve, and when each line was found."""

from collections.abc import Sequence

import plotly.graph_objects as go
import polars as pl
from plotly.subplots import make_subplots

from goleague.analysis.charts.chart import Chart, Curve, CurvePanel
from goleague.analysis.charts.x_axis import XAxis
from goleague.analysis.figures.interactive import draw_curve
from goleague.analysis.figures.parts import (
    COLOURS,
    GREY,
    SYMBOLS,
    Subplot,
    coordinates,
    escaped,
    finish,
)
from goleague.analysis.figures.ratings import draw_curves

_CARD_PIXELS, _ELO_PIXELS, _ROW_PIXELS, _MARGIN_PIXELS = 156, 230, 40, 110
_MARK_PIXELS = (14, 12, 9, 9)  # Each mark leaves the earlier ones in its place visible.


def plot_frequency(panel: CurvePanel) -> go.Figure:
    """Draw a line's curve small, with margins that no label can change."""
    subplot, axis = Subplot(go.Figure()), panel.x_axis
    for curve in panel.curves:
        draw_curve(subplot, curve, axis)
    subplot.draw_axis(axis, is_titled=False)
    subplot.x_axis(title={"text": escaped(axis.title), "font_size": 12, "standoff": 8})
    if axis.is_text:  # Two labels fit, and the ends of the axis would cut them off.
        places = coordinates(axis, axis.values)
        subplot.x_axis(tickvals=places[len(places) // 5 :: max(3 * len(places) // 5, 1)][:2])
    subplot.x_axis(tickangle=0, automargin=False, fixedrange=True)
    subplot.y_axis(tickformat=".2~%", rangemode="tozero", fixedrange=True)
    margin = {"t": 6, "b": 46, "l": 42, "r": 10}
    return finish(subplot.figure, "", _CARD_PIXELS).update_layout(margin=margin)


def describe_marks(chart: Chart) -> list[str]:
    """Say what the marks on the small curves mean, since those have no legend."""
    marks = [curve for curve in chart.legend() if curve.mode == "points"]
    meanings = [f"a {SYMBOLS[it.style % len(SYMBOLS)]} for “{it.label.lower()}”" for it in marks]
    return [f"Marks on the curves: {', '.join(meanings)}."] * bool(marks)


def plot_discoveries(panel: CurvePanel, checkpoints: pl.DataFrame) -> go.Figure:
    """Draw the dates of each line in a row, under the Elo curve if there are `checkpoints`.

    Each name stands above its row, where it takes no width from the dates.
    """
    has_elo, axis = len(checkpoints) > 1, panel.x_axis
    heights = [*[_ELO_PIXELS] * has_elo, _ROW_PIXELS * len(panel.levels) + _ROW_PIXELS // 2]
    figure = make_subplots(
        len(heights), 1, shared_xaxes=True, row_heights=heights, vertical_spacing=0.04
    )
    if has_elo:
        axis = XAxis.of(pl.concat([axis.values, checkpoints["steps"]]), axis.title)
        draw_curves(Subplot(figure, 1, 1), checkpoints, axis, "steps")
        Subplot(figure, 1, 1).x_axis(title="")
    rows = Subplot(figure, len(heights), 1)
    _draw_dates(rows, panel.curves, axis)
    rows.draw_axis(axis)
    rows.y_axis(tickvals=list(panel.levels.values()), range=[len(panel.levels) + 0.5, 0])
    rows.y_axis(showticklabels=False, zeroline=False, fixedrange=True)
    place = {"xref": "paper", "yref": "y2" if has_elo else "y", "x": 0, "xanchor": "left"}
    names = [
        {"text": escaped(name), "y": row, "yshift": 15, "showarrow": False, **place}
        for name, row in reversed(list(panel.levels.items()))
    ]
    figure.update_layout(annotations=names)
    figure.update_xaxes(showspikes=True, spikemode="across", spikethickness=1, spikecolor=GREY)
    finish(figure, "", sum(heights) + _MARGIN_PIXELS)
    return figure.update_layout(margin_l=70 if has_elo else 10)


def _draw_dates(rows: Subplot, curves: Sequence[Curve], axis: XAxis) -> None:
    """Draw a bar for each line's time in use, and over the bars a mark for each date."""
    for index, bar in enumerate(curve for curve in curves if curve.mode == "line"):
        rows.add(
            x=coordinates(axis, bar.points["x"]),
            y=bar.points["y"].to_list(),
            mode="lines",
            line={"color": COLOURS[0], "width": 7},
            opacity=0.3,
            hoverinfo="skip",
            name=bar.label,
            legendgroup=bar.label,
            showlegend=not index,
        )
    marks = (curve for curve in curves if curve.mode == "points")
    for curve, pixels in zip(marks, _MARK_PIXELS, strict=True):
        draw_curve(rows, curve, axis, showlegend=True, hoverinfo="text+name")
        rows.figure.data[-1].marker.size = pixels
