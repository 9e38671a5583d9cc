"""What passes between the coordinator and a foreman, many messages at a time."""

from dataclasses import dataclass, field

from goleague.league.workers.messages import FromWorker, ToWorker
from goleague.league.workers.ray.loader_files import LoaderFiles
from goleague.selfplay.players.specs import Weights


@dataclass(frozen=True)
class NodeConfig:
    workers: int
    device: str
    workplace: LoaderFiles


@dataclass
class ToNode:
    messages: list[tuple[int, ToWorker]] = field(default_factory=list)
    """Workers go by the foreman's numbers."""
    delivery: Weights | None = None
    """Whose file comes with this mail."""


@dataclass
class FromNode:
    messages: list[tuple[int, FromWorker]] = field(default_factory=list)
    wanted: Weights | None = None
    """One file at a time, which bounds the memory of those on their way."""
