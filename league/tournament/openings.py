"""The openings that games start from, by `--book` or `--opening`. A worker checks their moves."""

from collections.abc import Sequence
from pathlib import Path

from goleague.league.progress import ProgressListener
from goleague.league.workers.messages import CheckOpenings
from goleague.league.workers.workers import Workers
from goleague.selfplay.core.book import read_book
from goleague.selfplay.core.colours import COLOUR_NAMES
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game, Opening


def book_openings(
    path: Path, depth: int | None, game: Game, workers: Workers, listener: ProgressListener
) -> list[Opening]:
    """Return the usable openings of a book, of at most `depth` moves. Warn of the others."""
    book = read_book(path, game, depth or game.opening_moves)
    faults = workers.ask(CheckOpenings(game, book.openings))
    openings = [opening for opening, fault in zip(book.openings, faults, strict=True) if not fault]
    book.left_out.update(f"with {fault}" for fault in faults if fault)
    causes = ", ".join(f"{count:,} {cause}" for cause, count in book.left_out.items())
    if not openings:
        raise LeagueError(
            f"The book {path} has no opening for {game.size}×{game.size}"
            f"{causes and f', but {causes}'}. Give another --book, or its --size."
        )
    listener.choice("Book", f"{len(openings):,} openings of up to {max(map(len, openings))} moves")
    if causes:
        listener.warn(f"Left out of the book {path}: {causes}.")
    return openings


def given_openings(texts: Sequence[str], game: Game, workers: Workers) -> list[Opening]:
    """Return the openings that the user wrote out. Each must be legal, and leave a move to play."""
    texts_by_opening = {_parse(text, game): text for text in texts}
    openings = list(texts_by_opening)
    for opening, fault in zip(openings, workers.ask(CheckOpenings(game, openings)), strict=True):
        if fault:
            text = texts_by_opening[opening]
            raise LeagueError(f"--opening {text!r} has {fault}. Fix it, or leave it out.")
    return openings


def _parse(text: str, game: Game) -> Opening:
    try:
        if opening := game.parse_opening(text):
            return opening
        raise ValueError("it has none")
    except ValueError as error:
        raise LeagueError(
            f"--opening {text!r} must be moves in turn from {COLOUR_NAMES[game.first_side]}'s "
            f"first, with spaces between them: {str(error).rstrip('.')}."
        ) from error
