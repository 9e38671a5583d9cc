"""Random play that never fills its own eyes."""

import numpy as np

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.jit import Record, helper, inline
from goleague.selfplay.core.rng import below
from goleague.selfplay.games.go.rules.board import (
    NO_POINT,
    Point,
    copy_board,
    count_neighbours,
    is_playable,
    move_of,
    neighbours,
    opponent,
    place,
    swap_empties,
)
from goleague.selfplay.games.go.rules.position import is_legal_point, pass_move
from goleague.selfplay.games.go.rules.ruleset import EDGE


@inline
def is_eye(board: Record, point: Point, colour: int) -> bool:
    """Return whether one colour surrounds an empty point, and the diagonals make it a true eye."""
    is_surrounded = True
    for beside in neighbours(board, point):
        is_surrounded &= (board.stones[beside] == colour) | (board.stones[beside] == EDGE)
    if not is_surrounded:
        return False
    above, _, _, under = neighbours(board, point)
    enemies, on_edge = 0, False
    for corner in (above - 1, above + 1, under - 1, under + 1):
        enemies += board.stones[np.uint16(corner)] == opponent(colour)
        on_edge |= board.stones[np.uint16(corner)] == EDGE
    return enemies + on_edge < 2


@helper
def random_move(position: Record, generator: Record) -> int:
    """Draw uniformly from the legal moves that fill no own eye, or pass if there is none."""
    board, chosen, seen = position.board, pass_move(position), 0
    for slot in range(board.empty_count):
        point = board.empties[slot]
        if not is_eye(board, point, position.to_play) and is_legal_point(position, point):
            seen += 1
            if below(generator, seen) == 0:
                chosen = move_of(board, point)
    return chosen


@helper
def play_out(board: Record, position: Record, generator: Record) -> float:
    """Finish the game at random on a scratch board, under simple ko and without suicide.

    Returns Black's margin.
    """
    copy_board(board, position.board)
    colour, passes, moves = position.to_play, 0, 0
    while passes < 2 and moves < position.move_cap:
        point = _random_point(board, colour, generator)
        if point == NO_POINT:
            passes += 1
            board.ko = NO_POINT
        else:
            passes = 0
            place(board, point, colour)
        colour = opponent(colour)
        moves += 1
    return float(settled_margin(board) - position.komi)


@inline
def _random_point(board: Record, colour: int, generator: Record) -> Point:
    """Draw empty points until one is playable. Each rejected one goes to the back of the list."""
    for left in range(board.empty_count, 0, -1):
        slot = below(generator, left)
        point: Point = board.empties[slot]
        if not is_eye(board, point, colour) and is_playable(board, point, colour):
            return point
        swap_empties(board, slot, np.uint16(left - 1))
    return np.uint16(NO_POINT)


@inline
def settled_margin(board: Record) -> int:
    """Return Black's area less White's, on a board where no two empty points are adjacent."""
    margin = 0
    for point in range(np.uint16(board.span)):
        margin += int(board.stones[point] == BLACK) - int(board.stones[point] == WHITE)
    for slot in range(board.empty_count):
        margin += count_neighbours(board, board.empties[slot], BLACK) > 0
        margin -= count_neighbours(board, board.empties[slot], WHITE) > 0
    return margin
