"""Descriptions of players: small values that can be sent to a worker."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from goleague.selfplay.core.clock import TIME_MARGIN, TimeControl
from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.core.validation import OneOf, Range, check, validated
from goleague.selfplay.networks.checkpoint_files import digest, digest_of_parts, parts_of
from goleague.selfplay.networks.loader import Loader
from goleague.selfplay.search.params import SearchParams

PRIORS = ("network", "patterns", "equal")
MAX_DEPTH, _MAX_UNTIMED_DEPTH = 40, 8

Contents: TypeAlias = dict[str, bytes]
"""A checkpoint's files, by what each adds to its path. A lone file adds nothing."""
Signature: TypeAlias = tuple[tuple[float, ...], ...]
"""A network's outputs on fixed positions. See `networks/signature.py`."""


@dataclass(frozen=True)
class Weights:
    """A checkpoint as it was when it was found. The path may be a folder or a prefix."""

    path: Path
    sha256: str

    def require_unchanged(self) -> None:
        """Training may overwrite a file. Its new weights must not play under the old name."""
        with self._reading():
            self.require(digest(self.path))

    def read(self) -> Contents:
        with self._reading():
            contents = {part: file.read_bytes() for part, file in parts_of(self.path).items()}
        self.require(digest_of_parts(contents))
        return contents

    def require(self, sha256: str) -> None:
        if sha256 != self.sha256:
            raise PlayerError(f"{self.path} changed during the run. Run again to rate it anew.")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise PlayerError(f"{self.path} can no longer be read ({error.strerror}).") from error


@dataclass(frozen=True)
class RandomPlayer:
    """Plays the game's `random_move`. In Go that is any legal move that fills no own eye."""


@dataclass(frozen=True)
class LinearModel:
    """The weights of a rollout policy or an evaluation. They travel with the player."""

    text: str = field(repr=False)
    """Its weights by name, as canonical JSON."""

    @classmethod
    def of(cls, weights: Mapping[str, float]) -> "LinearModel":
        return cls(json.dumps(weights, sort_keys=True, separators=(",", ":")))

    @property
    def weights(self) -> dict[str, float]:
        return dict(json.loads(self.text))

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()


@validated
class Mix:
    """How a search uses the fast policy of local patterns, beside any network."""

    patterns: LinearModel
    rollouts: float
    """A rollout's share in a leaf's value: AlphaGo's λ."""
    priors: Annotated[str, OneOf(PRIORS)]

    def __post_init__(self) -> None:
        check("lambda", self.rollouts, Annotated[float, Range(0, 1)])

    @property
    def needs_network(self) -> bool:
        return self.rollouts < 1 or self.priors == "network"


@dataclass(frozen=True)
class RolloutPlayer:
    """MCTS with one playout a leaf. Without a mix, that is random and priors are equal."""

    search: SearchParams
    mix: Mix | None = None


@dataclass(frozen=True)
class AlphaBetaPlayer:
    """Alpha-beta search, which stops at whichever of `depth` and CPU `seconds` it reaches first."""

    evaluation: LinearModel
    depth: int | None = None
    seconds: float | None = None

    def __post_init__(self) -> None:
        deepest = MAX_DEPTH if self.seconds else _MAX_UNTIMED_DEPTH
        check("depth", self.depth, Annotated[int, Range(1, deepest)] | None)
        SearchParams(seconds=self.seconds)  # Checks the range.


@dataclass(frozen=True)
class NetworkPlayer:
    """MCTS with a network's priors and values."""

    weights: Weights
    search: SearchParams
    loader: Loader | None = None
    method: str = "float32/nchw"
    """How to run it: a key of `inference.METHODS`. `check_player` finds a faster one."""
    tuned_on: str | None = None
    """The hardware that the method was chosen on. A worker with other hardware chooses again."""
    mix: Mix | None = None


@validated
class EngineBudget:
    """The limits that an engine is sent with each move. It stops at whichever is first."""

    nodes: Annotated[int, Range(1, 10**12)] | None = None
    depth: Annotated[int, Range(1, 200)] | None = None
    seconds: Annotated[float, Range(0.001, 86_400)] | None = None
    clock: TimeControl | None = None

    def __str__(self) -> str:
        """The limits in words, or an empty text while there are none."""
        limits = (
            self.nodes and f"{self.nodes:,} node{'s' * (self.nodes > 1)}",
            self.depth and f"depth {self.depth}",
            self.seconds and f"{self.seconds:g} s",
            self.clock and f"a clock of {self.clock}",
        )
        return " within ".join(limit for limit in limits if limit)


@dataclass(frozen=True)
class EnginePlayer:
    """Another program, which speaks the game's protocol."""

    command: tuple[str, ...]
    """`{seed}` and `{checkpoint}` are filled in. With a seed, every game gets a new process.

    The program is looked for on the machine that starts it.
    """
    label: str
    """The command as the user knows it."""
    timeout: float
    weights: Weights | None = None
    files: tuple[Weights, ...] = ()
    """The others that its command names, such as a script, a model or its settings."""
    budget: EngineBudget | None = None
    """None where the protocol sends none. One without limits is yet to get the league's visits."""
    options: tuple[tuple[str, str], ...] = ()
    """The names and values that are set through the protocol. `{checkpoint}` is filled in."""
    time_margin: float = TIME_MARGIN
    lateness: float = 0.0
    """The seconds that are added to that margin, for a program that is known to answer late."""

    @property
    def is_timed(self) -> bool:
        """Whether it is sent a time, so that its strength depends on what else the machine runs."""
        return bool(self.budget and (self.budget.seconds or self.budget.clock))

    def number(self, option: str, default: int) -> int:
        """Return the value of an option such as `Threads` or `Hash`, if the user has set it."""
        given = (value for name, value in self.options if name.lower() == option.lower())
        return next((int(value) for value in given if value.isdecimal()), default)


Player: TypeAlias = RandomPlayer | RolloutPlayer | AlphaBetaPlayer | NetworkPlayer | EnginePlayer


def weights_of(player: object) -> Weights | None:
    return player.weights if isinstance(player, NetworkPlayer | EnginePlayer) else None


def time_control_of(player: Player) -> TimeControl | None:
    if isinstance(player, EnginePlayer):
        return player.budget.clock if player.budget else None
    if isinstance(player, NetworkPlayer | RolloutPlayer):
        return time_control_in(player.search)
    return None


def time_control_in(search: SearchParams) -> TimeControl | None:
    if not search.has_clock:
        return None
    return TimeControl(search.clock, search.increment, search.clock_moves, search.byoyomi)


def label_of(player: Player) -> str:
    """Describe a player for a message, where its name in the league is not known."""
    if weights := weights_of(player):
        return str(weights.path)
    if isinstance(player, EnginePlayer):
        return player.label
    return type(player).__name__.removesuffix("Player").lower()


@dataclass(frozen=True)
class PlayerCheck:
    """What was learnt by trying a player."""

    player: Player
    """Ready to play, with its method chosen."""
    seconds: float
    """The time of one visit or node, or of one move for a player that has neither."""
    version: str = ""
    """A network's encoding, or the name and version that an engine reports."""
    nbytes: int = 0
    """Of a network's weights."""
    fixed_rules: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """The rules that a network assumes, because it has no input for them."""
    signature: Signature = ()
    """Of a network that a loader opened."""
    is_compiled: bool = False
    """Whether it is a network that our CPU kernels run whole, and so is quick in small batches."""
