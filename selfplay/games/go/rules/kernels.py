"""Go's functions for the stubs in `core/rules.py`, through which the search plays it."""

import numpy as np

from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.jit import Array, Record, inline, record
from goleague.selfplay.core.rng import uniform
from goleague.selfplay.core.rules import CompiledRules
from goleague.selfplay.games.go.rules.area_scoring import AREA, black_margin
from goleague.selfplay.games.go.rules.board import BOARD, point_at, point_of
from goleague.selfplay.games.go.rules.playout import is_eye, play_out, random_move
from goleague.selfplay.games.go.rules.position import (
    POSITION,
    copy_position,
    is_legal_point,
    is_over,
    pass_would_end,
    play,
)
from goleague.selfplay.games.go.rules.ruleset import EMPTY, MAX_SIZE


def _legal_moves(position: Record, moves: Array) -> int:
    board, count, width = position.board, 0, position.board.width
    for row in range(width):
        first = point_at(board, row, 0)
        for column in range(width):
            # The empty points are listed without a branch, which could not be predicted.
            moves[np.uint16(count)] = row * width + column
            count += board.stones[np.uint16(first + column)] == EMPTY
    legal = 0
    for index in range(np.uint16(count)):
        moves[np.uint16(legal)] = moves[index]
        legal += is_legal_point(position, point_of(board, moves[index]))
    moves[legal] = width * width
    return legal + 1


def _outcome(position: Record, scratch: Record) -> tuple[float, float]:
    return _for_mover(position, black_margin(scratch.area, position))


def _policy_index(position: Record, move: int, symmetry: Array) -> np.uint16:
    index: np.uint16 = symmetry[move]
    return index


def _rollout_priors(position: Record, moves: Array, priors: Array, generator: Record) -> None:
    """Give equal priors to the moves that fill no own eye, with a little noise to break ties."""
    board, passing, has_stone_move = position.board, len(moves) - 1, False
    for index in range(passing):
        if is_eye(board, point_of(board, moves[index]), position.to_play):
            priors[index] = 0
        else:
            priors[index], has_stone_move = 1 + 0.01 * uniform(generator), True
    # A pass is worth trying only if it ends the game, or if nothing else is left.
    priors[passing] = 1.02 if not has_stone_move or pass_would_end(position) else 0


def _rollout(position: Record, scratch: Record, generator: Record) -> tuple[float, float]:
    return _for_mover(position, play_out(scratch.board, position, generator))


@inline
def _for_mover(position: Record, black_lead: float) -> tuple[float, float]:
    """Return the value and the margin for the side to move."""
    lead = black_lead if position.to_play == BLACK else -black_lead
    return float(int(lead > 0) - int(lead < 0)), lead


COMPILED_RULES = CompiledRules(
    __name__,
    position=POSITION,
    scratch=record(area=AREA, board=BOARD),
    max_legal=MAX_SIZE**2 + 1,
    copy_position=copy_position,
    legal_moves=_legal_moves,
    play=play,
    is_over=is_over,
    outcome=_outcome,
    policy_index=_policy_index,
    random_move=random_move,
    rollout_priors=_rollout_priors,
    rollout=_rollout,
)
