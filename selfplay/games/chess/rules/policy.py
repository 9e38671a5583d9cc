"""AlphaZero's 4,672 moves: 73 planes of 64 origins, seen from the mover's side.

For Black the ranks are mirrored and the files are not. A move's index is `plane * 64 + origin`.
Planes 0 to 55 are `7 * direction + distance - 1`, with the directions clockwise from forward.
Planes 56 to 63 are the knight's jumps, clockwise too. Planes 64 to 72 are `64 + 3 * (change of file
+ 1) + piece`, for promotions to a knight, a bishop and a rook. A queen is promoted by a plain step.
"""

from functools import cache

import numpy as np

from goleague.selfplay.core.colours import WHITE
from goleague.selfplay.core.jit import Array, helper, inline
from goleague.selfplay.games.chess.rules.board import split_move
from goleague.selfplay.games.chess.rules.notation import KNIGHT, QUEEN

DIRECTIONS = ((0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1))
JUMPS = ((1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2))
"""Both are changes of file and of rank."""


@inline
def seen_by(colour: int, square: int) -> int:
    """Return the number that a square has from this colour's side of the board."""
    return square if colour == WHITE else square ^ 56


@helper
def move_index(move: int, colour: int) -> int:
    origin, target, promotion = split_move(int(np.int64(move)))
    origin, target = seen_by(colour, origin), seen_by(colour, target)
    files, ranks = (target & 7) - (origin & 7), (target >> 3) - (origin >> 3)
    if KNIGHT <= promotion < QUEEN:
        return (64 + 3 * (files + 1) + promotion - KNIGHT) * 64 + origin
    plane, distance = 0, max(abs(files), abs(ranks))
    for index in range(8):
        if (files, ranks) == JUMPS[index]:
            plane = 56 + index
        elif (files, ranks) == (DIRECTIONS[index][0] * distance, DIRECTIONS[index][1] * distance):
            plane = 7 * index + distance - 1
    return plane * 64 + origin


@cache
def policy_targets() -> Array:
    """Return the square on which each logit's move ends, or its origin if it leaves the board."""
    slides = [(files * n, ranks * n) for files, ranks in DIRECTIONS for n in range(1, 8)]
    promotions = [(files, 1) for files in (-1, 0, 1) for _ in range(3)]
    steps, origins = np.array([*slides, *JUMPS, *promotions]), np.arange(64)
    files, ranks = origins % 8 + steps[:, :1], origins // 8 + steps[:, 1:]
    is_inside = (files >= 0) & (files < 8) & (ranks >= 0) & (ranks < 8)
    return np.where(is_inside, 8 * ranks + files, origins).ravel()
