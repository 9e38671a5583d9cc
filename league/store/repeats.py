"""Counts repeated games for less, since a game that repeats another adds no evidence.

Dropping the repeats would bias a score, since independent games are more likely to be identical if
they are short. So games that began in one way keep their mean score and their share of draws, and
count for as many as are distinct. Every rating, interval and test goes by this rule.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

SCORES = {"B": 1.0, "W": 0.0, "draw": 0.5}
_FEWEST_REPEATS, _SHARE_OF_REPEATS = 2, 0.25


class OpeningKind(IntEnum):
    """How a game began."""

    INITIAL_POSITION = 0
    BOOK = 1
    VARIED = 2

    @classmethod
    def of(cls, book_moves: int, varied_moves: int, has_start: bool = False) -> "OpeningKind":
        if varied_moves:
            return cls.VARIED
        return cls.BOOK if book_moves or has_start else cls.INITIAL_POSITION


class CountedGame(NamedTuple):
    """A game that counts. The players are ids in the store."""

    black: int
    white: int
    round: int
    winner: str
    fingerprint: int
    opening_kind: int = OpeningKind.INITIAL_POSITION

    @property
    def pair(self) -> tuple[int, int]:
        return self.black, self.white


@dataclass
class RepeatCounts:
    """Counts the games that began in one way, the distinct ones, one side's points and draws."""

    games: int = 0
    distinct: int = 0
    points: float = 0.0
    draws: int = 0

    def __add__(self, other: "RepeatCounts") -> "RepeatCounts":
        return RepeatCounts(
            self.games + other.games,
            self.distinct + other.distinct,
            self.points + other.points,
            self.draws + other.draws,
        )

    def add(self, score: float, is_repeat: bool) -> None:
        self.games += 1
        self.distinct += not is_repeat
        self.points += score
        self.draws += score == SCORES["draw"]

    def weighted(self, amount: float) -> float:
        """Scale a sum over all the games down to the distinct ones."""
        return amount * self.distinct / self.games if self.games else 0.0

    @property
    def is_repeating(self) -> bool:
        """Whether games repeat so often that further ones should start from varied openings."""
        return self.games - self.distinct >= max(_FEWEST_REPEATS, _SHARE_OF_REPEATS * self.games)
