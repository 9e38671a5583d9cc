"""What the figures share: colours, curves with bands, axes and boards."""

import html
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple
from unicodedata import east_asian_width

import numpy as np
import plotly.graph_objects as go
import polars as pl

from goleague.analysis.charts.chart import Limits, spread
from goleague.analysis.charts.x_axis import XAxis
from goleague.analysis.diagram import Diagram
from goleague.analysis.formatting import shortened

# This is Okabe and Ito's palette, whose colours most colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#888888")
GREY = COLOURS[-1]
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross")
LETTER_PIXELS = 7
SHADE = 0.18
TOOLBAR: dict[str, Any] = {
    "displaylogo": False,
    "showSendToCloud": False,
    "toImageButtonOptions": {"format": "svg"},
    "modeBarButtonsToRemove": ["select2d", "lasso2d", "autoScale2d", "zoomIn2d", "zoomOut2d"],
}
"""Plotly's `config`, without the default's button that uploads the figure."""
_LABEL_PIXELS = 20
_AXIS = {
    "gridcolor": "rgba(128,128,128,0.18)",
    "zerolinecolor": "rgba(128,128,128,0.3)",
}
# Plotly's own templates are larger than most of these figures, and slow to check.
_TEMPLATE = go.layout.Template(layout={"xaxis": _AXIS, "yaxis": _AXIS, "title": {"x": 0.05}})


class Subplot(NamedTuple):
    """One pair of axes in a figure."""

    figure: go.Figure
    row: int | None = None
    col: int | None = None

    def add(self, **trace: Any) -> None:
        self.figure.add_trace(go.Scatter({"showlegend": False} | trace), self.row, self.col)

    def x_axis(self, **options: Any) -> None:
        self.figure.update_xaxes(row=self.row, col=self.col, **options)

    def y_axis(self, **options: Any) -> None:
        self.figure.update_yaxes(row=self.row, col=self.col, **options)

    def draw_axis(self, axis: XAxis, is_titled: bool = True) -> None:
        self.x_axis(title=escaped(axis.title) if is_titled else None, zeroline=False)
        if axis.is_text:
            order = {"categoryorder": "array", "categoryarray": coordinates(axis, axis.values)}
            self.x_axis(type="category", nticks=6, automargin=True, **order)
        if axis.is_log:
            self.x_axis(type="log")
        if axis.is_calendar:
            self.x_axis(tickformat="d")
        if ticks := axis.ticks(is_narrow=not is_titled):
            self.x_axis(tickvals=list(ticks), ticktext=list(ticks.values()))

    def curve(
        self,
        x: Sequence[Any],
        y: pl.Series,
        band: tuple[pl.Series, pl.Series] | None = None,
        colour: int = 0,
        **trace: Any,
    ) -> None:
        """Draw a line, and a band between the two series of `band`, in the line's `legendgroup`.

        The keyword `shade` is the band's opacity, and the others are the line's.
        """
        ink, shade = COLOURS[colour % len(COLOURS)], trace.pop("shade", SHADE)
        if band:
            fill = {"fill": "toself", "fillcolor": ink, "opacity": shade, "hoverinfo": "skip"}
            edge = "lines" if band[0].has_nulls() else "none"  # A point between gaps has no area.
            group = trace.get("legendgroup")
            self.add(**_outline(x, *band), **fill, mode=edge, line_color=ink, legendgroup=group)
        style = {"mode": "lines+markers", "line_color": ink, "marker_size": 5, "name": ""}
        self.add(x=list(x), y=y.to_list(), **style | trace)

    def draw_levels(self, levels: Mapping[str, float], limits: Limits, pixels: int) -> int:
        """Draw a line at each, with labels that do not overlap. Returns their width in pixels."""
        height = (limits.high - limits.low) * _LABEL_PIXELS / pixels
        places = spread(list(levels.values()), [height] * len(levels), limits)
        where = {"xref": "x domain", "yref": "y", "row": self.row, "col": self.col}
        for (name, level), place in zip(levels.items(), places, strict=True):
            pen = {"color": GREY, "width": 1, "dash": "dash"}
            self.figure.add_shape(type="line", x0=0, x1=1, y0=level, y1=level, line=pen, **where)
            beside = {"x": 1, "y": place, "xanchor": "left", "xshift": 4, "showarrow": False}
            self.figure.add_annotation(text=escaped(shortened(name)), **beside, **where)
        return max(
            [30, *(20 + LETTER_PIXELS * width_in_letters(shortened(name)) for name in levels)]
        )

    def board(self, diagram: Diagram) -> None:
        """Draw a board as large as fits."""
        self.add(x=[], y=[])  # Without a trace the subplot would have no axes.
        place = {
            "x": 0.5,
            "y": 0.5,
            "sizex": 1,
            "sizey": 1,
            "xanchor": "center",
            "yanchor": "middle",
        }
        image = {"source": diagram.uri, "xref": "x domain", "yref": "y domain", **place}
        self.figure.add_layout_image(image, row=self.row, col=self.col)
        self.x_axis(visible=False)
        self.y_axis(visible=False)


def width_in_letters(text: str) -> int:
    """A character of Japanese or Chinese is as wide as two letters."""
    return sum(1 + (east_asian_width(character) in "WF") for character in text)


def _outline(x: Sequence[Any], low: pl.Series, high: pl.Series) -> dict[str, list[Any]]:
    """Return the `x` and `y` around a band, which has a gap wherever its interval is unknown."""
    known = np.flatnonzero(low.is_not_null().to_numpy())
    xs: list[Any] = []
    ys: list[Any] = []
    for part in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1):
        xs += [None, *(x[i] for i in (*part, *part[::-1]))]
        ys += [None, *high.gather(part), *low.gather(part[::-1])]
    return {"x": xs[1:], "y": ys[1:]}


def coordinates(axis: XAxis, values: Iterable[Any]) -> list[Any]:
    return list(map(escaped, values)) if axis.is_text else axis.coordinates(values)


def finish(figure: go.Figure, title: str, height: int) -> go.Figure:
    """Apply the common layout. A figure without a title is for a page, with its legend on top."""
    figure.update_annotations(font_size=13)
    for axis in (*figure.select_xaxes(), *figure.select_yaxes()):
        axis.automargin = bool(axis.automargin)  # Streamlit's default draws everything twice.
    figure.update_layout(height=height, template=_TEMPLATE)
    if title:
        return figure.update_layout(title=title, margin={"t": 100, "b": 60, "l": 70, "r": 30})
    legend = {"orientation": "h", "yref": "container", "y": 1, "yanchor": "top", "x": 0}
    return figure.update_layout(legend=legend, margin={"t": 55, "b": 50, "l": 70, "r": 30})


def escaped(value: object) -> str:
    """Escape a label, since Plotly reads tags and entities in it."""
    return html.escape(str(value), quote=False)
