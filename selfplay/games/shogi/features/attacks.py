"""The inputs of the `fast` recipe, which show what a small network could not work out in time.

The board is seen from the mover's side, as in the policy. In each pair, the mover comes first.

    planes 0 to 19    each side's pawns, lances, knights, silvers, bishops, rooks, pieces that move
                      as a gold, king, horses and dragons
    20 to 29          the squares that each side attacks with a pawn; a lance or a knight; a silver
                      or a gold; a bishop or a rook, promoted or not; and its king
    30 to 35          the squares that each side attacks once or more, twice or more, and more still
    36                the promoted pieces that move as a gold
    37                the target of the last move
    38                the pieces that are pinned to their king
    39 to 44          the squares from which the mover's pawn or lance, knight, silver, bishop, rook
                      and gold would give check
    45                the files on which the opponent could drop a pawn
    46                the mover's promotion zone
    47                ones

The features are, for each side and each kind, whether it is in hand and how many are, as a share of
the set. Then come the mover's lead in material over 20 pawns, and whether the position has occurred
before and whether it is check.
"""

from typing import Any

import numpy as np

from goleague.selfplay.core.encoder import DeviceEncoder
from goleague.selfplay.core.jit import Array, Record, helper, inline
from goleague.selfplay.core.kernel_encoder import KernelEncoder
from goleague.selfplay.games.shogi.rules.board import (
    colour_of,
    join_piece,
    kind_of,
    material_lead,
    opponent,
    pin_direction,
    split_move,
)
from goleague.selfplay.games.shogi.rules.geometry import (
    DIRECTION_COUNTS,
    DIRECTIONS_OF,
    NEIGHBOURS,
    NO_DIRECTION,
    OFF_BOARD,
    REACH,
)
from goleague.selfplay.games.shogi.rules.notation import (
    EMPTY,
    FULL_SET,
    GOLD,
    HAND_KINDS,
    KING,
    LANCE,
    MAX_MOVES,
    PAWN,
    SQUARES,
)
from goleague.selfplay.games.shogi.rules.policy import seen_by
from goleague.selfplay.games.shogi.rules.position import board_of

_ATTACKS, _ATTACK_COUNTS, _PROMOTED, _LAST_MOVE, _PINNED, _CHECKS = 20, 30, 36, 37, 38, 39
_OPEN_FILES, _ZONE, _ONES, _PLANES = 45, 46, 47, 48
_PIECE_PLANES = np.array([0, 1, 2, 3, 4, 5, 6, 7, 6, 6, 6, 6, 8, 9], np.uint8)
_ATTACK_PLANES = np.array([0, 1, 1, 2, 3, 3, 2, 4, 2, 2, 2, 2, 3, 3], np.uint8)
"""Both are by kind."""


@helper
def encode_attacks(
    position: Record, symmetry: Any, planes: Array, features: Array, workspaces: Any, thread: int
) -> None:
    board = board_of(position)
    us, them = board.to_play, opponent(board.to_play)
    open_files = ~np.int64(board.pawn_files[them]) if board.hands[them, PAWN] else 0
    for square in range(SQUARES):
        for plane in range(_PLANES):
            planes[square, plane] = 0
        planes[square, _OPEN_FILES] = open_files >> seen_by(us, square) % 9 & 1
        planes[square, _ZONE], planes[square, _ONES] = square < 27, 1
    for square in range(SQUARES):
        if board.squares[square] != EMPTY:
            _mark_piece(planes, board, square)
    for kind in range(LANCE, KING):
        # A piece gives check from where its like would go, if the opposing king were one.
        _mark_reach(
            planes, _CHECKS + kind - LANCE, board, join_piece(them, kind), board.kings[them]
        )
    if 0 < position.move_count <= MAX_MOVES:
        _, target, _ = split_move(int(np.int64(position.moves[position.move_count - 1])))
        planes[seen_by(us, target), _LAST_MOVE] = 1
    for kind in range(HAND_KINDS):
        for side in range(2):
            held = board.hands[them if side else us, kind]
            features[4 * kind + 2 * side] = held > 0
            features[4 * kind + 2 * side + 1] = held / FULL_SET[kind]
    features[28] = material_lead(board) / 20
    features[29], features[30] = board.occurrences > 1, board.checks > 0


@inline
def _mark_piece(planes: Array, board: Record, square: int) -> None:
    us, piece = board.to_play, board.squares[square]
    kind, side, place = kind_of(piece), int(colour_of(piece) != us), seen_by(us, square)
    planes[place, 10 * side + _PIECE_PLANES[kind]] = 1
    planes[place, _PROMOTED] = kind != GOLD and _PIECE_PLANES[kind] == GOLD
    planes[place, _PINNED] = pin_direction(board, square) != NO_DIRECTION
    plane, counts = _ATTACKS + 5 * side + _ATTACK_PLANES[kind], _ATTACK_COUNTS + 3 * side
    _mark_reach(planes, plane, board, piece, square, counts)


@inline
def _mark_reach(
    planes: Array, plane: int, board: Record, piece: int, origin: int, counts: int = 0
) -> None:
    """Mark what the piece would attack, and count the attacks in the three planes from `counts`."""
    for index in range(DIRECTION_COUNTS[piece]):
        direction, target = DIRECTIONS_OF[piece, index], int(np.int64(origin))
        for _ in range(REACH[piece, direction]):
            target = int(np.int64(NEIGHBOURS[target, direction]))
            if target == OFF_BOARD:
                break
            place = seen_by(board.to_play, target)
            planes[place, plane] = 1
            if counts:
                planes[place, counts + 2] = planes[place, counts + 1]
                planes[place, counts + 1], planes[place, counts] = planes[place, counts], 1
            if board.squares[target] != EMPTY:
                break


class ShogiAttacksEncoder(KernelEncoder):
    """The pieces, what they attack, and the hands."""

    name, size, planes, features, is_binary = "attacks", 9, _PLANES, 31, True
    on_device = DeviceEncoder(encode_attacks)
