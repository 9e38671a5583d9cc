"""Where the games of each generation come from, and what the sources of games share."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from goleague.selfplay.arena.requests import GameResult
from goleague.selfplay.networks.checkpoint_files import digest
from goleague.selfplay.players.specs import NetworkPlayer, Weights
from goleague.selfplay.search.params import SearchParams
from goleague.selfplay.training.examples import TrainingGame
from goleague.selfplay.training.folder import checkpoint_file, is_whole
from goleague.selfplay.training.game_runner import Counters, Figures


class Generation(NamedTuple):
    """The games between two checkpoints, and what the log should say about them."""

    games: list[TrainingGame]
    figures: Figures


class DataSource(Protocol):
    """Supplies the training loop with games."""

    held_out: Sequence[TrainingGame]
    """Games to test each checkpoint on, which are never supplied."""

    def supply(self, latest: Counters, method: str, last_game: float) -> Generation:
        """Return the games after those that the latest checkpoint has learnt, up to `last_game`.

        `method` is the fastest way to run that checkpoint.
        """

    def state(self) -> dict[str, Any]:
        """Return the plain data from which `restore` can go on in a resumed run."""

    def restore(self, state: dict[str, Any]) -> None: ...


class DatasetSource:
    """Goes through a fixed set of games again and again, in a new order each time."""

    def __init__(
        self,
        games: Sequence[TrainingGame],
        held_out: Sequence[TrainingGame],
        generation: int,
        seed: int,
    ) -> None:
        self._games, self._generation, self._seed = games, generation, seed
        self.held_out = held_out

    def supply(self, latest: Counters, method: str, last_game: float) -> Generation:
        numbers = np.arange(latest.games, int(min(latest.games + self._generation, last_game)))
        epochs, offsets = np.divmod(numbers, len(self._games))
        games = []
        for epoch in np.unique(epochs):
            order = np.random.default_rng([self._seed, epoch]).permutation(len(self._games))
            games += [self._games[index] for index in order[offsets[epochs == epoch]]]
        return Generation(games, {"epochs": int(numbers[-1] + 1) / len(self._games)})

    def state(self) -> dict[str, Any]:
        return {}

    def restore(self, state: dict[str, Any]) -> None:
        pass


@dataclass(frozen=True)
class Snapshot:
    """One of the run's checkpoints, and the way to run it. Saved states hold its fields by name."""

    clock: Counters
    method: str

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Snapshot":
        return cls(Counters(**fields["clock"]), fields["method"])

    def is_lost(self, folder: Path) -> bool:
        """Return whether its file has been deleted or damaged."""
        return not is_whole(checkpoint_file(folder, self.clock))

    def player(self, folder: Path, search: SearchParams) -> NetworkPlayer:
        path = checkpoint_file(folder, self.clock)
        return NetworkPlayer(Weights(path, digest(path)), search, method=self.method)


def game_seeds(count: int, *key: int) -> list[int]:
    """Return seeds that depend only on `key`, which begins with the run's seed."""
    seeds: list[int] = np.random.default_rng([*key, 1]).integers(2**63, size=count).tolist()
    return seeds


def alternating_score(results: Sequence[GameResult]) -> float:
    """Return the score of a player who had Black in the first game, and then changed sides."""
    points = [
        0.5 if result.winner == "draw" else result.winner == "BW"[number % 2]
        for number, result in enumerate(results)
    ]
    return sum(points) / len(points)
