"""Figures of what games show: lines over time, style over time, and a review."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go
import polars as pl

from goleague.analysis.figures.parts import COLOURS, Cell, Scale, finish, panels, text
from goleague.analysis.go.diagrams import line_svg
from goleague.analysis.go.names import full_name
from goleague.analysis.go.style import MEASURES, SHARES, Style
from goleague.analysis.openings.frequency import PERIOD_GAMES, describe_dates
from goleague.analysis.openings.sequences import Sequences
from goleague.analysis.review import Review
from goleague.analysis.words import counted
from goleague.ratings.units import Z95

_UNITS = {"corner": "corners", "board": "games"}
_MOST_ROWS = 40


def plot_sequences(report: Sequences) -> go.Figure:
    """Each line on a board, beside its share over time."""
    changes = report.changes.select(report.sequences.columns)
    lines = pl.concat([report.sequences, changes]).unique(
        "moves", keep="first", maintain_order=True
    )
    rows = lines.head(_MOST_ROWS).rows(named=True)
    titles = [title for row in rows for title in ("", _title(row, report.by))]
    figure, height = panels(len(rows), 2, titles, column_widths=[0.22, 0.78])
    for number, row in enumerate(rows, start=1):
        Cell(figure, number, 1).board(
            line_svg(row["moves"], report.size, report.region == "corner")
        )
        _draw_frequency(cell := Cell(figure, number, 2), report, row["moves"], is_titled=True)
        cell.y_axis(title=f"of {_UNITS[report.region]}")
    kind = "Corner sequences" if report.region == "corner" else "Openings"
    return finish(figure, f"{kind} in {counted(report.games, 'game')}, with 95% intervals", height)


def plot_frequencies(report: Sequences, keys: Sequence[str], columns: int) -> go.Figure:
    """Small, each under its card in a row. One figure draws much faster than several."""
    figure, _ = panels(1, columns, [])
    for column, key in enumerate(keys):
        _draw_frequency(cell := Cell(figure, 1, column + 1), report, key, is_titled=False)
        cell.x_axis(domain=[(column + 0.15) / columns, (column + 0.92) / columns], fixedrange=True)
        cell.y_axis(fixedrange=True)
    return finish(figure, "", 130).update_layout(margin={"t": 6, "b": 22, "l": 0, "r": 0})


def plot_style(style: Style, is_titled: bool = True) -> go.Figure:
    figure, height = panels(len(MEASURES) // 2, 2, list(MEASURES.values()))
    periods = _large(style.periods)
    scale = Scale.of(periods["period"], style.by)
    for index, name in enumerate(MEASURES):
        cell = Cell(figure, index // 2 + 1, index % 2 + 1)
        means, reach = periods[name], Z95 * periods[f"{name}_se"]
        most = 1 if name in SHARES else None
        band = (means - reach).clip(0, most), (means + reach).clip(0, most)
        cell.curve(scale.places(periods["period"]), means, band)
        scale.draw(cell)
        cell.y_axis(tickformat=".1~%" if most else None, rangemode="nonnegative")
    return finish(
        figure, f"Style in {counted(style.games, 'game')}, with 95% intervals" * is_titled, height
    )


def plot_review(review: Review) -> go.Figure:
    games = review.games.head(_MOST_ROWS).rows(named=True)
    titles = [
        text(f"{g['black'] or 'Black'} (B) against {g['white'] or 'White'} (W)") for g in games
    ]
    figure, height = panels(len(games), 1, titles)
    for game in games:
        cell, moves = Cell(figure, game["game"], 1), review.moves.filter(game=game["game"])
        cell.curve(
            moves["number"].to_list(), moves["black_win"], mode="lines", hovertext=_moves(moves)
        )
        marks = ("Mistake", review.mistakes, "x", 1), ("Surprise", review.surprises, "diamond", 2)
        for name, table, symbol, colour in marks:
            marked = table.filter(game=game["game"])
            is_first = len(marked) > 0 and game["game"] == table["game"].min()
            cell.add(
                **{"x": marked["number"].to_list(), "y": marked["black_win"].to_list()},
                **{"name": name, "legendgroup": name, "showlegend": is_first, "mode": "markers"},
                marker={"symbol": symbol, "size": 10, "color": COLOURS[colour]},
                hovertext=_moves(marked),
            )
        cell.x_axis(title="move")
        cell.y_axis(title="Black wins", tickformat=".0%", range=[-0.04, 1.04], dtick=0.25)
    return finish(
        figure, text(f"Review by {review.network}, {counted(review.visits, 'visit')}"), height
    )


def _draw_frequency(cell: Cell, report: Sequences, key: str, is_titled: bool) -> None:
    shares = report.frequency.filter(moves=key)
    shares = shares.join(_large(report.periods), "period", "semi", maintain_order="left")
    scale = Scale.of(shares["period"], report.by)
    hover = [f"{text(p)}: {n:,} times" for p, n in shares.select("period", "count").iter_rows()]
    band, mode = (shares["low"], shares["high"]), "lines+markers" if len(shares) < 25 else "lines"
    cell.curve(scale.places(shares["period"]), shares["share"], band, hovertext=hover, mode=mode)
    scale.draw(cell, is_titled)
    cell.y_axis(tickformat=".2~%", rangemode="tozero")


def _large(periods: pl.DataFrame) -> pl.DataFrame:
    """A period of few games is all noise. Such are left out, unless they are the rule."""
    large = periods.filter(pl.col("games") >= PERIOD_GAMES)
    is_most = len(large) > 1 and 4 * large["games"].sum() >= 3 * periods["games"].sum()
    return large if is_most else periods


def _title(row: dict[str, Any], by: str) -> str:
    return f"<b>{text(full_name(row) or row['vertices'])}</b><br>{text(describe_dates(row, by))}"


def _moves(moves: pl.DataFrame) -> list[str]:
    return [f"{colour} {move}" for colour, move in moves.select("colour", "move").iter_rows()]
