"""Chess for the search: one function for each stub of `core.rules`."""

import numpy as np

from goleague.selfplay.core.jit import Array, Record, helper, record
from goleague.selfplay.core.rng import below, uniform
from goleague.selfplay.core.rules import CompiledRules
from goleague.selfplay.games.chess.rules.bitboards import (
    BACK_RANKS,
    count,
    has,
    lowest,
    without_lowest,
)
from goleague.selfplay.games.chess.rules.board import join_move, material_lead
from goleague.selfplay.games.chess.rules.moves import (
    count_legal_moves,
    king_safety,
    legal_targets,
    write_legal_moves,
)
from goleague.selfplay.games.chess.rules.notation import (
    CHECKMATE,
    KNIGHT,
    MAX_LEGAL,
    PAWN,
    UNFINISHED,
)
from goleague.selfplay.games.chess.rules.policy import move_index
from goleague.selfplay.games.chess.rules.position import POSITION, board_of, copy_position, play

_SCRATCH = record(moves=(np.uint16, MAX_LEGAL))


def legal_moves(position: Record, moves: Array) -> int:
    """A drawn game still has its moves, since people and GUIs may play on."""
    return write_legal_moves(board_of(position), moves)


def is_over(position: Record) -> bool:
    return bool(position.ending != UNFINISHED)


@helper
def outcome(position: Record, scratch: Record) -> tuple[float, float]:
    """The margin is the lead in material."""
    return -1.0 if position.ending == CHECKMATE else 0.0, float(material_lead(board_of(position)))


def policy_index(position: Record, move: int, symmetry: Array) -> int:
    return move_index(move, position.to_play)


def random_move(position: Record, generator: Record) -> int:
    """Return any legal move, each with the same chance."""
    board = board_of(position)
    skipped = np.int64(below(generator, count_legal_moves(board)))
    safety, origins = king_safety(board), board.sides[board.to_play]
    while origins:
        origin, origins = lowest(origins), without_lowest(origins)
        targets = legal_targets(board, origin, safety)
        choices = 4 if targets & BACK_RANKS and has(board.pieces[PAWN], origin) else 1
        if skipped < choices * count(targets):
            for _ in range(skipped // choices):
                targets = without_lowest(targets)
            promotion = KNIGHT + skipped % 4 if choices == 4 else 0
            return join_move(origin, lowest(targets), int(promotion))
        skipped -= choices * count(targets)
    return 0


def rollout_priors(position: Record, moves: Array, priors: Array, generator: Record) -> None:
    for index in range(len(moves)):
        priors[index] = 1 + 0.01 * uniform(generator)  # The noise breaks ties.


def rollout(position: Record, scratch: Record, generator: Record) -> tuple[float, float]:
    mover = position.to_play
    while position.ending == UNFINISHED:
        total = write_legal_moves(board_of(position), scratch.moves)
        play(position, scratch.moves[below(generator, total)])
    value, margin = outcome(position, scratch)
    return (value, margin) if position.to_play == mover else (-value, -margin)


COMPILED_RULES = CompiledRules(
    __name__,
    position=POSITION,
    scratch=_SCRATCH,
    max_legal=MAX_LEGAL,
    copy_position=copy_position,
    legal_moves=legal_moves,
    play=play,
    is_over=is_over,
    outcome=outcome,
    policy_index=policy_index,
    random_move=random_move,
    rollout_priors=rollout_priors,
    rollout=rollout,
)
