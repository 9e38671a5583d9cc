"""One game of chess in progress, for Python code."""

from functools import lru_cache

import numpy as np

from goleague.selfplay.core.jit import Array, Record, blank, kernel
from goleague.selfplay.core.state import State
from goleague.selfplay.games.chess.rules.bitboards import DARK_SQUARES
from goleague.selfplay.games.chess.rules.board import (
    castling_rook,
    checkers,
    material_lead,
    piece_on,
)
from goleague.selfplay.games.chess.rules.fen import format_fen, parse_fen
from goleague.selfplay.games.chess.rules.kernels import COMPILED_RULES
from goleague.selfplay.games.chess.rules.moves import is_legal
from goleague.selfplay.games.chess.rules.notation import (
    KING,
    MAX_MOVES,
    START_FEN,
    format_uci,
    join_move,
    parse_uci,
    split_move,
)
from goleague.selfplay.games.chess.rules.position import (
    HISTORY,
    begin,
    board_of,
    copy_position,
    play,
)


class ChessState(State):
    """A game from the position of a FEN. Raises ValueError, with the reason, for a bad FEN."""

    def __init__(self, fen: str = START_FEN, seed: int = 0) -> None:
        super().__init__(_first_position(fen).copy()[0], MAX_MOVES, format_uci, seed)

    @property
    def board(self) -> Record:
        """The latest BOARD."""
        return current_board(self.position)

    @property
    def fen(self) -> str:
        return format_fen(self.board)

    @property
    def is_check(self) -> bool:
        return _is_check(self.board)

    @property
    def move_number(self) -> int:
        return int(self.board["move_number"])

    @property
    def quiet_plies(self) -> int:
        return int(self.board["quiet_plies"])

    def can_win(self, colour: int) -> bool:
        """A lone minor piece can mate only a king that its own pieces hem in."""
        pawns, knights, bishops, rooks, queens, kings = self.board["pieces"].tolist()
        everyone, own = (int(self.board["sides"][index]) & ~kings for index in (0, colour))
        if own & (pawns | rooks | queens) or (own & knights and own.bit_count() > 1):
            return True
        if own & knights:
            return bool(everyone & ~own & ~queens)
        is_on_both = 0 != bishops & int(DARK_SQUARES) != bishops
        return bool(own and (is_on_both or pawns or knights))

    def read_move(self, text: str) -> int:
        """Read a move in UCI's notation, where the king may always castle onto its rook.

        Raises ValueError if it is no move. Whether it is legal is not checked.
        """
        move = parse_uci(text)
        if _is_legal(self.board, move):
            return move
        return next((m for m in self.legal_moves().tolist() if self.onto_rook(m) == move), move)

    def onto_rook(self, move: int) -> int:
        """Return a legal move as Chess960 has it, with the king castling onto its rook."""
        origin, target, promotion = split_move(move)
        return join_move(origin, _target_onto_rook(self.board, origin, target), promotion)


def current_board(position: Record) -> Record:
    """Return a position's latest BOARD. Compiled code uses `board_of`."""
    return position["boards"][position["move_count"] % HISTORY]


def positions_along(fen: str, moves: Array) -> Array:
    """Return the position before each move and after the last, however long the game is.

    Raises ValueError for a bad FEN or an illegal move.
    """
    positions = np.zeros(len(moves) + 1, COMPILED_RULES.position)
    positions[:1] = _first_position(fen)
    if (played := _follow(positions, moves.astype(np.int64))) < len(moves):
        raise ValueError(f"{format_uci(int(moves[played]) % 2**15)} is illegal")
    return positions


def material_leads(positions: Array) -> Array:
    leads = np.empty(len(positions), np.float32)
    _write_leads(np.ascontiguousarray(positions), leads)
    return leads


@lru_cache(256)
def _first_position(fen: str) -> Array:
    position = blank(COMPILED_RULES.position)
    position["boards"][0] = board = parse_fen(fen)
    position["has_usual_start"] = format_fen(board).split()[:4] == START_FEN.split()[:4]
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
def _is_check(board: Record) -> bool:
    return bool(checkers(board, board.to_play))


@kernel
def _is_legal(board: Record, move: int) -> bool:
    return is_legal(board, move)


@kernel
def _target_onto_rook(board: Record, origin: int, target: int) -> int:
    rook = castling_rook(board, origin, target) if piece_on(board, origin) == KING else -1
    return target if rook < 0 else rook


@kernel
def _write_leads(positions: Array, leads: Array) -> None:
    for index, position in enumerate(positions):
        leads[index] = material_lead(board_of(position))
