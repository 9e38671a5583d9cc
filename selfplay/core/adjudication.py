"""Rules that end a game early, by the players' scores or by its length, as in fastchess.

A *move* is here one turn of each side, and a score is in centipawns for the side that moves.
"""

import re
from dataclasses import dataclass, fields
from typing import Annotated, Any, Self, TypeVar

from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.validation import Range, validated

_Rule = TypeVar("_Rule", "DrawRule", "ResignRule")
_Count = Annotated[int, Range(1, 1000)]
_Score = Annotated[int, Range(0, 100_000)]
_TRUTHS = {"true": True, "false": False}


@validated
class DrawRule:
    """A draw once `movenumber` moves are played, if `movecount` in a row were within `score`."""

    movenumber: Annotated[int, Range(0, 1000)] = 40
    movecount: _Count = 8
    score: _Score = 10

    def __str__(self) -> str:
        moves = _moves(self.movecount)
        return f"a draw after {moves} within ±{self.score} cp, from move {self.movenumber}"


@validated
class ResignRule:
    """A loss for a side that is `score` behind by its own account for `movecount` moves."""

    movecount: _Count = 3
    score: _Score = 600
    twosided: bool = False
    """Whether the opponent's scores must say so too."""

    def __str__(self) -> str:
        agreed = ", if both sides agree" * self.twosided
        return f"a loss after {_moves(self.movecount)} at -{self.score} cp{agreed}"


@dataclass(frozen=True)
class Adjudication:
    """The rules in force. It is false if there are none."""

    draw: DrawRule | None = None
    resign: ResignRule | None = None
    max_moves: int | None = None
    """A game is drawn after this many moves, not counting its opening."""

    @classmethod
    def parse(cls, draw: str | None, resign: str | None, max_moves: int | None) -> Self:
        """Read options such as `movecount=3,score=600`. The text `none` is no rule, as is 0."""
        return cls(
            _parse_rule(DrawRule, draw, "--adjudicate-draw"),
            _parse_rule(ResignRule, resign, "--adjudicate-resign"),
            max_moves or None,
        )

    def __bool__(self) -> bool:
        return bool(self.draw or self.resign or self.max_moves)

    def __str__(self) -> str:
        cap = self.max_moves and f"a draw after {_moves(self.max_moves)}"
        return "; ".join(str(rule) for rule in (self.draw, self.resign, cap) if rule)


def _parse_rule(rule: type[_Rule], text: str | None, flag: str) -> _Rule | None:
    if text is None or text.strip().lower() == "none":
        return None
    defaults = {field.name: field.default for field in fields(rule)}
    example = ",".join(f"{key}={value}".lower() for key, value in defaults.items())
    values: dict[str, Any] = {}
    for item in re.split(r"[\s,]+", re.sub(r"\s*=\s*", "=", text).strip(" ,").lower()):
        key, _, value = item.partition("=")
        if key not in defaults or not re.fullmatch(r"[0-9]{1,9}|true|false", value):
            raise LeagueError(f"{flag} cannot take {item[:40]!r}. Write it as {example}, or none.")
        values[key] = _TRUTHS[value] if value in _TRUTHS else int(value)
    try:
        return rule(**values)
    except LeagueError as error:
        raise LeagueError(f"{flag}: {error}") from error


def _moves(count: int) -> str:
    return f"{count:,} move{'s' * (count > 1)}"
