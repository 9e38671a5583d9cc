"""A book of openings, read from game records or from a list of positions."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from goleague.selfplay.core.book_line import BookLine
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.record_files import SkippedFile, record_files

MAX_OPENINGS = 100_000
"""Only this many are taken from a larger book."""
_MAX_BYTES = 256 << 20


@dataclass
class Book:
    """The openings of a book, and the lines that could not be used."""

    openings: list[BookLine] = field(default_factory=list)
    """They all differ. Whether their starts and moves are legal has not been checked."""
    left_out: Counter[str] = field(default_factory=Counter)
    """The number of lines that were left out, by reason."""
    lines: int = 0
    """How many other lines were read, repeated ones included."""


def read_book(path: Path, game: Game, depth: int, skip: int = 0, seed: int | None = None) -> Book:
    """Read the first `depth` moves of every line in a file, a folder or a built-in book.

    The first `skip` lines go to the end. Of too large a book, this takes a sample if it has a
    `seed`, and otherwise the lines that come first.
    """
    book = Book()
    lines = _usable(_all_lines(path, game, depth), book)
    book.openings = _first(lines, skip) if seed is None else _sample(lines, seed)
    return book


def is_built_in(path: Path, game: Game) -> bool:
    """A file of the user's takes precedence."""
    return not path.exists() and game.named_book(str(path).lower()) is not None


def _usable(lines: Iterable[BookLine | str], book: Book) -> Iterator[BookLine]:
    for line in lines:
        if isinstance(line, str):
            book.left_out[line] += 1
        elif not line.is_empty:
            book.lines += 1
            yield line


def _first(lines: Iterable[BookLine], skip: int) -> list[BookLine]:
    skipped, taken = dict[BookLine, None](), dict[BookLine, None]()
    for index, line in enumerate(lines):
        if len(part := skipped if index < skip else taken) < MAX_OPENINGS:
            part[line] = None
        elif part is taken:
            break
    return list(taken | skipped)[:MAX_OPENINGS]


def _sample(lines: Iterable[BookLine], seed: int) -> list[BookLine]:
    """This is reservoir sampling, which leaves a small book whole and in its order."""
    taken, present, generator, count = list[BookLine](), set[BookLine](), random.Random(seed), 0
    for line in lines:
        if line in present:
            continue
        count += 1
        if count <= MAX_OPENINGS:
            taken.append(line)
            present.add(line)
        elif (place := int(generator.random() * count)) < MAX_OPENINGS:
            present ^= {taken[place], line}
            taken[place] = line
    return taken


def _all_lines(path: Path, game: Game, depth: int) -> Iterator[BookLine | str]:
    if is_built_in(path, game):
        yield from (BookLine(start=start) for start in game.named_book(str(path).lower()) or ())
        return
    records = game.records()
    files = _files(path, records.suffixes + records.book_suffixes)
    for file in record_files(files, records, records.book_suffixes):
        if isinstance(file, SkippedFile):
            raise LeagueError(f"The book {file.source} cannot be used: {file.cause}")
        name, data = file
        if len(data) > _MAX_BYTES:
            raise LeagueError(f"{name} is over the limit of 256 MB for a book. Give a selection.")
        try:
            yield from records.openings(data, game.size, depth)
        except ValueError as error:
            raise LeagueError(
                f"The book {name} is not valid {records.name} ({error}). Save it again from an "
                "editor."
            ) from error


def _files(path: Path, suffixes: tuple[str, ...]) -> list[Path]:
    if not path.is_dir():
        return [path]
    endings = tuple(it + packed for it in suffixes for packed in ("", ".gz", ".bz2", ".xz", ".zip"))
    found = (file for file in path.rglob("*") if file.name.lower().endswith(endings))
    return sorted(file for file in found if not file.name.startswith("."))
