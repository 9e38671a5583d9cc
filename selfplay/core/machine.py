"""Facts about this machine, and the folder that caches the results of slow work."""

import ctypes
import math
import os
import platform
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import platformdirs

from goleague.selfplay.core.locks import locked


def cache_folder(*parts: str) -> Path | None:
    """Return a writable folder inside the cache, or None if it cannot be created or written to."""
    root = os.environ.get("LEAGUE_CACHE") or platformdirs.user_cache_dir("goleague")
    folder = Path(root, *parts)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None


@contextmanager
def one_at_a_time(job: str) -> Iterator[None]:
    """Let one process do a job while the others wait, so that they can use its cached result."""
    with ExitStack() as stack:
        if folder := cache_folder():
            with suppress(OSError):  # Without the lock, the job is only done twice.
                stack.enter_context(locked(folder / f"{job}.lock", wait=True))
        yield


def cores() -> int:
    """Count the cores that this process may use, within any affinity mask or container quota."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with suppress(OSError, ValueError):  # There is no cgroup, or its quota is "max".
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(count or 1, math.ceil(quota / period))
    return count or 1


def keep_freed_memory() -> None:
    """Make glibc reuse large blocks. Without this, page faults take 1/7 of a training step."""
    trim_threshold, mmap_threshold = -1, -3
    with suppress(AttributeError, OSError):  # The C library is not glibc.
        ctypes.CDLL(None).mallopt(trim_threshold, 1 << 30)
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)


def processor() -> str:
    """Return the CPU's model name."""
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()
