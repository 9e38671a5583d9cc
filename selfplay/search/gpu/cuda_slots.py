"""Slots whose positions and trees are on a CUDA device."""

from collections.abc import Callable
from dataclasses import replace

import numba
import numpy as np
import torch

from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.cost import LapTimer
from goleague.selfplay.core.errors import OutOfMemory
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Array
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.networks.memory import reporting_memory
from goleague.selfplay.search import device_layout as layout
from goleague.selfplay.search.buffers import FIRST_NETWORK, FREE, OVER, RANDOM, slot_type
from goleague.selfplay.search.capacity import Capacity
from goleague.selfplay.search.gpu.device_batch import ROUNDS
from goleague.selfplay.search.gpu.device_memory import DeviceMemory
from goleague.selfplay.search.gpu.runtime import select
from goleague.selfplay.search.gpu.speedups import Speedup, Speedups
from goleague.selfplay.search.inference_stats import InferenceStats
from goleague.selfplay.search.slots import Slots

_FEWEST_ROWS = 16
_CLOCKS = ("game_seconds", "cpu_seconds")  # Only the host keeps these fields of a side.
_UNFIT_IN_A_BATCH = "its outputs were NaN or out of range in a large batch."


class CudaSlots(Slots):
    """A step queues one round. Games come and go in bulk, between periods of rounds.

    `records` is the host's copy: it goes up when a game starts, and comes down when it is over.
    The device's memory grows with the games in play, up to the capacity.
    """

    def __init__(
        self,
        game: Game,
        capacity: Capacity,
        device: torch.device,
        backends: Callable[[int], Backend],
        stats: InferenceStats,
        warn: Callable[[str], None],
    ) -> None:
        super().__init__(np.zeros(capacity.games, slot_type(game.kernels.position)))
        select(device)
        self._game, self._capacity, self._device = game, capacity, device
        self._backends, self._stats = backends, stats
        graphs = Speedup("CUDA graphs", warn, is_on=not numba.config.ENABLE_CUDASIM)
        self._speedups = Speedups(Speedup("stacked weights", warn), graphs)
        self._allocated: DeviceMemory | None = None
        self._most_rows = capacity.games
        self._starting: list[int] = []
        self._playing: Array = np.zeros(0, np.int64)
        self._round, self._timer = 0, LapTimer()

    @property
    def _memory(self) -> DeviceMemory:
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
        self._allocated, self._most_rows = None, self._capacity.games

    def _grow_to(self, rows: int) -> None:
        """Where memory runs out, fewer games play at once and the others wait."""
        while (rows := min(rows, self._most_rows)) > self._rows:
            capacity = replace(self._capacity, games=rows)
            if self._allocated:
                self._allocated.drop_graph()
            try:
                with reporting_memory(f"making room for a search on {self._device}"):
                    parts = self._game, capacity, self._device, self._backends, self._stats
                    larger = DeviceMemory(*parts, self._speedups)
            except OutOfMemory:
                if rows == 1:
                    raise
                self._most_rows = rows // 2
            else:
                if self._allocated:
                    larger.copy_games_from(self._allocated)
                self._allocated = larger

    def can_play(self, sides: Array) -> bool:
        """Engines and encodings in Python need the host. A rollout would hold up every round, and
        a search by the clock needs one that is read more than once a period.
        """

        def runs_here(evaluator: int) -> bool:
            if evaluator < FIRST_NETWORK:
                return evaluator == RANDOM
            return self._backends(evaluator).encoder.on_device is not None

        evaluators = sides["evaluator"].tolist()
        is_timed = np.isfinite(sides["seconds"]).any()
        return all(map(runs_here, evaluators)) and max(evaluators) >= FIRST_NETWORK and not is_timed

    def start(self, row: int) -> None:
        slot = self.records[row]
        self.waits_for[row] = slot["sides"]["evaluator"][slot["position"]["to_play"] - BLACK]
        self._starting.append(row)

    def step(self) -> bool:
        if self._round == 0 and not self._open_period():
            return False
        self._memory.queue_round(self._round)
        self._round = (self._round + 1) % ROUNDS
        if self._round == 0:
            self._close_period()
        return True

    def take_policies(self, row: int, moves: int) -> Array:
        policies = self._memory.policies[row, 0, :moves].half().cpu().numpy()
        self._memory.policies[row, 0, :moves].zero_()
        return policies

    def _open_period(self) -> bool:
        """Returns whether any game is in play."""
        self._timer.lap()
        self._playing = np.flatnonzero((self.waits_for != FREE) & (self.waits_for != OVER))
        if not len(self._playing):
            return False
        if rows := self._starting:
            status = np.zeros(1, layout.SLOT_STATUS)
            status["stage"] = layout.STARTING
            self._memory.slots.write(rows, self.records[rows])
            self._memory.statuses.write(rows, status)
            rows.clear()
        in_play = np.unique(self.records["sides"]["evaluator"][self._playing])
        networks = in_play[in_play >= FIRST_NETWORK]
        waiting = np.bincount(self.waits_for[self._playing], minlength=networks[-1] + 1)
        self._memory.batch.open_period(networks, waiting[networks])
        return True

    def _close_period(self) -> None:
        rows, sides = self._playing, self.records["sides"]
        statuses = self._memory.statuses.read()[rows]
        self._memory.batch.close_period()
        self.waits_for[rows] = statuses["waits_for"]
        self.records["position"]["move_count"][rows] = statuses["move_count"]
        for clock, seconds in zip(_CLOCKS, self._timer.lap(), strict=True):
            sides[clock][rows, statuses["side"]] += seconds / len(rows)

        is_faulty = statuses["stage"] == layout.FAULTY
        self.faults |= (faults := self._faults_in(rows[is_faulty], statuses[is_faulty]))
        if ended := [*rows[statuses["stage"] == layout.ENDED].tolist(), *faults]:
            slots = self._memory.slots.read(ended)[:, 0]
            slots["waits_for"] = OVER
            for clock in _CLOCKS:
                slots["sides"][clock] = sides[clock][ended]
            self.records[ended] = slots

    def _faults_in(self, rows: Array, statuses: Array) -> dict[int, str]:
        """Return the causes by row. A game that a speed-up may have stopped goes on without it."""
        memory, causes, faults = self._memory, dict[int, str | None](), {}
        for row, status in zip(rows.tolist(), statuses, strict=True):
            if (network := int(status["waits_for"])) not in causes:
                leaf = memory.leaves.read([row])
                causes[network] = memory.batch.explain(network, leaf, status["symmetry"])
            if causes[network] or not memory.speedups_used:
                faults[row] = causes[network] or _UNFIT_IN_A_BATCH
                continue
            for speedup in memory.speedups_used:
                speedup.give_up("an answer was NaN or out of range, but not when asked for alone.")
            status["stage"] = layout.AT_LEAF
            memory.statuses.write([row], np.array([status]))
        return faults
