"""The openings that games start from, by `--book` or `--opening`. Workers check them."""

import random
import re
from collections.abc import Sequence
from pathlib import Path

from goleague.analysis.formatting import counted
from goleague.analysis.game_analysis import analysis_of
from goleague.league.config import Settings
from goleague.league.progress import ProgressListener
from goleague.league.store.handicap_books import handicaps_among, handicaps_in, save_handicaps
from goleague.league.store.writer import Writer
from goleague.league.workers.messages import CheckOpenings
from goleague.league.workers.workers import Workers
from goleague.selfplay.core.book import MAX_OPENINGS, is_built_in, read_book
from goleague.selfplay.core.book_line import BookLine
from goleague.selfplay.core.colours import COLOUR_NAMES
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.game_record import GameRecord

_LINES_A_REQUEST = 5000


def require_book(settings: Settings, game: Game) -> None:
    """Refuse a `--book` that is not there."""
    path = Path(settings.book or "").expanduser()
    if not (path.exists() or is_built_in(path, game)):
        raise LeagueError(
            f"The book {settings.book} does not exist. Give a file of {game.records().name} "
            "records, or a folder of them."
        )


def choose_openings(
    settings: Settings, game: Game, seed: int, workers: Workers, listener: ProgressListener
) -> list[BookLine]:
    """Return the openings in the order of play."""
    if settings.opening:
        lines = _given_openings(settings.opening, game, workers)
    elif settings.book is not None:
        lines = _book_openings(settings, game, seed, workers, listener)
    else:
        return []
    if settings.book_order == "sequential":
        return lines
    lines, skip = random.Random(seed).sample(lines, len(lines)), (settings.book_start or 1) - 1
    return lines[skip % len(lines) :] + lines[: skip % len(lines)]


def keep_handicaps_apart(book: Sequence[BookLine], game: Game, store: Writer) -> None:
    """Note the book's handicaps. One scale cannot hold such games and even ones, so refuse that."""
    wanted = handicaps_among((line.start for line in book), game)
    played = handicaps_in(store.settings()) if store.counted else []
    if played and not wanted:
        raise LeagueError(
            f"This league's games start from a handicap, and cannot be rated with even ones. Add "
            f"--book {played[0]}, or start another league with --out."
        )
    if store.counted and wanted and not played:
        raise LeagueError(
            f"The handicap {min(wanted)} would distort the ratings of this league's even games. "
            "Start another league with --out."
        )
    save_handicaps({*played, *wanted}, store)


def opening_text(line: BookLine, game: Game) -> str:
    """Write an opening as `--opening` takes it."""
    moves = " ".join(map(game.format_move, line.moves))
    return " moves ".join(filter(None, (line.start, moves)))


def readable_opening(text: str, game: Game) -> str:
    """Rewrite an `opening_text` in the notation that the game's players read, if it has one."""
    if not (analysis := analysis_of(game)).notation:
        return text
    line = _parse(text, game)
    key = opening_text(BookLine(line.moves), game)
    moves = key and analysis.text_after(GameRecord.of(game, start=line.start), key)
    return " ".join(filter(None, (line.start, moves)))


def _book_openings(
    settings: Settings, game: Game, seed: int, workers: Workers, listener: ProgressListener
) -> list[BookLine]:
    """Return the usable openings of the book. Warn of the others."""
    path, first = Path(settings.book or "").expanduser(), settings.book_start or 1
    sample = None if settings.book_order == "sequential" else seed
    book = read_book(path, game, settings.book_moves or game.opening_moves, first - 1, sample)
    checked = _checked(book.openings, game, workers)
    openings = list(dict.fromkeys(line for line in checked if not isinstance(line, str)))
    book.left_out.update(f"with {fault}" for fault in checked if isinstance(fault, str))
    causes = ", ".join(f"{count:,} {cause}" for cause, count in book.left_out.items())
    if not openings:
        board = f"{game.size}×{game.size}" if game.has_sizes else game
        other_size = ", or its --size" * game.has_sizes
        raise LeagueError(
            f"The book {path} has no opening for {board}"
            f"{causes and f', but {causes}'}. Give another --book{other_size}."
        )
    if first > book.lines:
        raise LeagueError(
            f"The book {path} has {counted(book.lines, 'opening')}. Give a lower --book-start."
        )
    longest, text = max(len(line.moves) for line in openings), counted(len(openings), "opening")
    text += f" of up to {longest} moves" if longest else ", each a position"
    if len(book.openings) == MAX_OPENINGS:
        text += ", the next in a larger book" if sample is None else f", drawn from {book.lines:,}"
    listener.choice("Book", text)
    if causes:
        listener.warn(f"Left out of the book {path}: {causes}.")
    return openings


def _given_openings(texts: Sequence[str], game: Game, workers: Workers) -> list[BookLine]:
    """Return the openings that the user wrote out. Each must be legal, and leave a move to play."""
    openings: dict[BookLine, None] = {}
    checked = _checked([_parse(text, game) for text in texts], game, workers)
    for text, line in zip(texts, checked, strict=True):
        if isinstance(line, str):
            raise LeagueError(f"--opening {text!r} has {line}. Fix it, or leave it out.")
        openings[line] = None
    return list(openings)


def _checked(lines: Sequence[BookLine], game: Game, workers: Workers) -> list[BookLine | str]:
    parts = (lines[at : at + _LINES_A_REQUEST] for at in range(0, len(lines), _LINES_A_REQUEST))
    answers = dict(workers.map([CheckOpenings(game, part) for part in parts]))
    checked: list[BookLine | str] = []
    for _, answer in sorted(answers.items()):
        if isinstance(answer, LeagueError):
            raise answer
        checked += answer
    return checked


def _parse(text: str, game: Game) -> BookLine:
    if game.start_notation:
        text = re.sub(r"^\s*(position\s+)?(startpos\s+moves\s)?", "", text)  # As engines get it.
    if game.start_notation and "/" in text:
        return _parse_position(text, game)
    try:
        if opening := game.parse_opening(text):
            return BookLine(opening)
        raise ValueError("it has none")
    except ValueError as error:
        raise LeagueError(
            f"--opening {text!r} must be moves in turn from {COLOUR_NAMES[game.first_side]}'s "
            f"first, with spaces between them: {str(error).rstrip('.')}."
        ) from error


def _parse_position(text: str, game: Game) -> BookLine:
    start, _, moves = text.partition(" moves ")
    try:
        return BookLine(tuple(map(game.parse_move, moves.split())), game.normal_start(start))
    except ValueError as error:
        raise LeagueError(
            f"--opening {text!r} must be a {game.start_notation}, which the word moves and some "
            f"moves may follow: {str(error).rstrip('.')}."
        ) from error
