"""What passes between the training loop and whoever plays its games. It needs no torch or Numba."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Protocol, TypeAlias

from goleague.selfplay.arena.requests import GameRequest, GameResult
from goleague.selfplay.core.validation import Range, validated

Figures: TypeAlias = dict[str, float | str | None]
"""One row of the training log."""

_Hours: TypeAlias = Annotated[float | None, Range(0.0001, 1_000_000_000)]
_UNITS = {"games": "game", "hours": "hour", "cpu_hours": "CPU hour"}


@dataclass(frozen=True)
class Counters:
    """How far a run has come, including the time before any resume."""

    steps: int = 0
    games: int = 0
    hours: float = 0.0
    cpu_hours: float = 0.0
    gpu_hours: float = 0.0

    @property
    def checkpoint(self) -> str:
        """The name of the checkpoint that is written at this point."""
        return f"step-{self.steps:07}"


@validated
class TrainingLimits:
    """A run ends with the generation that reaches any of these totals."""

    games: Annotated[int | None, Range(1, 1_000_000_000)] = None
    hours: _Hours = None
    cpu_hours: _Hours = None

    def __str__(self) -> str:
        totals = [
            f"{limit:,.10g} {_UNITS[name]}{'s' * (limit != 1)}"
            for name, limit in self._given().items()
        ]
        return " or ".join(totals)

    def share_used(self, counters: Counters) -> float:
        """Return how much of the nearest limit is used. At 1 or more the run is over."""
        return max(float(getattr(counters, name)) / limit for name, limit in self._given().items())

    def _given(self) -> dict[str, float]:
        return {name: limit for name, limit in vars(self).items() if limit is not None}


class GameRunner(Protocol):
    """Plays and stores the games of a training run, and is told of its progress."""

    def start(self, requests: Sequence[GameRequest]) -> None:
        """Have these games played, beside any that are in play."""

    def collect(self, requests: Sequence[GameRequest]) -> list[GameResult]:
        """Wait for the results of these games. None of them is void."""

    def store(
        self,
        players: Sequence[Counters],
        requests: Sequence[GameRequest],
        results: Sequence[GameResult],
    ) -> None:
        """Store games among these checkpoints. After a resume, a game may come a second time."""

    def after_step(self, losses: Mapping[str, float]) -> None:
        """The loop calls this after every training step, so that play and the display go on."""

    def log(self, counters: Counters, history: Sequence[Figures]) -> None:
        """The loop calls this at the start, and with one more row after each checkpoint."""

    def cpu_seconds(self) -> float:
        """Return the CPU time of every process that works for the run."""

    def gpu_seconds(self) -> float: ...
