"""A book of openings, read from game records."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game, Opening

MAX_OPENINGS = 100_000
_MAX_BYTES = 64 << 20


@dataclass
class Book:
    """The openings of a book, and the lines that could not be used."""

    openings: list[Opening] = field(default_factory=list)
    """They all differ. Whether their moves are legal has not been checked."""
    left_out: Counter[str] = field(default_factory=Counter)
    """The number of lines that were left out, by reason."""


def read_book(path: Path, game: Game, depth: int) -> Book:
    """Read the first `depth` moves of every line in a file of records, or in a folder of them."""
    book, openings = Book(), dict[Opening, None]()
    for file in _files(path, game.records().suffixes):
        for line in _lines(file, game, depth):
            if isinstance(line, str):
                book.left_out[line] += 1
            elif line:
                openings[line] = None
            if len(openings) > MAX_OPENINGS:
                raise LeagueError(
                    f"{path} has over {MAX_OPENINGS:,} openings.",
                    "Give a smaller book, or fewer --book-moves.",
                )
    book.openings = list(openings)
    return book


def _files(path: Path, suffixes: tuple[str, ...]) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = (file for file in path.rglob("*") if file.suffix.lower() in suffixes)
    return sorted(file for file in found if not file.name.startswith("."))


def _lines(file: Path, game: Game, depth: int) -> Iterator[Opening | str]:
    records = game.records()
    try:
        if file.stat().st_size > _MAX_BYTES:
            raise LeagueError(f"{file} is over the limit of 64 MB for a book. Give a selection.")
        yield from records.openings(file.read_bytes(), game.size, depth)
    except OSError as error:
        raise LeagueError(
            f"The book {file} cannot be read ({error.strerror}). Check the path."
        ) from error
    except ValueError as error:
        raise LeagueError(
            f"The book {file} is not valid {records.name} ({error}). Save it again from an editor."
        ) from error
