"""Input planes from a function of the user's, and the position that it gets."""

from functools import cached_property

import numpy as np

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.jit import Array
from goleague.selfplay.core.piece_positions import PieceFunctionEncoder, PiecePosition
from goleague.selfplay.games.shogi.features.alphazero import ShogiAlphaZeroEncoder
from goleague.selfplay.games.shogi.rules.notation import (
    HAND_KINDS,
    KINDS,
    MAX_MOVES,
    POLICY_PLANES,
    SQUARES,
    START_SFEN,
    format_usi,
    join_piece,
)
from goleague.selfplay.games.shogi.rules.position import HISTORY
from goleague.selfplay.games.shogi.rules.sfen import format_sfen

_PIECE_NUMBERS = np.zeros(join_piece(WHITE, KINDS), np.int8)
_PIECE_NUMBERS[join_piece(BLACK, 0) : join_piece(BLACK, KINDS)] = np.arange(1, KINDS + 1)
_PIECE_NUMBERS[join_piece(WHITE, 0) :] = -np.arange(1, KINDS + 1)


class ShogiPosition(PiecePosition):
    """A shogi position as a custom encoding gets it. Moves are in USI's notation, such as 7g7f.

    `to_play` is 1 for sente and -1 for gote. Nothing is turned for gote unless it says so.
    """

    _first_side, _format_move, _alphazero = BLACK, format_usi, ShogiAlphaZeroEncoder()

    @cached_property
    def sfen(self) -> str:
        return format_sfen(self._boards[0])

    @cached_property
    def start(self) -> str:
        """This is the SFEN from which the `moves` lead here."""
        return format_sfen(self._position["start"]) if self._has_all_moves else self.sfen

    @property
    def usi(self) -> str:
        """This is what follows USI's command `position`, such as `startpos moves 7g7f`."""
        start = "startpos" if self.start == START_SFEN else f"sfen {self.start}"
        return " ".join([start, "moves", *self.moves]) if self.moves else start

    @cached_property
    def history(self) -> list[str]:
        """These are the SFENs of this position and of up to seven before it, the latest first."""
        return list(map(format_sfen, self._boards))

    @property
    def board(self) -> Array:
        """int8 [ranks, files] is as in a diagram, from 9a to 1i.

        Sente's P, L, N, S, B, R, G, K, +P, +L, +N, +S, +B and +R are 1 to 14, and gote's are -1 to
        -14.
        """
        board: Array = self.boards[0]
        return board

    @property
    def hands(self) -> Array:
        """int8 [2, 7] counts sente's P, L, N, S, B, R and G in hand, and then gote's."""
        hands: Array = self.hand_history[0]
        return hands

    @cached_property
    def boards(self) -> Array:
        """int8 [8, ranks, files] holds each `board` of the `history`, and then zeros."""
        boards = np.zeros((HISTORY, SQUARES), np.int8)
        boards[: len(self._boards)] = _PIECE_NUMBERS[self._boards["squares"][:, :SQUARES]]
        return boards.reshape(HISTORY, 9, 9)

    @cached_property
    def hand_history(self) -> Array:
        """int8 [8, 2, 7] holds the `hands` of the `history`, and then zeros."""
        hands = np.zeros((HISTORY, 2, HAND_KINDS), np.int8)
        hands[: len(self._boards)] = self._boards["hands"][:, [BLACK, WHITE]]
        return hands

    @property
    def _has_all_moves(self) -> bool:
        """A record from elsewhere may be longer than a position has room for."""
        return bool(self._position["move_count"] <= MAX_MOVES)

    def _played(self) -> Array:
        return super()._played()[: None if self._has_all_moves else 0]


class ShogiFunctionEncoder(PieceFunctionEncoder):
    """Calls the user's function on each `ShogiPosition`."""

    position_type, size, move_planes = ShogiPosition, 9, POLICY_PLANES
