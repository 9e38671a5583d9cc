"""What the figures and tables read of the results of `goleague.league`, which is a layer above.

Each protocol is named after the class that fits it, and that class explains the fields.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

import polars as pl

from goleague.selfplay.core.colours import WHITE
from goleague.selfplay.core.game import load_game

OUTCOMES = ("Wins", "Draws", "Losses")
COLOUR_COUNTS = tuple(
    f"{outcome.lower()}_as_{side}" for side in ("black", "white") for outcome in OUTCOMES
)
"""The columns of `Standings.by_colour`, after `name`."""


@runtime_checkable
class StandingsLike(Protocol):
    """Ratings."""

    @property
    def players(self) -> pl.DataFrame: ...
    @property
    def groups(self) -> pl.DataFrame: ...
    @property
    def curves(self) -> pl.DataFrame: ...


@runtime_checkable
class ScalingLike(Protocol):
    """Ratings at several budgets of search."""

    @property
    def unit(self) -> str: ...
    @property
    def points(self) -> pl.DataFrame: ...
    @property
    def standings(self) -> StandingsLike: ...


@runtime_checkable
class MatchLike(Protocol):
    """The games of two players."""

    @property
    def a(self) -> str: ...
    @property
    def b(self) -> str: ...
    @property
    def handicap(self) -> int: ...
    @property
    def as_black(self) -> tuple[int, int, int]: ...
    @property
    def as_white(self) -> tuple[int, int, int]: ...
    @property
    def elo(self) -> float: ...
    @property
    def low(self) -> float | None: ...
    @property
    def high(self) -> float | None: ...
    @property
    def settings(self) -> Any: ...
    @property
    def warnings(self) -> Sequence[str]: ...


@runtime_checkable
class TuningLike(Protocol):
    """Trials of a player's options."""

    @property
    def options(self) -> Mapping[str, float]: ...
    @property
    def trials(self) -> pl.DataFrame: ...


@runtime_checkable
class TrainingLike(Protocol):
    """A training run."""

    @property
    def history(self) -> pl.DataFrame: ...


@runtime_checkable
class CheckLike(Protocol):
    """How well some checkpoints predict."""

    @property
    def checked(self) -> Sequence[Any]: ...


def match_title(match: MatchLike) -> str:
    stones = f", with {match.handicap} handicap stones," * bool(match.handicap)
    return f"{match.a}{stones} against {match.b}"


def match_rows(match: MatchLike) -> dict[str, Sequence[int]]:
    """Return the wins, draws and losses of `a` with each colour that it had, and in all."""
    if not any(match.as_white):
        return {"As Black": match.as_black}
    total = [black + white for black, white in zip(match.as_black, match.as_white, strict=True)]
    rows: dict[str, Sequence[int]] = {"As Black": match.as_black, "As White": match.as_white}
    if match.settings.game and load_game(match.settings.game).first_side == WHITE:
        rows = dict(reversed(rows.items()))
    return rows | {"In all": total}


def named_points(scaling: ScalingLike) -> pl.DataFrame:
    """Return the points, with each `player` called as its league calls it, and not by its path."""
    budget = rf"[@,]{'(visits|nodes)' if scaling.unit == 'visits' else scaling.unit}=[^,]*"
    points = scaling.points.with_columns(first=pl.first("name").over("player"))
    points = points.with_columns(bare=pl.col("first").str.replace(budget, ""))
    is_clear = (pl.col("bare") != pl.col("first")) & (pl.n_unique("player").over("bare") == 1)
    named = points.with_columns(player=pl.when(is_clear).then("bare").otherwise("player"))
    return named.drop("first", "bare")
