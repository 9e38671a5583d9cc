"""What one player's moves in one game have cost, and the clocks that measure it."""

import time
from contextlib import suppress
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    """Work that several games shared is divided by their positions. None means unknown."""

    turns: int
    """The moves that it chose, with any resignation."""
    positions: int | None = None
    """Those that it searched. The visits of a reused tree count only once."""
    search_seconds: float | None = None
    cpu_seconds: float | None = None
    gpu_seconds: float | None = None
    """Its share of the time for which a GPU was held, however busy that was."""
    machine_seconds: float | None = None
    """The time in which the whole machine could have done its work."""
    cpu_joules: float | None = None
    gpu_joules: float | None = None


class LapTimer:
    """Measures the time that passes, and the CPU time of all threads of this process."""

    def __init__(self) -> None:
        self._wall, self._cpu = time.perf_counter(), time.process_time()

    def lap(self) -> tuple[float, float]:
        """Return the seconds and the CPU seconds since the last lap."""
        wall, cpu = self._wall, self._cpu
        self._wall, self._cpu = time.perf_counter(), time.process_time()
        return self._wall - wall, self._cpu - cpu


def cpu_seconds_with_children(pid: int) -> float:
    """Return the CPU time of a process and of all its descendants, running or waited for."""
    seconds = 0.0
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        for member in (process, *process.children(recursive=True)):
            with suppress(psutil.Error):  # It has just ended.
                times = member.cpu_times()
                seconds += times.user + times.system + times.children_user + times.children_system
    return seconds
