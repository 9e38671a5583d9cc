"""Where the games in play are kept and advanced: in this process's memory, or on a GPU."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Array
from goleague.selfplay.search import kernels
from goleague.selfplay.search.allocation import allocate_buffers
from goleague.selfplay.search.batcher import Batcher, LeafEvaluator
from goleague.selfplay.search.buffers import FREE, OVER
from goleague.selfplay.search.capacity import Capacity
from goleague.selfplay.search.inference_stats import InferenceStats


class Slots(ABC):
    """A record for each game that can be in play at once.

    Fill in a FREE record and `start` it, `step` until it is OVER, then read it and mark it FREE.
    In between, only its `waits_for` and its count of moves are sure to be up to date.
    """

    def __init__(self, records: Array) -> None:
        self.records, self.waits_for = records, records["waits_for"]
        self.faults: dict[int, str] = {}
        """By row, for a game that is OVER because the network of the side to move failed."""

    @property
    def moves_in_play(self) -> int:
        return int(self.records["position"]["move_count"][self.waits_for != FREE].sum())

    def free_rows(self, wanted: int) -> list[int]:
        """Return up to this many rows in which games can start now."""
        rows: list[int] = np.flatnonzero(self.waits_for == FREE)[:wanted].tolist()
        return rows

    def release(self) -> None:  # noqa: B027
        """With no game in play, give up any memory that other programs could use."""

    @abstractmethod
    def can_play(self, sides: Array) -> bool:
        """Return whether a game between these two can be played here."""

    @abstractmethod
    def start(self, row: int) -> None: ...

    @abstractmethod
    def step(self) -> bool:
        """Do a little work. Returns False if there was none."""

    @abstractmethod
    def take_policies(self, row: int, moves: int) -> Array:
        """Return the policy targets of a game and clear them, where the capacity keeps them."""


class CpuSlots(Slots):
    """Keeps the trees in the CPU's memory, wherever the networks run."""

    def __init__(
        self,
        game: Game,
        capacity: Capacity,
        evaluators: Callable[[int], LeafEvaluator],
        stats: InferenceStats,
    ) -> None:
        policies = game.max_moves if capacity.keeps_policies else 0
        self.buffers = allocate_buffers(game, capacity.games, capacity.visits, policies)
        super().__init__(self.buffers.slots)
        batch, overlap = capacity.batch, capacity.batches_in_flight > 1
        self._batcher = Batcher(game, self.buffers, evaluators, self._fail, batch, overlap, stats)

    def can_play(self, sides: Array) -> bool:
        return True

    def start(self, row: int) -> None:
        kernels.start_game(self.buffers, row)

    def step(self) -> bool:
        return self._batcher.step()

    def take_policies(self, row: int, moves: int) -> Array:
        policies = self.buffers.policies[row, :moves].astype(np.float16)
        self.buffers.policies[row, :moves] = 0
        return policies

    def close(self) -> None:
        self._batcher.close()

    def _fail(self, row: int, cause: str) -> None:
        self.waits_for[row], self.faults[row] = OVER, cause
