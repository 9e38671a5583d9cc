"""Descriptions of players: small values that can be sent to a worker."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from goleague.selfplay.errors import PlayerError
from goleague.selfplay.networks.formats import digest
from goleague.selfplay.search.settings import Search


@dataclass(frozen=True)
class Weights:
    """A checkpoint file as it was when it was found."""

    path: Path
    sha256: str

    def require_unchanged(self) -> None:
        """Training may overwrite a file. Its new weights must not play under the old name."""
        try:
            unchanged = digest(self.path) == self.sha256
        except OSError as error:
            raise PlayerError(f"{self.path} can no longer be read ({error.strerror}).") from error
        if not unchanged:
            raise PlayerError(f"{self.path} changed during the run. Run again to rate it anew.")


@dataclass(frozen=True)
class RandomPlayer:
    """Plays any legal move that does not fill its own eye."""


@dataclass(frozen=True)
class RolloutPlayer:
    """MCTS with equal priors and one random playout a leaf."""

    search: Search


@dataclass(frozen=True)
class NetworkPlayer:
    weights: Weights
    search: Search
    loader: str | None = None
    method: str = "float32/nchw"
    """How to run it: a key of `inference.METHODS`. The rehearsal finds a better one."""


@dataclass(frozen=True)
class EnginePlayer:
    """A GTP program."""

    command: tuple[str, ...]
    """`{seed}` and `{checkpoint}` are filled in. With a seed, every game gets a new process."""
    label: str
    """The command as the user knows it, free of this machine's paths where it is a preset."""
    timeout: float
    weights: Weights | None = None


Player: TypeAlias = RandomPlayer | RolloutPlayer | NetworkPlayer | EnginePlayer


@dataclass(frozen=True)
class Rehearsal:
    """What was learnt by trying a player."""

    player: Player
    """Ready to play, with its method chosen."""
    seconds: float
    """A visit, or an engine's move."""
    version: str = ""
    """A network's encoding, or the name and version that an engine reports."""
    nbytes: int = 0
    """Of a network's weights."""
