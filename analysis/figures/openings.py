"""The figure of openings for a browser: a row for each, with its board, share and results."""

import textwrap
from typing import Any

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from goleague.analysis.charts.chart import BarPanel, Chart, CurvePanel
from goleague.analysis.figures.interactive import draw_curve
from goleague.analysis.figures.parts import COLOURS, GREY, Subplot, escaped, finish

_ROW, _GAP, _ABOVE, _LINE = 200, 130, 130, 18  # Pixels.
_LETTERS = 120
_PART_COLOURS = (COLOURS[0], GREY, COLOURS[1])


def openings_figure(chart: Chart, is_titled: bool = True) -> go.Figure:
    panels, rows = chart.openings, len(chart.openings) + len(chart.below)
    pixels = rows * (_ROW + _GAP) - _GAP
    spacing = {"vertical_spacing": _GAP / pixels * (rows > 1), "horizontal_spacing": 0.08}
    specs: list[Any] = [[{}, {}, {}] for _ in panels]
    specs += [[{"colspan": 2}, None, None] for _ in chart.below]
    figure = make_subplots(rows, 3, column_widths=[3, 6, 3], specs=specs, **spacing)
    for row, panel in enumerate(panels, start=1):
        Subplot(figure, row, 1).board(panel.diagram)
        _draw_shares(Subplot(figure, row, 2), panel.shares, "Share of games")
        _draw_results(Subplot(figure, row, 3), panel.results)
        line = f". {escaped(panel.line)}" * bool(panel.line)
        text = f"<b>{escaped(panel.title)}</b> ({panel.count})<br>{escaped(panel.moves)}{line}"
        _write(figure, text, 1 - (row - 1) * (_ROW + _GAP) / pixels, yanchor="bottom", yshift=8)
    for row, curves in enumerate(chart.below, start=len(panels) + 1):
        _draw_with_legend(Subplot(figure, row, 1), curves, 1 - (row - 1) * (_ROW + _GAP) / pixels)
    remarks = textwrap.wrap(" ".join(chart.remarks) * is_titled, _LETTERS)
    _write(figure, "<br>".join(map(escaped, remarks)), 0, yanchor="top", yshift=-60)
    below = 75 + _LINE * len(remarks)
    finish(figure, escaped(chart.title) * is_titled, pixels + _ABOVE + below)
    legend = {"orientation": "h", "traceorder": "normal", "x": 1, "xanchor": "right"}
    return figure.update_layout(
        barmode="stack",
        barnorm="fraction",
        margin={"t": _ABOVE, "b": below, "l": 70 if chart.below else 30},
        legend=legend | {"yref": "paper", "y": 1 + 50 / pixels, "yanchor": "bottom"},
    )


def _draw_with_legend(subplot: Subplot, panel: CurvePanel, top: float) -> None:
    """The legend stands to the right, and a click on it hides curves of this panel only."""
    figure, legend = subplot.figure, f"legend{subplot.row}"
    _draw_shares(subplot, panel, panel.y_title, showlegend=True)
    for trace in figure.select_traces(row=subplot.row, col=subplot.col):
        trace.update(legend=legend, legendgroup=f"{legend}/{trace.legendgroup}")
    figure.update_layout({legend: {"x": 0.75, "y": top, "yanchor": "top", "tracegroupgap": 0}})
    _write(figure, f"<b>{escaped(panel.title)}</b>", top, yanchor="bottom", yshift=8)


def _draw_shares(subplot: Subplot, panel: CurvePanel, title: str, **trace: Any) -> None:
    axis, limits = panel.x_axis, panel.limits()
    for curve in panel.curves:
        draw_curve(subplot, curve, axis, limits, **trace)
    subplot.draw_axis(axis)
    subplot.y_axis(title=title, range=limits, tickformat=".2~%", zeroline=False)


def _draw_results(subplot: Subplot, panel: BarPanel) -> None:
    for index, (part, ink) in enumerate(zip(panel.parts, _PART_COLOURS, strict=True)):
        counts = [bar[index] for bar in panel.bars.values()]
        bars = go.Bar(x=counts, y=list(panel.bars), orientation="h", width=0.5, marker_color=ink)
        bars.update(
            text=[f"{n:,}" if n else "" for n in counts], textangle=0, hoverinfo="text+name"
        )
        bars.update(name=part, legendgroup=part, showlegend=subplot.row == 1)
        subplot.figure.add_trace(bars, subplot.row, subplot.col)
    subplot.x_axis(tickformat=".0%", range=[0, 1])
    subplot.y_axis(range=[len(panel.bars) / 2 + 0.5, len(panel.bars) / 2 - 1.5])


def _write(figure: go.Figure, text: str, y: float, **place: object) -> None:
    corner = {"xref": "paper", "yref": "paper", "x": 0, "xanchor": "left", "align": "left"}
    figure.add_annotation(text=text, y=y, showarrow=False, **corner, **place)
