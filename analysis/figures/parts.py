"""What the figures share: colours, curves with bands, time axes and boards."""

import html
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go
import polars as pl

from goleague.selfplay.go.coords import to_vertex
from goleague.selfplay.go.rules import BLACK

# Okabe and Ito's, which most colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#444444")
_WOOD, _INK = "#E8C88C", "#222222"
_LOG_RANGE = 30


class Cell(NamedTuple):
    """One panel of a figure."""

    figure: go.Figure
    row: int
    col: int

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
        ink = COLOURS[colour % len(COLOURS)]
        if band:
            known = np.flatnonzero(band[0].is_not_null().to_numpy()).tolist()
            places, (low, high) = [x[i] for i in known], (end[known].to_list() for end in band)
            outline = {"x": places + places[::-1], "y": high + low[::-1], "mode": "none"}
            self.add(**outline, fill="toself", fillcolor=ink, opacity=0.18, hoverinfo="skip")
        style = {"mode": "lines+markers", "line_color": ink, "marker_size": 5, "name": ""}
        self.add(x=list(x), y=y.to_list(), **style | trace)

    def time_axis(self, times: pl.Series, title: str) -> list[Any]:
        """Returns the place of each. Steps that span decades get a logarithmic axis."""
        if times.dtype == pl.String:
            self.x_axis(title=title, type="category", nticks=8)
            return [text(time) for time in times]
        values = times.to_numpy()
        positive = np.unique(values[values > 0])
        if len(positive) < 4 or positive[-1] < _LOG_RANGE * positive[0] or title == "order":
            self.x_axis(title=title)
            return times.to_list()
        zero = float(positive[0] / 2)  # Such an axis has no place for 0, so it is given one.
        marks = [m * 10**power for power in range(19) for m in (1, 3)]
        marks = [mark for mark in marks if positive[0] <= mark <= positive[-1] * 1.2]
        marks = marks if len(marks) < 7 else [mark for mark in marks if str(mark)[0] == "1"]
        ticks = dict.fromkeys([zero] * bool((values == 0).any()), "0") | {
            m: _short(m) for m in marks
        }
        self.x_axis(title=title, type="log", tickvals=list(ticks), ticktext=list(ticks.values()))
        return [value or zero for value in times]

    def board(
        self, size: int, reach: int, pixels: int, stones: Sequence[tuple[int, int, str]]
    ) -> None:
        """The top left `reach` lines. Each stone is a move, a colour and a label."""
        end, last = reach - (1 if reach == size else 0.5), reach - 0.4
        edge = [-0.6, last, last, -0.6]
        self.add(
            x=edge,
            y=edge[-1:] + edge[:-1],
            mode="none",
            fill="toself",
            fillcolor=_WOOD,
            hoverinfo="skip",
        )
        along = [at for line in range(reach) for at in (0, end, None)]
        across = [at for line in range(reach) for at in (line, line, None)]
        grid = {"mode": "lines", "line": {"color": "#8A7040", "width": 1}, "hoverinfo": "skip"}
        self.add(x=along + across, y=across + along, **grid)
        labels: dict[int, list[tuple[int, str]]] = {}
        for move, colour, label in stones:
            labels.setdefault(move, []).append((colour, label))
        labels.pop(size * size, None)
        width = pixels / (reach + 0.6)
        are_black = [each[-1][0] == BLACK for each in labels.values()]
        self.add(
            x=[move % size for move in labels],
            y=[move // size for move in labels],
            mode="markers+text",
            text=[each[-1][1] for each in labels.values()],
            textfont={"color": ["white" if b else _INK for b in are_black], "size": 0.6 * width},
            marker={"color": [_INK if b else "white" for b in are_black], "size": 0.92 * width},
            marker_line={"color": _INK, "width": 1},
            hovertext=[
                f"{to_vertex(m, size)} {' '.join(n for _, n in e)}" for m, e in labels.items()
            ],
            hoverinfo="text",
        )
        own = self.figure.get_subplot(self.row, self.col).yaxis.anchor
        self.x_axis(visible=False, range=[-0.6, last], constrain="domain")
        self.y_axis(visible=False, range=[last, -0.6], constrain="domain", scaleanchor=own)


def finish(figure: go.Figure, title: str, height: int) -> go.Figure:
    figure.update_annotations(font_size=13)
    margin = {"t": 100, "b": 60, "l": 60, "r": 30}
    return figure.update_layout(title=title, height=height, template="plotly_white", margin=margin)


def text(value: object) -> str:
    """Plotly reads tags and entities in any label."""
    return html.escape(str(value), quote=False)


def training_time(checkpoints: pl.DataFrame) -> pl.Series:
    """Steps or hours if all have them, and else each one's place in its run."""
    for name in ("steps", "hours"):
        if not checkpoints[name].null_count():
            return checkpoints[name]
    return checkpoints.select(order=pl.int_range(1, pl.len() + 1).over("run")).to_series()


def _short(number: int) -> str:
    thousands = min((len(str(number)) - 1) // 3, 3)
    return f"{number // 1000**thousands}{' kMB'[thousands]}".strip()
