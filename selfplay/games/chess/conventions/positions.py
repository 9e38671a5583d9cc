"""Positions with an obvious move or an obvious winner. A player that counts material plays them."""

from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from goleague.selfplay.core.colours import WHITE
from goleague.selfplay.core.jit import Array, Record, helper, kernel
from goleague.selfplay.games.chess.rules.bitboards import lowest, without_lowest
from goleague.selfplay.games.chess.rules.board import (
    BOARD,
    attackers,
    make_move,
    material_lead,
    opponent,
    piece_on,
    split_move,
)
from goleague.selfplay.games.chess.rules.notation import KING, PAWN, START_FEN, join_move
from goleague.selfplay.games.chess.rules.state import ChessState, material_leads, positions_along

MOVES, RESULTS = 48, 32
"""Each colour has this many positions with a known move, and with a known result."""

_WORTH = (1, 3, 3, 5, 9, 99)
_CENTRE_WORTH = (0.1, 0.15, 0.12, 0.03, 0.02, -0.2)  # Of a step toward it, for each piece.
_NOISE, _CLEAR_GAIN, _DECISIVE_LEAD = 0.08, 2, 7
_SHORTEST, _LONGEST = 10, 40
_SWAP_COLOURS = join_move(56, 56)


class ChessProbes(NamedTuple):
    """Positions with White to move, and then each one again with the colours swapped."""

    positions: Array
    """In each half, those with a known move come first."""
    moves: Array
    """[2, MOVES]: a capture that wins a piece. Every other one is by a pawn."""
    results: Array
    """[RESULTS]: 1 if the player to move is far ahead, and -1 if it is far behind."""


@cache
def chess_probes() -> ChessProbes:
    rng = np.random.default_rng(0)
    captures = [next(_blunders(rng, by_pawn=index % 2 == 0)) for index in range(MOVES)]
    results = np.resize([1, -1], RESULTS)
    games = [*(moves[:-1] for moves in captures), *(_decided(rng, it) for it in results)]
    black_first = START_FEN.replace(" w ", " b ")

    def last_position(moves: Array, is_swapped: bool) -> Record:
        line = (black_first, moves ^ _SWAP_COLOURS) if is_swapped else (START_FEN, moves)
        return positions_along(*line)[-1]

    positions = [last_position(it, len(it) % 2 != black) for black in (0, 1) for it in games]
    moves = np.array([it[-1] ^ _SWAP_COLOURS * (1 - len(it) % 2) for it in captures])
    return ChessProbes(np.array(positions), np.stack([moves, moves ^ _SWAP_COLOURS]), results)


def _blunders(rng: np.random.Generator, by_pawn: bool) -> Iterator[Array]:
    """Yield games that end with a random move, and the one capture that punishes it."""
    while True:
        state = ChessState()
        for _ in range(rng.integers(_SHORTEST, _LONGEST)):
            _play_well(state, rng)
        before = np.array([state.position])
        for blunder in () if state.is_over else islice(rng.permutation(state.legal_moves()), 20):
            state.position = before.copy()[0]
            state.play(blunder)
            if not (state.is_over or state.is_check):
                moves, gains = _gains(state)
                best = int(moves[gains.argmax()])
                is_clear = gains.max() > _CLEAR_GAIN and sum(gains > gains.max() - _CLEAR_GAIN) == 1
                is_pawn = int(state.board["pieces"][PAWN]) >> split_move(best)[0] & 1
                if is_clear and is_pawn == by_pawn:
                    yield np.array([*state.moves, best])


def _decided(rng: np.random.Generator, result: int) -> Array:
    """Return a game in which Black has played at random, until it is far behind."""
    while True:
        state = ChessState()
        for ply in range(_LONGEST):
            if state.is_over:
                break
            lead = material_leads(np.array([state.position]))[0]
            is_decided = ply >= _SHORTEST and result * lead >= _DECISIVE_LEAD and not state.is_check
            if is_decided and (result > 0 or _gains(state)[1].max() < 1):
                return np.array(state.moves)
            if state.to_play == WHITE:
                _play_well(state, rng)
            else:
                state.play(rng.choice(state.legal_moves()))


def _play_well(state: ChessState, rng: np.random.Generator) -> None:
    if not state.is_over:
        moves, gains = _gains(state)
        state.play(moves[np.argmax(gains + rng.gumbel(0, _NOISE, len(moves)))])


def _gains(state: ChessState) -> tuple[Array, Array]:
    """Return the legal moves, and how many pawns each seems to win."""
    moves = state.legal_moves().astype(np.int64)
    boards, gains = np.array([state.board] * 2, BOARD), np.empty(len(moves))
    _write_gains(boards, moves, gains)
    return moves, gains


@kernel
def _write_gains(boards: Array, moves: Array, gains: Array) -> None:
    """The first board is that of the moves, and the second is scratch memory."""
    before, after = boards[0], boards[1]
    for index, move in enumerate(moves):
        boards[1] = before
        make_move(after, move)
        origin, target, _ = split_move(move)
        closer = _from_centre(origin) - _from_centre(target)
        won = -material_lead(after) - material_lead(before) - _threat(after)
        gains[index] = won + _CENTRE_WORTH[piece_on(before, origin)] * closer


@helper
def _from_centre(square: int) -> float:
    return abs((square & 7) - 3.5) + abs((square >> 3) - 3.5)


@helper
def _threat(board: Record) -> int:
    """Return the most that the side to move wins by one capture and its answer."""
    mover, occupied, most = board.to_play, board.sides[0], 0
    victims = board.sides[opponent(mover)] & ~board.pieces[KING]
    while victims:
        square, victims = lowest(victims), without_lowest(victims)
        takers = attackers(board, square, mover, occupied)
        is_defended = attackers(board, square, opponent(mover), occupied) != 0
        for piece in range(6):
            if takers & board.pieces[piece]:
                most = max(most, _WORTH[piece_on(board, square)] - is_defended * _WORTH[piece])
    return most
