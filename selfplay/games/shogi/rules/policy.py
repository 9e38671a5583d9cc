"""AlphaZero's 11,259 moves: 139 planes of 81 squares, seen from the mover's side.

For gote the board is turned half round. A move's index is `plane * 81 + square`, where the square
is the origin, or the target of a drop. Planes 0 to 63 are `8 * direction + distance - 1`, with the
directions clockwise from forward. Planes 64 and 65 are the knight's jumps to the left and to the
right. Planes 66 to 131 are the same moves with promotion. Planes 132 to 138 drop a pawn, a lance, a
knight, a silver, a bishop, a rook and a gold.
"""

from functools import cache

import numpy as np

from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.jit import Array, inline
from goleague.selfplay.games.shogi.rules.board import split_move
from goleague.selfplay.games.shogi.rules.geometry import DIRECTION, DISTANCE, LINES, STEPS
from goleague.selfplay.games.shogi.rules.notation import HAND, HAND_KINDS, SQUARES

JUMP_PLANE, PROMOTION_PLANE, DROP_PLANE = 64, 66, 132
"""The first plane of each group."""


@inline
def seen_by(colour: int, square: int) -> int:
    """Return the number that a square has from this colour's side of the board."""
    return square if colour == BLACK else SQUARES - 1 - square


@inline
def move_index(move: int, colour: int) -> int:
    origin, target, promotes = split_move(int(np.int64(move)))
    target = seen_by(colour, target)
    if origin >= HAND:
        return (DROP_PLANE + origin - HAND) * SQUARES + target
    origin = seen_by(colour, origin)
    direction, distance = np.int64(DIRECTION[origin, target]), np.int64(DISTANCE[origin, target])
    plane = 8 * direction + distance - 1 if direction < LINES else JUMP_PLANE + direction - LINES
    return int(plane + PROMOTION_PLANE * promotes) * SQUARES + origin


@cache
def policy_targets() -> Array:
    """Return the square on which each logit's move ends, or its origin if it leaves the board."""
    slides = [(columns * n, rows * n) for columns, rows in STEPS[:LINES] for n in range(1, 9)]
    steps = np.array([*slides, *STEPS[LINES : LINES + 2]] * 2 + [(0, 0)] * HAND_KINDS)
    origins = np.arange(SQUARES)
    columns, rows = origins % 9 + steps[:, :1], origins // 9 + steps[:, 1:]
    is_inside = (columns >= 0) & (columns < 9) & (rows >= 0) & (rows < 9)
    return np.where(is_inside, 9 * rows + columns, origins).ravel()


def policy_groups() -> Array:
    """Number the planes so that those which differ only in distance have one number."""
    directions = np.array([*np.repeat(range(LINES), 8), LINES, LINES + 1])
    return np.concatenate([directions, 10 + directions, 20 + np.arange(HAND_KINDS)])
