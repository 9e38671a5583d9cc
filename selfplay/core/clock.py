"""Time controls as match runners write them, and one side's clock in a game."""

import re
from typing import Annotated, NamedTuple, Self

from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.validation import Range, check, validated

TIME_MARGIN = 0.5
"""The seconds by which a clock may be overdrawn before the game is lost, unless the user says."""

MOVES_TO_PLAN_FOR = 20
"""A move gets a twentieth of the time that is left, as AlphaZero's did."""

_NUMBER = r"\d{1,9}(?:\.\d{0,9})?|\.\d{1,9}"
_TIME_CONTROL = re.compile(
    rf"(?:(\d{{1,9}})/)?(?:(\d{{1,9}}):)?({_NUMBER})s?(?:\+({_NUMBER})s?)?", re.ASCII
)
_LONGEST = 1_000_000


@validated
class TimeControl:
    """`seconds` for the game, or for every so many `moves`, and an `increment` after each move."""

    seconds: float
    increment: Annotated[float, Range(0, 3600)] = 0.0
    moves: Annotated[int, Range(0, 1000)] = 0

    def __post_init__(self) -> None:
        check("a clock's seconds", self.seconds, Annotated[float, Range(0.001, _LONGEST)])

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read `[MOVES/][MINUTES:]SECONDS[+INCREMENT]`. With `0+1`, a game begins with a second."""
        if not (match := _TIME_CONTROL.fullmatch(text.strip())):
            raise LeagueError(
                f"{text[:40]!r} is not a time control. Write seconds and an increment as 10+0.1, "
                "minutes as 1:30+1, and a time for every 40 moves as 40/60."
            )
        moves, minutes, seconds, increment = (float(part or 0) for part in match.groups())
        return cls(60 * minutes + seconds or increment, increment, int(moves))

    def __str__(self) -> str:
        """The form that `parse` reads and that PGN's TimeControl tag has."""
        moves = f"{self.moves}/" if self.moves else ""
        increment = f"+{_decimal(self.increment)}" if self.increment else ""
        return f"{moves}{_decimal(self.seconds)}{increment}"

    def start(self) -> "Clock":
        return Clock(self, self.seconds, self.moves)

    def seconds_for(self, moves: float) -> float:
        """Return all the time that one side has for this many of its moves."""
        periods = 1 + moves // self.moves if self.moves else 1
        return periods * self.seconds + moves * self.increment


class Clock(NamedTuple):
    """One side's clock between two of its moves."""

    control: TimeControl
    left: float
    """In seconds. It is negative while an overrun within the margin has not been made up."""
    moves_to_go: int = 0
    """The moves until the control's seconds are added again, or 0 if they never are."""

    def after(self, seconds: float) -> "Clock":
        """Return the clock after a move that took this long."""
        control = self.control
        left = self.left - seconds + control.increment
        if self.moves_to_go == 1:
            return Clock(control, left + control.seconds, control.moves)
        return Clock(control, left, max(0, self.moves_to_go - 1))


def _decimal(number: float) -> str:
    return f"{number:.9f}".rstrip("0").removesuffix(".")
