"""Draw a chart with Plotly."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go
import polars as pl
from plotly.subplots import make_subplots

from goleague.analysis.charts.chart import (
    BarPanel,
    Chart,
    Curve,
    CurvePanel,
    DotPanel,
    Limits,
    Panel,
    ScorePanel,
)
from goleague.analysis.charts.x_axis import XAxis
from goleague.analysis.figures.parts import (
    COLOURS,
    GREY,
    SHADE,
    SYMBOLS,
    Subplot,
    coordinates,
    escaped,
    finish,
)

_ALONE, _PANEL, _ROW, _GAP, _MARGINS, _LINE = 360, 190, 26, 100, 160, 18  # Pixels.
_MOST_MARKERS, _FEW_BANDS, _FEW_PLAYERS, _NOTE_LETTERS = 40, 3, 20, 120
_DASHES = ("solid", "dash", "dot", "dashdot")
_BAR_COLOURS = (COLOURS[0], GREY, COLOURS[1])
_DIVERGING = [[0, COLOURS[1]], [0.5, "#F2F2F2"], [1, COLOURS[0]]]


def interactive_figure(chart: Chart, is_titled: bool = True) -> go.Figure:
    """A figure without its title is for a page, which shows `Chart.remarks` under it."""
    figure, subplots, pixels = _grid(chart)
    listed, room = chart.legend(), 30
    for panel, subplot in zip(chart.panels, subplots, strict=True):
        match panel:
            case CurvePanel():
                _draw_curves(subplot, panel, listed)
                room = max(room, subplot.draw_levels(panel.levels, panel.limits(), pixels))
            case DotPanel():
                _draw_dots(subplot, panel)
            case BarPanel():
                _draw_bars(subplot, panel)
            case ScorePanel():
                draw_scores(subplot, panel)
    notes = " ".join(chart.remarks) * is_titled
    lines = [escaped(line) for line in textwrap.wrap(notes, _NOTE_LETTERS)]
    below = _LINE * len(lines)
    finish(figure, escaped(chart.title) * is_titled, pixels + _MARGINS + below)
    if is_titled and any(getattr(panel, "levels", None) for panel in chart.panels):
        figure.update_layout(legend={"orientation": "h", "y": 1.01, "yanchor": "bottom"})
    if lines:
        place = {"xref": "paper", "yref": "paper", "x": 0, "y": 0, "yshift": -65}
        corner = {"xanchor": "left", "yanchor": "top", "align": "left"}
        figure.add_annotation(text="<br>".join(lines), showarrow=False, **place, **corner)
    return figure.update_layout(margin_r=room, margin_b=75 + below)


def draw_curve(
    subplot: Subplot, curve: Curve, x_axis: XAxis, limits: Limits | None = None, **trace: Any
) -> None:
    """An interval without a limit ends at the `limits`, in an arrow.

    The legend hides together all that is drawn for curves of one style.
    """
    points, ink = curve.points, COLOURS[curve.style % len(COLOURS)]
    x, ends = coordinates(x_axis, points["x"]), None
    if "low" in points:
        low, high = (
            points[end].clip(*limits) if limits else points[end] for end in ("low", "high")
        )
        ends = low, high
    if "name" in points:
        trace["hovertext"] = list(map(escaped, points["name"]))
        trace["customdata"] = points["name"].to_list()
    if "text" in points:
        trace |= {"hovertext": list(map(hover_text, points["text"])), "hoverinfo": "text"}
    trace |= {"name": escaped(curve.label), "legendgroup": legend_group(curve)}
    trace |= {"marker_symbol": SYMBOLS[curve.style % len(SYMBOLS)]}
    dash = curve.style // len(COLOURS) if curve.dash is None else curve.dash
    trace |= {"line_dash": _DASHES[dash % len(_DASHES)]}
    if curve.mode == "faint":
        trace |= {"mode": "lines", "line_width": 1, "opacity": 0.4}
    elif curve.is_minor:
        trace |= {"mode": "markers", "marker_color": ink, "marker_opacity": 0.35}
    elif curve.mode == "points" or len(points) == 1:
        trace |= {"mode": "markers", "marker_size": 9, "marker_color": ink}
        trace["error_y"], ends = ends and _error_bars(points["y"], *ends), None
    elif len(points) > _MOST_MARKERS:
        trace |= {"marker_size": 3} if "text" in points else {"mode": "lines"}
    subplot.curve(x, points["y"], ends, curve.style, **trace)
    for end, edge, symbol in zip(("low", "high"), limits or (), ("down", "up"), strict=False):
        if places := coordinates(x_axis, curve.band().filter(pl.col(end).is_infinite())["x"]):
            _draw_arrows(subplot, places, [edge] * len(places), symbol, ink, legend_group(curve))


def draw_scores(subplot: Subplot, panel: ScorePanel) -> None:
    """Cells are bars, since a heat map takes no click, and a point only one near its middle."""
    cells, count = panel.cells.to_dict(as_series=False), len(panel.labels)
    rows, columns, scores = cells["row"], cells["column"], cells["score"]
    shading = {"color": scores, "colorscale": _DIVERGING, "cmin": 0, "cmax": 1}
    frames = {"color": "black", "width": [2 * is_framed for is_framed in cells["is_framed"]]}
    bars = go.Bar(x=columns, y=[0.96] * len(rows), base=[row - 0.48 for row in rows], width=0.96)
    bars.update(hovertext=list(map(hover_text, cells["text"])), hoverinfo="text", showlegend=False)
    subplot.figure.add_trace(bars.update(marker=shading | {"line": frames}), *subplot[1:])
    subplot.figure.update_layout(barmode="overlay", hovermode="closest")
    inks = ["white" if abs(score - 0.5) > 0.3 else "#222222" for score in scores]
    subplot.add(
        **{"x": columns, "y": rows, "mode": "text", "hoverinfo": "skip"},
        text=[f"{100 * score:.0f}" for score in scores],
        textfont={"color": inks, "size": 10 if count <= _FEW_PLAYERS else 9},
    )
    axis = {"tickvals": list(range(count)), "showgrid": False, "zeroline": False}
    numbers, span = [str(n + 1) for n in range(count)], [-0.5, count - 0.5]
    subplot.x_axis(**axis, ticktext=numbers, side="top", range=span, tickangle=0, tickfont_size=10)
    labels = list(map(escaped, panel.labels))
    subplot.y_axis(**axis, ticktext=labels, range=span[::-1], tickfont_size=11)


def legend_group(curve: Curve) -> str:
    return f"{curve.style}/{curve.dash}"


def hover_text(text: str) -> str:
    return "<br>".join(map(escaped, text.splitlines()))


def _grid(chart: Chart) -> tuple[go.Figure, list[Subplot], int]:
    """Return a figure, a subplot for each panel, and their height in pixels. Boards are drawn."""
    diagrams = [getattr(panel, "diagram", None) for panel in chart.panels]
    has_boards, rows = any(diagrams), max(math.ceil(len(chart.panels) / chart.columns), 1)
    height = max([_height(panel, len(chart.panels)) for panel in chart.panels], default=_PANEL)
    pixels = rows * (height + _GAP) - _GAP
    titles = [_title(panel) for panel in chart.panels]
    figure = make_subplots(
        rows,
        chart.columns + has_boards,
        **_beside_boards(titles, all(diagrams)) if has_boards else {"subplot_titles": titles},
        vertical_spacing=_GAP / pixels * (rows > 1),
        horizontal_spacing=0.08,
    )
    subplots = []
    for index, diagram in enumerate(diagrams):
        row, column = divmod(index, chart.columns)
        if diagram:
            Subplot(figure, row + 1, 1).board(diagram)
        subplots.append(Subplot(figure, row + 1, column + 1 + has_boards))
    return figure, subplots, pixels


def _beside_boards(titles: list[str], has_each: bool) -> dict[str, Any]:
    """Lay out a column of boards: one for each panel, or a larger one for them all."""
    if has_each:
        return {"column_widths": [1, 3], "subplot_titles": [t for it in titles for t in ("", it)]}
    specs = [[{"rowspan": len(titles)}, {}], *([None, {}] for _ in titles[1:])]
    return {"column_widths": [1, 2], "subplot_titles": ["", *titles], "specs": specs}


def _height(panel: Panel, panels: int) -> int:
    match panel:
        case CurvePanel():
            return _ALONE if panels == 1 else _PANEL
        case DotPanel():
            return _ROW * (len(panel.rows) + 1)
        case BarPanel():
            return 2 * _ROW * len(panel.bars)
        case ScorePanel():
            return _ROW * len(panel.labels)
    return _PANEL


def _title(panel: Panel) -> str:
    if isinstance(panel, CurvePanel) and panel.subtitle:
        return f"<b>{escaped(panel.title)}</b><br>{escaped(panel.subtitle)}"
    return "" if isinstance(panel, DotPanel | ScorePanel) else escaped(panel.title)


def _draw_curves(subplot: Subplot, panel: CurvePanel, listed: Sequence[Curve]) -> None:
    """Many bands are paler than a few, or they would hide the lines."""
    limits, bands = panel.limits(), sum(curve.mode == "line" for curve in panel.curves)
    shade = SHADE * _FEW_BANDS / max(bands, _FEW_BANDS)
    for curve in panel.curves:
        is_listed = any(curve is first for first in listed)
        draw_curve(subplot, curve, panel.x_axis, limits, shade=shade, showlegend=is_listed)
    subplot.draw_axis(panel.x_axis)
    numbers = ".2~%" if panel.is_share else ",~f"
    subplot.y_axis(title=escaped(panel.y_title), range=limits, tickformat=numbers, zeroline=False)


def _draw_dots(subplot: Subplot, panel: DotPanel) -> None:
    rows, limits = panel.rows.with_row_index("place"), panel.limits()
    if panel.samples is not None:
        samples = panel.samples.join(rows.select("label", "place"), "label")
        tick = {"symbol": "line-ns-open", "size": 12, "color": GREY}
        subplot.add(
            x=samples["value"].to_list(), y=samples["place"].to_list(), mode="markers", marker=tick
        )
    subplot.add(
        **{"x": rows["value"].to_list(), "y": rows["place"].to_list(), "mode": "markers"},
        **{"marker": {"color": COLOURS[0], "size": 9}, "hoverinfo": "x"},
        error_x=_error_bars(rows["value"], rows["low"].clip(*limits), rows["high"].clip(*limits)),
    )
    for end, edge, symbol in zip(("low", "high"), limits, ("left", "right"), strict=True):
        if places := rows.filter(pl.col(end).is_infinite())["place"].to_list():
            _draw_arrows(subplot, [edge] * len(places), places, symbol, COLOURS[0])
    if panel.mark is not None:
        pen = {"color": GREY, "width": 1, "dash": "dash"}
        subplot.figure.add_vline(panel.mark, row=subplot.row, col=subplot.col, line=pen)
    numbers = ".2~%" if panel.is_share else ",~f"
    subplot.x_axis(title=escaped(panel.x_title), range=limits, tickformat=numbers, zeroline=False)
    subplot.y_axis(
        tickvals=rows["place"].to_list(),
        ticktext=list(map(escaped, rows["label"])),
        **{"range": [len(rows) - 0.4, -0.6], "automargin": True, "zeroline": False},
    )


def _draw_bars(subplot: Subplot, panel: BarPanel) -> None:
    labels = list(map(escaped, panel.bars))
    for index, (part, ink) in enumerate(zip(panel.parts, _BAR_COLOURS, strict=True)):
        counts = [bar[index] for bar in panel.bars.values()]
        bars = go.Bar(x=counts, y=labels, text=[f"{n:,}" if n else "" for n in counts], name=part)
        subplot.figure.add_trace(bars.update(orientation="h", marker_color=ink), *subplot[1:])
    subplot.figure.update_layout(barmode="stack", barnorm="fraction", legend_traceorder="normal")
    subplot.x_axis(tickformat=".0%")
    subplot.y_axis(autorange="reversed", automargin=True)


def _draw_arrows(
    subplot: Subplot, x: list[Any], y: list[Any], direction: str, ink: str, group: str = ""
) -> None:
    marker = {"symbol": f"arrow-{direction}", "size": 10, "color": ink}
    hover = {"hovertext": "no limit", "hoverinfo": "text"}
    subplot.add(x=x, y=y, mode="markers", marker=marker, legendgroup=group, **hover)


def _error_bars(values: pl.Series, low: pl.Series, high: pl.Series) -> dict[str, Any]:
    reach = {"array": (high - values).to_list(), "arrayminus": (values - low).to_list()}
    return reach | {"thickness": 1, "width": 0}
