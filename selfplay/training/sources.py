"""Where the games of each generation come from, and the simplest such source."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from goleague.selfplay.training.examples import Lesson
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
