"""The positions of a record that may begin anywhere, and may go on where our games would end."""

from abc import ABC, abstractmethod
from typing import Any

from goleague.analysis.replay import Replay
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game_record import Array

_UNFINISHED = 0
_PAST, _PART = 128, 256  # Plies.


class PieceGameReplay(Replay, ABC):
    """Only the last position can end the game. A position's field `ending` is 0 if it does not."""

    def describe(self, index: int) -> str:
        """Return the position in its game's `start_notation`."""
        return self._format(self.positions[index])

    @abstractmethod
    def _format(self, position: Any) -> str: ...

    @abstractmethod
    def _along(self, start: str | None, moves: Array) -> Array:
        """Return the position before each move and after the last, or raise ValueError."""

    @abstractmethod
    def _final_win(self, last: Any) -> float | None:
        """Return the score of the side to move, if the record's last position ends its game."""

    def _play(self, source: str) -> Array:
        try:
            positions = self._along(self.record.start, self.record.moves)
        except ValueError as error:
            raise LeagueError(f"{source}: {error}. Correct it there.") from error
        self.final_win = self._final_win(positions[-1])
        if len(self.record.moves) > self.game.max_moves:
            self._shorten_pasts(positions)
        positions["ending"][: None if self.final_win is None else -1] = _UNFINISHED
        return positions

    def _shorten_pasts(self, positions: Array) -> None:
        """Play late moves again from a recent position, or a search would draw at our move cap."""
        for first in range(self.game.max_moves - _PAST, len(positions), _PART):
            start, end = self._format(positions[first - _PAST]), first + _PART
            moves = self.record.moves[first - _PAST : end - 1]
            positions[first:end] = self._along(start, moves)[_PAST:]
