"""Atomic writes: a file appears whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from goleague.selfplay.core.errors import LeagueError


@contextmanager
def written_whole(path: Path) -> Iterator[BinaryIO]:
    """Open a hidden temporary file, which replaces `path` only if the block raises no error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def written_for_user(path: Path) -> Iterator[BinaryIO]:
    """Write a file whole or not at all, and explain any failure in a LeagueError."""
    try:
        with written_whole(path) as file:
            yield file
    except OSError as error:
        raise LeagueError(
            f"{path} cannot be written ({error.strerror}). Give another path."
        ) from error
