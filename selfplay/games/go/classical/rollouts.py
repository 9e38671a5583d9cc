"""Playouts by a softmax over local patterns.

Each point keeps both colours' *odds*, the exponential of its logit as an integer, so that their
sums never drift. A move changes few shapes, and only those are looked up again.
"""

import math
from functools import lru_cache

import numpy as np

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.jit import Array, Record, helper, inline, kernel, record
from goleague.selfplay.core.rng import mix, uniform
from goleague.selfplay.games.go.classical import patterns
from goleague.selfplay.games.go.rules.board import (
    BOARD,
    NO_POINT,
    POINTS,
    Point,
    copy_board,
    in_atari,
    is_stone,
    last_liberty,
    move_of,
    neighbours,
    opponent,
    place,
    with_neighbours,
)
from goleague.selfplay.games.go.rules.playout import settled_margin
from goleague.selfplay.games.go.rules.position import pass_move, pass_would_end
from goleague.selfplay.games.go.rules.ruleset import EMPTY
from goleague.selfplay.players.specs import LinearModel

_BUCKET = 16
_BUCKETS = -(-POINTS // _BUCKET)
_UNIT_ODDS, _MAX_ODDS = 2.0**20, 2.0**50
_LARGEST_WEIGHT = 20
_LOWEST_LOGIT = -1e4

ROLLOUT = record(
    rng=np.uint64,
    moves=np.int64,  # Benchmarks read this count.
    board=BOARD,
    odds=(np.int64, (2, _BUCKETS * _BUCKET)),  # The indices are colour and point.
    sums=(np.int64, (2, _BUCKETS)),
    responses=patterns.RESPONSES,
    before=(np.int64, patterns.MAX_RESPONSES),  # The responses multiplied these odds.
    stale_count=np.int64,
    stale=(np.uint16, POINTS + 1),
    is_stale=(np.uint8, POINTS),
)


@lru_cache(4)
def factors_of(model: LinearModel) -> Array:
    """Return the factor by which each pattern multiplies a move's odds."""
    factors: Array = np.exp(patterns.all_weights(model).clip(-_LARGEST_WEIGHT, _LARGEST_WEIGHT))
    return factors


@kernel
def roll_out(state: Record, factors: Array, leaves: Array, symmetry: Array, leads: Array) -> None:
    """Play one game from each leaf, and write the margin for the leaf's mover into `leads`.

    The same leaf and symmetry always give the same game.
    """
    for index in range(len(leaves)):
        leaf = leaves[index]
        state.rng = mix(leaf.path, symmetry[index])
        margin = _play_out(state, factors, leaf)
        leads[index] = margin if leaf.to_play == BLACK else -margin


@kernel
def write_logits(
    state: Record, factors: Array, leaves: Array, images: Array, is_flat: bool, logits: Array
) -> None:
    """Write the policy of each leaf into `logits`, under the symmetry in its row of `images`.

    With `is_flat`, all sensible moves are equal but for a little noise.
    """
    board = state.board
    for index in range(len(leaves)):
        leaf, row, side = leaves[index], logits[index], leaves[index].to_play - BLACK
        _set_up(state, factors, leaf)
        _apply_responses(state, factors, patterns.last_point(leaf), leaf.to_play)
        state.rng = mix(leaf.path, images[index, 1])
        highest = _LOWEST_LOGIT
        for move in range(len(row)):
            row[move] = _LOWEST_LOGIT
        for slot in range(board.empty_count):
            point = board.empties[slot]
            if state.odds[side, point]:
                logit = 0.01 * uniform(state) if is_flat else math.log(state.odds[side, point])
                row[images[index, move_of(board, point)]] = logit
                highest = max(highest, logit)
        if pass_would_end(leaf):
            row[pass_move(leaf)] = highest


@helper
def _play_out(state: Record, factors: Array, position: Record) -> float:
    """Finish the game under simple ko and without suicide, and return Black's margin."""
    _set_up(state, factors, position)
    colour, last, passes = position.to_play, patterns.last_point(position), 0
    for _ in range(position.move_cap):
        last = _draw(state, factors, last, colour)
        state.moves += 1
        if last == NO_POINT:
            state.board.ko, passes = NO_POINT, passes + 1
            if passes == 2:
                break
        else:
            _play(state, factors, last, colour)
            passes = 0
        colour = opponent(colour)
    return float(settled_margin(state.board) - position.komi)


@helper
def _set_up(state: Record, factors: Array, position: Record) -> None:
    copy_board(state.board, position.board)
    for side in range(2):
        for bucket in range(_buckets(state)):
            state.sums[side, bucket] = 0
        for point in range(_buckets(state) * _BUCKET):
            state.odds[side, point] = 0
    for slot in range(state.board.empty_count):
        _update_odds(state, factors, state.board.empties[slot])


@inline
def _draw(state: Record, factors: Array, last: Point, colour: int) -> Point:
    """Draw a reply to `last` in proportion to its odds. NO_POINT stands for a pass."""
    side, ko = colour - BLACK, state.board.ko
    _apply_responses(state, factors, last, colour)
    ko_odds = state.odds[side, ko]
    _set_odds(state, side, ko, 0)
    total = 0
    for bucket in range(_buckets(state)):
        total += state.sums[side, bucket]
    point = NO_POINT
    if total:
        left, bucket = min(int(uniform(state) * total), total - 1), 0
        while left >= state.sums[side, bucket]:
            left, bucket = left - state.sums[side, bucket], bucket + 1
        point = bucket * _BUCKET
        while left >= state.odds[side, point]:
            left, point = left - state.odds[side, point], point + 1
    _set_odds(state, side, ko, ko_odds)
    for index in range(state.responses.count - 1, -1, -1):
        _set_odds(state, side, state.responses.points[index], state.before[index])
    return np.uint16(point)


@inline
def _apply_responses(state: Record, factors: Array, last: Point, colour: int) -> None:
    """Multiply in the patterns that depend on the last move. `state.before` keeps the old odds."""
    found, side = state.responses, colour - BLACK
    patterns.list_responses(found, state.board, last, colour)
    for index in range(found.count):
        state.before[index] = odds = state.odds[side, found.points[index]]
        if odds:
            odds = _integer_odds(float(odds) * factors[found.patterns[index]])
            _set_odds(state, side, found.points[index], odds)


@inline
def _play(state: Record, factors: Array, point: Point, colour: int) -> None:
    """Place a stone, and update the odds of each point whose shape that changes."""
    board = state.board
    for beside in neighbours(board, point):
        if board.stones[beside] == opponent(colour) and in_atari(board, beside):
            _mark_capture(state, beside)
    place(board, point, colour)
    _mark_around(state, point)
    for beside in with_neighbours(board, point):
        _mark_last_liberty(state, beside)
    for side in range(2):
        _set_odds(state, side, point, 0)
    for index in range(state.stale_count):
        stale = state.stale[index]
        state.is_stale[stale] = False
        if board.stones[stale] == EMPTY:
            _update_odds(state, factors, stale)
    state.stale_count = 0


@helper
def _mark_capture(state: Record, stone: Point) -> None:
    """Mark the points whose shapes will change when this chain is captured."""
    board = state.board
    for _ in range(board.length[board.head[stone]]):
        _mark_around(state, stone)
        for beside in neighbours(board, stone):
            _mark_last_liberty(state, beside)
        stone = board.next[stone]


@inline
def _mark_last_liberty(state: Record, point: Point) -> None:
    if is_stone(state.board, point) and in_atari(state.board, point):
        _mark_stale(state, last_liberty(state.board, point))


@inline
def _mark_around(state: Record, point: Point) -> None:
    for row in range(-1, 2):
        for column in range(-1, 2):
            _mark_stale(state, np.uint16(point + row * (state.board.width + 1) + column))


@inline
def _mark_stale(state: Record, point: Point) -> None:
    state.stale[state.stale_count] = point
    state.stale_count += not state.is_stale[point]
    state.is_stale[point] = True


@inline
def _update_odds(state: Record, factors: Array, point: Point) -> None:
    shape = patterns.shape_at(state.board, point)
    for colour in (BLACK, WHITE):
        odds = 0
        if patterns.is_sensible(state.board, point, colour):
            seen = patterns.seen_by(colour, shape)
            odds = _integer_odds(_UNIT_ODDS * factors[seen] * factors[patterns.cross_of(seen)])
        _set_odds(state, colour - BLACK, point, odds)


@inline
def _set_odds(state: Record, side: int, point: Point, odds: int) -> None:
    row = np.uint8(side)
    state.sums[row, np.uint16(point) // np.uint16(_BUCKET)] += odds - state.odds[row, point]
    state.odds[row, point] = odds


@inline
def _integer_odds(odds: float) -> int:
    return int(min(odds, _MAX_ODDS)) + 1


@inline
def _buckets(state: Record) -> int:
    return int(state.board.span + _BUCKET - 1) // _BUCKET
