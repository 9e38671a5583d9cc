"""Moves in Western notation. A `start` is an SFEN, or None for the usual one.

A move has its piece, `-` or `x` or for a drop `*`, and its target: P-7f, +Rx5a, S*5e. Its origin
follows the piece if another of that kind could move there too, as in G6i-5h. It ends in `+` if it
promotes, and in `=` if it declines to.
"""

import re
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from goleague.selfplay.core.jit import Array, Record, kernel
from goleague.selfplay.games.shogi.records.pieces import first_board
from goleague.selfplay.games.shogi.rules import notation
from goleague.selfplay.games.shogi.rules.board import join_move, make_move, split_move
from goleague.selfplay.games.shogi.rules.moves import is_legal
from goleague.selfplay.games.shogi.rules.notation import HAND, KIND_NAMES, SQUARE_NAMES, SQUARES

_Moves: TypeAlias = Sequence[int] | Array

_FACTS = np.dtype([("piece", "u1"), ("captures", "?"), ("has_rival", "?"), ("may_promote", "?")])
_MOVE = re.compile(r"(\+?[plnsbrgk])([1-9][a-i1-9])?([-x*']?)([1-9][a-i1-9])([+=]?)")
_NO_MOVES = re.compile(r"(?<![\w*'-])\d+(?:\.+|(?=\s))|[,;▲△☗☖!?]")


def western_of(moves: _Moves, start: str | None = None) -> list[str]:
    """Return each move as text. Raises ValueError if one is illegal."""
    line, facts = np.array(moves, np.int64), np.zeros(len(moves), _FACTS)
    if (played := _play_and_describe(first_board(start).copy()[0], line, facts)) < len(line):
        usi = notation.format_usi(int(line[played]))
        raise ValueError(f"{ply_number(played, start)} {usi} is illegal")
    return [_text(move, *row) for move, row in zip(line.tolist(), facts.tolist(), strict=True)]


def ply_number(index: int, start: str | None = None) -> str:
    """Return what is written before the move with this index. Each ply has a number, as in `12.`"""
    return f"{int(first_board(start)[0]['move_number']) + index}."


def parse_line(text: str, start: str | None = None) -> tuple[int, ...]:
    """Read moves as a user types or pastes them, numbered or not. See `read_move`.

    Raises ValueError, naming the move, unless all are legal.
    """
    board, moves = first_board(start).copy()[0], list[int]()
    for word in _NO_MOVES.sub(" ", text).split():
        try:
            moves.append(read_move(board, word))
        except ValueError as error:
            raise ValueError(f"{ply_number(len(moves), start)} {error}") from error
        _play_and_describe(board, np.array(moves[-1:]), np.zeros(1, _FACTS))
    return tuple(moves)


def read_move(board: Record, word: str) -> int:
    """Return the legal move that a word stands for, or raise ValueError.

    It may be in USI's notation too, and may give its ranks as digits, as in P-76 or P76.
    """
    legal = [move for move in _meanings(board, word) if _is_legal(board, move)]
    if not legal:
        raise ValueError(f"{word} is illegal")
    if len(legal) > 1:
        origins = " or ".join(SQUARE_NAMES[notation.split_move(move)[0]] for move in legal)
        raise ValueError(f"{word} could be the move of the piece on {origins}")
    return legal[0]


def _meanings(board: Record, word: str) -> list[int]:
    """Return the moves, legal or not, that a word could stand for."""
    if not (match := _MOVE.fullmatch(word.lower())):
        try:
            return [notation.parse_usi(word)]
        except ValueError:
            raise ValueError(f"{word[:20]!r} is not a move such as P-7f, S*5e or 7g7f") from None
    name, origin, way, target, ending = match.groups()
    if name.upper() not in KIND_NAMES:
        return []
    kind = KIND_NAMES.index(name.upper())
    if way in ("*", "'"):
        origins = [] if origin else [HAND + kind]
    else:
        piece = notation.join_piece(int(board["to_play"]), kind)
        squares = np.flatnonzero(board["squares"] == piece).tolist()
        origins = [square for square in squares if not origin or square == _square(origin)]
    return [notation.join_move(it, _square(target), int(ending == "+")) for it in origins]


def _square(name: str) -> int:
    return SQUARE_NAMES.index(name[0] + name[1].translate(str.maketrans("123456789", "abcdefghi")))


def _text(move: int, piece: int, captures: bool, has_rival: bool, may_promote: bool) -> str:
    origin, target, promotes = notation.split_move(move)
    if origin >= HAND:
        return notation.format_usi(move)
    mover = KIND_NAMES[notation.kind_of(piece)] + SQUARE_NAMES[origin] * has_rival
    ending = "+" if promotes else "=" * may_promote
    return f"{mover}{'x' if captures else '-'}{SQUARE_NAMES[target]}{ending}"


@kernel
def _is_legal(board: Record, move: int) -> bool:
    return is_legal(board, move)


@kernel
def _play_and_describe(board: Record, moves: Array, facts: Array) -> int:
    """Returns how many of the moves are legal."""
    for index, move in enumerate(moves):
        if move < 0 or not is_legal(board, move):
            return index
        (origin, target, _), fact = split_move(move), facts[index]
        if origin < HAND:
            fact.piece, fact.captures = board.squares[origin], board.squares[target] != 0
            fact.may_promote = is_legal(board, move | 1)
            for other in range(SQUARES):
                if other != origin and board.squares[other] == fact.piece:
                    rival = join_move(other, target, 0)
                    fact.has_rival |= is_legal(board, rival) or is_legal(board, rival | 1)
        make_move(board, move)
    return len(moves)
