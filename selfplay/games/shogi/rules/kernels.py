"""Shogi for the search: one function for each stub of `core.rules`."""

import numpy as np

from goleague.selfplay.core.jit import Array, Record, helper, record
from goleague.selfplay.core.rng import below, uniform
from goleague.selfplay.core.rules import CompiledRules
from goleague.selfplay.games.shogi.rules.board import join_move, material_lead
from goleague.selfplay.games.shogi.rules.moves import has_legal_move, is_legal, write_legal_moves
from goleague.selfplay.games.shogi.rules.notation import HAND, HAND_KINDS, MAX_LEGAL, UNFINISHED
from goleague.selfplay.games.shogi.rules.policy import move_index
from goleague.selfplay.games.shogi.rules.position import POSITION, board_of, copy_position, play

_SCRATCH = record(moves=(np.uint16, MAX_LEGAL))


def legal_moves(position: Record, moves: Array) -> int:
    """A game that ended by repetition or declaration still has its moves, as people may play on."""
    return write_legal_moves(board_of(position), moves)


def is_over(position: Record) -> bool:
    return bool(position.ending != UNFINISHED)


@helper
def outcome(position: Record, scratch: Record) -> tuple[float, float]:
    """The margin is the lead in material."""
    return float(position.value), float(material_lead(board_of(position)))


def policy_index(position: Record, move: int, symmetry: Array) -> int:
    return move_index(move, position.to_play)


def random_move(position: Record, generator: Record) -> int:
    """Return any legal move, each with the same chance, by drawing numbers until one is legal."""
    board, move = board_of(position), 0
    if has_legal_move(board):
        while not is_legal(board, move):
            move = int(np.int64(below(generator, join_move(HAND + HAND_KINDS, 0, 0))))
    return move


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
