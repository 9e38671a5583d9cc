"""The figures of ratings in which the dashboard finds the players that are clicked.

Frames have the columns of `Standings.players`. Checkpoints also have `curve` and `order`.
"""

from dataclasses import replace

import plotly.graph_objects as go
import polars as pl

from goleague.analysis.charts.chart import Chart, Curve, CurvePanel
from goleague.analysis.charts.elo import rating_curves
from goleague.analysis.charts.x_axis import XAxis
from goleague.analysis.elo_curves import AXES
from goleague.analysis.figures.interactive import (
    draw_curve,
    hover_text,
    interactive_figure,
    legend_group,
)
from goleague.analysis.figures.parts import (
    COLOURS,
    GREY,
    Subplot,
    coordinates,
    escaped,
    finish,
)
from goleague.analysis.formatting import abbreviated, counted, rating_interval

_LONGEST_NAME, _LONGEST_RUN, _FEW_PLAYERS = 24, 12, 20
_LETTER_PIXELS = 6.2
_DIVERGING = [[0, COLOURS[1]], [0.5, "#F2F2F2"], [1, COLOURS[0]]]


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


def plot_cross_table(pairs: pl.DataFrame, players: pl.DataFrame) -> go.Figure:
    """Draw the scores between players. A cell's `customdata` is the names of its two players.

    Cells are bars, because a heat map takes no click and a point takes one only near its middle.
    """
    names = players["name"].to_list()
    place = {name: index for index, name in enumerate(names)}
    pairs = pairs.filter(pl.col("name", "opponent").is_in(names).pipe(pl.all_horizontal))
    rows, columns = ([place[name] for name in pairs[side]] for side in ("name", "opponent"))
    hover = [
        hover_text(
            f"{it['name']}\nagainst {it['opponent']}\n{it['score']:.0%} in "
            f"{counted(it['games'], 'rated game')}; expected {it['expected']:.0%}"
        )
        for it in pairs.iter_rows(named=True)
    ]
    shading = {"color": pairs["score"].to_list(), "colorscale": _DIVERGING, "cmin": 0, "cmax": 1}
    frames = {"color": "black", "width": [2 * is_odd for is_odd in pairs["surprising"]]}
    cells = go.Bar(
        **{"x": columns, "y": [0.96] * len(rows), "base": [row - 0.48 for row in rows]},
        **{"width": 0.96, "showlegend": False, "hovertext": hover, "hoverinfo": "text"},
        marker=shading | {"line": frames},
        customdata=pairs.select("name", "opponent").rows(),
    )
    figure = go.Figure(cells, {"barmode": "overlay", "hovermode": "closest"})
    inks = ["white" if abs(score - 0.5) > 0.3 else "#222222" for score in pairs["score"]]
    Subplot(figure).add(
        **{"x": columns, "y": rows, "mode": "text", "hoverinfo": "skip"},
        text=[f"{100 * score:.0f}" for score in pairs["score"]],
        textfont={"color": inks, "size": 10 if len(names) <= _FEW_PLAYERS else 9},
    )
    axis = {"tickvals": list(range(len(names))), "showgrid": False, "zeroline": False}
    numbers, span = [str(n + 1) for n in range(len(names))], [-0.5, len(names) - 0.5]
    labels = [f"{label} · {n}" for label, n in zip(_row_labels(players), numbers, strict=True)]
    figure.update_xaxes(**axis, ticktext=numbers, side="top", range=span, tickangle=0)
    figure.update_yaxes(**axis, ticktext=list(map(escaped, labels)), range=span[::-1])
    figure.update_xaxes(tickfont_size=10).update_yaxes(tickfont_size=11)
    room = 8 + _LETTER_PIXELS * max(map(len, labels))
    finish(figure, "", max(200, 26 * len(names) + 50))
    return figure.update_layout(margin={"l": room, "r": 0, "b": 0})


def _row_labels(players: pl.DataFrame) -> list[str]:
    """A checkpoint with a long name is called by its run and its steps, if that is as clear."""
    is_long = pl.col("name").str.len_chars() > _LONGEST_NAME
    timed = players.filter(is_long).drop_nulls(["curve", "steps"])
    timed = timed.filter(pl.struct("curve", "steps").is_unique())
    runs = abbreviated(timed["curve"].to_list(), _LONGEST_RUN)
    others = players.join(timed, "name", "anti")["name"].to_list()
    labels = dict(zip(others, abbreviated(others, _LONGEST_NAME), strict=True))
    for (name, steps), run in zip(timed.select("name", "steps").rows(), runs, strict=True):
        labels[name] = f"{run} {steps:,}"
    return [labels[name] for name in players["name"]]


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
