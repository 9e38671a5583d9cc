"""The lock of a league's one writer, which also shows others whether a command is still at work."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from goleague.selfplay.core.locks import locked

_FILE = "league.lock"
_PROBE_SECONDS = 0.25  # This is far longer than `has_writer` holds the lock.


@contextmanager
def writers_lock(folder: Path) -> Iterator[None]:
    """Raise BlockingIOError if the league has another writer."""
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(folder / _FILE, wait=False))
        except BlockingIOError:
            time.sleep(_PROBE_SECONDS)
            stack.enter_context(locked(folder / _FILE, wait=False))
        yield


def has_writer(folder: Path) -> bool:
    """Return False only if nobody holds the lock. It creates no file, and needs no write access."""
    import fcntl  # On Windows, the import of `locks` has by now said what to do.

    try:
        with (folder / _FILE).open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return not isinstance(error, FileNotFoundError)
    return False
