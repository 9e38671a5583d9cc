"""Fit a tournament's engines into this machine's cores and memory."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import psutil

from goleague.league.progress import ProgressListener
from goleague.selfplay.arena.engine_turns import is_timed, threads_of
from goleague.selfplay.core.machine import cores
from goleague.selfplay.players.specs import EnginePlayer, Player

_PROCESS_MEGABYTES, _USUAL_HASH = 128, 16


@dataclass(frozen=True)
class EngineNeeds:
    """What the hungriest engine takes. Only those that are sent their budgets count."""

    threads: int = 0
    nbytes: int = 0
    processes_a_game: int = 0
    is_timed: bool = False
    """Whether anybody among the players is timed."""

    @classmethod
    def of(cls, players: Iterable[Player]) -> Self:
        players = list(players)
        engines = [it for it in players if isinstance(it, EnginePlayer) and threads_of(it)]
        if not engines:
            return cls()
        hashes = (it.number("Hash", it.number("USI_Hash", _USUAL_HASH)) for it in engines)
        megabytes = _PROCESS_MEGABYTES + max(hashes)
        threads = max(map(threads_of, engines))
        return cls(threads, megabytes << 20, min(2, len(engines)), any(map(is_timed, players)))

    def most_workers(self) -> float:
        """Return how many have the cores and the memory for one game each."""
        if not self.threads:
            return math.inf
        return max(1, min(cores() // self.threads, self._games_in_memory()))

    def games_a_worker(self, wanted: int, workers: int) -> int:
        return max(1, min(wanted, self._games_in_memory() // workers)) if self.threads else wanted

    def warn_of_shortage(self, workers: int, games: int, listener: ProgressListener) -> None:
        """`games` are those with an engine that each worker plays at once."""
        if self.is_timed and (wanted := workers * self.threads) > cores():
            listener.warn(
                f"Up to {wanted} threads will think on {cores()} cores, so timed players will be "
                "weaker, and may lose on time. Give fewer --workers or threads."
            )
        if self.threads and workers * games > self._games_in_memory():
            gigabytes = workers * games * self.processes_a_game * self.nbytes / 2**30
            listener.warn(
                f"The engines may take {gigabytes:,.1f} GB, which is more than is free. Give a "
                "smaller hash, or fewer --workers or --engine-games."
            )

    def _games_in_memory(self) -> int:
        return int(psutil.virtual_memory().available // (self.processes_a_game * self.nbytes))
