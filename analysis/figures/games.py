"""Figures of what games show: lines over time, style over time, and a review."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go
import polars as pl

from goleague.analysis.figures.parts import (
    COLOURS,
    Subplot,
    TimeAxis,
    escaped,
    finish,
    subplot_grid,
)
from goleague.analysis.formatting import counted
from goleague.analysis.openings.frequency import PERIOD_GAMES, describe_dates
from goleague.analysis.openings.line_stats import full_name
from goleague.analysis.openings.sequences import Sequences, diagram_of
from goleague.analysis.review import Review
from goleague.analysis.style import Style
from goleague.ratings.units import Z95

_UNITS = {"corner": "corners", "board": "games"}
_MOST_ROWS = 40


def plot_sequences(report: Sequences) -> go.Figure:
    """Draw each line on a board, beside its share over time."""
    changes = report.changes.select(report.sequences.columns)
    lines = pl.concat([report.sequences, changes]).unique(
        "moves", keep="first", maintain_order=True
    )
    rows = lines.head(_MOST_ROWS).rows(named=True)
    titles = [title for row in rows for title in ("", _title(row, report.by))]
    figure, height = subplot_grid(len(rows), 2, titles, column_widths=[0.22, 0.78])
    for number, row in enumerate(rows, start=1):
        Subplot(figure, number, 1).board(diagram_of(report, row["moves"]))
        _draw_frequency(subplot := Subplot(figure, number, 2), report, row["moves"], is_titled=True)
        subplot.y_axis(title=f"of {_UNITS[report.region]}")
    kind = "Corner sequences" if report.region == "corner" else "Openings"
    return finish(figure, f"{kind} in {counted(report.games, 'game')}, with 95% intervals", height)


def plot_frequencies(report: Sequences, keys: Sequence[str], columns: int) -> go.Figure:
    """Draw small curves for a row of cards. One figure is much faster to draw than several."""
    figure, _ = subplot_grid(1, columns, [])
    for column, key in enumerate(keys):
        _draw_frequency(subplot := Subplot(figure, 1, column + 1), report, key, is_titled=False)
        subplot.x_axis(
            domain=[(column + 0.15) / columns, (column + 0.92) / columns], fixedrange=True
        )
        subplot.y_axis(fixedrange=True)
    return finish(figure, "", 130).update_layout(margin={"t": 6, "b": 22, "l": 0, "r": 0})


def plot_style(style: Style, is_titled: bool = True) -> go.Figure:
    figure, height = subplot_grid(
        (len(style.measures) + 1) // 2, 2, [it.title for it in style.measures]
    )
    periods = _periods_with_enough_games(style.periods)
    time_axis = TimeAxis.of(periods["period"], style.by)
    for index, measure in enumerate(style.measures):
        subplot = Subplot(figure, index // 2 + 1, index % 2 + 1)
        means, reach = periods[measure.name], Z95 * periods[f"{measure.name}_se"]
        most = 1 if measure.is_share else None
        band = (means - reach).clip(0, most), (means + reach).clip(0, most)
        subplot.curve(time_axis.coordinates(periods["period"]), means, band)
        time_axis.draw(subplot)
        subplot.y_axis(tickformat=".1~%" if most else None, rangemode="nonnegative")
    return finish(
        figure, f"Style in {counted(style.games, 'game')}, with 95% intervals" * is_titled, height
    )


def plot_review(review: Review) -> go.Figure:
    games = review.games.head(_MOST_ROWS).rows(named=True)
    titles = [
        escaped(f"{g['black'] or 'Black'} (B) against {g['white'] or 'White'} (W)") for g in games
    ]
    figure, height = subplot_grid(len(games), 1, titles)
    for game in games:
        subplot, moves = Subplot(figure, game["game"], 1), review.moves.filter(game=game["game"])
        subplot.curve(
            moves["number"].to_list(), moves["black_win"], mode="lines", hovertext=_moves(moves)
        )
        marks = ("Mistake", review.mistakes, "x", 1), ("Surprise", review.surprises, "diamond", 2)
        for name, table, symbol, colour in marks:
            marked = table.filter(game=game["game"])
            is_first = len(marked) > 0 and game["game"] == table["game"].min()
            subplot.add(
                **{"x": marked["number"].to_list(), "y": marked["black_win"].to_list()},
                **{"name": name, "legendgroup": name, "showlegend": is_first, "mode": "markers"},
                marker={"symbol": symbol, "size": 10, "color": COLOURS[colour]},
                hovertext=_moves(marked),
            )
        subplot.x_axis(title="move")
        subplot.y_axis(title="Black wins", tickformat=".0%", range=[-0.04, 1.04], dtick=0.25)
    return finish(
        figure, escaped(f"Review by {review.network}, {counted(review.visits, 'visit')}"), height
    )


def _draw_frequency(subplot: Subplot, report: Sequences, key: str, is_titled: bool) -> None:
    shares = report.frequency.filter(moves=key)
    shares = shares.join(
        _periods_with_enough_games(report.periods), "period", "semi", maintain_order="left"
    )
    time_axis = TimeAxis.of(shares["period"], report.by)
    hover = [f"{escaped(p)}: {n:,} times" for p, n in shares.select("period", "count").iter_rows()]
    band, mode = (shares["low"], shares["high"]), "lines+markers" if len(shares) < 25 else "lines"
    subplot.curve(
        time_axis.coordinates(shares["period"]), shares["share"], band, hovertext=hover, mode=mode
    )
    time_axis.draw(subplot, is_titled)
    subplot.y_axis(tickformat=".2~%", rangemode="tozero")


def _periods_with_enough_games(periods: pl.DataFrame) -> pl.DataFrame:
    """Leave out the noisy periods with few games, unless they hold a quarter of all games."""
    large = periods.filter(pl.col("games") >= PERIOD_GAMES)
    is_most = len(large) > 1 and 4 * large["games"].sum() >= 3 * periods["games"].sum()
    return large if is_most else periods


def _title(row: dict[str, Any], by: str) -> str:
    return (
        f"<b>{escaped(full_name(row) or row['vertices'])}</b><br>{escaped(describe_dates(row, by))}"
    )


def _moves(moves: pl.DataFrame) -> list[str]:
    return [f"{colour} {move}" for colour, move in moves.select("colour", "move").iter_rows()]
