"""Many games of one board size in a few flat arrays."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_PART = 4096  # The moves of this many games fit in the processor's cache.


class PackedGames(NamedTuple):
    """The moves of many games, one game after another, in a form that kernels can take."""

    size: int
    moves: NDArray[np.uint16]
    colours: NDArray[np.uint8]
    starts: NDArray[np.int64]  # [games + 1]: where each begins in `moves`.
    setups: NDArray[np.uint8]  # [any, size²] of 0, BLACK and WHITE.
    setup_of: NDArray[np.int64]  # [games]: a row of `setups`, or -1.

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.starts)

    def places(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return for each move the index of its game, and its index in that game."""
        game = np.repeat(np.arange(len(self.setup_of)), self.lengths)
        return game, np.arange(len(game)) - self.starts[game]

    def game(self, index: int) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any] | None]:
        """Return one game's moves, colours and setup."""
        span, setup = slice(*self.starts[index : index + 2]), self.setup_of[index]
        return self.moves[span], self.colours[span], self.setups[setup] if setup >= 0 else None

    def only(self, kept: NDArray[np.bool_]) -> "PackedGames":
        of_moves, starts = kept.repeat(self.lengths), np.append(0, np.cumsum(self.lengths[kept]))
        moves, colours = self.moves[of_moves], self.colours[of_moves]
        return PackedGames(self.size, moves, colours, starts, self.setups, self.setup_of[kept])

    def parts(self) -> Iterator[tuple[int, "PackedGames"]]:
        """Yield a few thousand games at a time, with the index of the first."""
        for first in range(0, max(1, len(self.setup_of)), _PART):
            starts = self.starts[first : first + _PART + 1]
            span, setup_of = slice(starts[0], starts[-1]), self.setup_of[first : first + _PART]
            moves, colours = self.moves[span], self.colours[span]
            yield (
                first,
                PackedGames(self.size, moves, colours, starts - starts[0], self.setups, setup_of),
            )


def pack(size: int, games: Iterable[tuple[Any, Any, Any]]) -> PackedGames:
    """Pack the bytes of each game's moves, of its colours, and of its setup or None."""
    moves, colours, setups = bytearray(), bytearray(), bytearray()
    starts, setup_of = [0], []
    for game_moves, game_colours, setup in games:
        moves.extend(game_moves)
        colours.extend(game_colours)
        starts.append(len(colours))
        setup_of.append(-1 if setup is None else len(setups) // size**2)
        setups.extend(b"" if setup is None else setup)
    return PackedGames(
        size,
        np.frombuffer(moves, "<u2"),
        np.frombuffer(colours, np.uint8),
        np.array(starts, np.int64),
        np.frombuffer(setups, np.uint8).reshape(-1, size**2),
        np.array(setup_of, np.int64),
    )
