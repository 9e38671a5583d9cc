"""The examples of recent games, from which batches are drawn."""

from pathlib import Path

import numpy as np

from goleague.selfplay.core.files import written_whole
from goleague.selfplay.core.jit import Array


class ReplayBuffer:
    """Keeps each generation in memory and in a file, under the number of its first game."""

    def __init__(self, folder: Path, generations: list[int]) -> None:
        self._folder = folder
        self._examples = {first: np.load(self._file(first)) for first in generations}

    def __len__(self) -> int:
        return sum(map(len, self._examples.values()))

    @property
    def generations(self) -> list[int]:
        return list(self._examples)

    def add(self, first_game: int, examples: Array) -> None:
        with written_whole(self._file(first_game)) as file:
            np.save(file, examples)
        self._examples[first_game] = examples

    def forget_before(self, game: float) -> None:
        """Drop the generations that began before this game, except the newest. Their files stay."""
        for first in self.generations[:-1]:
            if first < game:
                del self._examples[first]

    def delete_old_files(self) -> None:
        """Call this after saving a state, since the state before it still needs those files."""
        for file in {*self._folder.glob("*.npy")} - {*map(self._file, self._examples)}:
            file.unlink()

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        parts = list(self._examples.values())
        shares = rng.multinomial(count, np.array([len(part) for part in parts]) / len(self))
        drawn = np.empty(count, parts[0].dtype)
        for part, share, end in zip(parts, shares, shares.cumsum(), strict=True):
            if share:
                part.take(rng.integers(len(part), size=share), out=drawn[end - share : end])
        return drawn

    def _file(self, first_game: int) -> Path:
        return self._folder / f"games-{first_game}.npy"
