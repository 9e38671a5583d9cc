"""What the figures and tables read of the results of `goleague.league`, which is a layer above.

Each protocol is named after the class that fits it, and that class explains the fields.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

import polars as pl

COLOUR_COUNTS = tuple(
    f"{outcome}_as_{side}" for side in ("black", "white") for outcome in ("wins", "draws", "losses")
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
