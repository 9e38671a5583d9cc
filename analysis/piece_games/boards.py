"""Plays through many games at once, for their positions or for what each move does."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from goleague.analysis.named_positions import Starts
from goleague.selfplay.core.game_record import Array
from goleague.selfplay.core.packed_games import PackedGames

EVENT_FIELDS = [
    ("lead", "i2"),  # The mover's lead in material after the move.
    ("captures", "?"),
    ("checks", "?"),
    ("mates", "?"),
]
"""What the event of a move says in every game."""


class BoardKernels(NamedTuple):
    """A game's compiled code for this. The moves must be legal, as those in a league are.

    Each kernel takes the games' first boards, the `moves` and `starts` of PackedGames, and the
    array to fill.
    """

    parse: Callable[[str], Any]
    """It makes a board from its text."""
    usual_start: str
    event: np.dtype[np.void]
    write_keys: Callable[[Array, Array, Array, Array], None]
    write_events: Callable[[Array, Array, Array, Array], None]

    def position_keys(self, games: PackedGames, starts: Starts, moves: int) -> Array:
        """Return [games, moves + 1]. Positions are equal as for the rule on repetition."""
        keys = np.zeros((len(games.lengths), moves + 1), np.uint64)
        self.write_keys(self.first_boards(games, starts), games.moves.copy(), games.starts, keys)
        return keys

    def move_events(self, games: PackedGames, starts: Starts) -> Array:
        """Return an `event` for each move."""
        boards, events = self.first_boards(games, starts), np.zeros(len(games.moves), self.event)
        self.write_events(boards, games.moves.copy(), games.starts, events)
        return events

    def first_boards(self, games: PackedGames, starts: Starts) -> Array:
        starts = starts or [None] * len(games.lengths)
        rows = {start: row for row, start in enumerate(dict.fromkeys([None, *starts]))}
        boards: Array = np.array([self.parse(start or self.usual_start) for start in rows])
        return boards[[rows[start] for start in starts]]
