"""The messages between the coordinator and a worker: plain data, which needs no torch or Numba."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from goleague.selfplay.arena.requests import GameRequest, GameResult, Pilot
from goleague.selfplay.core.book_line import BookLine
from goleague.selfplay.core.diagnosis import Diagnosis
from goleague.selfplay.core.game import Game
from goleague.selfplay.networks.loader import Loader
from goleague.selfplay.players.specs import Player, PlayerCheck
from goleague.selfplay.search.capacity import Capacity, plan_capacity
from goleague.selfplay.search.inference_stats import InferenceStats

T = TypeVar("T", covariant=True)


@dataclass(frozen=True)
class Hardware:
    """What a worker plays on. This is its first message, and means that it is ready."""

    kind: str
    """`cpu`, `cuda` or `mps`."""
    model: str
    gpus: int = 0
    """How many GPUs its `--device` stands for. The worker uses one of them."""
    free_bytes: int = 0
    """The free memory of that GPU. When an arena is sized, it is only this worker's share."""

    def capacity(self, game: Game, visits: int, keeps_policies: bool = False) -> Capacity:
        on_gpu = self.kind != "cpu"
        return plan_capacity(game, visits, on_gpu, self.free_bytes or None, keeps_policies)


class Request(Generic[T]):
    """Asks a worker for one thing. It replies with an `Answer` whose value is a `T`."""


@dataclass(frozen=True)
class SetUp(Request[Hardware]):
    """Choose a device, import the user's loader and load the kernels. This comes first."""

    index: int
    """The worker's position among those of its machine, which decides its GPU."""
    device: str
    loader: Loader | None
    path: list[str]
    """Folders to add to `sys.path`."""
    game_name: str
    """The game whose kernels to load now. Those of any other are loaded when they are needed."""


@dataclass(frozen=True)
class OpenArena(Request[None]):
    """Get ready to play games, and drop any that are in play."""

    game: Game
    capacity: Capacity
    float32: bool
    """Whether networks must run in float32."""
    workers_per_gpu: int = 1
    """They divide its time and its energy between them."""
    cores: int = 1
    """The worker's share of its machine, for its engines and its own search."""


@dataclass(frozen=True)
class CheckOpenings(Request[list[BookLine | str]]):
    """Return each opening with its start in normal form, or a fault such as "an illegal move"."""

    game: Game
    openings: Sequence[BookLine]


@dataclass(frozen=True)
class PlayerRequest(Request[T]):
    """A request about one player. On a cluster, the node fetches the player's file first."""

    player: Player


@dataclass(frozen=True)
class ReadBoardSize(PlayerRequest[int | None]):
    """Say which board size a network was made for, or None if its file does not tell."""

    game_name: str
    """The game that it plays, if a loader opens it."""


@dataclass(frozen=True)
class CheckPlayer(PlayerRequest[PlayerCheck]):
    """Try a player, measure what it costs, and find the fastest way to run its network."""

    game: Game
    float32: bool
    """Whether networks must run in float32."""


@dataclass(frozen=True)
class PlayPilot(PlayerRequest[Pilot]):
    """Play a few quick games of a network against itself, and say what they cost."""

    game: Game


@dataclass(frozen=True)
class CheckConventions(PlayerRequest[Diagnosis | None]):
    """Look for the usual mistakes in how a network's inputs and outputs are laid out.

    The answer is None for a game that has no such check.
    """

    game: Game


@dataclass(frozen=True)
class CheckStoredGames(PlayerRequest[bool]):
    """Say whether a network could have played these games."""

    game: Game
    stored: Sequence[tuple[int, NDArray[np.uint16], NDArray[np.void]]]
    """For each game: the player's side (0 is Black), the moves, and their statistics."""


@dataclass(frozen=True)
class Answer:
    """The reply to a `Request`."""

    value: Any
    """What was asked for, or the `LeagueError` that the player or the device caused."""


@dataclass(frozen=True)
class Compiling:
    """The worker has begun to compile a function that is not in Numba's cache."""

    function: str


@dataclass(frozen=True)
class WorkerWarning:
    """A warning that the user sees once, however many workers send it."""

    text: str


@dataclass(frozen=True)
class WorkerReport:
    """The games that ended since the last report, and totals since the arena opened."""

    results: list[GameResult]
    moves: int
    """This includes the moves of games that are still in play."""
    stats: InferenceStats
    cpu_seconds: float


@dataclass(frozen=True)
class WorkerFailed:
    """The worker cannot go on. The fields are those of a `LeagueError`."""

    message: str
    hint: str = ""

    def __str__(self) -> str:
        return f"{self.message} {self.hint}".rstrip()


@dataclass(frozen=True)
class WorkerExited:
    """The worker's process has ended. No message follows this one."""

    how: str
    """The rest of a sentence that begins with "A worker"."""
    has_crashed: bool = True
    """False if it was only lost with its node."""


ToWorker: TypeAlias = Request[Any] | list[GameRequest]
FromWorker: TypeAlias = (
    Hardware | Answer | WorkerReport | Compiling | WorkerWarning | WorkerFailed | WorkerExited
)
