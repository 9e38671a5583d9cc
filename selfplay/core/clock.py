"""Time controls as match runners write them, and one side's clock in a game."""

import re
from dataclasses import replace
from typing import Annotated, NamedTuple, Self

from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.validation import Range, check, validated

TIME_MARGIN = 0.5
"""The seconds by which a clock may be overdrawn before the game is lost, unless the user says."""

MOVES_TO_PLAN_FOR = 20
"""A move gets a twentieth of the time that is left, as AlphaZero's did."""

BYOYOMI_SHARE = 0.9
"""The part of its byoyomi that a search plans to use, since its last batch ends later."""

_NUMBER = r"\d{1,9}(?:\.\d{0,9})?|\.\d{1,9}"
_TIME_CONTROL = re.compile(
    rf"(?:(\d{{1,9}})/)?(?:(\d{{1,9}}):)?({_NUMBER})s?(?:\+({_NUMBER})s?|\+({_NUMBER})b)?", re.ASCII
)
_LONGEST = 1_000_000


@validated
class TimeControl:
    """`seconds` for the game, or for every so many `moves`, and an `increment` after each move."""

    seconds: float
    increment: Annotated[float, Range(0, 3600)] = 0.0
    moves: Annotated[int, Range(0, 1000)] = 0
    byoyomi: Annotated[float, Range(0, 3600)] = 0.0
    """The seconds that every move may take once the others are spent. They are never saved up."""

    def __post_init__(self) -> None:
        shortest = 0 if self.byoyomi else 0.001
        check("a clock's seconds", self.seconds, Annotated[float, Range(shortest, _LONGEST)])
        if self.byoyomi:
            check("byoyomi", self.byoyomi, Annotated[float, Range(0.001, 3600)])
        if self.byoyomi and (self.increment or self.moves):
            raise LeagueError(
                "A clock with byoyomi has no increment and no number of moves. Give its main time "
                "alone, as in 600+10b."
            )

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read `[MOVES/][MINUTES:]SECONDS[+INCREMENT]`, where `+10b` is a byoyomi instead.

        With `0+1`, a game begins with a second.
        """
        if not (match := _TIME_CONTROL.fullmatch(text.strip())):
            raise LeagueError(
                f"{text[:40]!r} is not a time control. Write seconds and an increment as 10+0.1, "
                "minutes as 1:30+1, a time for every 40 moves as 40/60, and byoyomi as 600+10b."
            )
        moves, minutes, seconds, increment, byoyomi = (float(it or 0) for it in match.groups())
        return cls(60 * minutes + seconds or increment, increment, int(moves), byoyomi)

    @classmethod
    def of(cls, text: str | None, byoyomi: float | None) -> Self | None:
        """Return the clock that a `tc` and a `byoyomi` give together, if there is either."""
        if not byoyomi and text is not None:
            return cls.parse(text)
        if byoyomi is None:
            return None
        check("byoyomi", byoyomi, Annotated[float, Range(0.001, 3600)])
        if text is None or text.strip() == "0":
            return cls(0.0, byoyomi=byoyomi)
        return replace(cls.parse(text), byoyomi=byoyomi)

    def __str__(self) -> str:
        """The form that `parse` reads and that PGN's TimeControl tag has."""
        moves = f"{self.moves}/" if self.moves else ""
        increment = f"+{_decimal(self.increment)}" if self.increment else ""
        byoyomi = f"+{_decimal(self.byoyomi)}b" if self.byoyomi else ""
        return f"{moves}{_decimal(self.seconds)}{increment}{byoyomi}"

    def start(self, adds_increment_first: bool = False) -> "Clock":
        return (_EarlyClock if adds_increment_first else Clock)(self, self.seconds, self.moves)

    def seconds_for(self, moves: float) -> float:
        """Return all the time that one side has for this many of its moves."""
        periods = 1 + moves // self.moves if self.moves else 1
        return periods * self.seconds + moves * (self.increment + self.byoyomi)


class Clock(NamedTuple):
    """One side's clock between two of its moves."""

    control: TimeControl
    left: float
    """In seconds. It is negative while an overrun within the margin has not been made up."""
    moves_to_go: int = 0
    """The moves until the control's seconds are added again, or 0 if they never are."""

    @property
    def allowed(self) -> float:
        """The most seconds that this move may take."""
        return self.left + self.control.byoyomi

    def after(self, seconds: float) -> "Clock":
        """Return the clock after a move that took this long."""
        control = self.control
        left = self.left - seconds + control.increment
        if control.byoyomi:
            return self._replace(left=max(0.0, left))
        if self.moves_to_go == 1:
            return self._replace(left=left + control.seconds, moves_to_go=control.moves)
        return self._replace(left=left, moves_to_go=max(0, self.moves_to_go - 1))


class _EarlyClock(Clock):
    """A clock that adds the increment before the move, which may therefore spend it."""

    @property
    def allowed(self) -> float:
        return super().allowed + self.control.increment


def _decimal(number: float) -> str:
    return f"{number:.9f}".rstrip("0").removesuffix(".")
