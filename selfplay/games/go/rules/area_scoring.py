"""Who owns each point, and the score.

This is the Tromp-Taylor count, except that stones inside the opponent's pass-alive territory
are dead (Benson, 1976). KataGo scores the same way, and its networks expect it.

For one colour, a *region* is a connected set of points without that colour's stones. It is
*vital* to a chain that touches each of its empty points (each of its points, where suicide is
allowed). A chain is pass-alive if two regions vital to it touch only pass-alive chains.
"""

import numpy as np

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.jit import Record, helper, inline, record
from goleague.selfplay.games.go.rules.board import (
    NO_POINT,
    POINTS,
    Point,
    count_neighbours,
    neighbours,
    touches_chain,
)
from goleague.selfplay.games.go.rules.ruleset import EDGE, EMPTY

_REGION = record(
    start=np.uint16,  # The region's points are AREA.points[start:stop].
    stop=np.uint16,
    inner=np.uint16,  # This many of them touch no stone of the colour.
    has_enemy=np.bool_,
    is_healthy=np.bool_,  # No chain that touches it has yet been shown not to be pass-alive.
    vital_to=(np.uint16, 4),  # These are the heads of chains, or NO_POINT.
)

AREA = record(
    owner=(np.uint8, POINTS),  # This is the result: EMPTY, BLACK or WHITE.
    region_count=np.int64,
    regions=(_REGION, POINTS // 2),
    points=(np.uint16, POINTS),
    region_of=(np.uint16, POINTS),  # Each point has its region's index plus 1, or 0.
    eyes=(np.int16, POINTS),  # Each head has its number of healthy vital regions, or _NOT_ALIVE.
)

_NOT_ALIVE = -1


@helper
def find_owners(area: Record, position: Record) -> None:
    """Fill `area.owner` with the colour that each point counts for."""
    board = position.board
    for point in range(board.span):
        area.owner[point] = EMPTY
    for colour in range(BLACK, WHITE + 1):
        _find_regions(area, board, colour, position.suicide)
        _discard_chains(area, board, colour)
        _claim_regions(area, board, colour)
    for point in range(board.span):
        if area.owner[point] == EMPTY and board.stones[point] != EDGE:
            area.owner[point] = board.stones[point]


@helper
def black_margin(area: Record, position: Record) -> float:
    """Return Black's area, less White's area and komi."""
    find_owners(area, position)
    margin = 0
    for point in range(position.board.span):
        margin += int(area.owner[point] == BLACK) - int(area.owner[point] == WHITE)
    return float(margin - position.komi)


@helper
def _find_regions(area: Record, board: Record, colour: int, suicide: bool) -> None:
    for point in range(board.span):
        area.region_of[point] = area.eyes[point] = 0
    area.region_count = filled = 0
    for slot in range(board.empty_count):  # Every chain has a liberty, so every region has one.
        seed = board.empties[slot]
        if area.region_of[seed] == 0:
            region = area.regions[area.region_count]
            area.region_count += 1
            region.start = filled
            _flood(area, region, board, seed, colour, suicide)
            filled = region.stop
            for head in region.vital_to:
                area.eyes[head] += 1


@inline
def _flood(
    area: Record, region: Record, board: Record, seed: Point, colour: int, suicide: bool
) -> None:
    """Fill in the region that holds `seed`, and find the chains to which it is vital."""
    region.inner, region.has_enemy, region.is_healthy = 0, False, True
    for side, beside in enumerate(neighbours(board, seed)):
        region.vital_to[side] = NO_POINT
        if board.stones[beside] == colour:
            for earlier in range(side):
                if region.vital_to[earlier] == board.head[beside]:
                    region.vital_to[earlier] = NO_POINT
            region.vital_to[side] = board.head[beside]

    area.points[region.start] = seed
    area.region_of[seed] = area.region_count
    cursor, region.stop = region.start + 0, region.start + 1
    while cursor < region.stop:
        point = area.points[cursor]
        cursor += 1
        region.inner += count_neighbours(board, point, colour) == 0
        region.has_enemy |= board.stones[point] != EMPTY
        if suicide or board.stones[point] == EMPTY:
            for side in range(4):
                head = region.vital_to[side]
                if head != NO_POINT and not touches_chain(board, point, head):
                    region.vital_to[side] = NO_POINT
        for beside in neighbours(board, point):
            other = board.stones[beside]
            if other != colour and other != EDGE and area.region_of[beside] == 0:
                area.region_of[beside] = area.region_count
                area.points[region.stop] = beside
                region.stop += 1


@helper
def _discard_chains(area: Record, board: Record, colour: int) -> None:
    """Run Benson's iteration, after which healthy regions touch only pass-alive chains."""
    changed = True
    while changed:
        changed = False
        for head in range(board.span):
            is_chain = board.stones[head] == colour and board.head[head] == head
            if is_chain and _NOT_ALIVE < area.eyes[head] < 2:
                changed = True
                area.eyes[head] = _NOT_ALIVE
                at = np.uint16(head)
                for _ in range(board.length[head]):
                    for beside in neighbours(board, at):
                        if area.region_of[beside]:
                            _discard_region(area, area.regions[area.region_of[beside] - 1])
                    at = board.next[at]


@inline
def _discard_region(area: Record, region: Record) -> None:
    if region.is_healthy:
        region.is_healthy = False
        for head in region.vital_to:
            if area.eyes[head] != _NOT_ALIVE:
                area.eyes[head] -= 1


@helper
def _claim_regions(area: Record, board: Record, colour: int) -> None:
    """Give the colour its pass-alive territory, and the empty regions that it alone surrounds."""
    for index in range(area.region_count):
        region = area.regions[index]
        if region.stop - region.start == board.width * board.width:
            return  # The colour has no stones.
        safe = region.is_healthy and (region.inner <= 1 or not region.has_enemy)
        if safe or not region.has_enemy:
            for i in range(region.start, region.stop):
                if safe or area.owner[area.points[i]] == EMPTY:
                    area.owner[area.points[i]] = colour
