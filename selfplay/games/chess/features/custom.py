"""Input planes from a function of the user's, and the position that it gets."""

from functools import cached_property

import numpy as np

from goleague.selfplay.core.colours import WHITE
from goleague.selfplay.core.jit import Array
from goleague.selfplay.core.piece_positions import PieceFunctionEncoder, PiecePosition
from goleague.selfplay.games.chess.features.alphazero import AlphaZeroEncoder
from goleague.selfplay.games.chess.features.lc0 import Lc0Encoder
from goleague.selfplay.games.chess.features.move_tables import lc0_indices
from goleague.selfplay.games.chess.rules.fen import format_fen
from goleague.selfplay.games.chess.rules.notation import (
    KING,
    KNIGHT,
    POLICY_PLANES,
    format_uci,
    join_move,
    parse_uci,
    split_move,
)
from goleague.selfplay.games.chess.rules.position import HISTORY

_PIECE_NUMBERS = np.arange(1, 7, dtype=np.int8)[:, None]


class ChessPosition(PiecePosition):
    """A chess position as a custom encoding gets it. Moves are in UCI's notation, such as e2e4.

    `to_play` is 1 for White and -1 for Black. Nothing is turned for Black unless it says so.
    """

    _first_side, _format_move, _alphazero = WHITE, format_uci, AlphaZeroEncoder()

    @cached_property
    def fen(self) -> str:
        return format_fen(self._boards[0])

    @cached_property
    def history(self) -> list[str]:
        """These are the FENs of this position and of up to seven before it, the latest first."""
        return list(map(format_fen, self._boards))

    @cached_property
    def boards(self) -> Array:
        """int8 [8, ranks, files] holds the boards of the `history`, and then zeros.

        a1 comes first. White's pawn, knight, bishop, rook, queen and king are 1 to 6, and Black's
        are -1 to -6.
        """
        pieces = (_squares(self._boards["pieces"]) * _PIECE_NUMBERS).sum(axis=1)
        boards = np.zeros((HISTORY, 64), np.int8)
        is_white = _squares(self._boards["sides"][:, WHITE])
        boards[: len(pieces)] = np.where(is_white, pieces, -pieces)
        return boards.reshape(HISTORY, 8, 8)

    @property
    def lc0_planes(self) -> Array:
        """float32 [112, 8, 8] is the encoding `lc0`, which is turned for Black."""
        return self._planes(Lc0Encoder())

    def lc0_index(self, move: str) -> int:
        """Return the place of a legal move among Lc0's 1,858."""
        origin, target, promotion = split_move(parse_uci(move))
        board, turn = self.boards[0].ravel(), 0 if self.to_play == 1 else 56
        if abs(board[origin]) == KING + 1 and abs(target - origin) == 2 and not board[target]:
            target = origin + 3 if target > origin else origin - 4
        piece = 0 if promotion == KNIGHT else promotion
        return lc0_indices()[join_move(origin ^ turn, target ^ turn, piece)]


class ChessFunctionEncoder(PieceFunctionEncoder):
    """Calls the user's function on each `ChessPosition`."""

    position_type, size, move_planes = ChessPosition, 8, POLICY_PLANES


def _squares(bitboards: Array) -> Array:
    """Return the bits of each, along a new last axis."""
    return (bitboards[..., None] >> np.arange(64, dtype=np.uint64) & np.uint64(1)).astype(np.int8)
