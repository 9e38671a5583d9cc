"""Play through the moves of one game of a CSA file, and collect their times and evaluations."""

import math
from typing import NamedTuple

import numpy as np

from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.jit import Array, Record, helper, inline, kernel
from goleague.selfplay.core.notes import NOTE
from goleague.selfplay.core.record_scanning import (
    MOST_MATE_PLIES,
    MOST_NODES,
    MOST_PAWNS,
    byte_at,
    forget,
    is_digit,
    read_number,
    whole,
)
from goleague.selfplay.games.shogi.records.pieces import first_board
from goleague.selfplay.games.shogi.rules.board import join_move, kind_of, make_move
from goleague.selfplay.games.shogi.rules.moves import is_legal
from goleague.selfplay.games.shogi.rules.notation import GOLD, HAND, HAND_KINDS, KINDS, PROMOTED

PIECE_CODES = ("FU", "KY", "KE", "GI", "KA", "HI", "KI", "OU", "TO", "NY", "NK", "NG", "UM", "RY")
"""By kind."""

_CODES = np.array([int.from_bytes(code.encode()) for code in PIECE_CODES])
_PLUS, _MINUS, _TIME, _QUOTE, _HASH, _STAR, _COMMA, _SPACE, _LINE_FEED, _ZERO = b"+-T'#*, \n0"
_DEPTH, _MATE = (np.frombuffer(text, np.uint8) for text in (b"'depth=", b" mate="))
_MOVE_LENGTH, _NO_MOVE = 7, -1


class ScannedLine(NamedTuple):
    """How far the moves could be read. Places are indices into the file's bytes."""

    plies: int
    has_times: bool
    has_scores: bool
    after_moves: int
    stop: int
    """Where the first statement is that is no legal move, time or comment."""


class CsaMoves:
    """Reads one game after another from a file's bytes, whose lines end in line feeds."""

    def __init__(self, data: bytes, most_plies: int) -> None:
        self._text, room = np.frombuffer(data, np.uint8), min(most_plies, len(data) // _MOVE_LENGTH)
        self._moves, self._notes = np.empty(room, np.uint16), np.empty(room, NOTE)
        self._board = np.empty(1, first_board(None).dtype)

    def read(self, at: int, start: str | None) -> ScannedLine:
        arrays = first_board(start), self._board, self._moves, self._notes
        return ScannedLine._make(_read(self._text, at, *arrays))

    def moves(self, line: ScannedLine) -> Array:
        """Return the moves of the line that was read last. So with `notes`."""
        return self._moves[: line.plies].copy()

    def notes(self, line: ScannedLine) -> Array | None:
        if not (line.has_times or line.has_scores):
            return None
        return np.frombuffer(bytearray(self._notes.data[: line.plies]), NOTE)


@kernel
def _read(
    text: Array, at: int, first: Array, boards: Array, moves: Array, notes: Array
) -> tuple[int, bool, bool, int, int]:
    boards[0] = first[0]
    board, plies, has_times, has_scores, after_moves = boards[0], 0, False, False, at
    while at < len(text):
        byte = byte_at(text, at)
        if byte <= _SPACE or byte == _COMMA:
            at += 1
        elif byte in (_PLUS, _MINUS):
            move = _legal_move(board, text, at)
            if move == _NO_MOVE or plies == len(moves):
                break
            make_move(board, move)
            forget(notes[plies])
            moves[plies], plies, at = move, plies + 1, at + _MOVE_LENGTH
            after_moves = at
        elif byte == _TIME and not is_digit(byte_at(text, at + 1)):
            if byte_at(text, at + 1) > _SPACE and byte_at(text, at + 1) != _MINUS:
                break
            at = _end_of_line(text, at)  # The time is missing, or is negative.
        elif byte == _TIME:
            seconds, at = read_number(text, at + 1)
            if plies and seconds < MOST_NODES:
                notes[plies - 1].seconds, has_times = seconds, True
        elif byte in (_QUOTE, _HASH, _STAR):  # Some programs log the server's #-lines.
            end, side = _end_of_line(text, at), -1 if board.to_play == BLACK else 1
            if plies and _read_comment(text, at, end, notes[plies - 1], side):
                has_scores = True
            at = end
        else:
            break
    return plies, has_times, has_scores, after_moves, at


@helper
def _legal_move(board: Record, text: Array, at: int) -> int:
    """Return the move in a statement such as +7776FU, which names the piece after the move."""
    if (text[at] == _PLUS) != (board.to_play == BLACK):
        return _NO_MOVE
    kind, code = 0, byte_at(text, at + 5) << 8 | byte_at(text, at + 6)
    while kind < KINDS and _CODES[kind] != code:
        kind += 1
    origin, target = _square(text, at + 1), _square(text, at + 3)
    if kind == KINDS or target == _NO_MOVE:
        return _NO_MOVE
    if origin == _NO_MOVE:
        if kind >= HAND_KINDS or text[at + 1] != _ZERO or text[at + 2] != _ZERO:
            return _NO_MOVE
        move = join_move(HAND + kind, target, 0)
    else:
        before = kind_of(int(np.int64(board.squares[origin])))
        if kind != before and (kind != before + PROMOTED or before >= GOLD):
            return _NO_MOVE
        move = join_move(origin, target, int(kind != before))
    return move if is_legal(board, move) else _NO_MOVE


@inline
def _square(text: Array, at: int) -> int:
    file, rank = byte_at(text, at) - _ZERO, byte_at(text, at + 1) - _ZERO
    return 9 * rank - file if 1 <= file <= 9 and 1 <= rank <= 9 else _NO_MOVE


@helper
def _read_comment(text: Array, at: int, end: int, note: Record, side: int) -> bool:
    """Read `'** SCORE LINE #NODES` or `'depth=12 mate=5`, and return whether it is one of them."""
    if _begins_with(text, at, _DEPTH):
        depth, at = read_number(text, at + len(_DEPTH))
        note.depth = whole(depth, MOST_MATE_PLIES)
        if _begins_with(text, at, _MATE):
            sign, mate, _ = _signed(text, at + len(_MATE))
            note.mate, note.lead = side * sign * whole(mate, MOST_MATE_PLIES), math.nan
        return True
    if byte_at(text, at + 1) != _STAR or byte_at(text, at + 2) != _STAR:
        return False
    at += 3
    while byte_at(text, at) == _SPACE:
        at += 1
    sign, score, at = _signed(text, at)
    if math.isnan(score) or byte_at(text, at) > _SPACE:
        return False
    note.lead = side * sign * min(score / 100, MOST_PAWNS)
    while at < end and text[at] != _HASH:
        at += 1
    note.visits = whole(read_number(text, at + 1)[0], MOST_NODES) if at < end else 0
    return True


@inline
def _signed(text: Array, at: int) -> tuple[int, float, int]:
    byte = byte_at(text, at)
    number, end = read_number(text, at + 1 if byte in (_PLUS, _MINUS) else at)
    return -1 if byte == _MINUS else 1, number, end


@inline
def _begins_with(text: Array, at: int, word: Array) -> bool:
    index = 0
    while index < len(word) and byte_at(text, at + index) == word[index]:
        index += 1
    return index == len(word)


@inline
def _end_of_line(text: Array, at: int) -> int:
    while at < len(text) and text[at] != _LINE_FEED:
        at += 1
    return at
