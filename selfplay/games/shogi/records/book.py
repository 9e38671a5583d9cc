"""Read the openings of a book that has a USI position on each line."""

import re
from collections.abc import Iterator

from goleague.selfplay.core.book_line import BookLine
from goleague.selfplay.games.shogi.rules.notation import START_SFEN, parse_usi

_BOARD = r"(?:[\w+]{1,18}/){8}[\w+]{1,18}"
_MOVE = r"(?:[1-9][a-i]|[PLNSBRG]\*)[1-9][a-i]"
_LINE = re.compile(
    rf"(?:position\s+)?(?:startpos\b|(?:sfen\s+)?({_BOARD}\s+[bw]\s+(?:-|\w+))(?:\s+([0-9]+)\b)?"
    rf"|(?=moves\s|{_MOVE}))\s*(?:moves\b)?(.*)"
)
_IS_BOOK = re.compile(
    rf"(?m)^[ \t]*(?:position[ \t]|startpos\b|sfen[ \t]|{_BOARD}[ \t]|{_MOVE}\+?(?:\s|$))".encode()
)
_COMMENT = re.compile(r"#.*|//.*|;.*")
_ENDS = ("resign", "win", "rep_draw", "draw", "timeout", "break")


def is_sfen_book(data: bytes) -> bool:
    return bool(_IS_BOOK.search(data, 0, 1 << 16))


def read_sfen_book(text: str, depth: int) -> Iterator[BookLine | str]:
    """Yield each line, or why it is left out. Whether it is legal is not checked."""
    for line in text.splitlines():
        if line := _COMMENT.sub("", line).strip(' \t"'):
            yield _opening(line, depth)


def _opening(text: str, depth: int) -> BookLine | str:
    if not (line := _LINE.match(text)):
        return "with no position"
    start = line[1] and " ".join([*line[1].split(), line[2] or "1"])
    try:
        moves = tuple(parse_usi(word) for word in line[3].split()[:depth] if word not in _ENDS)
    except ValueError:
        return "with an unreadable move"
    if not moves:  # The usual start is an opening too, when a book lists it.
        return BookLine((), start or START_SFEN)
    return BookLine(moves, None if start == START_SFEN else start)
