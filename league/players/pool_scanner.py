"""Keep a list of the checkpoints in a folder that training is still writing to."""

import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from goleague.league.players.pool import (
    CheckpointFile,
    Pool,
    hashed_pool,
    require_room,
    scan,
    sidecar_files,
)
from goleague.league.players.pool_layout import FileGroup, PoolFilter, find_checkpoints
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.networks.checkpoint_files import digest, parts_of

_MIN_PAUSE_SECONDS = 1.0
_PAUSE_FACTOR = 50  # A pause is this many times as long as the listing, to spare a slow disk.
_OLD_SECONDS = 10  # A file that is this old counts as complete when it is first seen.


class _FileState(NamedTuple):
    """The count, total bytes and last change of one checkpoint's files."""

    files: int
    size: int
    changed: int
    """Nanoseconds since the epoch."""


class PoolScanner:
    """Lists a pool again and again. A file is *stable*, and taken, once it has stopped changing."""

    def __init__(self, folder: Path, wanted: PoolFilter, every: int = 1) -> None:
        if folder.is_file():
            raise LeagueError(f"The pool {folder} is a file. Give --pool a folder to watch.")
        self.folder, self._wanted, self._every = folder, wanted, every
        self._seen: dict[FileGroup | Path, _FileState] = {}
        self._stable: dict[FileGroup | Path, _FileState] | None = None
        self._digest = cache(lambda path, _state: digest(path))
        self._arrivals: Counter[str] = Counter()
        self._is_kept: dict[str | tuple[str, int], bool] = {}
        """The choices of `_keeps`, both by name and by run and steps."""
        self.pool = Pool([], {})
        self.pause = _MIN_PAUSE_SECONDS
        """The seconds to wait before the next `rescan`."""
        self.rescan()

    @property
    def is_being_written(self) -> bool:
        return self._seen != self._stable

    def rescan(self) -> bool:
        """Bring `pool` up to date with the stable files, and say whether they have changed."""
        start = time.monotonic()
        groups, side_files = find_checkpoints(self.folder, self._wanted)
        states: dict[FileGroup | Path, _FileState] = {g: _state_of(g.members) for g in groups}
        states |= {table: _state_of([table]) for table in sidecar_files(self.folder, groups)}
        states = {key: state for key, state in states.items() if state.files}
        self.pause = max(_MIN_PAUSE_SECONDS, _PAUSE_FACTOR * (time.monotonic() - start))
        require_room(self.folder, len(groups), self._every)
        old = time.time_ns() - _OLD_SECONDS * 10**9
        stable = {
            key: state
            for key, state in states.items()
            if state == self._seen.get(key) or state.changed < old
        }
        self._seen = states
        if stable == self._stable:
            return False
        self._stable, complete = stable, [group for group in groups if group in stable]
        try:
            files, unreadable = scan(self.folder, complete, self._wanted)
        except LeagueError as error:  # A table of training times may be half-written too.
            self.pool = replace(self.pool, unreadable={"The table of training times": str(error)})
        else:
            by_path = {group.paths[0]: stable[group] for group in complete}
            kept = list(filter(self._keeps, files))
            pool = hashed_pool(kept, unreadable, lambda path: self._digest(path, by_path[path]))
            self.pool = replace(pool, side_files=side_files)
        return True

    def _keeps(self, file: CheckpointFile) -> bool:
        """Keep every Nth to arrive, so that deleting old files does not change the choice.

        Checkpoints with the same steps share one choice. A name keeps its choice, since later
        arrivals may change which of its numbers is read as the steps.
        """
        if file.name not in self._is_kept:
            moment = file.name if file.time.steps is None else (file.run, file.time.steps)
            if moment not in self._is_kept:
                self._is_kept[moment] = self._arrivals[file.run] % self._every == 0
                self._arrivals[file.run] += 1
            self._is_kept[file.name] = self._is_kept[moment]
        return self._is_kept[file.name]


def _state_of(members: Iterable[Path]) -> _FileState:
    files = []
    with suppress(OSError):  # It was renamed or deleted a moment ago.
        files = [file.stat() for member in members for file in parts_of(member).values()]
    changes = (max(file.st_mtime_ns, file.st_ctime_ns) for file in files)
    return _FileState(len(files), sum(file.st_size for file in files), max(changes, default=0))
