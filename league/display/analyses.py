"""Prints the results of `league style`, `ask`, `accuracy` and `review`."""

import polars as pl
from rich.console import Console

from goleague.analysis.accuracy import Accuracy
from goleague.analysis.formatting import SIDE_NAMES, chance_title, counted, number, percent, share
from goleague.analysis.opinions import Opinions
from goleague.analysis.review import Review
from goleague.analysis.style import Style
from goleague.analysis.timeline import time_label
from goleague.league.display.terminal import make_table, plain, print_warnings
from goleague.ratings.units import Z95


def print_style(console: Console, style: Style) -> None:
    games = counted(style.games, "game")
    board = f" on {style.size}×{style.size}" * style.names_board
    console.print(plain(f"Style in {games}{board}", "bold"))
    headings = [style.by.title(), "Games", *(measure.heading for measure in style.measures)]
    names = int(style.by == "folder")  # Only a folder's name may be wrapped.
    table = make_table(headings[:names], headings[names:])
    for row in style.periods.iter_rows(named=True):
        means = (
            percent(row[it.name]) if it.is_share else number(row[it.name], it.digits)
            for it in style.measures
        )
        table.add_row(plain(time_label(row["period"], style.by)), number(row["games"]), *means)
    console.print(table)
    print_warnings(console, style.warnings)


def print_opinions(console: Console, opinions: Opinions) -> None:
    side, line = SIDE_NAMES[opinions.to_play], opinions.line_text
    console.print(plain(f"{side} to play{f' {line}' * bool(line)}", "bold"))
    has_draws = opinions.analysis.game.has_draws
    gives_draws = has_draws and bool(opinions.checkpoints["draw"].count())
    figures = ["Steps", chance_title(side, has_draws), *["Draw"] * gives_draws, "Favourite"]
    figures += ["Plays it", _after_title(has_draws)] * bool(line)
    table = make_table(["Checkpoint"], figures)
    for row in opinions.checkpoints.iter_rows(named=True):
        cells = [number(row["steps"]), percent(row["win"])]
        cells += [percent(row["draw"])] if gives_draws else []
        cells.append(
            f"{row[opinions.written('favourite')]} {percent(row['favourite_probability']):>4}"
        )
        cells += [share(row["probability"]), percent(row["win_after"])] if line else []
        table.add_row(plain(row["name"]), *cells)
    console.print(table)
    print_warnings(console, opinions.warnings)


def print_accuracy(console: Console, accuracy: Accuracy) -> None:
    sample = f"{counted(accuracy.positions, 'position')} of {counted(accuracy.games, 'game')}"
    console.print(plain(f"Accuracy on {sample}, with 95% errors", "bold"))
    table = make_table(
        ["Checkpoint"], ["Steps", "Elo", "Moves", "Log loss", "Results", "Value error"]
    )
    for row in accuracy.checkpoints.iter_rows(named=True):
        moves, results = (
            _with_error(row[name], row[f"{name}_se"]) for name in ("moves", "results")
        )
        figures = moves, number(row["log_loss"], 2), results, number(row["value_error"], 2)
        table.add_row(plain(row["name"]), number(row["steps"]), number(row["elo"]), *figures)
    console.print(table)
    print_warnings(console, accuracy.warnings)


def print_review(console: Console, review: Review) -> None:
    rules = review.analysis.game
    after = _after_title(rules.has_draws)
    for game in review.games.iter_rows(named=True):
        console.print(plain(f"{review.players(game)}: {game['source']}", "bold"), soft_wrap=True)
        mistakes, surprises = (
            moves.filter(game=game["game"]) for moves in (review.mistakes, review.surprises)
        )
        table = make_table(["Mistake", "Better"], [after, "Loss", "Points" * rules.has_margin])
        for row in mistakes.iter_rows(named=True):
            remark = number(row["points_lost"], 1) or review.describe_mates(row)
            figures = percent(row["win"]), percent(row["loss"]), remark
            table.add_row(review.move_name(row), review.better_line(row, 6), *figures)
        console.print(table if len(mistakes) else "No move is a mistake.")
        table = make_table(["Surprise"], [after, "Prior", f"Rank of {_ranked(review):,}"])
        for row in surprises.iter_rows(named=True):
            table.add_row(
                review.move_name(row),
                percent(row["win"]),
                share(row["prior"]),
                number(row["surprise"]),
            )
        console.print()
        console.print(table if len(surprises) else "No sound move is a surprise.")
        console.print()
    console.print(plain(f"Wrote the review to {review.out}."), soft_wrap=True)
    print_warnings(console, review.warnings)


def _ranked(review: Review) -> int:
    return int(review.moves.select(pl.count("surprise")).item())


def _after_title(has_draws: bool) -> str:
    return "Scores after" if has_draws else "Wins after"


def _with_error(value: float | None, se: float | None) -> str:
    return (
        "" if value is None else f"{value:.1%}" + ("" if se is None else f" ± {100 * Z95 * se:.1f}")
    )
