"""Lines as text and as *tokens*: one number a move, which sort as the text does.

A key is `B[dd];W[cc]`. People may also write vertices, `D16 C17`, with `-` for a turn that was
played elsewhere.
"""

import re
from collections.abc import Iterable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.games.go.rules.coords import from_vertex, to_vertex

END = 0
"""Pads a row of tokens."""
COLOUR_SHIFT, POINT_MASK = 10, 1023
TOKENS = 3 << COLOUR_SHIFT
SWAP = (BLACK ^ WHITE) << COLOUR_SHIFT
_KEYED = re.compile(r"([BW])\[([a-z]{2})?\]")


@cache
def point_codes(size: int) -> NDArray[np.uint16]:
    """By move: a token without its colour. A pass is 0."""
    row, column = np.divmod(np.arange(size * size), size)
    return np.append((column + 1) << 5 | row + 1, 0).astype(np.uint16)


def to_key(tokens: Iterable[int]) -> str:
    return ";".join(_text(int(token)) for token in tokens if token != END)


def key_as_vertices(key: str, size: int, turn: int = BLACK) -> str:
    words = []
    for move, colour in zip(*parse_line(key, size), strict=True):
        words += ["-"] * (colour != turn) + [to_vertex(move, size)]
        turn = BLACK + WHITE - colour
    return " ".join(words)


def to_vertices(tokens: Iterable[int], size: int) -> str:
    return key_as_vertices(to_key(tokens), size)


def parse_line(text: str, size: int, turn: int = BLACK) -> tuple[list[int], list[int]]:
    """The moves and colours of a key or of vertices, the first of which is `turn`'s."""
    moves, colours = [], []
    for word in re.findall(r"[BW]\[[^\]]*\]|[^\s,;]+", text):
        if keyed := _KEYED.fullmatch(word):
            turn = BLACK if keyed[1] == "B" else WHITE
        if word.lower() not in ("-", "tenuki"):
            try:
                moves.append(_from_point(keyed[2], size) if keyed else from_vertex(word, size))
            except ValueError as error:
                raise LeagueError(
                    f"{word[:40]!r} is no move on a {size}×{size} board. Write a line as "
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


@cache
def _text(token: int) -> str:
    letters = (chr(ord("a") + part - 1) for part in divmod(token & POINT_MASK, 32) if part)
    return f"{' BW'[token >> COLOUR_SHIFT]}[{''.join(letters)}]"
