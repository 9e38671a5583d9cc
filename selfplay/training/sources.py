"""Where the games of each generation come from, and the simplest such source."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from goleague.selfplay.networks.checkpoint_files import digest
from goleague.selfplay.players.specs import NetworkPlayer, Weights
from goleague.selfplay.search.params import SearchParams
from goleague.selfplay.training.examples import TrainingGame
from goleague.selfplay.training.folder import checkpoint_file, is_whole
from goleague.selfplay.training.game_runner import Counters, Figures


class Generation(NamedTuple):
    lessons: list[TrainingGame]
    figures: Figures


class DataSource(Protocol):
    held_out: Sequence[TrainingGame]

    def supply(self, latest: Counters, method: str, last_game: float) -> Generation:
        """The games after those that the latest checkpoint, which runs by `method`, has learnt."""

    def state(self) -> dict[str, Any]: ...

    def restore(self, state: dict[str, Any]) -> None: ...


@dataclass(frozen=True)
class Snapshot:
    """One of the run's checkpoints, and the way to run it."""

    clock: Counters
    method: str

    @classmethod
    def read(cls, fields: dict[str, Any]) -> "Snapshot":
        return cls(Counters(**fields["clock"]), fields["method"])

    def is_lost(self, folder: Path) -> bool:
        return not is_whole(checkpoint_file(folder, self.clock))

    def player(self, folder: Path, search: SearchParams) -> NetworkPlayer:
        path = checkpoint_file(folder, self.clock)
        return NetworkPlayer(Weights(path, digest(path)), search, method=self.method)


def game_seeds(count: int, *place: int) -> list[int]:
    """`place` begins with the run's seed."""
    seeds: list[int] = np.random.default_rng([*place, 1]).integers(2**63, size=count).tolist()
    return seeds


class DatasetSource:
    """Goes through a collection of games again and again, in a new order each time."""

    def __init__(
        self,
        lessons: Sequence[TrainingGame],
        held_out: Sequence[TrainingGame],
        generation: int,
        seed: int,
    ) -> None:
        self._lessons, self._generation, self._seed = lessons, generation, seed
        self.held_out = held_out

    def supply(self, latest: Counters, method: str, last_game: float) -> Generation:
        numbers = np.arange(latest.games, int(min(latest.games + self._generation, last_game)))
        epochs, places = np.divmod(numbers, len(self._lessons))
        lessons = []
        for epoch in np.unique(epochs):
            order = np.random.default_rng([self._seed, epoch]).permutation(len(self._lessons))
            lessons += [self._lessons[index] for index in order[places[epochs == epoch]]]
        return Generation(lessons, {"epochs": int(numbers[-1] + 1) / len(self._lessons)})

    def state(self) -> dict[str, Any]:
        return {}

    def restore(self, state: dict[str, Any]) -> None:
        pass
