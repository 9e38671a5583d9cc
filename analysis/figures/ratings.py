"""The figures of ratings in which the dashboard finds the players that are clicked.

Frames have the columns of `Standings.players`. Checkpoints also have `curve` and `order`.
"""

from dataclasses import replace

import plotly.graph_objects as go
import polars as pl

from goleague.analysis.charts.chart import Chart, Curve, CurvePanel, ScorePanel
from goleague.analysis.charts.elo import rating_curves
from goleague.analysis.charts.x_axis import XAxis
from goleague.analysis.elo_curves import AXES
from goleague.analysis.figures.interactive import (
    draw_curve,
    draw_scores,
    hover_text,
    interactive_figure,
    legend_group,
)
from goleague.analysis.figures.parts import (
    COLOURS,
    GREY,
    Subplot,
    coordinates,
    finish,
    width_in_letters,
)
from goleague.analysis.formatting import counted, rating_interval

_LETTER_PIXELS = 6.2


def plot_elo(chart: Chart, regressions: pl.DataFrame, passed: pl.DataFrame) -> go.Figure:
    """Draw the chart of Elo over training, and mark its regressions and its `crossings`."""
    (panel,) = chart.panels
    assert isinstance(panel, CurvePanel)
    subplot = Subplot(interactive_figure(chart, is_titled=False))
    for curve in panel.curves:
        x = pl.Series(coordinates(panel.x_axis, curve.points["x"]), dtype=pl.Float64, strict=False)
        placed = curve.points.select("name", "y", x=x)
        _mark_regressions(subplot, curve, regressions.join(placed, "name"))
        spans = passed.select("baseline", "level", "before", "name", "share").join(placed, "name")
        spans = spans.join(placed.select(before="name", start="x"), "before")
        _mark_crossings(subplot, curve, spans, panel.x_axis.is_log)
    return subplot.figure.update_layout(height=540, legend_tracegroupgap=0)


def with_hover_texts(curve: Curve, players: pl.DataFrame) -> Curve:
    rows = curve.points.select("name").join(players, "name", maintain_order="left").rows(named=True)
    texts = [
        f"{it['name']}\n{it['elo']:z,.0f} Elo ({rating_interval(it)})\n"
        + counted(it["games"], "game")
        for it in rows
    ]
    return replace(curve, points=curve.points.with_columns(text=pl.Series(texts, dtype=pl.String)))


def draw_curves(subplot: Subplot, checkpoints: pl.DataFrame, time_axis: XAxis, axis: str) -> None:
    """Draw a curve for each run, as a part of another figure."""
    curves, _ = rating_curves(checkpoints.drop_nulls([AXES[axis], "elo"]), "curve", AXES[axis])
    limits = CurvePanel(x_axis=time_axis, curves=curves).limits()
    for curve in curves:
        described = with_hover_texts(curve, checkpoints)
        draw_curve(subplot, described, time_axis, limits, showlegend=len(curves) > 1)
    subplot.draw_axis(time_axis)
    subplot.y_axis(title="Elo", range=limits, tickformat=",d", zeroline=False)


def plot_cross_table(chart: Chart) -> go.Figure:
    """Draw the scores between players. A cell's `customdata` is the names of its two players."""
    (panel,) = chart.panels
    assert isinstance(panel, ScorePanel)
    figure = go.Figure()
    draw_scores(Subplot(figure), panel)
    figure.data[0].customdata = panel.cells.select("name", "opponent").rows()
    room = 8 + _LETTER_PIXELS * max(map(width_in_letters, panel.labels))
    finish(figure, "", max(200, 26 * len(panel.labels) + 50))
    return figure.update_layout(margin={"l": room, "r": 0, "b": 0})


def _mark_regressions(subplot: Subplot, curve: Curve, fallen: pl.DataFrame) -> None:
    text = pl.format("{}\n{} Elo below {}", "name", pl.col("drop").round().cast(int), "peak")
    _marks(subplot, curve, fallen.with_columns(text=text), "triangle-down-open", COLOURS[1])


def _mark_crossings(subplot: Subplot, curve: Curve, spans: pl.DataFrame, is_log: bool) -> None:
    """A crossing that cannot be placed is a bar from one checkpoint to the next."""
    start, end, share = pl.col("start"), pl.col("x"), pl.col("share")
    text = pl.format("{} is passed\nbetween {}\nand {}", "baseline", "before", "name")
    spans = spans.with_columns(y="level", text=text)
    between = start * (end / start) ** share if is_log else start + (end - start) * share
    _marks(subplot, curve, spans.with_columns(x=between).drop_nulls("x"), "diamond-open", GREY)
    for span in spans.filter(share.is_null()).iter_rows(named=True):
        subplot.add(
            **{"x": [span["start"], span["x"]], "y": [span["y"]] * 2, "mode": "lines"},
            **{"hovertext": hover_text(span["text"]), "hoverinfo": "text", "opacity": 0.35},
            line={"color": COLOURS[curve.style % len(COLOURS)], "width": 6},
            legendgroup=legend_group(curve),
        )


def _marks(subplot: Subplot, curve: Curve, points: pl.DataFrame, symbol: str, ink: str) -> None:
    if len(points):
        subplot.add(
            **{"x": points["x"].to_list(), "y": points["y"].to_list(), "mode": "markers"},
            **{"hovertext": list(map(hover_text, points["text"])), "hoverinfo": "text"},
            marker={"symbol": symbol, "size": 12, "color": ink, "line_width": 2},
            customdata=points["name"].to_list(),
            legendgroup=legend_group(curve),
        )
