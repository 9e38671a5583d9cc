"""Tables whose boards and trees are on a CUDA device."""

import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch

from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.errors import OutOfMemory
from goleague.selfplay.core.jit import Array
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.networks.memory import reporting_memory
from goleague.selfplay.search.buffers import FIRST_NETWORK, FREE, GAME_SLOT, OVER, RANDOM
from goleague.selfplay.search.capacity import Capacity
from goleague.selfplay.search.gpu import layout
from goleague.selfplay.search.gpu.device_arrays import DeviceArrays
from goleague.selfplay.search.gpu.device_batch import ENCODINGS, ROUNDS
from goleague.selfplay.search.gpu.runtime import select
from goleague.selfplay.search.inference_stats import InferenceStats
from goleague.selfplay.search.slots import Slots

_FEWEST_ROWS = 16


class CudaSlots(Slots):
    """A step queues one round. Games come and go in bulk, between periods of rounds.

    `records` is the host's copy: it goes up when a game starts, and comes down when it is over.
    The device's memory grows with the games in play, up to the capacity.
    """

    def __init__(
        self,
        rules: Go,
        capacity: Capacity,
        device: torch.device,
        runners: Callable[[int], Backend],
        meter: InferenceStats,
    ) -> None:
        super().__init__(np.zeros(capacity.tables, GAME_SLOT))
        select(device)
        self._rules, self._capacity, self._device = rules, capacity, device
        self._runners, self._meter = runners, meter
        self._allocated: DeviceArrays | None = None
        self._most_rows = capacity.tables
        self._arrivals: list[int] = []
        self._playing: Array = np.zeros(0, np.int64)
        self._round, self._clock = 0, 0.0

    @property
    def _arrays(self) -> DeviceArrays:
        assert self._allocated
        return self._allocated

    @property
    def _rows(self) -> int:
        return self._allocated.rows if self._allocated else 0

    def free_rows(self, wanted: int) -> list[int]:
        rows = super().free_rows(wanted)
        if rows and self._round == 0:
            self._grow_to(max(_FEWEST_ROWS, 1 << rows[-1].bit_length()))
        return [row for row in rows if row < self._rows]

    def release(self) -> None:
        self._allocated, self._most_rows = None, self._capacity.tables

    def _grow_to(self, rows: int) -> None:
        """Where memory runs out, fewer games play at once and the others wait."""
        while (rows := min(rows, self._most_rows)) > self._rows:
            capacity = replace(self._capacity, tables=rows)
            try:
                with reporting_memory(f"making room for a search on {self._device}"):
                    parts = self._rules, capacity, self._device, self._runners, self._meter
                    larger = DeviceArrays(*parts)
            except OutOfMemory:
                if rows == 1:
                    raise
                self._most_rows = rows // 2
            else:
                if self._allocated:
                    larger.take_over(self._allocated)
                self._allocated = larger

    def serves(self, seats: Array) -> bool:
        """Engines and encodings in Python need the host. A playout would hold up every round, and
        a search by the clock needs one that is read more than once a period.
        """

        def is_served(evaluator: int) -> bool:
            if evaluator < FIRST_NETWORK:
                return evaluator == RANDOM
            return type(self._runners(evaluator).encoder) in ENCODINGS

        evaluators = seats["evaluator"].tolist()
        is_timed = np.isfinite(seats["seconds"]).any()
        return all(map(is_served, evaluators)) and max(evaluators) >= FIRST_NETWORK and not is_timed

    def open(self, row: int) -> None:
        table = self.records[row]
        self.waits_for[row] = table["seats"]["evaluator"][table["position"]["to_play"] - BLACK]
        self._arrivals.append(row)

    def step(self) -> bool:
        if self._round == 0 and not self._open_period():
            return False
        self._arrays.queue_round(self._round)
        self._round = (self._round + 1) % ROUNDS
        if self._round == 0:
            self._close_period()
        return True

    def take_policies(self, row: int, moves: int) -> Array:
        policies = self._arrays.policies[row, 0, :moves].half().cpu().numpy()
        self._arrays.policies[row, 0, :moves].zero_()
        return policies

    def _open_period(self) -> bool:
        """Returns whether any game is in play."""
        self._clock = time.perf_counter()
        self._playing = np.flatnonzero((self.waits_for != FREE) & (self.waits_for != OVER))
        if not len(self._playing):
            return False
        if rows := self._arrivals:
            desk = np.zeros(1, layout.SLOT_STATUS)
            desk["stage"] = layout.SEATED
            self._arrays.tables.write(rows, self.records[rows])
            self._arrays.desks.write(rows, desk)
            rows.clear()
        seated = np.unique(self.records["seats"]["evaluator"][self._playing])
        networks = seated[seated >= FIRST_NETWORK]
        waiting = np.bincount(self.waits_for[self._playing], minlength=networks[-1] + 1)
        self._arrays.batch.open_period(networks, waiting[networks])
        return True

    def _close_period(self) -> None:
        rows, seconds = self._playing, self.records["seats"]["game_seconds"]
        desks = self._arrays.desks.read()[rows]
        self._arrays.batch.close_period()
        self.waits_for[rows] = desks["waits_for"]
        self.records["position"]["move_count"][rows] = desks["move_count"]
        seconds[rows, desks["side"]] += (time.perf_counter() - self._clock) / len(rows)

        is_faulty = desks["stage"] == layout.FAULTY
        causes: dict[int, str] = {}
        for row, desk in zip(rows[is_faulty].tolist(), desks[is_faulty], strict=True):
            if (network := int(desk["waits_for"])) not in causes:
                leaf = self._arrays.leaves.read([row])
                causes[network] = self._arrays.batch.explain(network, leaf, desk["symmetry"])
            self.faults[row] = causes[network]
        if ended := rows[is_faulty | (desks["stage"] == layout.OVER)].tolist():
            tables = self._arrays.tables.read(ended)[:, 0]
            tables["waits_for"], tables["seats"]["game_seconds"] = OVER, seconds[ended]
            self.records[ended] = tables
