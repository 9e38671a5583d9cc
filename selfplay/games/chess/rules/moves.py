"""The legal moves of a board. Checks and pins are found first, so no move is tried out."""

from typing import NamedTuple

import numpy as np

from goleague.selfplay.core.colours import WHITE
from goleague.selfplay.core.jit import Array, Record, helper, inline
from goleague.selfplay.games.chess.rules.bitboards import (
    BACK_RANKS,
    EMPTY,
    FULL,
    Bits,
    between,
    bishop_attacks,
    bit,
    count,
    forward,
    has,
    king_attacks,
    line_through,
    lowest,
    pawn_attacks,
    rook_attacks,
    span,
    without_lowest,
)
from goleague.selfplay.games.chess.rules.board import (
    attackers,
    attacks_from,
    castled_squares,
    checkers,
    join_move,
    king_square,
    opponent,
    piece_on,
    split_move,
)
from goleague.selfplay.games.chess.rules.notation import BISHOP, KNIGHT, PAWN, QUEEN, ROOK


class KingSafety(NamedTuple):
    """What the mover's king allows its other pieces to do."""

    king: int
    allowed: Bits
    """The squares on which a move ends any check. Without a check, that is all of them."""
    pinned: Bits


@helper
def king_safety(board: Record) -> KingSafety:
    king, checks = king_square(board, board.to_play), checkers(board, board.to_play)
    allowed = FULL
    if checks:
        allowed = EMPTY if without_lowest(checks) else checks | between(king, lowest(checks))
    return KingSafety(king, allowed, pinned_pieces(board, board.to_play))


@helper
def pinned_pieces(board: Record, colour: int) -> Bits:
    king, pieces, theirs = king_square(board, colour), board.pieces, board.sides[opponent(colour)]
    pinners = bishop_attacks(king, theirs) & (pieces[BISHOP] | pieces[QUEEN])
    pinners = (pinners | rook_attacks(king, theirs) & (pieces[ROOK] | pieces[QUEEN])) & theirs
    pinned = EMPTY
    while pinners:
        blockers = between(king, lowest(pinners)) & board.sides[0]
        if not without_lowest(blockers):
            pinned |= blockers
        pinners = without_lowest(pinners)
    return pinned


@helper
def legal_targets(board: Record, origin: int, safety: KingSafety) -> Bits:
    """Return the targets of the legal moves of the mover's piece on this square."""
    us, occupied = board.to_play, board.sides[0]
    if origin == safety.king:
        return _king_steps(board, origin) | _castling_targets(board, safety)
    allowed = safety.allowed
    if has(safety.pinned, origin):
        allowed &= line_through(safety.king, origin)
    piece = piece_on(board, origin)
    if piece != PAWN:
        return np.uint64(attacks_from(piece, us, origin, occupied) & allowed & ~board.sides[us])
    steps = forward(bit(origin), us) & ~occupied
    if origin >> 3 == (1 if us == WHITE else 6):
        steps |= forward(steps, us) & ~occupied
    attacks = pawn_attacks(bit(origin), us)
    targets: Bits = (steps | attacks & board.sides[opponent(us)]) & allowed
    if attacks & board.en_passant and _may_take_en_passant(board, origin):
        targets |= board.en_passant
    return targets


@helper
def write_legal_moves(board: Record, moves: Array) -> int:
    """Write the legal moves in ascending order, and return how many there are."""
    safety, origins, total = king_safety(board), board.sides[board.to_play], 0
    while origins:
        origin, origins = lowest(origins), without_lowest(origins)
        targets = legal_targets(board, origin, safety)
        promotes = _promotes(board, origin, targets)
        while targets:
            for promotion in range(KNIGHT if promotes else 0, QUEEN + 1 if promotes else 1):
                moves[total] = join_move(origin, lowest(targets), promotion)
                total += 1
            targets = without_lowest(targets)
    return total


@helper
def count_legal_moves(board: Record) -> int:
    safety, origins, total = king_safety(board), board.sides[board.to_play], 0
    while origins:
        origin, origins = lowest(origins), without_lowest(origins)
        targets = legal_targets(board, origin, safety)
        total += count(targets) * (4 if _promotes(board, origin, targets) else 1)
    return total


@helper
def has_legal_move(board: Record) -> bool:
    safety = king_safety(board)
    origins = board.sides[board.to_play] ^ bit(safety.king)  # The king's moves cost the most.
    while origins:
        if legal_targets(board, lowest(origins), safety):
            return True
        origins = without_lowest(origins)
    return bool(legal_targets(board, safety.king, safety))


@helper
def is_legal(board: Record, move: int) -> bool:
    origin, target, promotion = split_move(int(np.int64(move)))
    if origin > 63 or not has(board.sides[board.to_play], origin):
        return False
    if not has(legal_targets(board, origin, king_safety(board)), target):
        return False
    return KNIGHT <= promotion <= QUEEN if _promotes(board, origin, bit(target)) else promotion == 0


@helper
def legal_en_passant(board: Record) -> Bits:
    """Return the en passant square if a pawn may really take there, since only then it counts."""
    us = board.to_play
    takers = pawn_attacks(board.en_passant, opponent(us)) & board.pieces[PAWN] & board.sides[us]
    while takers:
        if _may_take_en_passant(board, lowest(takers)):
            return np.uint64(board.en_passant)
        takers = without_lowest(takers)
    return EMPTY


@inline
def castling_target(king: int, rook: int) -> int:
    """Return the target of the move that castles, as `notation` explains it."""
    is_usual = king & 7 == 4 and (rook & 7 == 0 or rook & 7 == 7)
    return castled_squares(king, rook)[0] if is_usual else rook


@inline
def _promotes(board: Record, origin: int, targets: Bits) -> bool:
    return bool(targets & BACK_RANKS) and has(board.pieces[PAWN], origin)


@helper
def _may_take_en_passant(board: Record, origin: int) -> bool:
    """Two pawns leave their squares at once, so the king is looked at afresh."""
    us = board.to_play
    changed = bit(origin) | board.en_passant | forward(board.en_passant, opponent(us))
    return not attackers(board, king_square(board, us), opponent(us), board.sides[0] ^ changed)


@inline
def _king_steps(board: Record, king: int) -> Bits:
    steps = king_attacks(bit(king)) & ~board.sides[board.to_play]
    return np.uint64(steps & ~_attacked_among(board, steps, board.sides[0] ^ bit(king)))


@inline
def _castling_targets(board: Record, safety: KingSafety) -> Bits:
    king, targets = safety.king, EMPTY
    rooks = board.castling & board.sides[board.to_play] if safety.allowed == FULL else EMPTY
    while rooks:
        rook, rooks = lowest(rooks), without_lowest(rooks)
        king_target, rook_target = castled_squares(king, rook)
        path, others = span(king, king_target), board.sides[0] ^ bit(king) ^ bit(rook)
        is_clear = not (path | span(rook, rook_target)) & others
        if is_clear and not _attacked_among(board, path, others):
            targets |= bit(castling_target(king, rook))
    return targets


@helper
def _attacked_among(board: Record, squares: Bits, occupied: Bits) -> Bits:
    """Return those of the squares that the mover's opponent attacks."""
    attacked = EMPTY
    while squares:
        if attackers(board, lowest(squares), opponent(board.to_play), occupied):
            attacked |= bit(lowest(squares))
        squares = without_lowest(squares)
    return attacked
