"""Names openings by position, so that every order of moves that reaches one gets its name.

A *position key* is a 64-bit hash of a position, and 0 stands for no position.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from goleague.selfplay.core.game import Game, Opening
from goleague.selfplay.core.game_record import Array, GameRecord, packed
from goleague.selfplay.core.packed_games import PackedGames

NAMED_MOVES = 40
"""A game is named after the last named position within this many moves of either side."""
UNNAMED = -1

Starts: TypeAlias = Sequence[str | None] | None
"""The `start` of each game. None means that all begin from the usual position."""
PositionKeys: TypeAlias = Callable[[PackedGames, Starts, int], Array]
"""Gives [games, moves + 1]: the position keys at the start, and after up to that many moves."""


class NamedOpening(NamedTuple):
    """A position, by one line that reaches it. The texts are empty if it has no name."""

    eco: str
    """Its code in the game's classification, if the game has codes."""
    name: str
    moves: Opening

    @property
    def family(self) -> str:
        """What it has in common with the positions that are counted together with it."""
        return self.eco or self.name

    def __str__(self) -> str:
        return f"{self.eco} {self.name}".strip()


class NamedPositions:
    """A game's table of openings. `sets` are well-known choices of them, by name."""

    def __init__(
        self,
        game: Game,
        openings: Sequence[NamedOpening],
        position_keys: PositionKeys,
        sets: Mapping[str, Sequence[NamedOpening]],
    ) -> None:
        self.openings, self.sets = openings, sets
        self._game, self._position_keys = game, position_keys
        self.keys = self.keys_after([opening.moves for opening in openings])
        """The position key of each of the `openings`."""
        self._order = np.argsort(self.keys, kind="stable")
        self._sorted_keys = self.keys[self._order]

    def keys_along(self, games: PackedGames, starts: Starts = None) -> Array:
        """Return [games, NAMED_MOVES + 1]: the position keys of the first part of each game."""
        return self._position_keys(games, starts, NAMED_MOVES)

    def keys_after(self, lines: Sequence[Opening]) -> Array:
        """Return the position key at the end of each line from the usual start."""
        games = packed([GameRecord.of(self._game, line) for line in lines])
        keys = self._position_keys(games, None, int(games.lengths.max()))
        last: Array = keys[np.arange(len(lines)), games.lengths]
        return last

    def find(self, keys: Array) -> Array:
        """Return for each position key an index into `openings`, or UNNAMED."""
        places = np.searchsorted(self._sorted_keys, keys).clip(max=len(self.keys) - 1)
        return np.where(self._sorted_keys[places] == keys, self._order[places], UNNAMED)

    def of_games(self, games: PackedGames, starts: Starts = None) -> list[NamedOpening | None]:
        found, _ = last_named(self.find(self.keys_along(games, starts)))
        return [None if index == UNNAMED else self.openings[index] for index in found.tolist()]

    def of_line(self, moves: Opening) -> tuple[NamedOpening, int]:
        """Name a line from the usual start, and say how many of its moves lead to the name."""
        keys = self.keys_along(packed([GameRecord.of(self._game, moves)]))
        (index,), (length,) = last_named(self.find(keys))
        if index == UNNAMED:
            return NamedOpening("", "", moves), 0
        return self.openings[index]._replace(moves=moves), int(length)


def last_named(found: Array) -> tuple[Array, Array]:
    """Return each row's last value that is not UNNAMED, if it has one, and that value's column."""
    columns = found.shape[1] - 1 - (found[:, ::-1] != UNNAMED).argmax(axis=1)
    return found[np.arange(len(found)), columns], columns
