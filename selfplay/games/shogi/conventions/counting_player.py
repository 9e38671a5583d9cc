"""A player that counts material, and sees a mate in one. It plays the games of the check."""

import numpy as np

from goleague.selfplay.core.jit import Array, helper, kernel
from goleague.selfplay.games.shogi.rules.board import (
    BOARD,
    NOWHERE,
    colour_of,
    is_attacked,
    make_move,
    material_lead,
    opponent,
    split_move,
)
from goleague.selfplay.games.shogi.rules.moves import has_legal_move, write_legal_moves
from goleague.selfplay.games.shogi.rules.notation import HAND, MAX_LEGAL
from goleague.selfplay.games.shogi.rules.policy import seen_by
from goleague.selfplay.games.shogi.rules.state import ShogiState

MATE = 1000
_NOISE, _WORTH_OF_A_RANK = 0.1, 0.05


def gains_of(state: ShogiState) -> tuple[Array, Array]:
    """Return the legal moves, and how many pawns each seems to win, or else MATE."""
    moves = state.legal_moves().astype(np.int64)
    boards, gains = np.array([state.board] * 3, BOARD), np.empty(len(moves))
    _write_gains(boards, np.empty(MAX_LEGAL, np.uint16), moves, gains)
    return moves, gains


def choose(moves: Array, gains: Array, rng: np.random.Generator) -> int:
    return int(moves[np.argmax(gains + rng.gumbel(0, _NOISE, len(moves)))])


@kernel
def _write_gains(boards: Array, replies: Array, moves: Array, gains: Array) -> None:
    """The first board is that of the moves. The others and `replies` are scratch memory."""
    before, after = boards[0], boards[1]
    for index, move in enumerate(moves):
        boards[1] = before
        make_move(after, move)
        origin, target, _ = split_move(move)
        gains[index] = -material_lead(after) - material_lead(before) - _threat(boards, replies)
        if not has_legal_move(after):
            gains[index] = MATE
        elif origin < HAND:
            ranks = seen_by(before.to_play, origin) // 9 - seen_by(before.to_play, target) // 9
            gains[index] += _WORTH_OF_A_RANK * min(ranks, 1)


@helper
def _threat(boards: Array, replies: Array) -> int:
    """Return the most that the mover on the second board wins by one capture and its answer."""
    board, after, most = boards[1], boards[2], 0
    them, lead = opponent(board.to_play), material_lead(board)
    for index in range(write_legal_moves(board, replies)):
        _, target, _ = split_move(int(np.int64(replies[index])))
        if colour_of(board.squares[target]) == them:
            boards[2] = board
            make_move(after, replies[index])
            won = -material_lead(after) - lead
            if is_attacked(after, target, them, NOWHERE, NOWHERE):
                after.squares[target] = 0
                won -= 2 * (won + lead + material_lead(after))  # It goes to the other hand.
            most = max(most, won)
    return most
