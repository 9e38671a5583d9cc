"""A player together with its name, its place in a training run, and what its check found."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from goleague.league.players.identity import identify, loader_name
from goleague.league.players.notation import PlayerDefaults, parse_player, users_engine
from goleague.league.players.pool import Checkpoint
from goleague.league.store.schema import stored_path
from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.core.game import Game
from goleague.selfplay.players.specs import (
    EnginePlayer,
    NetworkPlayer,
    Player,
    PlayerCheck,
    Weights,
    weights_of,
)

T = TypeVar("T")


@dataclass(frozen=True)
class Participant:
    """One player of a tournament."""

    name: str
    player: Player
    checkpoint: Checkpoint | None = None
    """Where it was found, if it comes from a pool."""
    check: PlayerCheck | None = None
    """What a worker found when it tried the player. Until then, it has no identity."""
    series: str | None = None
    """The curve on which it is one point, in `league scale` or an experiment."""
    is_copy: bool = False
    """Whether it is a second player with the same settings, as in a match against itself."""
    seniority: int | None = None
    """Inherited from the player that it supersedes. The most senior checkpoint is the reference."""
    keeps_stored_row: bool = False
    """Whether it plays a match in a league that knows it, and must not change its stored row."""
    is_challenger: bool = False
    """Whether it meets every other player in a gauntlet."""

    @property
    def run(self) -> str | None:
        """The training run or series that it belongs to. A baseline has none."""
        return self.checkpoint.run if self.checkpoint else self.series

    @cached_property
    def is_engine(self) -> bool:
        return isinstance(self.player, EnginePlayer)

    @property
    def weights(self) -> Weights | None:
        return weights_of(self.player)

    @cached_property
    def network(self) -> str | None:
        """The hash of its network. Players with the same network share their batches."""
        return self.player.weights.sha256 if isinstance(self.player, NetworkPlayer) else None

    @property
    def nbytes(self) -> int:
        """The memory that its network takes."""
        return self.check.nbytes if self.check else 0

    @cached_property
    def identity(self) -> str:
        assert self.check
        version, signature = self.check.version, self.check.signature
        return identify(self.player, version, self.is_copy, signature=signature)

    def next_alternative(self) -> "Participant | None":
        """Return the same checkpoint, opened by another of its files, its prefix or its folder."""
        if not (self.checkpoint and (other := self.checkpoint.next_alternative())):
            return None
        assert isinstance(self.player, NetworkPlayer | EnginePlayer)
        return Participant(other.name, replace(self.player, weights=other.weights), other)

    def as_row(self, league: Path) -> dict[str, Any]:
        """Return its columns of the `players` table of the league in that folder."""
        row: dict[str, Any] = {"name": self.name, "identity": self.identity}
        if self.keeps_stored_row:
            return row
        if self.weights:
            row["path"] = stored_path(self.weights.path, league)
            row["loader"] = loader_name(self.player)
        if self.seniority:
            row["seniority"] = self.seniority
        if self.checkpoint:
            time = self.checkpoint.time
            row |= {"role": "checkpoint", "run": self.checkpoint.run, "time_source": time.source}
            row |= {"steps": time.steps, "training_games": time.games, "hours": time.hours}
            row["modified"] = time.modified
        return row


def from_notation(texts: Iterable[str], game: Game, defaults: PlayerDefaults) -> list[Participant]:
    return [Participant(*parse_player(text, game, defaults)) for text in texts]


def from_pool(
    checkpoints: Iterable[Checkpoint], defaults: PlayerDefaults, game: Game | None = None
) -> list[Participant]:
    """The `game` says how an engine template is read, and is not needed without one."""
    participants = []
    for checkpoint in checkpoints:
        player: Player = NetworkPlayer(checkpoint.weights, defaults.search, defaults.loader)
        if defaults.engine_template:
            assert game
            player = users_engine(defaults.engine_template, game, defaults, checkpoint.weights)
        participants.append(Participant(checkpoint.name, player, checkpoint))
    return participants


def try_alternatives(
    participants: Sequence[Participant],
    attempt: Callable[[Sequence[Participant]], Iterable[tuple[int, T | PlayerError]]],
) -> Iterator[tuple[int, Participant, T | PlayerError]]:
    """Try each participant, and then each other way to open its checkpoint, until one works.

    `attempt` yields the index and the answer of each participant that it is given. This yields each
    one's index, the alternative that worked and its answer; or else itself and its own error.
    """
    untried, first_errors = dict(enumerate(participants)), dict[int, PlayerError]()
    while untried:
        batch, untried = list(untried.items()), {}
        for place, answer in attempt([participant for _, participant in batch]):
            index, participant = batch[place]
            if not isinstance(answer, PlayerError):
                yield index, participant, answer
                continue
            first_errors.setdefault(index, answer)
            if alternative := participant.next_alternative():
                untried[index] = alternative
            else:
                yield index, participants[index], first_errors[index]
