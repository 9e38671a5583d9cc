"""One side's time, and how much of it a move deserves."""

import math
from dataclasses import dataclass

_LAG = 0.1  # Seconds, for the last batch and the controller.
_SAFETY = 0.9
_FEWEST_MOVES, _MOVES_AN_EMPTY_POINT = 12, 0.5


@dataclass
class TimeControl:
    """Main time, then periods of so many stones. Japanese byo-yomi has one stone a period."""

    main: float = math.inf
    period: float = 0.0
    stones: int = 0
    is_japanese: bool = False

    def __post_init__(self) -> None:
        self._left, self._owed = self.main, 0
        self.spend(0)

    def allowance(self, empty_points: int) -> float:
        """Seconds for the next move. Without a limit it is infinite."""
        if self._owed:
            share = self._left / self._owed
        else:
            share = self._left / max(_FEWEST_MOVES, _MOVES_AN_EMPTY_POINT * empty_points)
            share += self.period / self.stones if self.stones else 0
        return max(share / 2, _SAFETY * share - _LAG)

    def spend(self, seconds: float) -> None:
        """For a controller that never sends `time_left`."""
        self._left -= seconds
        if self._owed:
            self._owed -= 1
            if not self._owed:
                self._left, self._owed = self.period, self.stones
        elif self._left <= 0 and self.stones:
            self._left, self._owed = self.period + self._left * (self.stones > 1), self.stones
        self._left = max(self._left, 0)

    def set(self, seconds: float, stones: int) -> None:
        """As `time_left` says. Under Japanese byo-yomi its `stones` are periods."""
        self._left, self._owed = max(seconds, 0), min(stones, 1) if self.is_japanese else stones
        if not stones:
            self.spend(0)
