"""What passes between the coordinator and a worker."""

from dataclasses import dataclass
from typing import Any, TypeAlias

from goleague.selfplay.arena.requests import GameRequest, GameResult
from goleague.selfplay.search.capacity import Capacity, plan_capacity
from goleague.selfplay.search.inference_stats import InferenceStats


@dataclass(frozen=True)
class Call:
    method: str
    arguments: tuple[Any, ...]
    """A player, if it is about one, comes first."""


@dataclass(frozen=True)
class Answer:
    value: Any
    """What the call returned, or the `LeagueError` that its player or its device caused."""


@dataclass(frozen=True)
class Hardware:
    """What a worker plays on. It is ready once it has said so."""

    kind: str
    """`cpu`, `cuda` or `mps`."""
    model: str
    gpus: int = 0
    """How many its `--device` stands for. It uses one of them."""
    free_bytes: int = 0
    """Of that one's memory. A plan of capacity is shown only what the worker may take."""

    def capacity(self, size: int, visits: int, keeps_policies: bool = False) -> Capacity:
        on_gpu = self.kind != "cpu"
        return plan_capacity(size, visits, on_gpu, self.free_bytes or None, keeps_policies)


@dataclass(frozen=True)
class Compiling:
    function: str


@dataclass(frozen=True)
class WorkerWarning:
    """Shown once, however many workers send it."""

    text: str


@dataclass(frozen=True)
class WorkerReport:
    results: list[GameResult]
    moves: int
    """Since its arena opened, games in play included."""
    meter: InferenceStats
    cpu_seconds: float
    """Since its arena opened."""


@dataclass(frozen=True)
class Fatal:
    message: str


@dataclass(frozen=True)
class WorkerExited:
    """The last that is heard of a worker."""

    how: str
    has_crashed: bool = True
    """Or else it was lost with its node."""


ToWorker: TypeAlias = Call | list[GameRequest]
FromWorker: TypeAlias = (
    Hardware | Answer | WorkerReport | Compiling | WorkerWarning | Fatal | WorkerExited
)
