"""Add to what an arena has measured each player's share of the machine and of its energy."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import psutil

from goleague.league.workers.energy import EnergyCounter
from goleague.selfplay.arena.requests import GameResult
from goleague.selfplay.core.cost import Cost

_FIRST_SAMPLE_SECONDS, _SAMPLE_SECONDS = 0.05, 2.0  # The first games should not end unmeasured.


def busy_cpu_seconds() -> float:
    """Return the CPU time that all programs on this machine have used."""
    times = psutil.cpu_times()
    return times.user + times.nice + times.system


class MeanPower:
    """A counter's joules for each second of a clock, over the time in which games were played."""

    def __init__(self, counter: EnergyCounter, clock: Callable[[], float]) -> None:
        self._counter, self._clock = counter, clock
        self._joules = self._seconds = 0.0
        self._sampled_at: float | None = None

    def resume(self) -> None:
        """Leave out the time since the last sample."""
        self._counter()
        self._sampled_at = self._clock()

    def sample(self) -> None:
        joules, since, self._sampled_at = self._counter(), self._sampled_at, self._clock()
        if joules is not None and since is not None:
            self._joules += joules
            self._seconds += self._sampled_at - since

    def joules_in(self, seconds: float) -> float | None:
        return seconds * self._joules / self._seconds if self._joules and self._seconds else None


@dataclass(frozen=True)
class MachineShare:
    """What a worker's machine has, and how many workers share its GPU."""

    cores: int
    gpus: int = 0
    workers_per_gpu: int = 1


class CostMeter:
    """Divides the CPUs' energy among all programs by their CPU time, and a GPU's by time held."""

    def __init__(
        self, share: MachineShare, cpu: EnergyCounter, gpu: EnergyCounter = lambda: None
    ) -> None:
        self._share = share
        self._cpu, self._gpu = MeanPower(cpu, busy_cpu_seconds), MeanPower(gpu, time.monotonic)
        self._due, self._interval = 0.0, _FIRST_SAMPLE_SECONDS

    def resume(self) -> None:
        """Call this when play begins after a pause, whose energy is nobody's."""
        self._cpu.resume()
        self._gpu.resume()
        self._interval = _FIRST_SAMPLE_SECONDS
        self._due = time.monotonic() + self._interval

    def complete(self, results: list[GameResult]) -> list[GameResult]:
        """Return the results with their whole costs. Call this often in play, also with none."""
        if time.monotonic() >= self._due:
            self._cpu.sample()
            self._gpu.sample()
            self._interval = min(2 * self._interval, _SAMPLE_SECONDS)
            self._due = time.monotonic() + self._interval
        return [replace(it, costs=tuple(map(self._completed, it.costs))) for it in results]

    def _completed(self, cost: Cost) -> Cost:
        if cost.cpu_seconds is None:
            return cost
        share = self._share
        gpu_seconds = cost.gpu_seconds and cost.gpu_seconds / share.workers_per_gpu
        gpu_joules = self._gpu.joules_in(gpu_seconds) if gpu_seconds else None
        lacks_gpu = gpu_seconds and gpu_joules is None  # The CPUs' part alone would mislead.
        return cost._replace(
            gpu_seconds=gpu_seconds,
            machine_seconds=max(
                cost.cpu_seconds / share.cores, (gpu_seconds or 0) / (share.gpus or 1)
            ),
            cpu_joules=None if lacks_gpu else self._cpu.joules_in(cost.cpu_seconds),
            gpu_joules=gpu_joules,
        )
