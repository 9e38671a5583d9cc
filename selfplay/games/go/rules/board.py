"""Stones, chains and captures, with no memory of the game beyond the ko point.

A *point* is `(row + 1) * stride + column + 1` with `stride = size + 1`: one column of EDGE
serves as both the left and the right border. Point 0 is on the border and stands for "none".

Chains keep *pseudo-liberties*, one for each pair of a stone and an empty neighbour. Their count,
sum and sum of squares share one integer, so adding a liberty is one addition, and a chain is in
atari exactly when the count times the sum of squares equals the square of the sum.
"""

import numpy as np

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.jit import Array, Record, helper, inline, record
from goleague.selfplay.games.go.rules.ruleset import EDGE, EMPTY, MAX_SIZE

POINTS = (MAX_SIZE + 2) * (MAX_SIZE + 1) + 1
NO_POINT = 0

BOARD = record(
    width=np.int32,
    span=np.int32,  # A board of this width uses this much of each array.
    ko=np.uint16,  # The side to move may not retake a ko here. NO_POINT means no ko.
    empty_count=np.uint16,
    hash=np.uint64,  # This is the Zobrist hash of the stones.
    stones=(np.uint8, POINTS),  # Each is EMPTY, BLACK, WHITE or EDGE.
    head=(np.uint16, POINTS),  # One stone, its head, stands for each chain. Elsewhere: NO_POINT.
    next=(np.uint16, POINTS),  # The stones of a chain are linked in a ring.
    length=(np.uint16, POINTS),  # Each head has the number of stones in its chain.
    liberties=(np.int64, POINTS),  # Each head has the sum of _LIBERTY over its pseudo-liberties.
    empties=(np.uint16, POINTS),  # These are the empty points, in no order.
    empty_slot=(np.uint16, POINTS),  # Each empty point has its index in `empties`.
)

_SUM_SHIFT, _SQUARES_SHIFT = 11, 32
_COUNT_MASK, _SUM_MASK = (1 << _SUM_SHIFT) - 1, (1 << _SQUARES_SHIFT - _SUM_SHIFT) - 1
_LIBERTY = np.array([1 | p << _SUM_SHIFT | p * p << _SQUARES_SHIFT for p in range(POINTS)])
_ZOBRIST = np.random.PCG64(0).random_raw((3, POINTS))

Point = int | np.uint16
"""A point is unsigned where it is an index, which spares Numba's check for negative ones."""


# On a GPU, each compiled function that reads a table gets a copy of it, out of 64 KB in all. So
# these two are the only readers, and the colour always comes in one type.
@inline
def _liberty(point: Point) -> int:
    return int(_LIBERTY[point])


@inline
def _zobrist(colour: np.uint8, point: Point) -> np.uint64:
    return np.uint64(_ZOBRIST[colour, point])


@inline
def opponent(colour: int) -> int:
    return BLACK + WHITE - colour


@inline
def point_at(board: Record, row: int, column: int) -> Point:
    return np.uint16((row + 1) * (board.width + 1) + column + 1)


@inline
def point_of(board: Record, move: int) -> Point:
    return np.uint16(move + np.uint32(move) // np.uint32(board.width) + board.width + 2)


@inline
def move_of(board: Record, point: Point) -> int:
    return int(point - np.uint32(point) // np.uint32(board.width + 1) - board.width - 1)


@inline
def neighbours(board: Record, point: Point) -> tuple[Point, Point, Point, Point]:
    """Return the points above, to the left, to the right and below."""
    stride = board.width + 1
    return (
        np.uint16(point - stride),
        np.uint16(point - 1),
        np.uint16(point + 1),
        np.uint16(point + stride),
    )


@inline
def with_neighbours(board: Record, point: Point) -> tuple[Point, Point, Point, Point, Point]:
    """Return the four neighbours, and then the point."""
    # For a `*` in a loop's head, Python 3.15 would build a list, which Numba cannot compile here.
    above, left, right, under = neighbours(board, point)
    return above, left, right, under, np.uint16(point)


@inline
def is_stone(board: Record, point: Point) -> bool:
    return bool(board.head[point] != NO_POINT)


@inline
def count_neighbours(board: Record, point: Point, colour: int) -> int:
    count = 0
    for beside in neighbours(board, point):
        count += board.stones[beside] == colour
    return count


@inline
def touches_chain(board: Record, point: Point, head: Point) -> bool:
    found = False
    for beside in neighbours(board, point):
        found |= board.head[beside] == head
    return found


@inline
def in_atari(board: Record, stone: Point) -> bool:
    packed = board.liberties[board.head[stone]]
    total = packed >> _SUM_SHIFT & _SUM_MASK
    return bool((packed & _COUNT_MASK) * (packed >> _SQUARES_SHIFT) == total * total)


@inline
def last_liberty(board: Record, stone: Point) -> Point:
    """Return the only liberty of a chain in atari."""
    packed = board.liberties[board.head[stone]]
    return np.uint16((packed >> _SUM_SHIFT & _SUM_MASK) // (packed & _COUNT_MASK))


@helper
def find_liberties(board: Record, stone: Point) -> tuple[int, Point, Point]:
    """Return a chain's true number of liberties, counted up to 4, and the first two of them."""
    count = 0
    first = second = third = np.uint16(NO_POINT)
    at = np.uint16(stone)
    for _ in range(board.length[board.head[stone]]):
        for beside in neighbours(board, at):
            if board.stones[beside] == EMPTY and beside not in (first, second, third):
                count += 1
                if count == 1:
                    first = np.uint16(beside)
                elif count == 2:
                    second = np.uint16(beside)
                elif count == 3:
                    third = np.uint16(beside)
                else:
                    return count, first, second
        at = board.next[at]
    return count, first, second


@inline
def is_suicide(board: Record, point: Point, colour: int) -> bool:
    """Return whether a stone on this empty point would capture nothing and have no liberty."""
    if count_neighbours(board, point, EMPTY) > 0:
        return False
    for beside in neighbours(board, point):
        other = board.stones[beside]
        if other != EDGE and (other == colour) != in_atari(board, beside):
            return False
    return True


@inline
def is_playable(board: Record, point: Point, colour: int) -> bool:
    """Return whether an empty point is legal under simple ko without suicide."""
    return point != board.ko and not is_suicide(board, point, colour)


@helper
def hash_after(board: Record, point: Point, colour: int) -> np.uint64:
    """Return the hash that the board would have after a stone is played on this empty point."""
    suicide = is_suicide(board, point, colour)
    victim = colour if suicide else opponent(colour)
    result: np.uint64 = board.hash if suicide else board.hash ^ _zobrist(np.uint8(colour), point)
    first = second = third = np.uint16(NO_POINT)
    for beside in neighbours(board, point):
        if board.stones[beside] == victim and in_atari(board, beside):
            at = board.head[beside]
            if at not in (first, second, third):
                first, second, third = at, first, second
                for _ in range(board.length[at]):
                    result ^= _zobrist(np.uint8(victim), at)
                    at = board.next[at]
    return result


@helper
def clear(board: Record, width: int) -> None:
    board.width = width
    board.span = (width + 2) * (width + 1) + 1
    board.ko = NO_POINT
    board.hash = 0
    board.empty_count = 0
    for point in range(board.span):
        board.stones[point] = EDGE
        board.head[point] = NO_POINT
    for row in range(width):
        for column in range(width):
            _vacate(board, point_at(board, row, column))


@inline
def copy_prefix(target: Array, source: Array, count: int) -> None:
    for i in range(np.uint32(count)):
        target[i] = source[i]


@helper
def copy_board(target: Record, source: Record) -> None:
    """Copy the part of the record that the width uses, which is a quarter of it on 9×9."""
    target.width = source.width
    target.span = span = source.span
    target.ko = source.ko
    target.empty_count = source.empty_count
    target.hash = source.hash
    copy_prefix(target.stones, source.stones, span)
    copy_prefix(target.head, source.head, span)
    copy_prefix(target.next, source.next, span)
    copy_prefix(target.length, source.length, span)
    copy_prefix(target.liberties, source.liberties, span)
    copy_prefix(target.empties, source.empties, span)
    copy_prefix(target.empty_slot, source.empty_slot, span)


@helper
def place(board: Record, point: Point, colour: int) -> None:
    """Put a stone on an empty point and remove what it kills, its own chain included."""
    _occupy(board, point, colour)
    own = 0
    for beside in neighbours(board, point):
        own += _liberty(beside) * (board.stones[beside] == EMPTY)
        board.liberties[board.head[beside]] -= _liberty(point)  # NO_POINT's entry is never read.
    board.liberties[point] = own

    captured, victim = 0, np.uint16(NO_POINT)
    for beside in neighbours(board, point):
        head = board.head[beside]
        if board.stones[beside] == colour:
            if head != board.head[point]:
                _merge(board, head, board.head[point])
        elif head != NO_POINT and board.liberties[head] == 0:
            captured += board.length[head]
            victim = head
            _remove(board, head)

    head = board.head[point]
    alone = board.length[head] == 1 and board.liberties[head] == _liberty(victim)
    board.ko = victim if captured == 1 and alone else np.uint16(NO_POINT)
    if board.liberties[head] == 0:
        _remove(board, head)


@inline
def swap_empties(board: Record, first: np.uint32, second: np.uint16) -> None:
    """Exchange two entries of `board.empties`, given by their indices."""
    point, other = board.empties[first], board.empties[second]
    board.empties[first], board.empty_slot[other] = other, first
    board.empties[second], board.empty_slot[point] = point, second


@inline
def _occupy(board: Record, point: Point, colour: int) -> None:
    board.stones[point] = colour
    board.hash ^= _zobrist(np.uint8(colour), point)
    board.head[point] = board.next[point] = point
    board.length[point] = 1
    board.empty_count -= 1
    moved, slot = board.empties[board.empty_count], board.empty_slot[point]
    board.empties[slot] = moved
    board.empty_slot[moved] = slot


@inline
def _vacate(board: Record, point: Point) -> None:
    board.stones[point] = EMPTY
    board.head[point] = NO_POINT
    board.empties[board.empty_count] = point
    board.empty_slot[point] = board.empty_count
    board.empty_count += 1


@inline
def _merge(board: Record, kept: Point, joined: Point) -> None:
    if board.length[kept] < board.length[joined]:
        kept, joined = joined, kept
    at = joined
    for _ in range(board.length[joined]):
        board.head[at] = kept
        at = board.next[at]
    board.length[kept] += board.length[joined]
    board.liberties[kept] += board.liberties[joined]
    board.next[kept], board.next[joined] = board.next[joined], board.next[kept]


@helper
def _remove(board: Record, head: Point) -> None:
    colour = board.stones[head]
    at = head
    for _ in range(board.length[head]):
        board.hash ^= _zobrist(colour, at)
        _vacate(board, at)
        for beside in neighbours(board, at):
            board.liberties[board.head[beside]] += _liberty(at)
        at = board.next[at]
