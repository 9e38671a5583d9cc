"""Tables of the board's lines, and of how each piece moves along them.

Directions 0 to 7 go clockwise from sente's forward. Directions 8 and 9 are the jumps of sente's
knight, to its left and to its right, and 10 and 11 are those of gote's. The tables that are indexed
by square have a last row for OFF_BOARD, where a missing king stands.
"""

import numpy as np

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.jit import Array
from goleague.selfplay.games.shogi.rules.notation import SQUARES, join_piece

OFF_BOARD = SQUARES
LINES, NO_DIRECTION = 8, 12
WALL = join_piece(BLACK | WHITE, 0)
"""The piece on OFF_BOARD. It stops every slide, and neither side can take it."""

STEPS = (
    *((0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1)),
    *((-1, -2), (1, -2), (1, 2), (-1, 2)),
)
"""The change of column and of row in each direction."""
OPPOSITE = np.array([STEPS.index((-columns, -rows)) for columns, rows in STEPS], np.uint8)

_STRAIGHT, _DIAGONAL, _GOLD = {0, 2, 4, 6}, {1, 3, 5, 7}, {7, 0, 1, 2, 4, 6}
_NONE = set[int]()
_STEPS_AND_SLIDES = (  # For sente's pieces, by kind.
    *(({0}, _NONE), (_NONE, {0}), ({8, 9}, _NONE), ({0} | _DIAGONAL, _NONE)),
    *((_NONE, _DIAGONAL), (_NONE, _STRAIGHT), (_GOLD, _NONE), (_STRAIGHT | _DIAGONAL, _NONE)),
    *[(_GOLD, _NONE)] * 4,
    *((_STRAIGHT, _DIAGONAL), (_DIAGONAL, _STRAIGHT)),
)


def _neighbours() -> Array:
    neighbours = np.full((SQUARES + 1, len(STEPS)), OFF_BOARD, np.uint8)
    for square, direction in np.ndindex(SQUARES, len(STEPS)):
        column, row = square % 9 + STEPS[direction][0], square // 9 + STEPS[direction][1]
        if 0 <= column < 9 and 0 <= row < 9:
            neighbours[square, direction] = 9 * row + column
    return neighbours


def _directions_and_distances() -> tuple[Array, Array]:
    directions = np.full((SQUARES + 1, SQUARES + 1), NO_DIRECTION, np.uint8)
    distances = np.zeros_like(directions)
    for direction in range(len(STEPS)):
        origins = targets = np.arange(SQUARES)
        for distance in range(1, 9 if direction < LINES else 2):
            targets = NEIGHBOURS[targets, direction]
            origins, targets = origins[targets != OFF_BOARD], targets[targets != OFF_BOARD]
            directions[origins, targets], distances[origins, targets] = direction, distance
    return directions, distances


def _reach() -> Array:
    reach = np.zeros((WALL + 1, NO_DIRECTION + 1), np.uint8)
    for kind, (steps, slides) in enumerate(_STEPS_AND_SLIDES):
        for direction in steps | slides:
            distance = 8 if direction in slides else 1
            reach[join_piece(BLACK, kind), direction] = distance
            reach[join_piece(WHITE, kind), OPPOSITE[direction]] = distance
    return reach


NEIGHBOURS = _neighbours()
"""[square, direction]: the next square, or OFF_BOARD."""
DIRECTION, DISTANCE = _directions_and_distances()
"""[origin, target]: the way from one to the other, or NO_DIRECTION, and how many steps it takes."""
REACH = _reach()
"""[piece, direction]: how many steps it may take."""

_BY_TARGET = np.argsort([9 * rows + columns for columns, rows in STEPS])
DIRECTIONS_OF = _BY_TARGET[np.argsort(REACH[:, _BY_TARGET] == 0, kind="stable")].astype(np.uint8)
DIRECTION_COUNTS = np.count_nonzero(REACH, axis=1).astype(np.uint8)
"""[piece, index] and [piece]: the directions in which it moves, by the number of the target."""

CAN_STAND = (REACH[:, :NO_DIRECTION] > 0) @ (NEIGHBOURS != OFF_BOARD).T
"""[piece, square]: whether it could ever move on from there."""
IN_ZONE = np.zeros((3, SQUARES + 1), np.bool_)
"""[colour, square]: whether it is in the three far ranks, where that side promotes."""
IN_ZONE[BLACK, :27] = IN_ZONE[WHITE, 54:SQUARES] = True
