"""The rules as compiled code. A move is a square, from 0 at the top left to 8."""

import numpy as np

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.jit import helper, record
from goleague.selfplay.core.rng import below, mix, uniform
from goleague.selfplay.core.rules import CompiledRules

POSITION = record(
    to_play=np.int64,
    move_count=np.int64,
    moves=(np.uint16, 9),
    path=np.uint64,
    marks=(np.int64, 3),  # By colour, with a bit for each square.
)
LINES = (0o007, 0o070, 0o700, 0o111, 0o222, 0o444, 0o421, 0o124)


@helper
def has_lost(position):
    """Return whether the last move completed a line."""
    marks, lost = position.marks[BLACK + WHITE - position.to_play], False
    for line in LINES:
        lost |= marks & line == line
    return lost


@helper
def is_empty(position, square):
    return (position.marks[BLACK] | position.marks[WHITE]) >> square & 1 == 0


def copy_position(target, source):
    target.to_play, target.move_count, target.path = source.to_play, source.move_count, source.path
    target.marks[BLACK], target.marks[WHITE] = source.marks[BLACK], source.marks[WHITE]
    for index in range(9):
        target.moves[index] = source.moves[index]


def legal_moves(position, moves):
    count = 0
    for square in range(9):
        if is_empty(position, square) and not has_lost(position):
            moves[count] = square
            count += 1
    return count


@helper
def play(position, move):
    position.marks[position.to_play] |= 1 << move
    position.moves[position.move_count] = move
    position.move_count += 1
    position.to_play = BLACK + WHITE - position.to_play
    position.path = mix(position.path, move)


@helper
def is_over(position):
    return position.move_count == 9 or has_lost(position)


def outcome(position, scratch):
    return -1.0 if has_lost(position) else 0.0, 0.0


def policy_index(position, move, symmetry):
    """White's moves are the first nine logits, and Black's are the other nine."""
    return symmetry[move + 9 * (position.to_play == BLACK)]


@helper
def random_move(position, generator):
    square = np.int64(below(generator, 9))
    while not is_empty(position, square):
        square = np.int64(below(generator, 9))
    return square


def rollout_priors(position, moves, priors, generator):
    for index in range(len(moves)):
        priors[index] = 1 + 0.01 * uniform(generator)


def rollout(position, scratch, generator):
    mover = position.to_play
    while not is_over(position):
        play(position, random_move(position, generator))
    if not has_lost(position):
        return 0.0, 0.0
    return -1.0 if position.to_play == mover else 1.0, 0.0


COMPILED_RULES = CompiledRules(
    __name__,
    position=POSITION,
    scratch=record(unused=np.uint8),
    max_legal=9,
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
