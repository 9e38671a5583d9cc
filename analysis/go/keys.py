"""Lines of Go moves as text.

A key is `B[dd];W[cc]`. People may also write vertices, `D16 C17`, with `-` for a turn that was
played elsewhere.
"""

import re
from collections.abc import Sequence

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.games.go.rules.coords import from_vertex, to_sgf_point, to_vertex

_KEYED = re.compile(r"([BW])\[([a-z]{2})?\]")


def to_key(moves: Sequence[int], colours: Sequence[int], size: int) -> str:
    turns = zip(colours, moves, strict=True)
    return ";".join(f"{'.BW'[colour]}[{to_sgf_point(move, size)}]" for colour, move in turns)


def key_as_vertices(key: str, size: int, turn: int = BLACK) -> str:
    words = []
    for move, colour in zip(*parse_line(key, size), strict=True):
        words += ["-"] * (colour != turn) + [to_vertex(move, size)]
        turn = BLACK + WHITE - colour
    return " ".join(words)


def parse_line(text: str, size: int, turn: int = BLACK) -> tuple[list[int], list[int]]:
    """Return the moves and colours of a key, or of vertices that begin with the colour `turn`."""
    moves, colours = [], []
    for word in re.findall(r"[BW]\[[^\]]*\]|[^\s,;]+", text):
        if keyed := _KEYED.fullmatch(word):
            turn = BLACK if keyed[1] == "B" else WHITE
        if word.lower() not in ("-", "tenuki"):
            try:
                moves.append(_from_point(keyed[2], size) if keyed else from_vertex(word, size))
            except ValueError as error:
                raise LeagueError(
                    f"{word[:40]!r} is not a move on a {size}×{size} board. Write a line as "
                    "'D4 C3' or as 'B[dd];W[cc]'."
                ) from error
            colours.append(turn)
        turn = BLACK + WHITE - turn
    return moves, colours


def _from_point(point: str | None, size: int) -> int:
    if point in (None, "tt"):
        return size * size
    column, row = (ord(letter) - ord("a") for letter in point or "")
    if max(column, row) >= size:
        raise ValueError(point)
    return row * size + column
