"""Play through the moves of one game of a PGN file, and collect their evaluations."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.jit import Array, kernel
from goleague.selfplay.core.notes import NOTE
from goleague.selfplay.core.record_scanning import forget
from goleague.selfplay.core.scores import win_of
from goleague.selfplay.games.chess.records.evaluations import is_known, read_comment
from goleague.selfplay.games.chess.records.spelling import read_move
from goleague.selfplay.games.chess.records.tokens import COMMENT, WORD, next_token
from goleague.selfplay.games.chess.rules.notation import START_FEN
from goleague.selfplay.games.chess.rules.position import POSITION, board_of, copy_position, play
from goleague.selfplay.games.chess.rules.state import ChessState

MOST_PLIES = 18_000
"""The rule of 75 moves ends any game before this."""


class ScannedMoves(NamedTuple):
    """How far a game's moves could be read. Places are indices into the file's bytes."""

    plies: int
    book_moves: int
    has_notes: bool
    to_play: int
    ending: int
    """What the last position says: an index into ENDINGS."""
    first_comment: tuple[int, int]
    """The span of the last comment before the first move, without its braces. It may be empty."""
    last_comment: tuple[int, int]
    """That of the last comment after the last move."""
    stop: int
    """The kind of the token at which reading stopped."""
    stop_span: tuple[int, int]
    fault: int
    """If that is a WORD, what `read_move` said of it."""


class MainLineReader:
    """Reads one game after another from a file's bytes."""

    def __init__(self, data: bytes) -> None:
        self._text = np.frombuffer(data, np.uint8)
        self._position = np.zeros(1, POSITION)
        self._moves, self._notes = np.empty(MOST_PLIES, np.uint16), np.empty(MOST_PLIES, NOTE)

    def read(self, at: int, start: str | None) -> ScannedMoves:
        arrays = _first_position(start), self._position, self._moves, self._notes
        return ScannedMoves._make(_read(self._text, at, *arrays))

    def next_token(self, at: int) -> tuple[int, int, int]:
        return _next_token(self._text, at)

    def moves(self, line: ScannedMoves) -> Array:
        """Return the moves of the line that was read last. So with `notes`."""
        return self._moves[: line.plies].copy()

    def notes(self, line: ScannedMoves) -> Array | None:
        if not line.has_notes:
            return None
        notes = np.frombuffer(bytearray(self._notes.data[: line.plies]), NOTE)
        notes["win"] = np.where(notes["mate"], notes["mate"] > 0, win_of(notes["lead"]))
        return notes


@lru_cache(1024)
def _first_position(start: str | None) -> Array:
    return np.array([ChessState(start or START_FEN).position], POSITION)


@kernel
def _read(
    text: Array, at: int, first: Array, positions: Array, moves: Array, notes: Array
) -> tuple[int, int, bool, int, int, tuple[int, int], tuple[int, int], int, tuple[int, int], int]:
    position = positions[0]
    copy_position(position, first[0])
    plies, book_moves, has_notes, move = 0, 0, False, 0
    first_comment = last_comment = (at, at)
    while True:
        kind, begin, at = next_token(text, at)
        if kind == WORD and plies < len(moves):
            move = read_move(board_of(position), text, begin, at)
            if move < 0:
                break
            play(position, move)
            forget(notes[plies])
            moves[plies], plies, last_comment = move, plies + 1, (at, at)
        elif kind != COMMENT:
            break
        elif plies == 0:
            first_comment = last_comment = (begin + 1, at - 1)
        else:
            is_book = read_comment(text, begin, at, notes[plies - 1], position.to_play == BLACK)
            book_moves += is_book and book_moves == plies - 1
            has_notes, last_comment = has_notes or is_known(notes[plies - 1]), (begin + 1, at - 1)
    side, ending, span = position.to_play, position.ending, (begin, at)
    return plies, book_moves, has_notes, side, ending, first_comment, last_comment, kind, span, move


@kernel
def _next_token(text: Array, at: int) -> tuple[int, int, int]:
    return next_token(text, at)
