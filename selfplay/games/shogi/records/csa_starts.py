"""The first position of a CSA record, to and from its statements that begin with P."""

import re
from collections import Counter
from functools import lru_cache

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.games.shogi.records.csa_moves import PIECE_CODES
from goleague.selfplay.games.shogi.records.pieces import (
    bad_start,
    file_and_rank,
    first_hand,
    first_squares,
    square_at,
    start_of,
)
from goleague.selfplay.games.shogi.rules.notation import (
    EMPTY,
    HAND_KINDS,
    SQUARES,
    join_piece,
)

SIGNS = {BLACK: "+", WHITE: "-"}

_COLOURS = {sign: colour for colour, sign in SIGNS.items()}
_PIECES = {
    sign + code: join_piece(colour, kind)
    for colour, sign in SIGNS.items()
    for kind, code in enumerate(PIECE_CODES)
} | {"*": EMPTY}
_TEXTS = {piece: text.center(3) for text, piece in _PIECES.items()}
_CODE = "|".join(PIECE_CODES)
_ON_RANK = re.compile(r"[+-]..|\*")
_PLACED = re.compile(rf"([1-9])([1-9])({_CODE})|00({'|'.join(PIECE_CODES[:HAND_KINDS])}|AL)")


def square_digits(square: int) -> str:
    return "{}{}".format(*file_and_rank(square))


@lru_cache(256)
def read_start(statements: tuple[str, ...], turn: str) -> str | None:
    """Without any statement, the game is an even one. Raises BadGame."""
    is_even = not any(text[1] in "123456789" or text[2:3].strip() for text in statements)
    squares = first_squares(None) if is_even else [EMPTY] * SQUARES
    held, has_rest, ranks = Counter[int](), None, set[int]()
    for statement in statements:
        mark, text = statement[1], statement[2:].strip()
        if mark.isdigit():
            ranks.add(rank := int(mark))
            squares[9 * rank - 9 : 9 * rank] = _rank(statement)
            continue
        if _PLACED.sub("", text).strip():
            raise bad_start(f"{statement[:40]!r} is not a list of squares and pieces")
        if mark == "I":
            squares = first_squares(None)
        for file, row, code, in_hand in _PLACED.findall(text):
            square = square_at(int(file or 1), int(row or 1))
            if mark == "I":
                if in_hand or _TEXTS[squares[square]][1:] != code:
                    raise bad_start(f"{statement[:40]!r} takes away a piece that is not there")
                squares[square] = EMPTY
            elif in_hand == "AL":
                has_rest = _COLOURS[mark]
            elif in_hand:
                held[_PIECES[mark + in_hand]] += 1
            else:
                squares[square] = _PIECES[mark + code]
    if 0 < len(ranks) < 9:
        raise bad_start(f"its line P{min({*range(1, 10)} - ranks)} is missing")
    return start_of(squares, held, _COLOURS[turn], has_rest)


def _rank(statement: str) -> list[int]:
    texts = _ON_RANK.findall(statement)
    if len(texts) != 9 or not _PIECES.keys() >= {*texts}:
        raise bad_start(f"{statement[:40]!r} is not a rank of 9 squares")
    return [_PIECES[text] for text in texts]


def start_statements(start: str | None, to_play: int) -> list[str]:
    """Return them with the turn. Handicaps are written in full, which all programs can read."""
    squares = first_squares(start)
    hands = [
        f"P{sign}" + "".join(f"00{PIECE_CODES[kind]}" * count for kind, count in hand)
        for colour, sign in SIGNS.items()
        if (hand := first_hand(start, colour))
    ]
    if squares == first_squares(None):
        return ["PI", SIGNS[to_play]]
    texts = [_TEXTS[piece] for piece in squares]
    ranks = [f"P{rank + 1}{''.join(texts[9 * rank : 9 * rank + 9])}" for rank in range(9)]
    return [*ranks, *hands, SIGNS[to_play]]
