"""Where games in play are kept and moved on: in this process's memory, or on a GPU."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from goleague.selfplay.core.jit import Array
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.search import kernels
from goleague.selfplay.search.batcher import Batcher, Evaluator
from goleague.selfplay.search.buffers import FREE, OVER, allocate_buffers
from goleague.selfplay.search.capacity import Capacity
from goleague.selfplay.search.inference_stats import InferenceStats


class Slots(ABC):
    """Fill in a FREE record and `open` it; `step` until it is OVER; read it and mark it FREE.

    In between, only its `waits_for` and its count of moves are sure to be kept up.
    """

    def __init__(self, records: Array) -> None:
        self.records, self.waits_for = records, records["waits_for"]
        self.faults: dict[int, str] = {}
        """By row, for a game that is OVER because the network of the side to move failed."""

    @property
    def moves_in_play(self) -> int:
        return int(self.records["position"]["move_count"][self.waits_for != FREE].sum())

    def free_rows(self, wanted: int) -> list[int]:
        """Up to so many, in which games can be opened now."""
        rows: list[int] = np.flatnonzero(self.waits_for == FREE)[:wanted].tolist()
        return rows

    def release(self) -> None:  # noqa: B027
        """With no game in play, give up any memory that other programs could use."""

    @abstractmethod
    def serves(self, seats: Array) -> bool:
        """Whether a game between these two can be played here."""

    @abstractmethod
    def open(self, row: int) -> None: ...

    @abstractmethod
    def step(self) -> bool:
        """Do a little work. False if there was none."""

    @abstractmethod
    def take_policies(self, row: int, moves: int) -> Array:
        """What the searches of a game concluded, where the capacity keeps that."""


class CpuSlots(Slots):
    """Trees in the CPU's memory, wherever the networks run."""

    def __init__(
        self,
        rules: Go,
        capacity: Capacity,
        evaluators: Callable[[int], Evaluator],
        meter: InferenceStats,
    ) -> None:
        policies = rules.move_cap if capacity.keeps_policies else 0
        self.hall = allocate_buffers(rules.size, capacity.tables, capacity.visits, policies)
        super().__init__(self.hall.tables)
        batch, overlap = capacity.batch, capacity.batches_in_flight > 1
        self._batcher = Batcher(self.hall, evaluators, self._fail, batch, overlap, meter)

    def serves(self, seats: Array) -> bool:
        return True

    def open(self, row: int) -> None:
        kernels.start_game(self.hall, row)

    def step(self) -> bool:
        return self._batcher.step()

    def take_policies(self, row: int, moves: int) -> Array:
        policies = self.hall.policies[row, :moves].astype(np.float16)
        self.hall.policies[row, :moves] = 0
        return policies

    def close(self) -> None:
        self._batcher.close()

    def _fail(self, row: int, cause: str) -> None:
        self.waits_for[row], self.faults[row] = OVER, cause
