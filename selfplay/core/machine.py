"""Facts about this machine, and the folder where slow work done on it is remembered."""

import ctypes
import math
import os
import platform
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import platformdirs

from goleague.selfplay.core.locks import lock


def cache_folder(*parts: str) -> Path | None:
    """A writable folder whose content is safe to delete, or None where there can be none."""
    root = os.environ.get("LEAGUE_CACHE") or platformdirs.user_cache_dir("goleague")
    folder = Path(root, *parts)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None


@contextmanager
def one_at_a_time(job: str) -> Iterator[None]:
    """Let one process do a job whose result is cached while the others wait for it."""
    with ExitStack() as stack:
        if folder := cache_folder():
            with suppress(OSError):  # Without a lock the job is merely done twice.
                lock(stack.enter_context((folder / f"{job}.lock").open("w")), wait=True)
        yield


def cores() -> int:
    """The cores that this process may use, within any affinity mask or container quota."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with suppress(OSError, ValueError):  # No cgroup, or a quota of "max".
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(count or 1, math.ceil(quota / period))
    return count or 1


def keep_freed_memory() -> None:
    """Have glibc reuse large blocks. Faulting them in anew takes a seventh of a training step."""
    trim_threshold, mmap_threshold = -1, -3
    with suppress(AttributeError, OSError):  # Another C library.
        ctypes.CDLL(None).mallopt(trim_threshold, 1 << 30)
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)


def processor() -> str:
    """The CPU's model name."""
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()
