"""Follow a pool that training is still writing to."""

import threading
import time
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import NamedTuple, Self

from goleague.league.config import Settings
from goleague.league.players import pool as pools
from goleague.league.players.participant import Participant, from_pool, pool_filter
from goleague.league.players.pool_layout import FileGroup, find_checkpoints
from goleague.league.progress import ProgressListener
from goleague.league.tournament.network_check import Inspector
from goleague.league.tournament.player_checks import try_each
from goleague.league.workers.local_workers import LocalWorkers
from goleague.league.workers.workers import WorkerConfig, Workers
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.networks.checkpoint_files import digest, parts_of

_LOOK_SECONDS = 1.0
_REST = 50  # Times as long as listing the pool takes, so that a slow disk is left in peace.
_LONG_AGO = 10  # Seconds. A file this old need not be seen twice.


class _Stamp(NamedTuple):
    """Of one checkpoint's files."""

    files: int
    size: int
    changed: int
    """In nanoseconds since the epoch."""


@dataclass(frozen=True)
class PoolUpdate:
    ready: list[Participant]
    """Every checkpoint that can play, by run and in training order."""
    faults: dict[str, str]
    """Why each of the others cannot, as it is now."""
    notes: Sequence[str] = ()


class PoolScanner:
    """A file is tried once it has stopped changing, and again whenever it has changed."""

    def __init__(self, settings: Settings) -> None:
        if settings.pool is None:
            raise LeagueError("--watch needs the folder that training writes to: --pool DIR.")
        self._folder, self._settings = Path(settings.pool).expanduser(), settings
        if self._folder.is_file():
            raise LeagueError(f"The pool {self._folder} is a file. Give --pool a folder to watch.")
        self._seen: dict[FileGroup | Path, _Stamp] = {}
        self._settled: dict[FileGroup | Path, _Stamp] | None = None
        self._digest = cache(lambda path, _stamp: digest(path))
        self._arrivals: Counter[str] = Counter()
        self._is_kept: dict[str | tuple[str, int], bool] = {}
        """By name, and by run and steps."""
        self._tried: dict[Hashable, Participant | str] = {}
        self.pool, self.pause = pools.Pool([], {}), _LOOK_SECONDS
        self.look()

    @property
    def has_unsettled(self) -> bool:
        return self._seen != self._settled

    def look(self) -> bool:
        """Bring `pool` up to date with the settled files, and say whether they have changed."""
        start, wanted = time.monotonic(), pool_filter(self._settings)
        groups, side_files = find_checkpoints(self._folder, wanted)
        stamps: dict[FileGroup | Path, _Stamp] = {g: _stamp(g.members) for g in groups}
        stamps |= {table: _stamp([table]) for table in pools.sidecar_files(self._folder, groups)}
        stamps = {key: stamp for key, stamp in stamps.items() if stamp.files}
        self.pause = max(_LOOK_SECONDS, _REST * (time.monotonic() - start))
        pools.require_room(self._folder, len(groups), self._settings.every or 1)
        before = time.time_ns() - _LONG_AGO * 10**9
        settled = {
            key: stamp
            for key, stamp in stamps.items()
            if stamp == self._seen.get(key) or stamp.changed < before
        }
        self._seen = stamps
        if settled == self._settled:
            return False
        self._settled, ready = settled, [group for group in groups if group in settled]
        try:
            listings, unreadable = pools.scan(self._folder, ready, wanted)
        except LeagueError as error:  # A sidecar, which may be half-written too.
            self.pool = replace(self.pool, unreadable={"The table of training times": str(error)})
        else:
            by_path = {group.paths[0]: settled[group] for group in ready}
            kept = list(filter(self._keeps, listings))
            pool = pools.hashed_pool(
                kept, unreadable, lambda path: self._digest(path, by_path[path])
            )
            self.pool = replace(pool, side_files=side_files)
        return True

    def audition(self, rules: Go, crew: Workers) -> PoolUpdate:
        participants = from_pool(self.pool.checkpoints, self._settings, rules)
        keys = [(c.weights, c.alternatives, rules) for c in self.pool.checkpoints]
        new = [index for index, key in enumerate(keys) if key not in self._tried]
        untried = [participants[index] for index in new]
        for index, outcome in try_each(untried, rules, self._settings.float32, crew):
            self._tried[keys[new[index]]] = outcome
        news = PoolUpdate([], dict(self.pool.unreadable))
        for participant, key in zip(participants, keys, strict=True):
            if isinstance(outcome := self._tried[key], str):
                news.faults[participant.name] = outcome
            else:
                name = participant.name if outcome.weights == participant.weights else outcome.name
                news.ready.append(replace(outcome, name=name, checkpoint=participant.checkpoint))
        return news

    def _keeps(self, listing: pools.CheckpointFile) -> bool:
        """Every Nth to arrive, so that deleting old files does not change the choice.

        Checkpoints of one moment share a choice. A name keeps its own, since later arrivals may
        change which of its numbers is the steps.
        """
        if listing.name not in self._is_kept:
            steps, every = listing.time.steps, self._settings.every or 1
            moment = listing.name if steps is None else (listing.run, steps)
            if moment not in self._is_kept:
                self._is_kept[moment] = self._arrivals[listing.run] % every == 0
                self._arrivals[listing.run] += 1
            self._is_kept[listing.name] = self._is_kept[moment]
        return self._is_kept[listing.name]


def _stamp(members: Iterable[Path]) -> _Stamp:
    files = []
    with suppress(OSError):  # It was renamed or deleted a moment ago.
        files = [file.stat() for member in members for file in parts_of(member).values()]
    changes = (max(file.st_mtime_ns, file.st_ctime_ns) for file in files)
    return _Stamp(len(files), sum(file.st_size for file in files), max(changes, default=0))


class PoolWatcher:
    """A thread that looks, with a worker of its own, so that no file can hold up the games."""

    def __init__(
        self, watch: PoolScanner, rules: Go, settings: Settings, inspector: Inspector
    ) -> None:
        self._watch, self._rules, self._settings = watch, rules, settings
        self._inspector = inspector
        self._reports: SimpleQueue[PoolUpdate | Exception] = SimpleQueue()
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._keep_looking, daemon=True)
        self.quiet_until = 0.0
        """When the latest look began that found nothing new and nothing being written."""

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join(timeout=5)

    def news(self, patience: float = 0) -> PoolUpdate | None:
        with suppress(Empty):
            if isinstance(report := self._reports.get(timeout=patience), Exception):
                raise report
            return report
        return None

    def _news_from(self, scout: Workers) -> PoolUpdate:
        news = self._watch.audition(self._rules, scout)
        if not self._settings.check:
            return news
        return replace(news, notes=self._inspector.require_sound(news.ready, self._rules, scout))

    def _keep_looking(self) -> None:
        # The scout stays with the files, on a machine that may lack the device of a cluster.
        device = "auto" if self._settings.ray else self._settings.device
        try:
            with LocalWorkers(ProgressListener()) as scout:
                while not self._done.wait(self._watch.pause):
                    began = time.monotonic()
                    if self._watch.look():
                        scout.start(WorkerConfig(device, self._settings.loader, workers=1))
                        self._reports.put(self._news_from(scout))
                    elif self._reports.empty() and not self._watch.has_unsettled:
                        self.quiet_until = began
        except Exception as error:
            self._reports.put(error)
