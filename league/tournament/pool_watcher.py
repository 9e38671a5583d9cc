"""Find and check new checkpoints for `league run --watch`, while games are played."""

import math
import threading
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from queue import Empty, SimpleQueue

from goleague.league.players.notation import PlayerDefaults
from goleague.league.players.participant import Participant, from_pool
from goleague.league.players.pool import Pool
from goleague.league.players.pool_scanner import PoolScanner
from goleague.league.progress import ProgressListener
from goleague.league.tournament.player_checker import PlayerChecker
from goleague.league.workers.local_workers import LocalWorkers
from goleague.league.workers.workers import WorkerConfig
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game

_POLL_SECONDS = 0.5


@dataclass(frozen=True)
class PoolUpdate:
    """The state of a watched pool after a change."""

    ready: list[Participant]
    """Every checkpoint that can play, by run and in training order."""
    faults: dict[str, str]
    """Why each of the others cannot play, by name."""
    notes: Sequence[str] = ()


class PoolWatcher:
    """Checks each file of a pool once it has stopped changing, and again whenever it changes."""

    def __init__(
        self, scanner: PoolScanner, max_idle: float | None, listener: ProgressListener
    ) -> None:
        self._scanner, self._listener = scanner, listener
        self._max_idle = math.inf if max_idle is None else max_idle
        self._outcomes: dict[Hashable, Participant | str] = {}
        self._updates: SimpleQueue[PoolUpdate | Exception] = SimpleQueue()
        self._unchanged_at = 0.0
        """When the latest scan began that found nothing new and nothing being written."""
        self.faults: dict[str, str] = {}
        """Why each file cannot play as it is now, by name."""

    @property
    def pool(self) -> Pool:
        return self._scanner.pool

    def wait_for_first(
        self,
        new_checker: Callable[[], PlayerChecker],
        defaults_for: Callable[[Game], PlayerDefaults],
    ) -> tuple[PlayerChecker, list[Participant]]:
        """Wait for a checkpoint that can play. Return all that can, and the checker they passed.

        The rules are not fixed until then, so `new_checker` chooses them again after each change.
        """
        deadline, has_changed = time.monotonic() + self._max_idle, True
        while True:
            if has_changed:
                checker = new_checker()
                if ready := self._report(self._check(checker, defaults_for(checker.game))):
                    return checker, ready
            if time.monotonic() > deadline and not self._scanner.is_being_written:
                raise LeagueError(
                    f"No checkpoint that can play came to {self._scanner.folder} in "
                    f"{self._max_idle:g} s. Check --pool, or give a longer --max-idle."
                )
            self._listener.waiting(f"for a first checkpoint in {self._scanner.folder}")
            time.sleep(self._scanner.pause)
            has_changed = self._scanner.rescan()

    @contextmanager
    def in_background(
        self, checker: PlayerChecker, defaults: PlayerDefaults, config: WorkerConfig
    ) -> Iterator[None]:
        """Watch from a thread with a worker of its own, so that no file can hold up the games."""
        done = threading.Event()
        arguments = checker, defaults, config, done
        thread = threading.Thread(target=self._watch, args=arguments, daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join(timeout=5)

    def poll(self, timeout: float = 0) -> list[Participant] | None:
        """Return every checkpoint that can play if the pool has changed, or else None."""
        try:
            update = self._updates.get(timeout=timeout)
        except Empty:
            return None
        if isinstance(update, Exception):
            raise update
        return self._report(update)

    def wait_for_change(self, newest: Sequence[str]) -> list[Participant] | None:
        """Wait until `poll` has something, or return None once `max_idle` has passed."""
        deadline = time.monotonic() + self._max_idle
        while (ready := self.poll(_POLL_SECONDS)) is None and self._unchanged_at <= deadline:
            self._listener.waiting(f"for new checkpoints in {self._scanner.folder}", newest)
        return ready

    def _watch(
        self,
        checker: PlayerChecker,
        defaults: PlayerDefaults,
        config: WorkerConfig,
        done: threading.Event,
    ) -> None:
        try:
            with LocalWorkers(silent := ProgressListener()) as workers:
                checker = replace(checker, workers=workers, listener=silent)
                while not done.wait(self._scanner.pause):
                    began = time.monotonic()
                    if self._scanner.rescan():
                        workers.start(config)
                        update = self._check(checker, defaults)
                        notes = checker.require_conventions(update.ready)
                        self._updates.put(replace(update, notes=notes))
                    elif self._updates.empty() and not self._scanner.is_being_written:
                        self._unchanged_at = began
        except Exception as error:
            self._updates.put(error)

    def _check(self, checker: PlayerChecker, defaults: PlayerDefaults) -> PoolUpdate:
        participants = from_pool(self.pool.checkpoints, defaults, checker.game)
        keys = [(it.weights, it.alternatives, checker.game) for it in self.pool.checkpoints]
        new = [index for index, key in enumerate(keys) if key not in self._outcomes]
        for index, outcome in checker.try_each([participants[index] for index in new]):
            self._outcomes[keys[new[index]]] = outcome
        update = PoolUpdate([], dict(self.pool.unreadable))
        for participant, key in zip(participants, keys, strict=True):
            if isinstance(outcome := self._outcomes[key], str):
                update.faults[participant.name] = outcome
            else:
                name = participant.name if outcome.weights == participant.weights else outcome.name
                update.ready.append(replace(outcome, name=name, checkpoint=participant.checkpoint))
        return update

    def _report(self, update: PoolUpdate) -> list[Participant]:
        """Tell the listener what is new in an update, and return those who can play."""
        for name, cause in update.faults.items():
            if self.faults.get(name) != cause:
                self._listener.warn(f"{name} waits until it is written again: {cause}")
        self.faults = update.faults
        for note in update.notes:
            self._listener.note(note)
        return update.ready
