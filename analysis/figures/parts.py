"""What the figures share: colours, curves with bands, time axes and boards."""

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go
import polars as pl
from plotly.subplots import make_subplots

from goleague.analysis.diagram import Diagram

# This is Okabe and Ito's palette, whose colours most colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#888888")
GREY = COLOURS[-1]
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross")
LETTER_PIXELS = 7
TOOLBAR: dict[str, Any] = {
    "displaylogo": False,
    "showSendToCloud": False,
    "toImageButtonOptions": {"format": "svg"},
    "modeBarButtonsToRemove": ["select2d", "lasso2d", "autoScale2d", "zoomIn2d", "zoomOut2d"],
}
"""Plotly's `config`, without the default's button that uploads the figure."""
_LOG_SKEW = 5
_SUBPLOT, _GAP, _MARGINS = 190, 100, 160  # Pixels.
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

    def curve(
        self,
        x: Sequence[Any],
        y: pl.Series,
        band: tuple[pl.Series, pl.Series] | None = None,
        colour: int = 0,
        **trace: Any,
    ) -> None:
        """Draw a line, and a shaded band between the two series of `band`."""
        ink = COLOURS[colour % len(COLOURS)]
        if band:
            known = np.flatnonzero(band[0].is_not_null().to_numpy()).tolist()
            places, (low, high) = [x[i] for i in known], (end[known].to_list() for end in band)
            outline = {"x": places + places[::-1], "y": high + low[::-1], "mode": "none"}
            self.add(**outline, fill="toself", fillcolor=ink, opacity=0.18, hoverinfo="skip")
        style = {"mode": "lines+markers", "line_color": ink, "marker_size": 5, "name": ""}
        self.add(x=list(x), y=y.to_list(), **style | trace)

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


@dataclass(frozen=True)
class TimeAxis:
    """An axis of steps, hours, dates or folder names."""

    title: str
    times: pl.Series
    is_log: bool

    @classmethod
    def of(cls, times: pl.Series, title: str, is_log: bool | None = None) -> "TimeAxis":
        """By default the axis is logarithmic if most times are far earlier than the last."""
        times = times.drop_nulls().unique(maintain_order=True)
        if not times.dtype.is_numeric():
            return cls(title, times, is_log=False)
        positive = np.sort(times.filter(times > 0).to_numpy())
        if is_log is None:
            is_log = len(positive) > 3 and positive[-1] > _LOG_SKEW * np.median(positive)
        return cls(title, times, bool(is_log and len(positive)))

    def coordinates(self, times: Iterable[Any]) -> list[Any]:
        """Return where each time is drawn. On a logarithmic axis, 0 is drawn left of the rest."""
        if self.times.dtype == pl.String:
            return [escaped(time) for time in times]
        zero = self._least() / 2 if self.is_log else 0
        return [time or zero for time in times]

    def draw(self, subplot: Subplot, is_titled: bool = True) -> None:
        subplot.x_axis(title=self.title if is_titled else None, zeroline=False)
        if self.times.dtype == pl.String:
            order = {"categoryorder": "array", "categoryarray": self.coordinates(self.times)}
            subplot.x_axis(type="category", nticks=6, automargin=True, **order)
        elif self.is_log:
            low, high = self._least(), 1.2 * self.times.to_numpy().max()
            steps = (1, 3) if high < 1000 * low and is_titled else (1,)
            marks = [
                m * 10.0**p for p in range(-4, 19) for m in steps if low <= m * 10.0**p <= high
            ]
            marks = [*[0] * (self.times == 0).any(), *marks]
            subplot.x_axis(
                type="log", tickvals=self.coordinates(marks), ticktext=list(map(_short, marks))
            )
        elif self.title in ("year", "decade"):
            subplot.x_axis(
                tickformat="d", tickvals=self.times.to_list() if len(self.times) < 6 else None
            )

    def _least(self) -> float:
        return float(self.times.filter(self.times > 0).to_numpy().min())


def subplot_grid(
    rows: int, columns: int, titles: list[str], **options: object
) -> tuple[go.Figure, int]:
    """Return a figure of subplots, and the height in pixels that suits it."""
    inside = max(rows, 1) * (_SUBPLOT + _GAP) - _GAP
    spacing = {"vertical_spacing": _GAP / inside, "horizontal_spacing": 0.08}
    figure = make_subplots(max(rows, 1), columns, subplot_titles=titles, **spacing, **options)
    return figure, inside + _MARGINS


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


def shortened(label: str, most: int = 26) -> str:
    """Cut out the middle of a long label, since names tend to differ at their ends."""
    return label if len(label) <= most else f"{label[: most // 2 - 1]}…{label[-(most // 2) :]}"


def training_time(checkpoints: pl.DataFrame) -> pl.Series:
    """Return steps or hours if all checkpoints have them, and else their order in their run."""
    for name in ("steps", "hours"):
        if not checkpoints[name].null_count():
            return checkpoints[name]
    return checkpoints.select(order=pl.int_range(1, pl.len() + 1).over("run")).to_series()


def _short(number: float) -> str:
    thousands = min((len(f"{number:.0f}") - 1) // 3, 3)
    return f"{number / 1000**thousands:g}{' kMB'[thousands]}".strip()
