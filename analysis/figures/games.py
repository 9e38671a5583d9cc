"""The figures of lines on a page: a card's small curve, and when each line was found."""

import plotly.graph_objects as go
import polars as pl
from plotly.subplots import make_subplots

from goleague.analysis.charts.chart import CurvePanel
from goleague.analysis.charts.x_axis import XAxis
from goleague.analysis.figures.interactive import draw_curve
from goleague.analysis.figures.parts import GREY, Subplot, coordinates, escaped, finish
from goleague.analysis.figures.ratings import draw_curves

_CARD_PIXELS, _ELO_PIXELS, _ROW_PIXELS, _MARGIN_PIXELS = 150, 230, 40, 110


def plot_frequency(panel: CurvePanel) -> go.Figure:
    """Draw a line's curve small, with margins that no label can change."""
    subplot, axis = Subplot(go.Figure()), panel.x_axis
    for curve in panel.curves:
        draw_curve(subplot, curve, axis)
    subplot.draw_axis(axis, is_titled=False)
    subplot.x_axis(title={"text": escaped(axis.title), "font_size": 12, "standoff": 2})
    if axis.is_text:  # Two labels fit, and the ends of the axis would cut them off.
        places = coordinates(axis, axis.values)
        subplot.x_axis(tickvals=places[len(places) // 5 :: max(3 * len(places) // 5, 1)][:2])
    subplot.x_axis(tickangle=0, automargin=False, fixedrange=True)
    subplot.y_axis(tickformat=".2~%", rangemode="tozero", fixedrange=True)
    margin = {"t": 6, "b": 40, "l": 42, "r": 10}
    return finish(subplot.figure, "", _CARD_PIXELS).update_layout(margin=margin)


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
    rows, labels = Subplot(figure, len(heights), 1), set()
    for curve in panel.curves:
        is_listed = curve.label not in labels
        labels.add(curve.label)
        if curve.mode == "points":
            draw_curve(rows, curve, axis, showlegend=is_listed, hoverinfo="text+name")
        else:
            bar = {"line_width": 7, "opacity": 0.3, "hoverinfo": "skip", "showlegend": is_listed}
            draw_curve(rows, curve, axis, **bar)
            figure.data[-1].mode = "lines"
    rows.draw_axis(axis)
    heights_of_rows = list(panel.levels.values())
    rows.y_axis(tickvals=heights_of_rows, showticklabels=False, zeroline=False, fixedrange=True)
    rows.y_axis(range=[len(panel.levels) + 0.5, 0])
    place = {"xref": "paper", "yref": "y2" if has_elo else "y", "x": 0, "xanchor": "left"}
    names = [
        {"text": escaped(name), "y": row, "yshift": 15, "showarrow": False, **place}
        for name, row in reversed(list(panel.levels.items()))
    ]
    figure.update_layout(annotations=names)
    figure.update_xaxes(showspikes=True, spikemode="across", spikethickness=1, spikecolor=GREY)
    finish(figure, "", sum(heights) + _MARGIN_PIXELS)
    return figure.update_layout(margin_l=70 if has_elo else 10)
