"""How squares, pieces and moves are numbered, and how UCI writes them.

Squares count from a1 = 0 through h1 = 7 to h8 = 63. A move is `origin << 9 | target << 3 |
promotion`, where the promotion is a piece, or 0 for none.

With the king on the e-file and the rook in its corner, castling is the king's two steps, as in
e1g1. Any other castling, which only Chess960 has, is the king's move onto its rook. So each move
has one number, whichever of the two games it is played in.
"""

import re

PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING = range(6)
PIECE_LETTERS = "pnbrqk"
FILES = "abcdefgh"
SQUARE_NAMES = tuple(file + rank for rank in "12345678" for file in FILES)

START_FEN = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
MAX_MOVES = 512
"""A game that we play is drawn after this many plies, as in the AlphaZero paper."""
MAX_LEGAL = 218
POLICY_PLANES = 73

ENDINGS = (
    *("unknown", "checkmate", "stalemate", "repetition"),
    *("fifty moves", "insufficient material", "move cap"),
)
UNFINISHED, CHECKMATE, STALEMATE, REPETITION, FIFTY_MOVES, NO_MATERIAL, MOVE_CAP = range(7)

_UCI_MOVE = re.compile(r"([a-h][1-8])([a-h][1-8])([nbrq]?)")


def join_move(origin: int, target: int, promotion: int = 0) -> int:
    return origin << 9 | target << 3 | promotion


def split_move(move: int) -> tuple[int, int, int]:
    """Return a move's origin, its target, and the piece that it promotes to or else 0."""
    return move >> 9, move >> 3 & 63, move & 7


def parse_uci(text: str) -> int:
    """Raises ValueError for text that is not a move such as e2e4 or e7e8q."""
    if not (match := _UCI_MOVE.fullmatch(text.lower())):
        raise ValueError(f"{text[:40]!r} is not a move such as e2e4 or e7e8q")
    origin, target, promotion = match.groups()
    piece = PIECE_LETTERS.index(promotion) if promotion else 0
    return join_move(SQUARE_NAMES.index(origin), SQUARE_NAMES.index(target), piece)


def format_uci(move: int) -> str:
    origin, target, promotion = split_move(move)
    letter = PIECE_LETTERS[promotion] if promotion else ""
    return SQUARE_NAMES[origin] + SQUARE_NAMES[target] + letter
