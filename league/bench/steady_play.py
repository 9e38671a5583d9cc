"""The speed of arenas that are kept as full as a long league would keep them."""

import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count
from multiprocessing import get_context
from threading import Barrier

import numpy as np
import torch
from torch.profiler import ProfilerActivity, profile

from goleague.league.bench.harness import say
from goleague.selfplay.arena.arena import Arena
from goleague.selfplay.arena.requests import GameRequest, GameResult
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game
from goleague.selfplay.players.specs import NetworkPlayer
from goleague.selfplay.search.capacity import Capacity
from goleague.selfplay.search.gpu.startup import Trees

_SAMPLE_GAMES = 64
_PROFILED_SECONDS = 0.25  # Reading a longer profile would take minutes.
_NOT_THE_NETWORK = ("goleague", "Memcpy", "Memset")  # Our kernels have the first in their names.
_PATIENCE_SECONDS = 300


@dataclass(frozen=True)
class Workload:
    """Games to start again and again, and where to play them."""

    game: Game
    requests: list[GameRequest]
    device: torch.device
    seconds: float

    @classmethod
    def of(
        cls, game: Game, players: list[NetworkPlayer], device: torch.device, seconds: float
    ) -> "Workload":
        """Start from every stage of the players' own games.

        Thousands of games from the empty board would still be in their openings when time is up.
        """
        black, white = players[0], players[-1]
        hasty = [replace(it, search=replace(it.search, visits=1)) for it in (black, white)]
        requests: list[GameRequest] = []
        with Arena(game, Capacity(_SAMPLE_GAMES, _SAMPLE_GAMES, 1), device, trees="cpu") as arena:
            for seed in range(_SAMPLE_GAMES):
                arena.start(GameRequest(seed, hasty[0], hasty[1], seed))
            while arena.is_busy:
                for result in map(_sound, arena.step()):
                    moves = tuple(result.moves.tolist())
                    requests += [
                        GameRequest(0, black, white, 0, moves[:n]) for n in range(len(moves))
                    ]
        order = np.random.default_rng(0).permutation(len(requests))
        return cls(game, [requests[index] for index in order], device, seconds)


class FullArena:
    """Starts a game of the workload whenever one ends."""

    def __init__(self, arena: Arena, workload: Workload) -> None:
        self._arena, self._workload, self._seeds = arena, workload, count()
        self._opening_moves = 0

    @property
    def leaves_a_batch(self) -> float:
        return self._arena.stats.evaluations / self._arena.stats.batches

    def moves_a_second(self, seconds: float) -> float:
        """Play for this long, and until at least one move is made."""
        arena, requests = self._arena, self._workload.requests
        start, before = time.perf_counter(), self._moves
        while (now := time.perf_counter()) < start + seconds or self._moves == before:
            for _ in range(arena.room):
                request = requests[(seed := next(self._seeds)) % len(requests)]
                arena.start(replace(request, seed=seed))
                self._opening_moves += len(request.opening)
            for result in arena.step():
                _sound(result)
        return (self._moves - before) / (now - start)

    def network_seconds(self) -> tuple[float, float]:
        """Profile a moment. Return how long the device ran the network, and how long that was."""
        kind = self._workload.device.type.upper()
        with profile(activities=[getattr(ProfilerActivity, kind)]) as profiler:
            self.moves_a_second(_PROFILED_SECONDS)
        events = [
            event
            for event in profiler.events()
            if event.device_type.name == kind and event.cpu_parent is None
        ]
        if not events:
            raise LeagueError("torch's profiler saw no work on the device.")
        span = max(e.time_range.end for e in events) - min(e.time_range.start for e in events)
        ours = [e for e in events if not any(word in e.name for word in _NOT_THE_NETWORK)]
        return sum(event.time_range.elapsed_us() for event in ours) / 1e6, span / 1e6

    @property
    def _moves(self) -> int:
        return self._arena.moves_played - self._opening_moves


@contextmanager
def full_arena(workload: Workload, capacity: Capacity, trees: Trees) -> Iterator[FullArena]:
    """It has played for a third of the workload's time, in which cuDNN makes its plans."""
    with Arena(workload.game, capacity, workload.device, say, trees=trees) as arena:
        if trees == "gpu" and not arena.can_search_on_device:
            raise LeagueError("Search on the GPU is off.")
        full = FullArena(arena, workload)
        full.moves_a_second(workload.seconds / 3)
        yield full


def speed_of_workers(workload: Workload, capacity: Capacity, workers: int) -> float:
    """Return the moves a second of this many processes together, with their trees on the CPU."""
    context = get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(workers, context) as processes:
        barrier = manager.Barrier(workers, timeout=_PATIENCE_SECONDS)
        jobs = [processes.submit(_speed, workload, capacity, barrier) for _ in range(workers)]
        return sum(job.result() for job in jobs)


def _speed(workload: Workload, capacity: Capacity, barrier: Barrier) -> float:
    torch.set_num_threads(1)
    try:
        with full_arena(workload, capacity, "cpu") as arena:
            barrier.wait()
            return arena.moves_a_second(workload.seconds)
    except Exception:
        barrier.abort()
        raise


def _sound(result: GameResult) -> GameResult:
    if result.winner is None:
        raise LeagueError(f"A network failed: {result.cause}")
    return result
