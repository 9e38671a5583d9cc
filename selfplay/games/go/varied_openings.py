"""Openings of our own, for players who would otherwise repeat their games.

Each stone is answered on the point opposite the centre, which leaves the game about as even as it
was. Each keeps a liberty of its own, so the moves are legal and capture nothing.
"""

import random
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from goleague.selfplay.core.game import Opening
from goleague.selfplay.games.go.rules.coords import symmetries

_PAIRS_OF_STONES = range(2, 6)
# A style is the lowest line for a stone, and whether it may touch the other colour.
_STYLES = ((3, False), (2, False), (1, False), (1, True))
_MAX_MISSES = 200  # After this many draws in a row give nothing new, the next style is tried.


def mirrored_openings(size: int, line: Opening, seed: int) -> Iterator[Opening]:
    """Yield moves to add to `line`. No two reach the same position, even under a symmetry."""
    generator, seen, last = random.Random(seed), set[bytes](), size**2 - 1
    taken = {point for move in line for point in (move, *_neighbours(move, size))}
    for (lowest, may_touch), pairs in product(_STYLES, _PAIRS_OF_STONES):
        inner = range(lowest - 1, size - lowest + 1)
        points = [row * size + column for row, column in product(inner, inner)]
        free = [point for point in points if taken.isdisjoint((point, last - point))]
        misses = 0
        while misses < _MAX_MISSES and len(free) > 2 * pairs:
            moves = [move for p in generator.sample(free, pairs) for move in (p, last - p)]
            misses += 1
            if (
                _is_quiet(moves, size, may_touch)
                and (key := _key([*line, *moves], size)) not in seen
            ):
                seen.add(key)
                misses = 0
                yield tuple(moves)


def _is_quiet(moves: Sequence[int], size: int, may_touch: bool) -> bool:
    """Return whether each stone keeps a liberty and, unless it may, touches no enemy.

    The second side's stones mirror the first's, so only the first's are checked.
    """
    neighbours = [set(_neighbours(move, size)) for move in moves[::2]]
    if len(set(moves)) < len(moves) or any(near <= set(moves) for near in neighbours):
        return False
    return may_touch or all(near.isdisjoint(moves[1::2]) for near in neighbours)


def _key(moves: Sequence[int], size: int) -> bytes:
    """Return bytes that are equal for all rotations and reflections of a position."""
    stones = 2 * symmetries(size)[:, np.array(moves)] + np.arange(len(moves)) % 2
    return min(map(np.ndarray.tobytes, np.sort(stones, axis=1)))


def _neighbours(move: int, size: int) -> list[int]:
    row, column = divmod(move, size)
    places = (row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)
    return [r * size + c for r, c in places if 0 <= r < size and 0 <= c < size]
