"""Measure whether games are faster with their trees on the GPU or on the CPU, and remember it."""

import math
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain, count, islice

import numpy as np
import torch

from goleague.selfplay.core.errors import LeagueError, describe
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Array, Record
from goleague.selfplay.core.machine import processor
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.networks.memory import release_memory
from goleague.selfplay.networks.timings import remembered_timings
from goleague.selfplay.search.allocation import allocate_buffers, new_side, new_slot
from goleague.selfplay.search.buffers import FREE, OVER, RANDOM
from goleague.selfplay.search.capacity import Capacity
from goleague.selfplay.search.gpu.cuda_slots import CudaSlots
from goleague.selfplay.search.inference_stats import InferenceStats
from goleague.selfplay.search.params import SearchParams
from goleague.selfplay.search.slots import CpuSlots, Slots

_VISITS, _MOVES = 8, 12

Pairs = Collection[tuple[int, int]]
"""The evaluators of Black and White in each game."""


class TreeChoice:
    """Times a few moves of as many games as are in play, between the same networks.

    The result holds for a machine, a board and the networks' shapes, and for about that many games
    and networks, within a factor of four.
    """

    def __init__(
        self,
        game: Game,
        capacity: Capacity,
        device: torch.device,
        backends: Callable[[int], Backend],
        warn: Callable[[str], None],
    ) -> None:
        self._game, self._capacity, self._device = game, capacity, device
        self._backends, self._warn = backends, warn
        gpu = torch.cuda.get_device_name(device) if device.type == "cuda" else "simulator"
        self._facts = [gpu, processor(), torch.__version__, game.name, game.size]
        self._is_faster: dict[str, bool] = {}

    def prefers_gpu(self, pairs: Pairs) -> bool:
        backends = list(map(self._backends, set(chain.from_iterable(pairs)) - {RANDOM}))
        shapes = {(b.encoder.name, b.arithmetic, b.nbytes, b.module is None) for b in backends}
        counts = [(len(things).bit_length() + 1) // 2 for things in (pairs, backends)]
        key = repr([self._facts, sorted(shapes), counts])
        if key not in self._is_faster:
            try:
                seconds = remembered_timings("trees", key, lambda: self._measure(pairs))
                self._is_faster[key] = seconds["gpu"] < seconds["cpu"]
            except Exception as error:
                cause = error.message if isinstance(error, LeagueError) else f"{describe(error)}."
                self._warn(f"Trees stay on the CPU, since they could not be timed: {cause}")
                self._is_faster[key] = False
            release_memory(self._device)
        return self._is_faster[key]

    def _measure(self, pairs: Pairs) -> dict[str, float]:
        """Each kind plays twice, and the first time only lets cuDNN make its plans."""
        game, stats = self._game, InferenceStats()
        on_gpu, on_cpu = (
            replace(capacity, visits=_VISITS, keeps_policies=False)
            for capacity in (self._capacity, self._capacity.on_cpu or self._capacity)
        )
        first, second = (self._starts(pairs, seed) for seed in (0, len(pairs)))
        slots = CudaSlots(game, on_gpu, self._device, self._backends, stats, self._warn)
        warming, gpu = _seconds(slots, first), _seconds(slots, second)
        slots.release()
        for starts, limit in ((first, warming + gpu), (second, gpu)):
            with closing(CpuSlots(game, on_cpu, self._backends, stats)) as cpu_slots:
                cpu = _seconds(cpu_slots, starts, limit)
        return {"gpu": gpu, "cpu": cpu}

    def _starts(self, pairs: Pairs, seed: int) -> Array:
        """The games start from different positions, since the CPU's games share a cache."""
        game, buffers = self._game, allocate_buffers(self._game, 1, _VISITS, 0, 0)
        starts = np.array([new_slot(game, 0)]).repeat(len(pairs))
        starts["seed"] = np.arange(len(pairs))
        starts["sides"] = new_side(game, buffers, RANDOM, SearchParams(_VISITS, resign=0))
        starts["sides"]["evaluator"] = list(pairs)
        starts["position"] = np.array(list(islice(_positions(game, seed), len(pairs))))
        starts["stop_at_move"] = starts["position"]["move_count"] + _MOVES
        return starts


def _positions(game: Game, first_seed: int) -> Iterator[Record]:
    """Yield the positions of the first halves of random games."""
    for seed in count(first_seed):
        end = game.random_state(int(game.typical_moves / 2) + 2, seed).position
        yield from game.new_state().replay(end["moves"][: end["move_count"]])[1:]


def _seconds(slots: Slots, starts: Array, limit: float = math.inf) -> float:
    """Return how long these games take, or infinity if that is more than the limit."""
    began, started = time.perf_counter(), 0
    while started < len(starts) or (slots.waits_for != FREE).any():
        if time.perf_counter() > began + limit:
            return math.inf
        for row in slots.free_rows(len(starts) - started):
            slots.records[row], started = starts[started], started + 1
            slots.start(row)
        slots.step()
        if slots.faults:
            raise LeagueError("a network failed.")
        slots.waits_for[slots.waits_for == OVER] = FREE
    return time.perf_counter() - began
