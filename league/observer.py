"""What a run tells whoever is watching."""

from collections.abc import Callable
from dataclasses import dataclass

from goleague.league.standings import Standings
from goleague.selfplay.games import Meter


@dataclass(frozen=True)
class Progress:
    counted: int
    total: int
    played: int
    """In this run, as are the moves, the seconds and the meters."""
    in_play: int
    moves: int
    seconds: float
    seconds_left: float | None
    meters: list[Meter]
    standings: Callable[[], Standings]


class Observer:
    """Hears everything and does nothing. Subclasses show or measure."""

    def choice(self, topic: str, text: str) -> None:
        pass

    def note(self, text: str) -> None:
        pass

    def warn(self, text: str) -> None:
        pass

    def compiling(self, function: str) -> None:
        pass

    def rehearsing(self, done: int, total: int) -> None:
        pass

    def playing(self, progress: Progress) -> None:
        """Called when play starts, several times a second, and when the last game is counted."""
