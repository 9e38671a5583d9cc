"""The local patterns of the fast rollout policy, after AlphaGo's (Silver et al., 2016).

A move's logit is the sum of the weights of those that it matches:

    shape      its eight neighbours, and which of the four nearest are in atari
    cross      the same without the diagonals, which is what rare shapes fall back on
    reply      the eight neighbours of the last move, and its spot among the twelve points near that
    spot       that spot alone
    extension  it extends a chain that the last move put in atari, by its empty neighbours
    rescue     it captures a neighbour of such a chain
    recapture  it captures the last move

A code has two bits for each point, with the mover as BLACK. Points come in *rings* of four,
clockwise: from the north, from the north-east, and for spots from two steps north.
"""

import numpy as np

from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.jit import Array, Record, helper, inline, record
from goleague.selfplay.games.go.classical.models import (
    CROSSES,
    EXTENSIONS,
    PATTERNS,
    RECAPTURE,
    REPLIES,
    RESCUE,
    SPOTS,
)
from goleague.selfplay.games.go.rules.board import (
    NO_POINT,
    Point,
    count_neighbours,
    in_atari,
    is_stone,
    is_suicide,
    last_liberty,
    neighbours,
    opponent,
    point_of,
)
from goleague.selfplay.games.go.rules.playout import is_eye
from goleague.selfplay.games.go.rules.position import pass_move
from goleague.selfplay.games.go.rules.ruleset import EDGE, EMPTY
from goleague.selfplay.players.specs import LinearModel

MAX_RESPONSES = 40
RESPONSES = record(
    count=np.int64, points=(np.uint16, MAX_RESPONSES), patterns=(np.uint32, MAX_RESPONSES)
)
"""This lists the patterns that depend on the last move, each with the point that matches it."""

_ATARI_BIT, _DIAGONAL_BIT = 8, 12
_LOW_BITS, _ATARI_BITS = 0x55055, 0xF00


@inline
def is_sensible(board: Record, point: Point, colour: int) -> bool:
    """Return whether an empty point is neither an own eye nor a suicide.

    Ko is ignored, so the answer follows from the point's shape.
    """
    return count_neighbours(board, point, EMPTY) > 0 or not (
        is_eye(board, point, colour) or is_suicide(board, point, colour)
    )


@inline
def last_point(position: Record) -> Point:
    count = position.move_count
    if count == 0 or position.moves[count - 1] == pass_move(position):
        return np.uint16(NO_POINT)
    return point_of(position.board, position.moves[count - 1])


@inline
def shape_at(board: Record, point: Point) -> int:
    """Return the code of a point's shape, with Black as the mover."""
    stride, code = board.width + 1, 0
    for index, step in enumerate((-stride, 1, stride, -1)):
        beside = np.uint16(point + step)
        code |= int(board.stones[beside]) << 2 * index
        code |= (is_stone(board, beside) & in_atari(board, beside)) * (1 << _ATARI_BIT + index)
    for index, step in enumerate((1 - stride, 1 + stride, stride - 1, -1 - stride)):
        code |= int(board.stones[np.uint16(point + step)]) << _DIAGONAL_BIT + 2 * index
    return code


@inline
def seen_by(colour: int, shape: int) -> int:
    """Convert a shape with Black as the mover to the shape with `colour` as the mover."""
    if colour == BLACK:
        return shape
    return (shape & _LOW_BITS) << 1 | (shape >> 1) & _LOW_BITS | shape & _ATARI_BITS


@inline
def cross_of(shape: int) -> int:
    return CROSSES + (shape & (1 << _DIAGONAL_BIT) - 1)


@helper
def list_responses(found: Record, board: Record, last: Point, colour: int) -> None:
    """Fill `found` with the patterns that depend on the last move."""
    found.count = 0
    if not is_stone(board, last):
        return
    shape, stride = seen_by(colour, shape_at(board, last)), board.width + 1
    replies = REPLIES + 12 * (shape & 0xFF | shape >> _DIAGONAL_BIT << 8)
    ring = (-stride, 1, stride, -1)
    for index in range(4):
        step, turned = ring[index], ring[(index + 1) & 3]
        _add_spot(found, board, np.uint16(last + step), replies, index)
        _add_spot(found, board, np.uint16(last + step + turned), replies, 4 + index)
        if board.stones[np.uint16(last + step)] != EDGE:
            _add_spot(found, board, np.uint16(last + 2 * step), replies, 8 + index)
    if in_atari(board, last):
        _add_once(found, last_liberty(board, last), RECAPTURE)
    for beside in neighbours(board, last):
        if board.stones[beside] == colour and in_atari(board, beside):
            _add_escapes(found, board, beside)


@inline
def _add_spot(found: Record, board: Record, point: Point, replies: int, spot: int) -> None:
    if board.stones[point] == EMPTY:
        for pattern in (replies + spot, SPOTS + spot):
            found.points[found.count], found.patterns[found.count] = point, pattern
            found.count += 1


@helper
def _add_escapes(found: Record, board: Record, stone: Point) -> None:
    liberty, attacker = last_liberty(board, stone), opponent(board.stones[stone])
    _add_once(found, liberty, EXTENSIONS + count_neighbours(board, liberty, EMPTY))
    for _ in range(board.length[board.head[stone]]):
        for beside in neighbours(board, stone):
            if board.stones[beside] == attacker and in_atari(board, beside):
                _add_once(found, last_liberty(board, beside), RESCUE)
        stone = board.next[stone]


@inline
def _add_once(found: Record, point: Point, pattern: int) -> None:
    for index in range(found.count):
        if found.points[index] == point and found.patterns[index] == pattern:
            return
    if found.count < MAX_RESPONSES:
        found.points[found.count], found.patterns[found.count] = point, pattern
        found.count += 1


def all_weights(model: LinearModel) -> Array:
    """Return a weight for every pattern. The model has only one orientation of each."""
    weights, known = np.zeros(PATTERNS, np.float32), model.weights
    numbers = np.array(list(map(int, known)), np.int64)
    for symmetry in range(8):
        weights[image_of(numbers, symmetry)] = list(known.values())
    return weights


def image_of(numbers: Array, symmetry: int) -> Array:
    """Return the patterns that these become under a symmetry: a mirror if any, then a rotation."""
    places, turns = np.arange(4), symmetry & 3
    straight = (turns + (-places if symmetry & 4 else places)) % 4
    diagonal = (turns + (3 - places if symmetry & 4 else places)) % 4
    spots = np.concatenate([straight, 4 + diagonal, 8 + straight])

    def ring(codes: Array, first_bit: int, bits: int, order: Array) -> Array:
        moved = np.zeros_like(codes)
        for old, new in enumerate(order.tolist()):
            moved |= (codes >> first_bit + bits * old & (1 << bits) - 1) << first_bit + bits * new
        return moved

    def shape(codes: Array) -> Array:
        near = ring(codes, 0, 2, straight) | ring(codes, _ATARI_BIT, 1, straight)
        return near | ring(codes, _DIAGONAL_BIT, 2, diagonal)

    around, spot = np.divmod(numbers - REPLIES, 12)
    around = ring(around, 0, 2, straight) + ring(around, 8, 2, diagonal)
    images = {
        CROSSES: shape(numbers),
        REPLIES: CROSSES + shape(numbers - CROSSES),
        SPOTS: REPLIES + 12 * around + spots[spot],
        EXTENSIONS: SPOTS + spots[spot],
    }
    return np.select([numbers < end for end in images], list(images.values()), numbers)
