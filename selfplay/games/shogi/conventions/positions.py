"""Positions with an obvious move or an obvious winner, each once for sente and once for gote."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.jit import Array, Record
from goleague.selfplay.games.shogi.conventions.counting_player import MATE, choose, gains_of
from goleague.selfplay.games.shogi.conventions.lines import ShogiLine
from goleague.selfplay.games.shogi.rules.notation import (
    BISHOP,
    HAND,
    PAWN,
    ROOK,
    START_SFEN,
    kind_of,
    parse_usi,
    split_move,
)
from goleague.selfplay.games.shogi.rules.position import HISTORY
from goleague.selfplay.games.shogi.rules.state import ShogiState, material_leads
from goleague.selfplay.networks.piece_probe import KnownAnswers

_OPENINGS = (
    "7g7f 8c8d 7i6h 3c3d 6h7g 7a6b 2g2f 3a4b 3i4h 4a3b 6i7h 5a4a",
    "2g2f 8c8d 7g7f 4a3b 2f2e 8d8e 8h7g 3c3d 7i6h 2b7g+ 6h7g 3a2b",
    "2g2f 8c8d 2f2e 8d8e 6i7h 4a3b 3i3h 7a7b 9g9f 1c1d 5i6h 5a4b",
    "7g7f 3c3d 2g2f 8c8d 2f2e 8d8e 6i7h 4a3b 2e2d 2c2d 2h2d 8e8f",
    "2g2f 3c3d 7g7f 4c4d 3i4h 8b4b 5i6h 5a6b 6h7h 6b7b 5g5f 7b8b",
    "7g7f 3c3d 2g2f 5c5d 2f2e 8b5b 3i4h 5d5e 5i6h 2b3c 3g3f 5a6b",
    "7g7f 8c8d 2h6h 3c3d 6g6f 7a6b 5i4h 5a4b 4h3h 4b3b 3h2h 5c5d",
)
_CAPTURES, _PROMOTIONS, _MATES, _RESULTS, _BOOK_PLIES = 24, 12, 16, 24, 7
_CLEAR_GAIN, _DECISIVE_LEAD = 6, 36  # A piece that is taken counts twice.
_MOST_QUIET_PLIES, _LONGEST = 24, 100


class ShogiProbes(NamedTuple):
    """Positions with sente to move, and then each one again with the colours swapped."""

    lines: Sequence[ShogiLine]
    positions: Array
    captures: KnownAnswers
    """A capture wins a piece."""
    promotions: KnownAnswers
    """In these, which are among the captures, a pawn, a bishop or a rook promotes, but need not."""
    openings: KnownAnswers
    """The move is that of a usual opening."""
    mates: KnownAnswers
    """One drop mates, and no other move does."""
    results: KnownAnswers
    """One side is far ahead, and has its gains in hand. Neither has used its hand for 7 plies."""


@cache
def shogi_probes() -> ShogiProbes:
    rng = np.random.default_rng(0)
    promotes = [index < _PROMOTIONS for index in range(_CAPTURES + _PROMOTIONS)]
    groups = {
        "captures": [next(_blunders(rng, it)) for it in promotes],
        "openings": _opening_moves(),
        "mates": list(islice(_mates(rng), _MATES)),
    }
    results = np.resize([1, -1], _RESULTS)
    sentes = [line.for_mover(BLACK, plies_back=1) for group in groups.values() for line in group]
    both = [sentes, [line.swap_colours() for line in sentes]]
    moves = np.array([[line.moves[-1] for line in side] for side in both])
    decided = [next(_decided(rng, it)).for_mover(BLACK) for it in results]
    lines = [line.without_last() for line in sentes] + decided
    lines += [line.swap_colours() for line in lines]
    ends = np.cumsum(list(map(len, groups.values())))
    *rows, with_results = np.split(np.arange(len(lines)).reshape(2, -1), ends, axis=1)
    captures, openings, mates = map(KnownAnswers, rows, np.split(moves, ends, axis=1))
    return ShogiProbes(
        lines,
        np.array([line.position for line in lines]),
        captures,
        KnownAnswers._make(part[:, :_PROMOTIONS] for part in captures),
        openings,
        mates,
        KnownAnswers(with_results, results),
    )


def _opening_moves() -> list[ShogiLine]:
    """Return a line for each different position near the start, with the next move."""
    books = [tuple(map(parse_usi, text.split())) for text in _OPENINGS]
    lines = {book[:ply]: book[: ply + 1] for book in books for ply in range(_BOOK_PLIES)}
    return [ShogiLine(START_SFEN, moves) for moves in lines.values()]


def _blunders(rng: np.random.Generator, promotes: bool) -> Iterator[ShogiLine]:
    """Yield games that end with a random move, and the one capture that punishes it."""
    while True:
        state = _after_opening(rng)
        for _ in range(rng.integers(_MOST_QUIET_PLIES)):
            if not state.is_over:
                state.play(choose(*gains_of(state), rng))
        before = np.array([state.position])
        for blunder in () if state.is_over else rng.permutation(state.legal_moves())[:30]:
            state.position = before.copy()[0]
            state.play(blunder)
            if not (state.is_over or state.is_check) and (best := _clear_capture(state, promotes)):
                yield ShogiLine(START_SFEN, (*state.moves, best))


def _clear_capture(state: ShogiState, promotes: bool) -> int | None:
    moves, gains = gains_of(state)
    best = int(moves[gains.argmax()])
    (origin, target, _), squares = split_move(best), state.board["squares"]
    others = gains[moves >> 1 != best >> 1]
    if not (squares[target] and _CLEAR_GAIN + max(0, *others) <= gains.max() < MATE):
        return None
    has_choice = best ^ 1 in moves
    if promotes:
        is_worth_it = has_choice and best & 1 and kind_of(squares[origin]) in (PAWN, BISHOP, ROOK)
        return best if is_worth_it else None
    return None if has_choice else best


def _mates(rng: np.random.Generator) -> Iterator[ShogiLine]:
    """Yield games against random moves, which end with a drop."""
    while True:
        for state in _uneven_game(rng):
            moves, gains = gains_of(state)
            if len(mates := moves[gains == MATE]) == 1 and split_move(mates[0])[0] >= HAND:
                yield ShogiLine(START_SFEN, (*state.moves, int(mates[0])))
                break


def _decided(rng: np.random.Generator, result: int) -> Iterator[ShogiLine]:
    """Yield games in which gote has played at random, until it is far behind."""
    while True:
        game = (it for it in _uneven_game(rng) if it.to_play == (WHITE if result > 0 else BLACK))
        state = next((it for it in game if -result * _lead(it.position) >= _DECISIVE_LEAD), None)
        if state:
            line = ShogiLine(state.sfen, tuple(islice(_quiet_moves(state, rng), HISTORY - 1)))
            is_calm = not (state.is_over or state.is_check or gains_of(state)[1].max() == MATE)
            if len(line.moves) == HISTORY - 1 and is_calm:
                yield line


def _quiet_moves(state: ShogiState, rng: np.random.Generator) -> Iterator[int]:
    """Play and yield moves that leave the hands as they are."""
    while not state.is_over:
        moves, gains = gains_of(state)
        origins, targets, _ = split_move(moves)  # type: ignore[arg-type]
        is_quiet = (origins < HAND) & (state.board["squares"][targets] == 0) & (gains < MATE)
        if not is_quiet.any():
            return
        state.play(move := choose(moves[is_quiet], gains[is_quiet], rng))
        yield move


def _uneven_game(rng: np.random.Generator) -> Iterator[ShogiState]:
    """Yield the state before each move of a game in which gote plays at random."""
    state = _after_opening(rng)
    while not state.is_over and len(state.moves) < _LONGEST:
        yield state
        is_sente = state.to_play == BLACK
        state.play(choose(*gains_of(state), rng) if is_sente else rng.choice(state.legal_moves()))


def _after_opening(rng: np.random.Generator) -> ShogiState:
    state = ShogiState()
    state.replay(np.array(list(map(parse_usi, rng.choice(_OPENINGS).split()))))
    return state


def _lead(position: Record) -> float:
    return float(material_leads(np.array([position]))[0])
