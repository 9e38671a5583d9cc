"""Lines of moves in standard algebraic notation. A `start` is a FEN, or None for the usual one."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.jit import Array, Record, kernel
from goleague.selfplay.games.chess.records import spelling
from goleague.selfplay.games.chess.records.spelling import read_move, write_check, write_move
from goleague.selfplay.games.chess.rules.board import make_move
from goleague.selfplay.games.chess.rules.fen import parse_fen
from goleague.selfplay.games.chess.rules.moves import is_legal
from goleague.selfplay.games.chess.rules.notation import START_FEN, format_uci

Line: TypeAlias = Sequence[int] | Array

_SPACE = ord(" ")
_NO_MOVES = re.compile(r"\{[^}]*\}|\$\d+|e\.p\.|(?<![\w-])\d+(?:\.+|…|(?=\s))|[,;…]|\.{2,}")
_RESULT = re.compile(r"(1-0|0-1|1/2-1/2|\*)\s*$")
FAULTS = {
    spelling.NOT_A_MOVE: "is not a move such as Nf3 or g1f3",
    spelling.ILLEGAL: "is illegal",
    spelling.AMBIGUOUS: "could be the move of more than one piece",
}


def san_of(moves: Line, start: str | None = None) -> list[str]:
    """Return each move in SAN, such as Nf3. Raises ValueError if one is illegal."""
    line = np.array(moves, np.int64)
    text = np.full(len(line) * (spelling.LONGEST_SAN + 1), _SPACE, np.uint8)
    if (written := _write_line(_first_board(start).copy()[0], line, text)) < len(line):
        number = move_number(written, start)
        raise ValueError(f"{number} {format_uci(int(line[written]) % 2**15)} is illegal")
    return text.tobytes().decode().split()


def movetext(moves: Line, start: str | None = None, first: int = 0) -> str:
    """Return a line as in `1. e4 e5 2. Nf3`. The moves before the index `first` are not shown."""
    words, before = [], plies_before(start)
    for index, san in enumerate(san_of(moves, start)[first:], first):
        is_numbered = index == first or (before + index) % 2 == 0
        words += [move_number(index, start), san] if is_numbered else [san]
    return " ".join(words)


def move_number(index: int, start: str | None = None) -> str:
    """Return what is written before the move with this index: `12.` for White, or `12...`."""
    number, is_black = divmod(plies_before(start) + index, 2)
    return f"{number + 1}{'...' if is_black else '.'}"


@lru_cache(4096)
def plies_before(start: str | None) -> int:
    """Return how many plies led to a start, going by its move number."""
    board = _first_board(start)[0]
    return 2 * (int(board["move_number"]) - 1) + int(board["to_play"] == BLACK)


def parse_line(text: str, start: str | None = None) -> tuple[int, ...]:
    """Read moves as a user types or pastes them: in SAN or UCI's notation, numbered or not.

    Raises ValueError, naming the move, unless all are legal.
    """
    board, moves = _first_board(start).copy()[0], list[int]()
    for word in _NO_MOVES.sub(" ", _RESULT.sub("", text)).split():
        move = _play_word(board, np.frombuffer(word.encode(errors="replace"), np.uint8))
        if move < 0:
            raise ValueError(f"{move_number(len(moves), start)} {word[:20]} {FAULTS[move]}")
        moves.append(move)
    return tuple(moves)


@lru_cache(4096)
def _first_board(start: str | None) -> Array:
    return np.array([parse_fen(start or START_FEN)])


@kernel
def _write_line(board: Record, moves: Array, text: Array) -> int:
    """Returns how many of the moves are legal. `text` must be full of spaces."""
    at = 0
    for index, move in enumerate(moves):
        if move < 0 or not is_legal(board, move):
            return index
        at = write_move(board, move, text, at)
        make_move(board, move)
        at = write_check(board, text, at) + 1
    return len(moves)


@kernel
def _play_word(board: Record, word: Array) -> int:
    move = read_move(board, word, 0, len(word))
    if move >= 0:
        make_move(board, move)
    return move
