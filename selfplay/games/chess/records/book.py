"""Read the openings of a book in PGN, or of one in EPD, which has a position on each line."""

import re
from collections.abc import Iterator

from goleague.selfplay.core.book_line import BookLine
from goleague.selfplay.core.record_format import BadGame

_POSITION = re.compile(
    r"\s*((?:\w{1,8}/){7}\w{1,8})\s+([wb])\s+([A-Ha-hKQkq]{1,4}|-)\s+([a-h][36]|-)(?![^\s;,])"
    r"(?:\s+([0-9]+)(?:\s+([0-9]+))?(?![^\s;,]))?"
)
_IS_EPD = re.compile(rb"(?:^|[\r\n])(?:\xef\xbb\xbf)?[ \t]*(?:\w{1,8}/){7}\w{1,8}[ \t]")
_IS_PGN = re.compile(rb'\[\w+ +"')
_COUNTER = re.compile(r"\b(hmvc|fmvn)\s+([0-9]+)")
_HEAD_BYTES = 1 << 16


def read_openings(data: bytes, depth: int) -> Iterator[BookLine | str]:
    """Yield each line, or why it is left out. The positions of an EPD file are not checked."""
    if _IS_EPD.search(data, 0, _HEAD_BYTES) and not _IS_PGN.search(data, 0, _HEAD_BYTES):
        return _positions(data.decode("utf-8-sig", "replace"))
    return _main_lines(data, depth)


def _positions(text: str) -> Iterator[BookLine | str]:
    for line in text.splitlines():
        line = line.lstrip("\ufeff")
        if position := _POSITION.match(line):
            counters = dict(_COUNTER.findall(line, position.end()))
            quiet_plies = position[5] or counters.get("hmvc", "0")
            number = position[6] or counters.get("fmvn", "1")
            yield BookLine((), " ".join([*position.groups()[:4], quiet_plies, number]))
        elif line.strip(" \t\0\x1a") and not line.lstrip().startswith(("#", "%", ";", "//")):
            yield "with no position"


def _main_lines(data: bytes, depth: int) -> Iterator[BookLine | str]:
    """Variations are not openings of their own, as in fastchess."""
    from goleague.selfplay.games.chess.records.reader import parse_pgn  # It loads Numba.

    for game in parse_pgn(data):
        if isinstance(game, BadGame):
            yield game.kind
        else:
            yield BookLine(tuple(game.moves[:depth].tolist()), game.start)
