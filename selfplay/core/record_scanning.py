"""What the compiled readers of game records share: numbers in bytes of text, and notes."""

import math
from functools import lru_cache

import numpy as np

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.jit import Array, Record, helper, inline

LOWER_CASE = 32
"""The bit that makes a letter a small one."""
MOST_MATE_PLIES, MOST_NODES, MOST_PAWNS = 2**15 - 1, 2**32 - 1, 9999.0
"""The limits of a NOTE's figures."""

_ZERO, _DOT = b"0."


@inline
def byte_at(text: Array, at: int) -> int:
    """Return 0 beyond the end."""
    return int(np.int64(text[at])) if at < len(text) else 0


@inline
def is_digit(byte: int) -> bool:
    return 48 <= byte <= 57


@inline
def is_letter(byte: int) -> bool:
    return 97 <= byte | LOWER_CASE <= 122


@helper
def read_number(text: Array, at: int) -> tuple[float, int]:
    """Return a decimal number without a sign, or else NaN, and where it ends."""
    if not is_digit(byte_at(text, at)):
        return math.nan, at
    digits, scale = 0.0, 0.0
    while is_digit(byte_at(text, at)) or (byte_at(text, at) == _DOT and not scale):
        if text[at] == _DOT:
            scale = 1.0
        else:
            digits, scale = 10 * digits + (byte_at(text, at) - _ZERO), 10 * scale
        at += 1
    return digits / max(scale, 1.0), at


@inline
def whole(number: float, most: int) -> int:
    return 0 if math.isnan(number) else int(min(number, most))


@inline
def forget(note: Record) -> None:
    note.win = note.lead = note.prior = note.draw = note.seconds = math.nan
    note.visits = note.depth = note.mate = 0


@lru_cache(1024)
def colours_before(to_play: int, plies: int) -> Array:
    """Return who played each move of a line, given who is to play after it."""
    turns = bytes([to_play, BLACK + WHITE - to_play]) * (plies // 2 + 1)
    return np.frombuffer(turns[plies % 2 :][:plies], np.uint8)
