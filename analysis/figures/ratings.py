"""The figures of ratings in which the dashboard finds the players that are clicked.

Frames have the columns of `Standings.players`. Checkpoints also have `curve` and `order`.
"""

from itertools import cycle

import numpy as np
import plotly.graph_objects as go
import polars as pl

from goleague.analysis.charts.chart import Limits
from goleague.analysis.charts.x_axis import XAxis
from goleague.analysis.elo_curves import AXES, crossings
from goleague.analysis.figures.parts import (
    COLOURS,
    GREY,
    LETTER_PIXELS,
    SYMBOLS,
    Subplot,
    coordinates,
    escaped,
    finish,
)
from goleague.analysis.formatting import counted, shortened

_HEIGHT = 520
_MOST_BASELINES, _MOST_CURVES = 12, 12
_DIVERGING = [[0, COLOURS[1]], [0.5, "#F2F2F2"], [1, COLOURS[0]]]


def plot_elo(
    checkpoints: pl.DataFrame,
    baselines: pl.DataFrame,
    regressions: pl.DataFrame,
    axis: str,
    is_log: bool | None = None,
) -> go.Figure:
    """Draw Elo over training. A point's `customdata` is its player's name."""
    subplot = Subplot(go.Figure())
    placed = draw_curves(
        subplot, checkpoints, XAxis.of(checkpoints[AXES[axis]], axis, is_log), axis
    )
    fallen = regressions.join(placed, "name")
    hover = (
        f"{escaped(n)}<br>{d:,.0f} below {escaped(p)}"
        for n, p, d in fallen.select("name", "peak", "drop").rows()
    )
    _marks(subplot, fallen, "Regression", "triangle-down-open", COLOURS[1], list(hover))

    baselines = baselines.sort("elo", descending=True).head(_MOST_BASELINES)
    ends = placed.select("name", "x", "elo")
    passed = (
        crossings(placed, baselines)
        .join(ends.select("name", to="x"), "name")
        .join(ends.select(before="name", start="x"), "before")
        .join(baselines.select("elo", baseline="name"), "baseline")
    )
    start, to, share = pl.col("start"), pl.col("to"), pl.col("share")
    is_logarithmic = subplot.figure.layout.xaxis.type == "log"
    passed = passed.with_columns(
        x=start * (to / start) ** share if is_logarithmic else start + (to - start) * share
    )
    hover = (
        f"{escaped(b)} is passed<br>by {escaped(n)}"
        for b, n in passed.select("baseline", "name").rows()
    )
    _marks(subplot, passed, "Baseline passed", "diamond-open", GREY, list(hover))
    levels = dict(baselines.select("name", "elo").iter_rows())
    limits = Limits.around([*levels.values(), *placed["elo"]])
    room = subplot.draw_levels(levels, limits, _HEIGHT)
    finish(subplot.figure, "", _HEIGHT).update_layout(margin_r=room)
    return subplot.figure


def draw_curves(
    subplot: Subplot, checkpoints: pl.DataFrame, time_axis: XAxis, axis: str
) -> pl.DataFrame:
    """Draw a curve for each run, and return the checkpoints drawn, with their coordinate `x`.

    Where an interval has no limit, the band ends at the curve.
    """
    placed = checkpoints.drop_nulls([AXES[axis], "elo"])
    placed = placed.with_columns(
        x=pl.Series(coordinates(time_axis, placed[AXES[axis]]), dtype=pl.Float64, strict=False)
    )
    curves = sorted(placed.partition_by("curve"), key=len, reverse=True)[:_MOST_CURVES]
    for colour, (curve, symbol) in enumerate(zip(curves, cycle(SYMBOLS))):
        names, elos = curve["name"].to_list(), curve["elo"]
        rows = curve.select("name", "elo", "low", "high", "games").iter_rows()
        subplot.curve(
            *(
                curve["x"].to_list(),
                elos,
                (curve["low"].fill_null(elos), curve["high"].fill_null(elos)),
                colour,
            ),
            name=escaped(curve["curve"][0]),
            showlegend=len(curves) > 1,
            marker={"symbol": symbol, "size": 7 if len(curve) < 60 else 4},
            customdata=names,
            hovertext=[_describe(*row) for row in rows],
            hoverinfo="text",
        )
    subplot.draw_axis(time_axis)
    subplot.y_axis(title="Elo", tickformat=",d", zeroline=False)
    return pl.concat([placed.clear(), *curves])


def plot_cross_table(pairs: pl.DataFrame, names: list[str]) -> go.Figure:
    """Draw the scores between players. A cell's `customdata` is the names of its two players."""
    place = {name: index for index, name in enumerate(names)}
    pairs = pairs.filter(pl.col("name", "opponent").is_in(names).pipe(pl.all_horizontal))
    rows, columns = ([place[name] for name in pairs[side]] for side in ("name", "opponent"))
    scores = np.full((len(names), len(names)), None)
    scores[rows, columns] = pairs["score"].to_list()
    shading = {"colorscale": _DIVERGING, "zmin": 0, "zmax": 1, "xgap": 1, "ygap": 1}
    figure = go.Figure(go.Heatmap(z=scores.tolist(), **shading, showscale=False, hoverinfo="skip"))
    hover = [
        f"{escaped(a)} against {escaped(b)}<br>"
        f"{score:.0%} in {counted(games, 'game')}; expected {expected:.0%}"
        for a, b, games, score, expected in pairs.select(
            "name", "opponent", "games", "score", "expected"
        ).rows()
    ]
    inks = ["white" if abs(score - 0.5) > 0.3 else "#222222" for score in pairs["score"]]
    odd = pairs["surprising"].arg_true().to_list()
    Subplot(figure).add(
        **{"x": [columns[i] for i in odd], "y": [rows[i] for i in odd], "hoverinfo": "skip"},
        mode="markers",
        marker={"symbol": "square-open", "size": 21, "color": "black", "line_width": 2},
    )
    Subplot(figure).add(
        **{"x": columns, "y": rows, "mode": "text", "hoverinfo": "text"},
        text=[f"{100 * score:.0f}" for score in pairs["score"]],
        textfont={"color": inks, "size": 10},
        customdata=pairs.select("name", "opponent").rows(),
        hovertext=hover,
    )
    axis = {"tickvals": list(range(len(names))), "showgrid": False, "zeroline": False}
    numbers, span = [str(n + 1) for n in range(len(names))], [-0.5, len(names) - 0.5]
    labels = [f"{escaped(shortened(name))} · {n}" for name, n in zip(names, numbers, strict=True)]
    figure.update_xaxes(
        **axis, ticktext=numbers, side="top", range=span, tickangle=0, constrain="domain"
    )
    figure.update_yaxes(**axis, ticktext=labels, range=span[::-1])
    room = LETTER_PIXELS * (max(len(shortened(name)) for name in names) + 7)
    return finish(figure, "", max(240, 26 * len(names) + 90)).update_layout(margin_l=room)


def _marks(
    subplot: Subplot, points: pl.DataFrame, name: str, symbol: str, ink: str, hover: list[str]
) -> None:
    if len(points):
        subplot.add(
            **{"x": points["x"].to_list(), "y": points["elo"].to_list(), "mode": "markers"},
            **{"name": name, "showlegend": True, "hovertext": hover, "hoverinfo": "text"},
            marker={"symbol": symbol, "size": 12, "color": ink, "line_width": 2},
            customdata=points["name"].to_list(),
        )


def _describe(name: str, elo: float, low: float | None, high: float | None, games: int) -> str:
    start, end = ("no limit" if limit is None else f"{limit:,.0f}" for limit in (low, high))
    return f"{escaped(name)}<br>{elo:,.0f} Elo ({start} to {end})<br>{counted(games, 'game')}"
