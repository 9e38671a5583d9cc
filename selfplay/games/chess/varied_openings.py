"""Openings of our own, for players who would otherwise repeat their games.

They are a few random moves that leave the game undecided. None moves a king, and at the end the
side to move can neither mate nor gain material by an exchange.
"""

import random
from collections.abc import Iterator
from copy import copy

import numpy as np

from goleague.selfplay.core.game import Opening
from goleague.selfplay.games.chess.rules.notation import KING, split_move
from goleague.selfplay.games.chess.rules.state import ChessState, material_leads

_LENGTHS, _MOST_MISSES = range(2, 9, 2), 50
_EXCHANGE_PLIES = 4


def level_openings(start: str, line: Opening, seed: int) -> Iterator[Opening]:
    """Yield moves to add to `line`, the shortest first. Each reaches a different position."""
    generator, seen, first = random.Random(seed), set[str](), ChessState(start)
    first.replay(np.array(line))
    lead = _settled_lead(first, _EXCHANGE_PLIES)
    for length in _LENGTHS:
        misses = 0
        while misses < _MOST_MISSES:
            misses += 1
            if not (state := _after_random_moves(first, length, generator)):
                continue
            if (board := state.fen.split()[0]) not in seen and _is_level(state, lead):
                seen.add(board)
                misses = 0
                yield tuple(state.moves[len(line) :])


def _after_random_moves(
    state: ChessState, count: int, generator: random.Random
) -> ChessState | None:
    """Return None if the game ends on the way. A king moves only if nothing else can."""
    for _ in range(count):
        kings, moves = int(state.board["pieces"][KING]), state.legal_moves().tolist()
        others = [move for move in moves if not kings >> split_move(move)[0] & 1]
        if (state := _after(state, generator.choice(others or moves))).is_over:
            return None
    return state


def _is_level(state: ChessState, lead: float) -> bool:
    if state.is_check or _settled_lead(state, _EXCHANGE_PLIES) != lead:
        return False
    return not any(_after(state, move).is_over for move in state.legal_moves())


def _settled_lead(state: ChessState, plies: int) -> float:
    """Return the mover's lead in material after the best captures of both sides."""
    best = float(material_leads(np.array([state.position]))[0])
    if plies and not state.is_over:
        opposing = int(state.board["sides"][0]) ^ int(state.board["sides"][state.to_play])
        for move in state.legal_moves().tolist():
            if opposing >> split_move(move)[1] & 1:
                best = max(best, -_settled_lead(_after(state, move), plies - 1))
    return best


def _after(state: ChessState, move: int) -> ChessState:
    following = copy(state)
    following.position = np.array([state.position])[0]
    following.play(move)
    return following
