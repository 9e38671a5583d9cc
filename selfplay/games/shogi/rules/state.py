"""One game of shogi in progress, for Python code."""

from functools import lru_cache

import numpy as np

from goleague.selfplay.core.jit import Array, Record, blank, kernel
from goleague.selfplay.core.state import State
from goleague.selfplay.games.shogi.rules.board import can_declare, material_lead
from goleague.selfplay.games.shogi.rules.kernels import COMPILED_RULES
from goleague.selfplay.games.shogi.rules.moves import is_legal
from goleague.selfplay.games.shogi.rules.notation import MAX_MOVES, START_SFEN, format_usi
from goleague.selfplay.games.shogi.rules.position import (
    HISTORY,
    begin,
    board_of,
    copy_position,
    play,
)
from goleague.selfplay.games.shogi.rules.sfen import format_sfen, parse_sfen


class ShogiState(State):
    """A game from the position of an SFEN. Raises ValueError, with the reason, for a bad SFEN."""

    def __init__(self, sfen: str = START_SFEN, seed: int = 0) -> None:
        super().__init__(_first_position(sfen).copy()[0], MAX_MOVES, format_usi, seed)

    @property
    def board(self) -> Record:
        """The latest BOARD."""
        return current_board(self.position)

    @property
    def sfen(self) -> str:
        return format_sfen(self.board)

    @property
    def is_check(self) -> bool:
        return bool(self.board["checks"])

    @property
    def can_declare(self) -> bool:
        """Whether the side to move wins by the 27-point rule."""
        return _can_declare(self.board)

    @property
    def move_number(self) -> int:
        """An SFEN counts plies, but arbiters count a move of each side as one."""
        return (int(self.board["move_number"]) + 1) // 2


def current_board(position: Record) -> Record:
    """Return a position's latest BOARD. Compiled code uses `board_of`."""
    return position["boards"][position["move_count"] % HISTORY]


def positions_along(sfen: str, moves: Array) -> Array:
    """Return the position before each move and after the last, however long the game is.

    Raises ValueError for a bad SFEN or an illegal move.
    """
    positions = np.zeros(len(moves) + 1, COMPILED_RULES.position)
    positions[:1] = _first_position(sfen)
    if (played := _follow(positions, moves.astype(np.int64))) < len(moves):
        raise ValueError(f"{format_usi(int(moves[played]))} is illegal")
    return positions


def material_leads(positions: Array) -> Array:
    leads = np.empty(len(positions), np.float32)
    _write_leads(np.ascontiguousarray(positions), leads)
    return leads


@lru_cache(256)
def _first_position(sfen: str) -> Array:
    position = blank(COMPILED_RULES.position)
    position["boards"][0] = parse_sfen(sfen)
    _begin(position)
    return np.array([position])


@kernel
def _begin(position: Record) -> None:
    begin(position)


@kernel
def _follow(positions: Array, moves: Array) -> int:
    """Returns how many of the moves could be played."""
    for index, move in enumerate(moves):
        if not is_legal(board_of(positions[index]), move):
            return index
        copy_position(positions[index + 1], positions[index])
        play(positions[index + 1], move)
    return len(moves)


@kernel
def _can_declare(board: Record) -> bool:
    return can_declare(board)


@kernel
def _write_leads(positions: Array, leads: Array) -> None:
    for index, position in enumerate(positions):
        leads[index] = material_lead(board_of(position))
