"""Boards to and from SFEN, the notation of USI."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.jit import Array, Record, blank, kernel
from goleague.selfplay.games.shogi.rules.board import (
    BOARD,
    NOWHERE,
    add_to_hand,
    find_checks,
    is_attacked,
    opponent,
    place,
)
from goleague.selfplay.games.shogi.rules.geometry import CAN_STAND, OFF_BOARD, WALL
from goleague.selfplay.games.shogi.rules.notation import (
    BISHOP,
    EMPTY,
    FULL_SET,
    GOLD,
    HAND_KINDS,
    KIND_NAMES,
    KING,
    KNIGHT,
    LANCE,
    PAWN,
    PROMOTED,
    ROOK,
    SILVER,
    SQUARE_NAMES,
    SQUARES,
    START_SFEN,
    colour_of,
    join_piece,
    kind_of,
)

HAND_ORDER = (ROOK, BISHOP, GOLD, SILVER, KNIGHT, LANCE, PAWN)
"""The order in which pieces in hand are written and shown."""

_PIECES = {
    **{name: join_piece(BLACK, kind) for kind, name in enumerate(KIND_NAMES)},
    **{name.lower(): join_piece(WHITE, kind) for kind, name in enumerate(KIND_NAMES)},
}
_LETTERS = {piece: name for name, piece in _PIECES.items()}
_PLURALS = ("pawns", "lances", "knights", "silvers", "bishops", "rooks", "golds", "kings")
_SIDES = {BLACK: "sente", WHITE: "gote"}
_HELD = re.compile(r"([1-9][0-9]?)?([PLNSBRGplnsbrg])")


def parse_sfen(text: str) -> Record:
    """Return a BOARD. Raises ValueError, with the reason, for text that is no position.

    The text may begin with `sfen` or be `startpos`, as in USI, and may lack the move's number.
    """
    fields = text.replace("startpos", START_SFEN).strip().removeprefix("sfen ").split()
    if len(fields) not in (3, 4):
        raise ValueError(
            f"an SFEN has the board, the side to move, the hands and a number, as in {START_SFEN!r}"
        )
    ranks, side, hands, number = [*fields, "1"][:4]
    if side not in ("b", "w"):
        raise ValueError(f"the side to move must be b or w, not {side[:20]!r}")
    if not re.fullmatch("[0-9]{1,6}", number):
        raise ValueError(f"{number[:20]!r} is not the number of a move")
    to_play = BLACK if side == "b" else WHITE
    return new_board(_parse_ranks(ranks), _parse_hands(hands), to_play, max(1, int(number)))


def new_board(
    squares: Sequence[int], held: Mapping[int, int], to_play: int, move_number: int = 1
) -> Record:
    """Return the BOARD with these 81 pieces, and with so many of each piece in hand.

    Raises ValueError, with the reason, if the rules do not allow it. One king may be missing.
    """
    _check_counts(squares, held)
    _check_squares(squares)
    hands = np.zeros((3, HAND_KINDS), np.int64)
    for piece, count in held.items():
        hands[colour_of(piece), kind_of(piece)] = count
    board = blank(BOARD)
    board["to_play"], board["move_number"] = to_play, move_number
    if not _set_up(board, np.array(squares, np.int64), hands):
        raise ValueError(f"{_SIDES[opponent(to_play)]} is in check, but is not to move")
    return board


def format_sfen(board: Record) -> str:
    ranks = []
    for rank in board["squares"][:SQUARES].reshape(9, 9).tolist():
        runs = ((piece, len(list(run))) for piece, run in groupby(rank))
        ranks.append("".join(_LETTERS[piece] * n if piece else str(n) for piece, n in runs))
    hands = "".join(
        (str(count) if count > 1 else "") + _LETTERS[join_piece(colour, kind)]
        for colour in (BLACK, WHITE)
        for kind in HAND_ORDER
        if (count := board["hands"][colour, kind])
    )
    side = "b" if board["to_play"] == BLACK else "w"
    return f"{'/'.join(ranks)} {side} {hands or '-'} {board['move_number']}"


def _parse_ranks(text: str) -> list[int]:
    if len(ranks := text.split("/")) != 9:
        raise ValueError(f"the board must have 9 ranks, not {len(ranks)}")
    squares = []
    for name, rank in zip("abcdefghi", ranks, strict=True):
        row = []
        for symbol in re.findall(r"\+?.", rank[:40]):
            if symbol not in _PIECES and symbol not in "123456789":
                raise ValueError(f"{symbol!r} on rank {name} is no piece")
            row += [_PIECES[symbol]] if symbol in _PIECES else [EMPTY] * int(symbol)
        if len(row) != 9:
            raise ValueError(f"rank {name} must have 9 squares, not {len(row)}")
        squares += row
    return squares


def _parse_hands(text: str) -> Counter[int]:
    if text != "-" and _HELD.sub("", text):
        raise ValueError(f"the hands must be - or such as RG2Pb, not {text[:40]!r}")
    held = Counter[int]()
    for count, letter in _HELD.findall(text):
        held[_PIECES[letter]] += int(count or 1)
    return held


def _check_counts(squares: Sequence[int], held: Mapping[int, int]) -> None:
    pieces = Counter(piece for piece in squares if piece != EMPTY) + Counter(held)
    for colour, side in _SIDES.items():
        if pieces[join_piece(colour, KING)] > 1:
            raise ValueError(f"{side} has more than one king")
    kinds = Counter(kind_of(piece) % PROMOTED for piece in pieces.elements())
    if not kinds[KING]:
        raise ValueError("neither side has a king")
    for kind, count in kinds.items():
        if count > FULL_SET[kind]:
            raise ValueError(f"there are {count} {_PLURALS[kind]}, and a set has {FULL_SET[kind]}")


def _check_squares(squares: Sequence[int]) -> None:
    pawns = set[tuple[int, str]]()
    for square, piece in enumerate(squares):
        name = SQUARE_NAMES[square]
        if piece != EMPTY and not CAN_STAND[piece, square]:
            raise ValueError(f"the piece on {name} could never move")
        if piece != EMPTY and kind_of(piece) == PAWN:
            if (piece, name[0]) in pawns:
                raise ValueError(f"{_SIDES[colour_of(piece)]} has two pawns on file {name[0]}")
            pawns.add((piece, name[0]))


@kernel
def _set_up(board: Record, squares: Array, hands: Array) -> bool:
    """Returns whether the king of the side that is not to move is safe."""
    board.squares[OFF_BOARD] = WALL
    board.kings[BLACK] = board.kings[WHITE] = OFF_BOARD
    for square in range(SQUARES):
        if squares[square] != EMPTY:
            place(board, squares[square], square)
    for colour in (BLACK, WHITE):
        for kind in range(HAND_KINDS):
            for _ in range(hands[colour, kind]):
                add_to_hand(board, colour, kind)
    find_checks(board)
    us = board.to_play
    return not is_attacked(board, board.kings[opponent(us)], us, NOWHERE, NOWHERE)
