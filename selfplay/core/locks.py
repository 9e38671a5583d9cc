"""Locks on files. The system releases a lock when the process that holds it ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

if find_spec("fcntl") is None:
    raise ImportError(
        "league runs on Linux and macOS, so on Windows install it inside WSL (`wsl --install`)."
    )


@contextmanager
def locked(path: Path, *, wait: bool) -> Iterator[None]:
    """Hold an exclusive `flock` on a file, which is created if need be and is never deleted.

    Without `wait`, raise BlockingIOError if the lock is taken. Child processes do not inherit it.
    """
    import filelock  # It is slow to import, and most commands take no lock.

    lock = filelock.FileLock(path, thread_local=False, preserve_lock_file=True)
    try:
        lock.acquire(blocking=wait)
    except filelock.Timeout as error:
        raise BlockingIOError(f"{path} is locked.") from error
    try:
        yield
    finally:
        lock.release()
