"""How squares, pieces and moves are numbered, and how USI writes them.

Squares count as a diagram is read, with sente at the bottom: 9a is 0, 1a is 8 and 1i is 80. Sente
is Black, and gote is White. A *kind* is one of the 14 that either side may have, and a *piece* is a
kind with its colour. A move is `origin << 8 | target << 1 | promotes`, where the origin of a drop
is `HAND` plus the kind.
"""

import re

PAWN, LANCE, KNIGHT, SILVER, BISHOP, ROOK, GOLD, KING = range(8)
PROMOTED = 8
"""Promotion adds this to any kind before GOLD."""
KINDS, HAND_KINDS = 14, 7
KIND_NAMES = ("P", "L", "N", "S", "B", "R", "G", "K", "+P", "+L", "+N", "+S", "+B", "+R")
FULL_SET = (18, 4, 4, 4, 2, 2, 4, 2)
"""How many there are of each unpromoted kind."""
EMPTY = 0

SQUARES = HAND = 81
SQUARE_NAMES = tuple(file + rank for rank in "abcdefghi" for file in "987654321")

START_SFEN = "lnsgkgsnl/1r5b1/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL b - 1"
MAX_MOVES = 512
"""A game that we play is drawn after this many plies, as in the AlphaZero paper."""
MAX_LEGAL = 593
POLICY_PLANES = 139

ENDINGS = (
    *("unknown", "checkmate", "no legal move", "repetition"),
    *("perpetual check", "declaration", "move cap"),
)
UNFINISHED, CHECKMATE, NO_MOVE, REPETITION, PERPETUAL_CHECK, DECLARATION, MOVE_CAP = range(7)

_USI_MOVE = re.compile(r"([1-9][a-i])([1-9][a-i])(\+?)|([plnsbrg])\*([1-9][a-i])")


def join_piece(colour: int, kind: int) -> int:
    return colour << 4 | kind


def colour_of(piece: int) -> int:
    """Return 0 for EMPTY."""
    return piece >> 4


def kind_of(piece: int) -> int:
    return piece & 15


def join_move(origin: int, target: int, promotes: int = 0) -> int:
    return origin << 8 | target << 1 | promotes


def split_move(move: int) -> tuple[int, int, int]:
    """Return a move's origin, its target, and 1 if it promotes or else 0."""
    return move >> 8, move >> 1 & 127, move & 1


def parse_usi(text: str) -> int:
    """Raises ValueError for text that is not a move such as 7g7f, 8h2b+ or P*5e."""
    if not (match := _USI_MOVE.fullmatch(text.lower())):
        raise ValueError(f"{text[:40]!r} is not a move such as 7g7f, 8h2b+ or P*5e")
    origin, target, promotion, dropped, onto = match.groups()
    if dropped:
        return join_move(HAND + KIND_NAMES.index(dropped.upper()), SQUARE_NAMES.index(onto))
    return join_move(SQUARE_NAMES.index(origin), SQUARE_NAMES.index(target), len(promotion))


def format_usi(move: int) -> str:
    origin, target, promotes = split_move(move)
    if origin >= HAND:
        return f"{KIND_NAMES[origin - HAND]}*{SQUARE_NAMES[target]}"
    return SQUARE_NAMES[origin] + SQUARE_NAMES[target] + "+" * promotes
