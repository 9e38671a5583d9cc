"""The pieces and rights that a FEN holds, what is attacked, and how a move changes them."""

import numpy as np

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.jit import Record, helper, inline, record
from goleague.selfplay.games.chess.rules import notation
from goleague.selfplay.games.chess.rules.bitboards import (
    DARK_SQUARES,
    EMPTY,
    Bits,
    bishop_attacks,
    bit,
    count,
    has,
    king_attacks,
    knight_attacks,
    lowest,
    pawn_attacks,
    rank_of,
    rook_attacks,
    without_lowest,
)
from goleague.selfplay.games.chess.rules.notation import BISHOP, KING, KNIGHT, PAWN, QUEEN, ROOK

NO_PIECE = -1
_PIECE_VALUES = (1, 3, 3, 5, 9)

BOARD = record(
    pieces=(np.uint64, 6),  # From PAWN to KING, of both colours.
    sides=(np.uint64, 3),  # All the pieces, then Black's, then White's.
    castling=np.uint64,  # The rooks that may still castle.
    en_passant=np.uint64,  # The square that a pawn has just passed, whether or not it is attacked.
    to_play=np.int32,
    quiet_plies=np.int32,  # Since the last capture or move of a pawn.
    move_number=np.int32,  # As in a FEN: from 1, and raised after Black's move.
    occurrences=np.int32,  # How often the game has had this board. Only a position counts them.
)

join_move, split_move = inline(notation.join_move), inline(notation.split_move)


@inline
def opponent(colour: int) -> int:
    return BLACK + WHITE - colour


@inline
def king_square(board: Record, colour: int) -> int:
    return lowest(board.pieces[KING] & board.sides[colour])


@inline
def piece_on(board: Record, square: int) -> int:
    for piece in range(6):
        if has(board.pieces[piece], square):
            return piece
    return NO_PIECE


@helper
def attackers(board: Record, square: int, colour: int, occupied: Bits) -> Bits:
    """Return the pieces of a colour that would attack a square, with these squares occupied."""
    pieces, target = board.pieces, bit(square)
    found = pawn_attacks(target, opponent(colour)) & pieces[PAWN]
    found |= knight_attacks(target) & pieces[KNIGHT] | king_attacks(target) & pieces[KING]
    found |= bishop_attacks(square, occupied) & (pieces[BISHOP] | pieces[QUEEN])
    found |= rook_attacks(square, occupied) & (pieces[ROOK] | pieces[QUEEN])
    return np.uint64(found & board.sides[colour] & occupied)


@inline
def checkers(board: Record, colour: int) -> Bits:
    """Return the pieces that give check to the king of this colour."""
    return attackers(board, king_square(board, colour), opponent(colour), board.sides[0])


@helper
def attacks_from(piece: int, colour: int, square: int, occupied: Bits) -> Bits:
    if piece == PAWN:
        return pawn_attacks(bit(square), colour)
    if piece == KNIGHT:
        return knight_attacks(bit(square))
    if piece == KING:
        return king_attacks(bit(square))
    diagonal = EMPTY if piece == ROOK else bishop_attacks(square, occupied)
    return diagonal if piece == BISHOP else diagonal | rook_attacks(square, occupied)


@inline
def castling_rook(board: Record, origin: int, target: int) -> int:
    """Return the square of the rook with which this move of the king castles, or else -1."""
    if has(board.sides[board.to_play], target):
        return target
    if abs(target - origin) == 2:
        return origin + 3 if target > origin else origin - 4
    return -1


@inline
def castled_squares(king: int, rook: int) -> tuple[int, int]:
    """Return where the king and the rook stand after castling."""
    corner = king & 56
    return (corner + 6, corner + 5) if rook > king else (corner + 2, corner + 3)


@helper
def make_move(board: Record, move: int) -> None:
    """Play a legal move."""
    origin, target, promotion = split_move(int(np.int64(move)))
    us, piece, passed = board.to_play, piece_on(board, origin), board.en_passant
    board.quiet_plies = 0 if piece == PAWN else board.quiet_plies + 1
    board.en_passant = EMPTY
    rook = castling_rook(board, origin, target) if piece == KING else -1
    _toggle(board, piece, us, origin)
    if rook >= 0:
        target, rook_target = castled_squares(origin, rook)
        _toggle(board, ROOK, us, rook)
        _toggle(board, ROOK, us, rook_target)
    elif has(board.sides[opponent(us)], target):
        _toggle(board, piece_on(board, target), opponent(us), target)
        board.quiet_plies = 0
    elif piece == PAWN and has(passed, target):
        _toggle(board, PAWN, opponent(us), target ^ 8)
    elif piece == PAWN and abs(target - origin) == 16:
        board.en_passant = bit(target ^ 8)
    _toggle(board, promotion if promotion else piece, us, target)
    board.castling &= ~(bit(origin) | bit(target))
    if piece == KING:
        board.castling &= ~rank_of(0 if us == WHITE else 56)
    board.move_number += us == BLACK
    board.to_play = opponent(us)


@inline
def _toggle(board: Record, piece: int, colour: int, square: int) -> None:
    board.pieces[piece] ^= bit(square)
    board.sides[colour] ^= bit(square)
    board.sides[0] ^= bit(square)


@inline
def lacks_material(board: Record) -> bool:
    """Return whether there is at most one knight, or only bishops on squares of one colour."""
    others, bishops = board.sides[0] ^ board.pieces[KING], board.pieces[BISHOP]
    if others == bishops:
        return not (bishops & DARK_SQUARES and bishops & ~DARK_SQUARES)
    return bool(others == board.pieces[KNIGHT] and not without_lowest(others))


@helper
def material_lead(board: Record) -> int:
    """Return how many pawns' worth of pieces the side to move is ahead."""
    lead, ours = 0, board.sides[board.to_play]
    for piece in range(5):
        pieces = board.pieces[piece]
        lead += _PIECE_VALUES[piece] * (count(pieces & ours) - count(pieces & ~ours))
    return lead
