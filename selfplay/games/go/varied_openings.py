"""Openings of our own, for players who would otherwise repeat their games.

Each stone is answered on the point opposite the centre, which leaves the game about as even as it
was. Each keeps a liberty of its own, so the moves are legal and capture nothing.
"""

import random
from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import TypeAlias

import numpy as np

from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.games.go.rules.coords import symmetries

Opening: TypeAlias = tuple[int, ...]

_FEWEST_PAIRS, _MOST_PAIRS = 2, 5  # Of stones.
# The lowest line for a stone, and whether it may touch the other colour. Each is used up in turn.
_STYLES = ((3, False), (2, False), (1, False), (1, True))
_PATIENCE = 200  # Draws in a row that give nothing new.


class VariedOpenings:
    """No two reach the same position, also turned or mirrored."""

    def __init__(self, size: int, seed: int) -> None:
        self._size, self._seed = size, seed
        self._drawn: dict[Opening, tuple[list[Opening], Iterator[Opening]]] = {}

    def after(self, line: Opening, index: int) -> Opening | None:
        """The moves to add to a book's `line`. None if it leaves no room for so many."""
        if line not in self._drawn:
            self._drawn[line] = [], self._draw(line)
        known, more = self._drawn[line]
        known += islice(more, max(0, index + 1 - len(known)))
        return known[index] if index < len(known) else None

    def alone(self, index: int) -> Opening:
        if (opening := self.after((), index)) is None:
            raise LeagueError(
                f"Two players repeat their games, and have used every varied opening on "
                f"{self._size}×{self._size}. Put {{seed}} in an engine's command, or give a larger "
                "--size. The games so far are kept."
            )
        return opening

    def _draw(self, line: Opening) -> Iterator[Opening]:
        size, rng, seen = self._size, random.Random(self._seed), set[bytes]()
        taken = {point for move in line for point in (move, *self._beside(move))}
        for (lowest, may_touch), pairs in product(_STYLES, range(_FEWEST_PAIRS, _MOST_PAIRS + 1)):
            inner = range(lowest - 1, size - lowest + 1)
            points = [row * size + column for row, column in product(inner, inner)]
            free = [p for p in points if taken.isdisjoint((p, self._opposite(p)))]
            failures = 0
            while failures < _PATIENCE and len(free) > 2 * pairs:
                moves = [m for p in rng.sample(free, pairs) for m in (p, self._opposite(p))]
                failures += 1
                if (
                    self._is_sound(moves, may_touch)
                    and (key := self._position(line, moves)) not in seen
                ):
                    seen.add(key)
                    failures = 0
                    yield tuple(moves)

    def _is_sound(self, moves: Sequence[int], may_touch: bool) -> bool:
        """The second side's stones mirror the first's, so those tell for both."""
        neighbours = [set(self._beside(move)) for move in moves[::2]]
        if len(set(moves)) < len(moves) or any(near <= set(moves) for near in neighbours):
            return False
        return may_touch or all(near.isdisjoint(moves[1::2]) for near in neighbours)

    def _position(self, line: Opening, moves: Sequence[int]) -> bytes:
        everything = np.array([*line, *moves])
        stones = 2 * symmetries(self._size)[:, everything] + np.arange(len(everything)) % 2
        return min(map(np.ndarray.tobytes, np.sort(stones, axis=1)))

    def _opposite(self, move: int) -> int:
        return self._size**2 - 1 - move

    def _beside(self, move: int) -> list[int]:
        size, (row, column) = self._size, divmod(move, self._size)
        places = (row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)
        return [r * size + c for r, c in places if 0 <= r < size and 0 <= c < size]
