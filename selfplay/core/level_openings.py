"""Openings of our own for a game of kings and captures, for players who would repeat their games.

They are a few random moves that leave the game undecided. None moves a king, and at the end the
side to move can neither mate nor gain material by an exchange.
"""

import random
from abc import ABC, abstractmethod
from collections.abc import Iterator
from copy import copy
from typing import Generic, TypeVar

import numpy as np

from goleague.selfplay.core.game import Opening
from goleague.selfplay.core.state import State

_State = TypeVar("_State", bound=State)
_LENGTHS, _MOST_MISSES = range(2, 9, 2), 50
_EXCHANGE_PLIES = 4


class LevelOpenings(ABC, Generic[_State]):
    """A game says how to read its board."""

    @abstractmethod
    def _key(self, state: _State) -> str:
        """Return a text that only the same position has."""

    @abstractmethod
    def _lead(self, state: _State) -> float:
        """Return the mover's lead in material."""

    @abstractmethod
    def _is_check(self, state: _State) -> bool: ...

    @abstractmethod
    def _king_moves(self, state: _State, moves: list[int]) -> list[int]: ...

    @abstractmethod
    def _captures(self, state: _State, moves: list[int]) -> list[int]: ...

    def after(self, first: _State, line: Opening, seed: int) -> Iterator[Opening]:
        """Yield moves to add to `line`, the shortest first. Each reaches a different position."""
        generator, seen = random.Random(seed), set[str]()
        first.replay(np.array(line))
        lead = self._settled_lead(first, _EXCHANGE_PLIES)
        for length in () if first.is_over else _LENGTHS:
            misses = 0
            while misses < _MOST_MISSES:
                misses += 1
                if not (state := self._after_random_moves(first, length, generator)):
                    continue
                if (key := self._key(state)) not in seen and self._is_level(state, lead):
                    seen.add(key)
                    misses = 0
                    yield tuple(state.moves[len(line) :])

    def _after_random_moves(
        self, state: _State, count: int, generator: random.Random
    ) -> _State | None:
        """Return None if the game ends on the way. A king moves only if nothing else can."""
        for _ in range(count):
            kings = self._king_moves(state, moves := state.legal_moves().tolist())
            others = [move for move in moves if move not in kings]
            if (state := _after(state, generator.choice(others or moves))).is_over:
                return None
        return state

    def _is_level(self, state: _State, lead: float) -> bool:
        if self._is_check(state) or self._settled_lead(state, _EXCHANGE_PLIES) != lead:
            return False
        return not any(_after(state, move).is_over for move in state.legal_moves())

    def _settled_lead(self, state: _State, plies: int) -> float:
        """Return the mover's lead in material after the best captures of both sides."""
        best = self._lead(state)
        if plies and not state.is_over:
            for move in self._captures(state, state.legal_moves().tolist()):
                best = max(best, -self._settled_lead(_after(state, move), plies - 1))
        return best


def _after(state: _State, move: int) -> _State:
    following = copy(state)
    following.position = np.array([state.position])[0]
    following.play(move)
    return following
