"""What passes between the training loop and its host. It needs no torch or Numba."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias

from goleague.selfplay.arena.requests import GameRequest, GameResult
from goleague.selfplay.core.checks import NUMBER, require_kind, require_range

Figures: TypeAlias = dict[str, float | str | None]
"""A row of the training log."""

_UNITS = {"games": "game", "hours": "hour", "cpu_hours": "CPU hour"}


@dataclass(frozen=True)
class TrainingLimits:
    """A run ends with the generation that reaches any of these totals."""

    games: int | None = None
    hours: float | None = None
    cpu_hours: float | None = None

    def __post_init__(self) -> None:
        for name, limit in self._set().items():
            require_kind(name, limit, int if name == "games" else NUMBER)
            require_range(name, limit, 1 if name == "games" else 0.0001, 1_000_000_000)

    def __str__(self) -> str:
        totals = [
            f"{limit:,.10g} {_UNITS[name]}{'s' * (limit != 1)}"
            for name, limit in self._set().items()
        ]
        return " or ".join(totals)

    def share_used(self, clock: "Counters") -> float:
        return max(float(getattr(clock, name)) / limit for name, limit in self._set().items())

    def _set(self) -> dict[str, float]:
        return {name: limit for name, limit in vars(self).items() if limit is not None}


@dataclass(frozen=True)
class Counters:
    """How far a run has come."""

    steps: int = 0
    games: int = 0
    hours: float = 0.0
    cpu_hours: float = 0.0
    gpu_hours: float = 0.0

    @property
    def checkpoint(self) -> str:
        return f"step-{self.steps:07}"


class GameRunner(Protocol):
    def start(self, orders: Sequence[GameRequest]) -> None:
        """Have these games played, beside any that are in play."""

    def collect(self, orders: Sequence[GameRequest]) -> list[GameResult]:
        """Wait for their results, none of them void."""

    def keep(
        self,
        players: Sequence[Counters],
        orders: Sequence[GameRequest],
        results: Sequence[GameResult],
    ) -> None:
        """Record games among these checkpoints. After a resume they may come twice."""

    def attend(self, losses: Mapping[str, float]) -> None:
        """Called after every training step, so that play and the display go on."""

    def log(self, clock: Counters, history: Sequence[Figures]) -> None:
        """Called at the start, and with one more row for each checkpoint."""

    def cpu_seconds(self) -> float:
        """Of every process that works for the run."""

    def gpu_seconds(self) -> float: ...
