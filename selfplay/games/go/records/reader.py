"""Read game records from SGF. Whether their moves can be played is not checked here."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache

import numpy as np

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.game_record import BOOK_REMARK, Array, Edit, GameRecord
from goleague.selfplay.core.record_format import NOTABLE
from goleague.selfplay.games.go.records.comments import read_notes
from goleague.selfplay.games.go.records.decoding import decode
from goleague.selfplay.games.go.records.fields import read_handicap, read_komi, read_result
from goleague.selfplay.games.go.records.grammar import PASS, MainLine, main_lines
from goleague.selfplay.games.go.rules.coords import star_points, to_sgf_point
from goleague.selfplay.games.go.rules.ruleset import EMPTY, MAX_SIZE, MIN_SIZE

_ALIASES = {"RD": "DT", "TE": "EV"}
_NOT_INFO = re.compile(
    "SZ|KM|KO|HA|PB|PW|RD|TE|"  # These have places of their own,
    "AP|CA|FF|GM|ST|FG|PM|VW|"  # these describe the file,
    "AR|CR|DD|LB|LN|MA|SL|SQ|TR|TB|TW|BL|WL|OB|OW|BM|DM|DO|GB|GW|HO|IT|MN|PL|UC|"  # these a move.
    "[^C]|.{3,}"
)
_STONES = {"AB": BLACK, "AW": WHITE, "AE": EMPTY}
_LETTERS = np.dtype([("colour", "u1"), ("point", ">u2")])
_COLOURS = bytes.maketrans(b"BW", bytes([BLACK, WHITE]))
_OFF_BOARD = 2**16 - 1
_BOOK = re.compile(BOOK_REMARK.format(r"(\d{1,3})"))
_REASONS = re.compile(rf"(?:{NOTABLE}.*\s*)*")
_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


class _Unreadable(Exception):
    """One game tree cannot be read. The text is the cause."""


def parse_sgf(data: bytes) -> Iterator[GameRecord | str]:
    """Yield the main line of each game tree, or the cause for which it cannot be read."""
    for line in main_lines(decode(data)):
        try:
            yield _record(line)
        except _Unreadable as error:
            yield str(error)


def _record(line: MainLine) -> GameRecord:
    if line.fault:
        raise _Unreadable(line.fault)
    given = line.properties
    if given.get("GM", "").strip() not in ("", "1"):
        raise _Unreadable(f"it is not a game of Go, but GM[{given['GM'][:10]}].")
    size, handicap = _size(given.get("SZ", "")), read_handicap(given.get("HA", ""))
    moves, colours = _moves(line.moves, size)
    is_fox = "fox" in given.get("AP", "").lower()
    komi = read_komi(given.get("KM") or given.get("KO", ""), is_fox)
    outcome = read_result(given.get("RE", ""), komi.is_in_stones)
    info = _info(given)
    if outcome.winner:
        del info["RE"]
    if "PL" in given and not line.moves:  # Who is to play in a problem.
        info["PL"] = "W" if given["PL"].strip().upper() in ("W", "2") else "B"
    book = _BOOK.search(info.get("GC", ""))
    return GameRecord(
        size=size,
        moves=moves,
        colours=colours,
        setup=_setup(line, size, handicap),
        edits=_edits(line, size) if line.later_setup else (),
        notes=read_notes(line.comments, colours) if line.comments else None,
        black=_name(given.get("PB", "")),
        white=_name(given.get("PW", "")),
        komi=komi.points,
        handicap=handicap,
        **outcome._asdict(),
        book_moves=int(book[1]) if book else 0,
        info=info,
    )


@lru_cache(32)
def _size(text: str) -> int:
    match = re.fullmatch(r"0?(\d{1,3})(?::\1)?", "".join(text.split()) or "19")
    if not match or not MIN_SIZE <= int(match[1]) <= MAX_SIZE:
        raise _Unreadable(
            f"its board, SZ[{text[:10]}], is not a square of size {MIN_SIZE} to {MAX_SIZE}."
        )
    return int(match[1])


def _moves(text: str, size: int) -> tuple[Array, Array]:
    letters = text.encode()
    moves = _moves_by_letters(size).take(np.frombuffer(letters, _LETTERS)["point"])
    if len(moves) and moves[worst := moves.argmax()] == _OFF_BOARD:
        raise _Unreadable(f"move {worst + 1} is not a point of the board ({size}×{size}).")
    return moves, np.frombuffer(letters[::3].translate(_COLOURS), np.uint8)


@cache
def _moves_by_letters(size: int) -> Array:
    table = np.full(2**16, _OFF_BOARD, np.uint16)
    for move in range(size * size + 1):
        table[int.from_bytes((to_sgf_point(move, size) or PASS).encode())] = move
    return table


def _setup(line: MainLine, size: int, handicap: int) -> Array | None:
    board = np.zeros(size * size, np.uint8)
    for name, values in line.setup:
        board[_points(name, values, size)] = _STONES[name]
    if handicap and not line.setup and line.moves.startswith("W"):  # Fox leaves them implied.
        for row, column in star_points(handicap, size):
            board[row * size + column] = BLACK
    return board if board.any() else None


def _edits(line: MainLine, size: int) -> tuple[Edit, ...]:
    """Ignore set-up after the last move, which only marks dead stones or begins a diagram."""
    stones = {
        (before, point): _STONES[name]
        for before, name, values in line.later_setup
        if before < line.count
        for point in _points(name, values, size)
    }
    return tuple(Edit(*place, stone) for place, stone in sorted(stones.items()))


def _points(name: str, values: list[str], size: int) -> list[int]:
    """A value is a point, or two corners of a rectangle."""
    points = []
    for value in {"".join(value.split()) for value in values} - {"", PASS}:
        corners = [[ord(letter) - ord("a") for letter in end] for end in value.split(":")]
        if not all(len(end) == 2 and min(end) >= 0 and max(end) < size for end in corners):
            raise _Unreadable(f"{name}[{value[:10]}] is not a point of the board.")
        columns, rows = (range(min(ends), max(ends) + 1) for ends in zip(*corners, strict=True))
        points += [row * size + column for row in rows for column in columns]
    return points


def _info(given: dict[str, str]) -> dict[str, str]:
    info = {
        usual: given[alias] for alias, usual in _ALIASES.items() if len(given.get(alias, "")) > 1
    }
    info |= {name: text for name, text in given.items() if text and not _NOT_INFO.fullmatch(name)}
    if reasons := _REASONS.match(info.get("C", "")):
        info["C"] = reasons.string[reasons.end() :]
    return {name: kept for name, text in info.items() if (kept := _CONTROLS.sub(" ", text).strip())}


@lru_cache(1024)
def _name(text: str) -> str | None:
    words = "".join(c if c.isprintable() else " " for c in text).split()
    return unicodedata.normalize("NFC", " ".join(words)) or None
