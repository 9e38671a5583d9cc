"""Which stones of a finished game are dead, estimated by playing it on at random many times.

Plain playouts fill the shared liberties of a seki, and so kill one side of it. These put no chain
in atari unless it is a single stone, or fills the last eye of a group in a shape that kills.
"""

import numpy as np

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.jit import Array, Record, blank, helper, inline, kernel, record
from goleague.selfplay.core.rng import below
from goleague.selfplay.games.go.rules.board import (
    BOARD,
    NO_POINT,
    Point,
    copy_board,
    count_neighbours,
    find_liberties,
    in_atari,
    is_playable,
    is_stone,
    last_liberty,
    neighbours,
    opponent,
    place,
    point_of,
    swap_empties,
    with_neighbours,
)
from goleague.selfplay.games.go.rules.playout import is_eye
from goleague.selfplay.games.go.rules.ruleset import EDGE, EMPTY

_PLAYOUTS = 400
_SCRATCH = record(rng=np.uint64, board=BOARD, trial=BOARD)


def playout_owners(position: Record) -> Array:
    """Return [playouts, moves]: 1 where Black ends up owning a point, and -1 where White does."""
    scratch = blank(_SCRATCH)
    scratch["rng"] = position["board"]["hash"]
    owners = np.zeros((_PLAYOUTS, position["board"]["width"] ** 2), np.int8)
    _play_out_all(scratch, position, owners)
    return owners


@kernel
def _play_out_all(scratch: Record, position: Record, owners: Array) -> None:
    board = scratch.board
    for playout in range(len(owners)):
        copy_board(board, position.board)
        board.ko = NO_POINT
        _play_out(scratch, BLACK + playout % 2, position.move_cap)
        for move in range(owners.shape[1]):
            point = point_of(board, move)
            black, white = board.stones[point] == BLACK, board.stones[point] == WHITE
            if not (black or white):
                black = count_neighbours(board, point, BLACK) > 0
                white = count_neighbours(board, point, WHITE) > 0
            owners[playout, move] = int(black) - int(white)


@helper
def _play_out(scratch: Record, colour: int, most_moves: int) -> None:
    board, last, passes = scratch.board, np.uint16(NO_POINT), 0
    for _ in range(most_moves):
        point = _reply(scratch, last, colour) if last != NO_POINT else last
        last = np.uint16(_random_safe_point(scratch, colour) if point == NO_POINT else point)
        if last == NO_POINT:
            board.ko, passes = NO_POINT, passes + 1
            if passes == 2:
                return
        else:
            place(board, last, colour)
            passes = 0
        colour = opponent(colour)


@helper
def _reply(scratch: Record, last: Point, colour: int) -> Point:
    """Capture the last move, save a chain that it put in atari, or take the vital point near it."""
    board = scratch.board
    if in_atari(board, last) and _is_safe(scratch, last_liberty(board, last), colour):
        return last_liberty(board, last)
    for beside in neighbours(board, last):
        if board.stones[beside] == colour and in_atari(board, beside):
            point = _rescue(scratch, beside, colour)
            if point != NO_POINT:
                return point
    for beside in neighbours(board, last):
        if board.stones[beside] == EMPTY:
            for point in with_neighbours(board, beside):
                if _is_vital(board, point) and _is_safe(scratch, point, colour):
                    return np.uint16(point)
    return np.uint16(NO_POINT)


@helper
def _rescue(scratch: Record, stone: Point, colour: int) -> Point:
    """Return a move that saves a chain in atari, by a capture if possible, or else NO_POINT."""
    board, at = scratch.board, np.uint16(stone)
    for _ in range(board.length[board.head[stone]]):
        for beside in neighbours(board, at):
            is_weak = board.stones[beside] == opponent(colour) and in_atari(board, beside)
            if is_weak and _is_safe(scratch, last_liberty(board, beside), colour):
                return last_liberty(board, beside)
        at = board.next[at]
    point = last_liberty(board, stone)
    return point if _is_safe(scratch, point, colour) else np.uint16(NO_POINT)


@helper
def _is_vital(board: Record, point: Point) -> bool:
    """Return whether a stone on this point would divide a small empty space into two eyes."""
    if board.stones[point] != EMPTY or count_neighbours(board, point, EMPTY) < 2:
        return False
    for beside in neighbours(board, point):
        if board.stones[beside] == EMPTY and count_neighbours(board, beside, EMPTY) > 1:
            return False
    return True


@helper
def _random_safe_point(scratch: Record, colour: int) -> Point:
    """Draw a point as `playout.py` does, but by the stricter tests that preserve a seki."""
    board = scratch.board
    for left in range(board.empty_count, 0, -1):
        slot = below(scratch, left)
        point: Point = board.empties[slot]
        if not _is_kept_empty(scratch, point, colour) and _is_safe(scratch, point, colour):
            return point
        swap_empties(board, slot, np.uint16(left - 1))
    return np.uint16(NO_POINT)


@helper
def _is_kept_empty(scratch: Record, point: Point, colour: int) -> bool:
    """Return whether a point is an eye, or a false eye that a seki may depend on."""
    board = scratch.board
    if is_eye(board, point, colour):
        return True
    for beside in neighbours(board, point):
        if board.stones[beside] != EDGE and (
            board.stones[beside] != colour or in_atari(board, beside)
        ):
            return False
    copy_board(scratch.trial, board)
    place(scratch.trial, point, colour)
    return find_liberties(scratch.trial, point)[0] <= 2


@helper
def _is_safe(scratch: Record, point: Point, colour: int) -> bool:
    """Return whether a move is legal, and gives no stones away for nothing."""
    board, trial = scratch.board, scratch.trial
    if not is_playable(board, point, colour):
        return False
    if count_neighbours(board, point, EMPTY) > 1 or count_neighbours(board, point, colour) == 0:
        return True
    for beside in neighbours(board, point):
        if board.stones[beside] == colour and find_liberties(board, beside)[0] > 2:
            return True
    copy_board(trial, board)
    place(trial, point, colour)
    has_captured = trial.empty_count >= board.empty_count
    return has_captured or not in_atari(trial, point) or _kills_eye(trial, point)


@helper
def _kills_eye(board: Record, stone: Point) -> bool:
    """Return whether this chain in atari is a sacrifice that kills.

    It is if every chain around it is in atari too, and its capture would leave only one eye.
    """
    colour, length = board.stones[stone], board.length[board.head[stone]]
    at, links, most_links = np.uint16(stone), 0, 0
    for _ in range(length):
        for beside in neighbours(board, at):
            if is_stone(board, beside) and not in_atari(board, beside):
                return False
        here = count_neighbours(board, at, colour)
        links, most_links, at = links + here, max(most_links, here), board.next[at]
    return _is_killing_shape(length, links // 2, most_links)


@inline
def _is_killing_shape(stones: int, links: int, most_links: int) -> bool:
    """Return whether a chain has a nakade shape, which leaves one eye when it is captured.

    These are any shape of up to three stones, the square and pyramid fours, the bulky and crossed
    fives, and the rabbity six. A *link* is a pair of adjacent stones, and `most_links` is the most
    that one stone has.
    """
    has_square, is_star = links == stones, most_links == stones - 1
    if stones == 6:
        return has_square and most_links == 4
    return stones < 6 and (is_star or has_square or stones == 1)
