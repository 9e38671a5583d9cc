"""The messages between the coordinator and a node's agent. Each carries many for the workers."""

from dataclasses import dataclass, field

from goleague.league.workers.messages import FromWorker, ToWorker
from goleague.league.workers.ray.loader_files import LoaderFiles
from goleague.selfplay.players.specs import Weights


@dataclass(frozen=True)
class NodeConfig:
    """What an agent needs to start its workers."""

    workers: int
    device: str
    loader_files: LoaderFiles
    game_name: str


@dataclass
class ToNode:
    """Messages for a node's workers, which go by the numbers that its agent gave them."""

    messages: list[tuple[int, ToWorker]] = field(default_factory=list)
    delivery: Weights | None = None
    """The weights whose file is sent along."""


@dataclass
class FromNode:
    """Messages from a node's workers."""

    messages: list[tuple[int, FromWorker]] = field(default_factory=list)
    wanted: Weights | None = None
    """A file that the node lacks. It asks for one at a time, which bounds the memory in transit."""
