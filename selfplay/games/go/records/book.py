"""Openings from SGF: every variation of every game, as far as a set number of moves."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from sgfmill import sgf_grammar, sgf_properties

from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.games.go.records.decoding import decode
from goleague.selfplay.games.go.rules.coords import from_sgfmill

Opening: TypeAlias = tuple[int, ...]

MOST_OPENINGS = 100_000
_MOST_BYTES = 64 << 20
_SUFFIXES = (".sgf", ".sgfs")
_SET_UP = {"AB", "AW", "AE"}


@dataclass
class Book:
    openings: list[Opening] = field(default_factory=list)
    """All different, and Black moves first in each."""
    left_out: Counter[str] = field(default_factory=Counter)
    """How many, for each cause."""


def read_book(path: Path, size: int, depth: int) -> Book:
    """A file, a collection or a folder of them. A line ends at a pass."""
    book, openings = Book(), dict[Opening, None]()
    for tree in _trees(path):
        for line in _lines(tree, size, depth):
            if isinstance(line, str):
                book.left_out[line] += 1
            elif line:
                openings[line] = None
        if len(openings) > MOST_OPENINGS:
            raise LeagueError(
                f"{path} has over {MOST_OPENINGS:,} openings. Give a smaller book, or fewer "
                "--book-moves."
            )
    book.openings = list(openings)
    return book


def _trees(path: Path) -> Iterator[Any]:
    files = [path]
    if path.is_dir():
        found = (file for file in path.rglob("*") if file.suffix.lower() in _SUFFIXES)
        files = sorted(file for file in found if not file.name.startswith("."))
    for file in files:
        try:
            yield from sgf_grammar.parse_sgf_collection(_read(file))
        except OSError as error:
            raise LeagueError(
                f"The book {file} cannot be read ({error.strerror}). Check the path."
            ) from error
        except ValueError as error:
            raise LeagueError(
                f"The book {file} is not whole SGF ({error}). Save it again from an SGF editor."
            ) from error


def _read(file: Path) -> bytes:
    if file.stat().st_size > _MOST_BYTES:
        raise LeagueError(f"{file} is over the limit of 64 MB for a book. Give a selection.")
    return decode(file.read_bytes()).encode()


def _lines(tree: Any, size: int, depth: int) -> Iterator[Opening | str]:
    """Each variation's moves, or why it cannot be played."""
    written = tree.sequence[0].get("SZ", [b"19"])[0].decode("ascii", "replace").strip()
    if set(written.split(":")) != {str(size)}:
        yield f"for board size {written[:8]}"
        return
    branches: list[tuple[Any, Opening]] = [(tree, ())]
    while branches:
        branch, moves = branches.pop()
        try:
            moves, goes_on = _follow(branch.sequence, moves, size, depth)
        except LeagueError as error:
            yield str(error)
            continue
        if goes_on and branch.children:
            branches += [(child, moves) for child in reversed(branch.children)]
        else:
            yield moves


def _follow(nodes: list[Any], moves: Opening, size: int, depth: int) -> tuple[Opening, bool]:
    """The line with these nodes added, and whether it may go on."""
    for node in nodes:
        turn, other = ("B", "W") if len(moves) % 2 == 0 else ("W", "B")
        if _SET_UP & node.keys():
            raise LeagueError("with handicap or set-up stones")
        if other in node:
            raise LeagueError("with a move out of turn")
        if turn not in node:
            continue
        try:
            point = sgf_properties.interpret_go_point(node[turn][0].strip(), size)
        except ValueError as error:
            raise LeagueError("with a move off the board") from error
        if point is not None:
            moves = (*moves, from_sgfmill(point, size))
        if point is None or len(moves) == depth:
            return moves, False
    return moves, True
