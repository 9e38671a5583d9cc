"""Open a league's file in the way that is safe on its disk."""

import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import psutil

from goleague.selfplay.core.errors import LeagueError

_LOCAL_FILE_SYSTEMS = {
    *("apfs", "bcachefs", "btrfs", "ext2", "ext3", "ext4", "f2fs", "hfs", "jfs", "overlay"),
    *("tmpfs", "xfs", "zfs"),
}
_JOURNALS = ("-wal", "-journal")
_READ_SECONDS, _ATTEMPTS = 30, 5


def is_local(folder: Path) -> bool:
    """Tell whether a folder is on a kind of file system that is known to be local."""
    mounts = psutil.disk_partitions(all=True)
    above = [mount for mount in mounts if folder.resolve().is_relative_to(mount.mountpoint)]
    nearest = max(reversed(above), key=lambda mount: len(mount.mountpoint), default=None)
    return nearest is not None and nearest.fstype.lower() in _LOCAL_FILE_SYSTEMS


@contextmanager
def journal_for_run(connection: sqlite3.Connection, folder: Path) -> Iterator[None]:
    """Choose the journal mode. WAL lets readers work beside the writer, but needs shared memory.

    So it is used on a local disk only, and only while a run lasts. At rest the file can then be
    moved anywhere, and be read with locks by someone who may not write to its folder.
    """
    if is_local(folder):
        _set_journal(connection, "wal")  # If a reader prevents this, the old mode works too.
    else:
        while not _set_journal(connection, "delete"):  # Readers release the file soon.
            time.sleep(0.1)
    try:
        yield
    finally:
        with suppress(sqlite3.DatabaseError):  # It must not hide why the run ends.
            connection.execute("PRAGMA busy_timeout = 0")
            _set_journal(connection, "delete")


def _set_journal(connection: sqlite3.Connection, mode: str) -> bool:
    try:
        return bool(connection.execute(f"PRAGMA journal_mode = {mode}").fetchone()[0] == mode)
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
            raise
        return False


@contextmanager
def connect_for_reading(path: Path) -> Iterator[sqlite3.Connection]:
    """Open the file with SQLite's locks, or open a private copy if opening would need a write.

    That is so after a crash, and for a file left in WAL mode in a folder that is read-only.
    """
    with ExitStack() as stack:
        for _ in range(_ATTEMPTS):
            if connection := _in_place(path, stack) or _on_copy(path, stack):
                yield connection
                return
    raise LeagueError(f"{path} keeps changing, and cannot be locked. Repeat the command.")


def _in_place(path: Path, stack: ExitStack) -> sqlite3.Connection | None:
    connection = sqlite3.connect(
        f"{path.resolve().as_uri()}?mode=ro", uri=True, timeout=_READ_SECONDS
    )
    try:
        stack.enter_context(closing(connection)).execute("PRAGMA schema_version")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN):
            raise
        connection.close()
        return None
    return connection


def _on_copy(path: Path, stack: ExitStack) -> sqlite3.Connection | None:
    """Return None if a run wrote to the file while it was being copied."""
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="league-read-")))
    try:
        before = _stamps(path)
        for file in before:
            shutil.copyfile(file, folder / file.name)
        if _stamps(path) != before:
            return None
    except FileNotFoundError:
        return None
    except OSError as error:
        raise LeagueError(
            f"{path} cannot be read in place or copied to {folder.parent} ({error.strerror}). "
            "Copy its whole folder to one that you may write to."
        ) from error
    return stack.enter_context(closing(sqlite3.connect(folder / path.name)))


def _stamps(path: Path) -> dict[Path, tuple[int, int]]:
    journals = [file for ending in _JOURNALS if (file := Path(f"{path}{ending}")).exists()]
    return {file: (file.stat().st_size, file.stat().st_mtime_ns) for file in (path, *journals)}
