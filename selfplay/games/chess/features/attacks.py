"""The inputs of the `fast` recipe, which show what a small network could not work out in time.

The board is seen from the mover's side, as in the policy. In each pair, the mover comes first.

    planes 0 to 11    each side's pieces, from pawn to king
    12 to 23          the squares that each of those kinds attacks
    24, 25            the squares that each side attacks twice or more
    26, 27            the origin and the target of the last move
    28                the rooks that may castle, and any en passant square
    29                the pieces that are pinned to their king
    30                the squares on which a piece of the mover, other than a pawn, would give check
    31                ones

The features are the mover's lead in each kind of piece, the share of the pieces that is left, the
quiet plies over 100, and whether the position has occurred before and whether it is check.
"""

from typing import Any

from goleague.selfplay.core.encoder import DeviceEncoder
from goleague.selfplay.core.jit import Array, Record, helper, inline
from goleague.selfplay.core.kernel_encoder import KernelEncoder
from goleague.selfplay.games.chess.features.planes import clear, fill, mark
from goleague.selfplay.games.chess.rules.bitboards import (
    EMPTY,
    count,
    lowest,
    without_lowest,
)
from goleague.selfplay.games.chess.rules.board import (
    attacks_from,
    checkers,
    king_square,
    opponent,
)
from goleague.selfplay.games.chess.rules.moves import legal_en_passant, pinned_pieces
from goleague.selfplay.games.chess.rules.notation import KING, PAWN
from goleague.selfplay.games.chess.rules.position import board_of, earlier_board

_ATTACKS, _TWICE, _LAST_MOVE, _RIGHTS, _PINNED, _CHECKS, _ONES = 12, 24, 26, 28, 29, 30, 31


@helper
def encode_attacks(
    position: Record, symmetry: Any, planes: Array, features: Array, workspaces: Any, thread: int
) -> None:
    board = board_of(position)
    us, them = board.to_play, opponent(board.to_play)
    clear(planes)
    for side in range(2):
        _mark_side(planes, board, side)
    if position.move_count:
        before, after = earlier_board(position, 1).sides[them], board.sides[them]
        mark(planes, _LAST_MOVE, before & ~after, us)
        mark(planes, _LAST_MOVE + 1, after & ~before, us)
    mark(planes, _RIGHTS, board.castling | legal_en_passant(board), us)
    mark(planes, _PINNED, pinned_pieces(board, us) | pinned_pieces(board, them), us)
    fill(planes, _ONES, 1)
    for piece in range(KING):
        pieces = board.pieces[piece]
        lead = count(pieces & board.sides[us]) - count(pieces & board.sides[them])
        features[piece] = lead / 2 if piece == PAWN else lead
    features[5], features[6] = count(board.sides[0]) / 32, board.quiet_plies / 100
    features[7], features[8] = board.occurrences > 1, checkers(board, us) != EMPTY


@inline
def _mark_side(planes: Array, board: Record, side: int) -> None:
    """Mark the pieces and the attacks of the mover, which is side 0, or of its opponent."""
    us, occupied = board.to_play, board.sides[0]
    colour, once, twice = opponent(us) if side else us, EMPTY, EMPTY
    for piece in range(6):
        pieces, attacked = board.pieces[piece] & board.sides[colour], EMPTY
        mark(planes, 6 * side + piece, pieces, us)
        while pieces:
            attacks = attacks_from(piece, colour, lowest(pieces), occupied)
            attacked, once, twice = attacked | attacks, once | attacks, twice | once & attacks
            pieces = without_lowest(pieces)
        mark(planes, _ATTACKS + 6 * side + piece, attacked, us)
        if side == 0 and PAWN < piece < KING:
            checks = attacks_from(piece, us, king_square(board, opponent(us)), occupied)
            mark(planes, _CHECKS, checks & attacked & ~board.sides[us], us)
    mark(planes, _TWICE + side, twice, us)


class AttacksEncoder(KernelEncoder):
    """The pieces, what they attack, and the balance of material."""

    name, size, planes, features, is_binary = "attacks", 8, 32, 9, True
    on_device = DeviceEncoder(encode_attacks)
