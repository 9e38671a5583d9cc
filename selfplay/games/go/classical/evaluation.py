"""The value of a board without search: a weighted sum of counts, which is the logit of winning.

The counts are `models.TERMS`. Those that name no side are the mover's less the opponent's.
"""

import numpy as np

from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.jit import Array, Record, helper, inline, kernel, record
from goleague.selfplay.games.go.classical.models import TERMS
from goleague.selfplay.games.go.rules.board import (
    POINTS,
    Point,
    count_neighbours,
    find_liberties,
    is_stone,
    neighbours,
    opponent,
    point_at,
)
from goleague.selfplay.games.go.rules.playout import is_eye
from goleague.selfplay.games.go.rules.ruleset import EMPTY
from goleague.selfplay.players.specs import LinearModel

_COUNT = len(TERMS)
_TURN, _KOMI, _STONES, _INFLUENCE, _LIBERTIES, _CHAINS, _EYES, _FIRST_LINE = range(8)
_STONES_IN_ATARI, _CHAINS_IN_ATARI, _STONES_WITH_TWO = range(_FIRST_LINE + 2, _COUNT, 2)
_REACH = 3  # Influence spreads this many steps.

TERM_COUNTS = record(terms=(np.float32, _COUNT), reach=(np.uint8, (2, POINTS)))


def weights_of(model: LinearModel) -> Array:
    """Return the model's weights in the order of `TERMS`."""
    weights = model.weights
    return np.array([weights.get(term, 0) for term in TERMS], np.float32)


@kernel
def count_terms(counts: Record, positions: Array, terms: Array) -> None:
    """Fill a row of `terms` for each position."""
    for index in range(len(positions)):
        position = positions[index]
        _count(counts, position.board, position.to_play, position.komi)
        for term in range(_COUNT):
            terms[index, term] = counts.terms[term]


@inline
def evaluate(counts: Record, weights: Array, board: Record, mover: int, komi: float) -> float:
    _count(counts, board, mover, komi)
    total = 0.0
    for term in range(_COUNT):
        total += weights[term] * counts.terms[term]
    return total


@helper
def _count(counts: Record, board: Record, mover: int, komi: float) -> None:
    terms, width = counts.terms, board.width
    for term in range(_COUNT):
        terms[term] = 0
    terms[_TURN], terms[_KOMI] = 1, -komi if mover == BLACK else komi
    for row in range(width):
        for column in range(width):
            point = point_at(board, row, column)
            if is_stone(board, point):
                is_other = int(board.stones[point] != mover)
                line = min(row, column, width - 1 - row, width - 1 - column)
                if line < 2:
                    terms[_FIRST_LINE + line] += 1 - 2 * is_other
                if board.head[point] == point:
                    _count_chain(terms, board, point, is_other)
    for slot in range(board.empty_count):
        point = board.empties[slot]
        for colour, sign in ((mover, 1), (opponent(mover), -1)):
            if count_neighbours(board, point, colour):
                terms[_LIBERTIES] += sign
                terms[_EYES] += sign * is_eye(board, point, colour)
    terms[_INFLUENCE] = _influence(counts, board, mover)


@inline
def _count_chain(terms: Array, board: Record, head: Point, is_other: int) -> None:
    stones, liberties = int(board.length[head]), find_liberties(board, head)[0]
    terms[_STONES] += (1 - 2 * is_other) * stones
    terms[_CHAINS] += 1 - 2 * is_other
    if liberties == 1:
        terms[_STONES_IN_ATARI + is_other] += stones
        terms[_CHAINS_IN_ATARI + is_other] += 1
    elif liberties == 2:
        terms[_STONES_WITH_TWO + is_other] += stones


@inline
def _influence(counts: Record, board: Record, mover: int) -> int:
    """Return the mover's lead in empty points that are nearer to one colour than to the other.

    Colours spread as bits, so a point at equal distances gets both and counts for neither.
    """
    for point in range(board.span):
        stone = board.stones[point] if is_stone(board, np.uint16(point)) else EMPTY
        counts.reach[0, point] = counts.reach[1, point] = stone
    for step in range(_REACH):
        old, new = counts.reach[step & 1], counts.reach[~step & 1]
        for slot in range(board.empty_count):
            point = board.empties[slot]
            north, west, east, south = neighbours(board, point)
            new[point] = old[point] or old[north] | old[west] | old[east] | old[south]
    lead = 0
    for slot in range(board.empty_count):
        nearest = counts.reach[_REACH & 1, board.empties[slot]]
        lead += int(nearest == mover) - int(nearest == opponent(mover))
    return lead
