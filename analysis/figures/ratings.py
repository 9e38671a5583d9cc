"""Figures of ratings. Frames have the columns of `Standings`; checkpoints also `curve`, `order`."""

from itertools import cycle

import numpy as np
import plotly.graph_objects as go
import polars as pl

from goleague.analysis.elo_curves import AXES, passings
from goleague.analysis.figures.parts import (
    COLOURS,
    GREY,
    LETTER_PIXELS,
    SYMBOLS,
    Cell,
    Scale,
    finish,
    shortened,
    text,
)
from goleague.analysis.words import counted

_HEIGHT, _LABEL_PIXELS = 520, 16
_MOST_BASELINES, _MOST_CURVES = 12, 12
_DIVERGING = [[0, COLOURS[1]], [0.5, "#F2F2F2"], [1, COLOURS[0]]]


def plot_elo(
    checkpoints: pl.DataFrame,
    baselines: pl.DataFrame,
    regressions: pl.DataFrame,
    axis: str,
    is_log: bool | None = None,
) -> go.Figure:
    """A point's `customdata` is its player's name."""
    cell = Cell(go.Figure())
    placed = draw_curves(cell, checkpoints, Scale.of(checkpoints[AXES[axis]], axis, is_log), axis)
    fallen = regressions.join(placed, "name")
    hover = (
        f"{text(n)}<br>{d:,.0f} below {text(p)}"
        for n, p, d in fallen.select("name", "peak", "drop").rows()
    )
    _marks(cell, fallen, "Regression", "triangle-down-open", COLOURS[1], list(hover))

    baselines = baselines.sort("elo", descending=True).head(_MOST_BASELINES)
    ends = placed.select("name", "x", "elo")
    passed = (
        passings(placed, baselines)
        .join(ends.select("name", to="x"), "name")
        .join(ends.select(before="name", start="x"), "before")
        .join(baselines.select("elo", baseline="name"), "baseline")
    )
    start, to, share = pl.col("start"), pl.col("to"), pl.col("share")
    is_logarithmic = cell.figure.layout.xaxis.type == "log"
    passed = passed.with_columns(
        x=start * (to / start) ** share if is_logarithmic else start + (to - start) * share
    )
    hover = (
        f"{text(b)} is passed<br>by {text(n)}" for b, n in passed.select("baseline", "name").rows()
    )
    _marks(cell, passed, "Baseline passed", "diamond-open", GREY, list(hover))
    room = _draw_baselines(cell.figure, baselines, placed["elo"])
    finish(cell.figure, "", _HEIGHT).update_layout(margin_r=room)
    return cell.figure


def draw_curves(cell: Cell, checkpoints: pl.DataFrame, scale: Scale, axis: str) -> pl.DataFrame:
    """Returns those that have a place, with it as `x`. An open band ends at the curve."""
    placed = checkpoints.drop_nulls([AXES[axis], "elo"])
    placed = placed.with_columns(
        x=pl.Series(scale.places(placed[AXES[axis]]), dtype=pl.Float64, strict=False)
    )
    curves = sorted(placed.partition_by("curve"), key=len, reverse=True)[:_MOST_CURVES]
    for colour, (curve, symbol) in enumerate(zip(curves, cycle(SYMBOLS))):
        names, elos = curve["name"].to_list(), curve["elo"]
        rows = curve.select("name", "elo", "low", "high", "games").iter_rows()
        cell.curve(
            *(
                curve["x"].to_list(),
                elos,
                (curve["low"].fill_null(elos), curve["high"].fill_null(elos)),
                colour,
            ),
            name=text(curve["curve"][0]),
            showlegend=len(curves) > 1,
            marker={"symbol": symbol, "size": 7 if len(curve) < 60 else 4},
            customdata=names,
            hovertext=[_describe(*row) for row in rows],
            hoverinfo="text",
        )
    scale.draw(cell)
    cell.y_axis(title="Elo", tickformat=",d", zeroline=False)
    return pl.concat([placed.clear(), *curves])


def plot_cross_table(pairs: pl.DataFrame, names: list[str]) -> go.Figure:
    """A cell's `customdata` is its row's and its column's name."""
    place = {name: index for index, name in enumerate(names)}
    pairs = pairs.filter(pl.col("name", "opponent").is_in(names).pipe(pl.all_horizontal))
    rows, columns = ([place[name] for name in pairs[side]] for side in ("name", "opponent"))
    scores = np.full((len(names), len(names)), None)
    scores[rows, columns] = pairs["score"].to_list()
    shading = {"colorscale": _DIVERGING, "zmin": 0, "zmax": 1, "xgap": 1, "ygap": 1}
    figure = go.Figure(go.Heatmap(z=scores.tolist(), **shading, showscale=False, hoverinfo="skip"))
    hover = [
        f"{text(a)} against {text(b)}<br>"
        f"{score:.0%} in {counted(games, 'game')}; expected {expected:.0%}"
        for a, b, games, score, expected in pairs.select(
            "name", "opponent", "games", "score", "expected"
        ).rows()
    ]
    inks = ["white" if abs(score - 0.5) > 0.3 else "#222222" for score in pairs["score"]]
    odd = pairs["surprising"].arg_true().to_list()
    Cell(figure).add(
        **{"x": [columns[i] for i in odd], "y": [rows[i] for i in odd], "hoverinfo": "skip"},
        mode="markers",
        marker={"symbol": "square-open", "size": 21, "color": "black", "line_width": 2},
    )
    Cell(figure).add(
        **{"x": columns, "y": rows, "mode": "text", "hoverinfo": "text"},
        text=[f"{100 * score:.0f}" for score in pairs["score"]],
        textfont={"color": inks, "size": 10},
        customdata=pairs.select("name", "opponent").rows(),
        hovertext=hover,
    )
    axis = {"tickvals": list(range(len(names))), "showgrid": False, "zeroline": False}
    numbers, span = [str(n + 1) for n in range(len(names))], [-0.5, len(names) - 0.5]
    labels = [f"{text(shortened(name))} · {n}" for name, n in zip(names, numbers, strict=True)]
    figure.update_xaxes(
        **axis, ticktext=numbers, side="top", range=span, tickangle=0, constrain="domain"
    )
    figure.update_yaxes(**axis, ticktext=labels, range=span[::-1])
    room = LETTER_PIXELS * (max(len(shortened(name)) for name in names) + 7)
    return finish(figure, "", max(240, 26 * len(names) + 90)).update_layout(margin_l=room)


def plot_scaling(points: pl.DataFrame) -> go.Figure:
    """Each `ladder` has one `unit`, and ratings by `budget`."""
    cell = Cell(go.Figure())
    for colour, ladder in enumerate(points.sort("budget").partition_by("ladder")[:_MOST_CURVES]):
        band = ladder["low"].fill_null(ladder["elo"]), ladder["high"].fill_null(ladder["elo"])
        named = {"name": text(ladder["ladder"][0]), "marker_symbol": SYMBOLS[colour % len(SYMBOLS)]}
        cell.curve(
            ladder["budget"].to_list(), ladder["elo"], band, colour, showlegend=True, **named
        )
    budgets, unit = points["budget"].unique().to_list(), points["unit"][0]
    cell.x_axis(title=f"{unit} a move", type="log", tickvals=budgets)
    cell.y_axis(title="Elo", tickformat=",d")
    return finish(cell.figure, "", 380)


def _marks(
    cell: Cell, points: pl.DataFrame, name: str, symbol: str, ink: str, hover: list[str]
) -> None:
    if len(points):
        cell.add(
            **{"x": points["x"].to_list(), "y": points["elo"].to_list(), "mode": "markers"},
            **{"name": name, "showlegend": True, "hovertext": hover, "hoverinfo": "text"},
            marker={"symbol": symbol, "size": 12, "color": ink, "line_width": 2},
            customdata=points["name"].to_list(),
        )


def _draw_baselines(figure: go.Figure, baselines: pl.DataFrame, elos: pl.Series) -> int:
    """From the top down, with labels that keep clear of each other. Returns the room they need."""
    levels = np.append(baselines["elo"].to_numpy(), elos.to_numpy())
    least, above = 1.3 * np.ptp(levels) * _LABEL_PIXELS / _HEIGHT if len(levels) else 0, np.inf
    lines, labels, room = [], [], 30
    for name, elo in baselines.select("name", "elo").iter_rows():
        above, pen = min(elo, above - least), {"color": GREY, "width": 1, "dash": "dash"}
        lines.append(
            {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": elo, "y1": elo, "line": pen}
        )
        place = {"xref": "paper", "x": 1, "y": above, "xanchor": "left", "showarrow": False}
        labels.append({"text": text(shortened(name)), "xshift": 4, **place})
        room = max(room, 20 + LETTER_PIXELS * len(shortened(name)))
    figure.update_layout(shapes=lines, annotations=labels)
    return room


def _describe(name: str, elo: float, low: float | None, high: float | None, games: int) -> str:
    start, end = ("no limit" if limit is None else f"{limit:,.0f}" for limit in (low, high))
    return f"{text(name)}<br>{elo:,.0f} Elo ({start} to {end})<br>{counted(games, 'game')}"
