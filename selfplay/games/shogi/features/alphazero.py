"""The 362 input planes of AlphaZero (Silver et al., 2018).

    45t to 45t + 13       the mover's 14 kinds of piece, t plies ago
    45t + 14 to 45t + 27  the opponent's
    45t + 28 to 45t + 30  ones if that board had occurred once, twice and three times before
    45t + 31 to 45t + 37  how many of each of 7 kinds the mover had in hand, on every square
    45t + 38 to 45t + 44  how many the opponent had
    360                   ones if gote is to move
    361                   the plies before this one, by the number of the move, divided by 512

t runs from 0 to 7, and the planes of plies before the first are zeros. The kinds are in the order
of `notation`. The board is as in a diagram with the mover at the bottom, so for gote it is turned
half round. The paper leaves open the layout, the order within each group, and the divisor.
"""

from typing import Any

import numpy as np

from goleague.selfplay.core.colours import WHITE
from goleague.selfplay.core.encoder import DeviceEncoder, MoveTable
from goleague.selfplay.core.jit import Array, Record, helper, inline
from goleague.selfplay.core.kernel_encoder import KernelEncoder
from goleague.selfplay.core.policy_layout import table_by_square
from goleague.selfplay.games.shogi.rules.board import colour_of, kind_of, opponent
from goleague.selfplay.games.shogi.rules.notation import (
    EMPTY,
    HAND_KINDS,
    KINDS,
    MAX_MOVES,
    POLICY_PLANES,
    SQUARES,
)
from goleague.selfplay.games.shogi.rules.policy import seen_by
from goleague.selfplay.games.shogi.rules.position import HISTORY, board_of, earlier_board

PLANES, PLANES_A_PLY = 362, 45
REPETITIONS, HANDS = 28, 31
"""The first of each group, within a ply's planes."""
COLOUR, MOVE_COUNT = 360, 361

HAND_PLANES = PLANES_A_PLY * np.arange(HISTORY)[:, None] + np.arange(HANDS, PLANES_A_PLY)
"""[plies, 14]: the planes of the mover's hand, and then of the opponent's."""


@helper
def _encode_position(
    position: Record, symmetry: Any, planes: Array, features: Array, workspaces: Any, thread: int
) -> None:
    us, plies = position.to_play, min(position.move_count + 1, HISTORY)
    _write_uniform_planes(position, plies, planes[0])
    for square in range(1, SQUARES):
        for plane in range(PLANES):
            planes[square, plane] = planes[0, plane]
    for age in range(plies):
        board = earlier_board(position, age)
        for square in range(SQUARES):
            piece = board.squares[square]
            if piece != EMPTY:
                first = PLANES_A_PLY * age + KINDS * int(colour_of(piece) != us)
                planes[seen_by(us, square), first + kind_of(piece)] = 1


@inline
def _write_uniform_planes(position: Record, plies: int, square: Array) -> None:
    """Write one square's part of the planes that are the same on all, and zeros for the others."""
    us = position.to_play
    for plane in range(PLANES):
        square[plane] = 0
    for age in range(plies):
        board, first = earlier_board(position, age), PLANES_A_PLY * age
        for repetition in range(np.int64(board.occurrences) - 1):
            square[first + REPETITIONS + repetition] = 1
        for kind in range(HAND_KINDS):
            square[first + HANDS + kind] = board.hands[us, kind]
            square[first + HANDS + HAND_KINDS + kind] = board.hands[opponent(us), kind]
    square[COLOUR] = us == WHITE
    square[MOVE_COUNT] = (board_of(position).move_number - 1) / MAX_MOVES


class ShogiAlphaZeroEncoder(KernelEncoder):
    """Encodes the last eight boards with their hands, the colour, and the count of moves."""

    name, size, planes = "alphazero", 9, PLANES
    count_planes = (*HAND_PLANES.ravel().tolist(), MOVE_COUNT)
    on_device = DeviceEncoder(_encode_position)

    def move_table(self, shape: tuple[int, ...]) -> MoveTable | None:
        return table_by_square(shape, self.size, POLICY_PLANES)
