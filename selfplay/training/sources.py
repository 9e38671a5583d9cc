"""Where the games of each generation come from, and the simplest such source."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from goleague.selfplay.networks.checkpoint_files import digest
from goleague.selfplay.players.kinds import NetworkPlayer, Weights
from goleague.selfplay.search.settings import Search
from goleague.selfplay.training.examples import Lesson
from goleague.selfplay.training.folder import checkpoint_file, is_whole
from goleague.selfplay.training.hosting import Clock, Figures


class Generation(NamedTuple):
    lessons: list[Lesson]
    figures: Figures


class Source(Protocol):
    held_out: Sequence[Lesson]

    def supply(self, latest: Clock, method: str, last_game: float) -> Generation:
        """The games after those that the latest checkpoint, which runs by `method`, has learnt."""

    def state(self) -> dict[str, Any]: ...

    def restore(self, state: dict[str, Any]) -> None: ...


@dataclass(frozen=True)
class Snapshot:
    """One of the run's checkpoints, and the way to run it."""

    clock: Clock
    method: str

    @classmethod
    def read(cls, fields: dict[str, Any]) -> "Snapshot":
        return cls(Clock(**fields["clock"]), fields["method"])

    def is_lost(self, folder: Path) -> bool:
        return not is_whole(checkpoint_file(folder, self.clock))

    def player(self, folder: Path, search: Search) -> NetworkPlayer:
        path = checkpoint_file(folder, self.clock)
        return NetworkPlayer(Weights(path, digest(path)), search, method=self.method)


def game_seeds(count: int, *place: int) -> list[int]:
    """`place` begins with the run's seed."""
    seeds: list[int] = np.random.default_rng([*place, 1]).integers(2**63, size=count).tolist()
    return seeds


class Teacher:
    """Goes through a collection of games again and again, in a new order each time."""

    def __init__(
        self, lessons: Sequence[Lesson], held_out: Sequence[Lesson], generation: int, seed: int
    ) -> None:
        self._lessons, self._generation, self._seed = lessons, generation, seed
        self.held_out = held_out

    def supply(self, latest: Clock, method: str, last_game: float) -> Generation:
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
