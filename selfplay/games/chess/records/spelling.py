"""One move as bytes of text: standard algebraic notation, and other spellings that files use."""

from goleague.selfplay.core.jit import Array, Record, helper, inline
from goleague.selfplay.core.record_scanning import LOWER_CASE, byte_at, is_digit, is_letter
from goleague.selfplay.games.chess.rules.bitboards import (
    BACK_RANKS,
    EMPTY,
    FULL,
    Bits,
    bit,
    file_of,
    has,
    king_attacks,
    lowest,
    rank_of,
    without_lowest,
)
from goleague.selfplay.games.chess.rules.board import (
    NO_PIECE,
    castling_rook,
    checkers,
    join_move,
    king_square,
    piece_on,
    split_move,
)
from goleague.selfplay.games.chess.rules.moves import (
    castling_target,
    has_legal_move,
    king_safety,
    legal_targets,
)
from goleague.selfplay.games.chess.rules.notation import KING, KNIGHT, PAWN, QUEEN

NOT_A_MOVE, ILLEGAL, AMBIGUOUS = -1, -2, -3
"""What `read_move` returns in place of a move."""
LONGEST_SAN = 7

_LETTERS = tuple(b"PNBRQK")
_A, _B, _E, _H, _P, _X, _ONE, _EIGHT = b"abehpx18"
_OH, _DASH, _DOT, _EQUALS, _PLUS, _HASH, _AT = b"O-.=+#@"
_CASTLING_LETTERS = tuple(b"O0o")
_FIGURINE_PREFIX, _WHITE_KING = 0x99, 0x94  # The last two bytes of ♔ in UTF-8. ♕♖♗♘♙♚... follow.


@helper
def read_move(board: Record, text: Array, begin: int, end: int) -> int:
    """Return the legal move that a word means, in SAN, long algebraic or UCI's notation."""
    if text[begin] in _CASTLING_LETTERS:
        return _read_castling(board, text, begin, end)
    piece, promotion, origins, file, rank = NO_PIECE, 0, FULL, -1, -1
    for at in range(begin, end):
        byte = byte_at(text, at)
        following = byte_at(text, at + 1) if at + 1 < end else 0
        has_square, named = file >= 0 and rank >= 0, _piece_at(text, at, begin)
        if has_square and byte == _E and following in (_DOT, _P):
            break  # The rest is "e.p."
        if _A <= byte <= _H and not (has_square and byte == _B and not is_digit(following)):
            origins &= _squares_on(file, rank)
            file, rank = byte - _A, -1
        elif _ONE <= byte <= _EIGHT and rank < 0:
            rank = byte - _ONE
        elif named != NO_PIECE:
            if has_square and not promotion and KNIGHT <= named <= QUEEN:
                promotion = named
            elif piece == NO_PIECE and file < 0:
                piece = named
            elif at == begin or text[at - 1] != _X:  # Otherwise it is what is taken: Nf3xPe5.
                return NOT_A_MOVE
        elif is_digit(byte) or byte == _AT or (is_letter(byte) and byte | LOWER_CASE != _X):
            return NOT_A_MOVE
        elif at == begin and following != _FIGURINE_PREFIX:
            return NOT_A_MOVE  # An unknown sign for a piece must not make a pawn's move.
    if file < 0 or rank < 0:
        return NOT_A_MOVE
    return _only_move(board, piece, origins, 8 * rank + file, promotion)


@inline
def _squares_on(file: int, rank: int) -> Bits:
    """Either may be -1, for any."""
    squares = file_of(file) if file >= 0 else FULL
    return squares & rank_of(8 * rank) if rank >= 0 else squares


@inline
def _piece_at(text: Array, at: int, begin: int) -> int:
    byte = byte_at(text, at)
    if at > begin and text[at - 1] == _FIGURINE_PREFIX and _WHITE_KING <= byte < _WHITE_KING + 12:
        return KING - (byte - _WHITE_KING) % 6
    for piece in range(6):
        if byte | LOWER_CASE == _LETTERS[piece] | LOWER_CASE:
            return piece
    return NO_PIECE


@helper
def _only_move(board: Record, piece: int, origins: Bits, target: int, promotion: int) -> int:
    """`origins` are the squares that the word allows. Without a piece, all but one mean a pawn."""
    is_from_square, ours = not without_lowest(origins), board.sides[board.to_play]
    if piece == NO_PIECE and is_from_square and origins & ours:
        piece = piece_on(board, lowest(origins))
    elif piece in (NO_PIECE, PAWN):
        piece, origins = PAWN, file_of(target) if origins == FULL else origins
    if piece == KING and is_from_square and has(board.castling & ours, target):
        target = castling_target(king_square(board, board.to_play), target)
    elif piece == KING and not is_from_square:
        origins &= king_attacks(bit(target)) if not has(ours, target) else EMPTY
    if (piece == PAWN and has(BACK_RANKS, target)) != (promotion != 0):
        return ILLEGAL
    origins = _able_to_reach(board, origins & ours & board.pieces[piece], target)
    if not origins:
        return ILLEGAL
    return AMBIGUOUS if without_lowest(origins) else join_move(lowest(origins), target, promotion)


@helper
def _able_to_reach(board: Record, origins: Bits, target: int) -> Bits:
    safety, able = king_safety(board), EMPTY
    while origins:
        if has(legal_targets(board, lowest(origins), safety), target):
            able |= bit(lowest(origins))
        origins = without_lowest(origins)
    return able


@helper
def _read_castling(board: Record, text: Array, begin: int, end: int) -> int:
    letters = 0
    for at in range(begin, end):
        if text[at] in _CASTLING_LETTERS:
            letters += 1
        elif is_letter(text[at]) or is_digit(text[at]):
            return NOT_A_MOVE
    if not 2 <= letters <= 3:
        return NOT_A_MOVE
    king, rooks = king_square(board, board.to_play), board.castling & board.sides[board.to_play]
    while rooks:
        rook, rooks = lowest(rooks), without_lowest(rooks)
        target = castling_target(king, rook)
        if (rook > king) == (letters == 2) and _able_to_reach(board, bit(king), target):
            return join_move(king, target, 0)
    return ILLEGAL


@helper
def write_move(board: Record, move: int, text: Array, at: int) -> int:
    """Write a legal move in SAN, without its sign of check, and return where it ends."""
    origin, target, promotion = split_move(move)
    piece = piece_on(board, origin)
    rook = castling_rook(board, origin, target) if piece == KING else -1
    if rook >= 0:
        for index in range(3 if rook > origin else 5):
            at = _put(text, at, _DASH if index % 2 else _OH)
        return at
    if piece == PAWN:
        needs_file = takes = origin & 7 != target & 7
        needs_rank = False
    else:
        others = board.pieces[piece] & board.sides[board.to_play] ^ bit(origin)
        rivals, takes = _able_to_reach(board, others, target), has(board.sides[0], target)
        needs_rank = bool(rivals & file_of(origin))
        needs_file = bool(rivals & rank_of(origin)) or (bool(rivals) and not needs_rank)
        at = _put(text, at, _LETTERS[piece])
    at = _put(text, at, _A + (origin & 7)) if needs_file else at
    at = _put(text, at, _ONE + (origin >> 3)) if needs_rank else at
    at = _put(text, at, _X) if takes else at
    at = _put(text, _put(text, at, _A + (target & 7)), _ONE + (target >> 3))
    return _put(text, _put(text, at, _EQUALS), _LETTERS[promotion]) if promotion else at


@helper
def write_check(board: Record, text: Array, at: int) -> int:
    """Write + or # if the move that led to this board needs it, and return where it ends."""
    if not checkers(board, board.to_play):
        return at
    return _put(text, at, _PLUS if has_legal_move(board) else _HASH)


@inline
def _put(text: Array, at: int, byte: int) -> int:
    text[at] = byte
    return at + 1
