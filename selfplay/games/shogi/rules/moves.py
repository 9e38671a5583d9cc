"""The legal moves of a board."""

import numpy as np

from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.jit import Array, Record, helper, inline
from goleague.selfplay.games.shogi.rules.board import (
    NOWHERE,
    attacker,
    colour_of,
    first_piece,
    is_attacked,
    is_between,
    join_move,
    join_piece,
    kind_of,
    opponent,
    pin_direction,
    reaches,
    split_move,
)
from goleague.selfplay.games.shogi.rules.geometry import (
    CAN_STAND,
    DIRECTION,
    DIRECTION_COUNTS,
    DIRECTIONS_OF,
    DISTANCE,
    IN_ZONE,
    LINES,
    NEIGHBOURS,
    NO_DIRECTION,
    REACH,
)
from goleague.selfplay.games.shogi.rules.notation import (
    EMPTY,
    GOLD,
    HAND,
    HAND_KINDS,
    KING,
    MAX_LEGAL,
    PAWN,
    SQUARES,
)


@helper
def write_legal_moves(board: Record, moves: Array | None) -> int:
    """Write the legal moves in ascending order, unless `moves` is None. Returns their number."""
    total = 0
    for origin in range(SQUARES):
        if colour_of(board.squares[origin]) == board.to_play:
            total = _add_moves_from(board, origin, moves, total)
    for kind in range(HAND_KINDS):
        if board.hands[board.to_play, kind]:
            total = _add_drops(board, kind, moves, total)
    return total


@helper
def has_legal_move(board: Record) -> bool:
    for origin in range(SQUARES):
        is_ours = colour_of(board.squares[origin]) == board.to_play
        if is_ours and _add_moves_from(board, origin, None, 0):
            return True
    return write_legal_moves(board, None) > 0


@helper
def is_legal(board: Record, move: int) -> bool:
    """`move` may be any number from 0 to 65,535."""
    origin, target, promotes = split_move(int(np.int64(move)))
    us = board.to_play
    if target >= SQUARES or origin >= HAND + HAND_KINDS:
        return False
    if origin >= HAND:
        is_held = board.hands[us, origin - HAND] > 0
        return bool(is_held and not promotes and _may_drop(board, origin - HAND, target))
    piece = board.squares[origin]
    if colour_of(piece) != us or not reaches(piece, origin, target):
        return False
    if DISTANCE[origin, target] > 1:
        obstacle = first_piece(board, origin, DIRECTION[origin, target])
        if obstacle != target and is_between(obstacle, origin, target):
            return False
    if not (_may_promote(piece, origin, target) if promotes else CAN_STAND[piece, target]):
        return False
    return _may_enter(board, origin, target, pin_direction(board, origin))


@helper
def _add_moves_from(board: Record, origin: int, moves: Array | None, total: int) -> int:
    piece, pin = board.squares[origin], pin_direction(board, origin)
    for index in range(DIRECTION_COUNTS[piece]):
        direction, target = DIRECTIONS_OF[piece, index], origin
        for _ in range(REACH[piece, direction]):
            target = int(np.int64(NEIGHBOURS[target, direction]))
            if _may_enter(board, origin, target, pin):
                if CAN_STAND[piece, target]:
                    total = _add(join_move(origin, target, 0), moves, total)
                if _may_promote(piece, origin, target):
                    total = _add(join_move(origin, target, 1), moves, total)
            if board.squares[target] != EMPTY:
                break
    return total


@helper
def _add_drops(board: Record, kind: int, moves: Array | None, total: int) -> int:
    for target in range(SQUARES):
        if _may_drop(board, kind, target):
            total = _add(join_move(HAND + kind, target, 0), moves, total)
    return total


@inline
def _add(move: int, moves: Array | None, total: int) -> int:
    """Insert a move in its place. Only a board that lacks a king could have too many."""
    if total == MAX_LEGAL:
        return total
    if moves is not None:
        index = total
        while index and moves[index - 1] > move:
            moves[index], index = moves[index - 1], index - 1
        moves[index] = move
    return total + 1


@inline
def _may_promote(piece: int, origin: int, target: int) -> bool:
    colour = colour_of(piece)
    return bool(kind_of(piece) < GOLD and (IN_ZONE[colour, origin] or IN_ZONE[colour, target]))


@inline
def _may_enter(board: Record, origin: int, target: int, pin: int) -> bool:
    """Return whether a piece that reaches the target may go there, with its king safe after."""
    us = board.to_play
    if colour_of(board.squares[target]) & us:  # The WALL has both colours.
        return False
    if origin == board.kings[us]:
        return not is_attacked(board, target, opponent(us), origin, NOWHERE)
    keeps_pin = pin == NO_DIRECTION or DIRECTION[board.kings[us], target] == pin
    return bool(keeps_pin and _answers_check(board, target))


@inline
def _answers_check(board: Record, target: int) -> bool:
    """Return whether no check would be left, with a piece other than the king on the target."""
    if board.checks == 0:
        return True
    return bool(board.checks == 1 and is_between(target, board.kings[board.to_play], board.checker))


@inline
def _may_drop(board: Record, kind: int, target: int) -> bool:
    us = board.to_play
    if board.squares[target] != EMPTY or not CAN_STAND[join_piece(us, kind), target]:
        return False
    if kind == PAWN:
        gives_check = NEIGHBOURS[target, 0 if us == BLACK else 4] == board.kings[opponent(us)]
        if board.pawn_files[us] >> target % 9 & 1 or (gives_check and _pawn_mates(board, target)):
            return False
    return _answers_check(board, target)


@helper
def _pawn_mates(board: Record, square: int) -> bool:
    """Return whether a pawn that is dropped in front of the opposing king would give mate."""
    us, them = board.to_play, opponent(board.to_play)
    king = board.kings[them]
    for direction in range(NO_DIRECTION):
        captor = attacker(board, square, direction, them, NOWHERE)
        if captor != NOWHERE and kind_of(board.squares[captor]) != KING:
            pin = pin_direction(board, captor)
            if pin == NO_DIRECTION or pin == DIRECTION[king, square]:
                return False
    for direction in range(LINES):
        escape = NEIGHBOURS[king, direction]
        is_free = not colour_of(board.squares[escape]) & them
        if is_free and not is_attacked(board, escape, us, king, square):
            return False
    return True
