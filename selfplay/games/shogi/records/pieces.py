"""Which pieces a record moves, and the starts that records describe piece by piece."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

import numpy as np

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.jit import Array
from goleague.selfplay.core.record_format import BadGame
from goleague.selfplay.games.shogi.rules.notation import (
    FULL_SET,
    HAND,
    HAND_KINDS,
    PROMOTED,
    SQUARES,
    START_SFEN,
    join_piece,
    kind_of,
    split_move,
)
from goleague.selfplay.games.shogi.rules.sfen import HAND_ORDER, format_sfen, new_board, parse_sfen


def square_at(file: int, rank: int) -> int:
    """Both count from 1, as in records."""
    return 9 * rank - file


def file_and_rank(square: int) -> tuple[int, int]:
    return 9 - square % 9, square // 9 + 1


@lru_cache(1024)
def first_board(start: str | None) -> Array:
    """Return an array of one BOARD, which must not be changed."""
    return np.array([parse_sfen(start or START_SFEN)])


def turn_after(plies: int, start: str | None) -> int:
    is_gote_first = start is not None and " w " in start
    return WHITE if (plies + is_gote_first) % 2 else BLACK


def first_mover(start: str | None) -> int:
    return turn_after(0, start)


def first_squares(start: str | None) -> list[int]:
    squares: list[int] = first_board(start)["squares"][0, :SQUARES].tolist()
    return squares


def first_hand(start: str | None, colour: int) -> list[tuple[int, int]]:
    """Return each kind that a side holds, and how many of it."""
    hand = first_board(start)["hands"][0, colour].tolist()
    return [(kind, hand[kind]) for kind in HAND_ORDER if hand[kind]]


def pieces_given(start: str) -> int:
    """Return how many pieces have been taken from the usual start, or 0 for any other position."""
    pairs = zip(first_squares(start), first_squares(None), strict=True)
    changed = [piece for piece, usual in pairs if piece != usual]
    return 0 if any(changed) or first_board(start)["hands"].any() else len(changed)


def moved_kinds(moves: Iterable[int], start: str | None) -> Iterator[int]:
    """Yield the kind of the piece that each move takes up. The moves must be legal."""
    kinds = list(map(kind_of, first_squares(start)))
    for origin, target, promotes in map(split_move, moves):
        yield (kind := origin - HAND if origin >= HAND else kinds[origin])
        kinds[target] = kind + PROMOTED * promotes


def start_of(
    squares: Sequence[int], held: Mapping[int, int], to_play: int, has_rest: int | None = None
) -> str | None:
    """Return a position as records hold it. The side `has_rest` holds all the other pieces."""
    hands = Counter(held)
    if has_rest:
        used = Counter(
            kind_of(piece) % PROMOTED for piece in [*squares, *hands.elements()] if piece
        )
        for kind in range(HAND_KINDS):
            hands[join_piece(has_rest, kind)] += max(0, FULL_SET[kind] - used[kind])
    try:
        sfen = format_sfen(new_board(squares, hands, to_play))
    except ValueError as error:
        raise bad_start(str(error)) from error
    return None if sfen == START_SFEN else sfen


def bad_start(reason: str) -> BadGame:
    return BadGame(
        f"the first position is not one of shogi: {reason}. Correct it.", "with a bad start"
    )
