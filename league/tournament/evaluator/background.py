"""The trainer's end of the process that rates its checkpoints."""

import os
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

from goleague.league.config import league_folder
from goleague.league.tournament.evaluator.messages import (
    RatingJob,
    RatingUpdate,
    StepRating,
    Submission,
)
from goleague.league.tournament.evaluator.snapshot_folder import mark_reported, reported_steps
from goleague.league.workers import processes
from goleague.league.workers.messages import WorkerFailed, WorkerWarning
from goleague.selfplay.core.errors import LeagueError, describe, describe_exit
from goleague.selfplay.networks.pickled import Pickled

_SECONDS_TO_END = 15


class BackgroundRating:
    """Sends checkpoints to a rater, and reports its answers.

    One thread sends and another receives. Both sleep in system calls, and so leave the GIL free.
    """

    def __init__(
        self,
        job: RatingJob,
        report: Callable[[StepRating], object] | None,
        warn: Callable[[str], object],
    ) -> None:
        self._league, self._report, self._warn = league_folder(job.settings), report, warn
        self.ratings: list[StepRating] = []
        self.last_step = -1
        """The latest that was sent."""
        self.pending: set[int] = set()
        """The steps that were sent, and have had no answer."""
        self.error: Exception | None = None
        """What has ended the rating, if anything has."""
        self._changed, self._is_closed = threading.Condition(), False
        self._outbox: SimpleQueue[object] = SimpleQueue()
        self._outbox.put((os.getpid(), list(sys.path)))
        self._outbox.put(job)
        self._process, self._connection = processes.spawn(f"{__package__}.process")
        self._threads = [
            threading.Thread(target=it, daemon=True) for it in (self._send, self._read)
        ]
        for thread in self._threads:
            thread.start()

    def submit(self, checkpoints: Mapping[int, Path], skeleton: Pickled | None = None) -> None:
        """Send those of the checkpoints that come after `last_step`. They must be in order."""
        reported = set(reported_steps(self._league))
        new = [
            Submission(step, path, skeleton, step in reported)
            for step, path in checkpoints.items()
            if step > self.last_step
        ]
        if new:
            self.last_step = new[-1].step
            with self._changed:
                self.pending |= {it.step for it in new if not it.is_reported} | {self.last_step}
            self._outbox.put(new)

    def wait(self, timeout: float | None = None) -> bool:
        """Wait until nothing is pending or there is an error. Return False after the timeout."""
        self._require_other_thread()
        with self._changed:
            return self._changed.wait_for(lambda: bool(self.error or not self.pending), timeout)

    def close(self) -> None:
        """End the rater and its workers now. The games that have ended are kept."""
        self._require_other_thread()
        self._is_closed = True
        self._outbox.put(None)
        self._hang_up()
        for thread in self._threads:
            thread.join()
        self._connection.close()

    def _hang_up(self) -> None:
        """Shut the socket down, since a forked process may hold a copy of it."""
        with (
            suppress(OSError),
            socket.fromfd(self._connection.fileno(), socket.AF_UNIX, socket.SOCK_STREAM) as copy,
        ):
            copy.shutdown(socket.SHUT_RDWR)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_SECONDS_TO_END)
        self._process.kill()
        self._process.wait()

    def _require_other_thread(self) -> None:
        if threading.current_thread() in self._threads:
            raise LeagueError("The callback cannot wait for its evaluator, or close it.")

    def _send(self) -> None:
        with suppress(OSError):  # `_read` will find out what became of the rater.
            for message in iter(self._outbox.get, None):
                self._connection.send(message)

    def _read(self) -> None:
        try:
            while not self._is_closed:
                match self._next_message():
                    case RatingUpdate() as update:
                        self._take(update)
                    case WorkerWarning(text):
                        self._warn(text)
                    case WorkerFailed(text, hint):
                        raise LeagueError(text, hint)
        except Exception as error:
            if not self._is_closed:
                with self._changed:
                    self.error = error
                    self._changed.notify_all()
                self._warn(f"Rating has stopped: {error}")
                self._hang_up()

    def _next_message(self) -> object:
        try:
            return self._connection.recv()
        except (EOFError, OSError):
            self._hang_up()
            return WorkerFailed(f"The rating process {describe_exit(self._process.returncode)}.")

    def _take(self, update: RatingUpdate) -> None:
        self.ratings = list(update.ratings)
        by_step = {rating.step: rating for rating in update.ratings}
        for step in update.steps:
            if step in by_step and step not in reported_steps(self._league):
                self._call_back(by_step[step])
            mark_reported(self._league, step)
        with self._changed:
            self.pending = {step for step in self.pending if step > update.steps[-1]}
            self._changed.notify_all()

    def _call_back(self, rating: StepRating) -> None:
        try:
            if self._report:
                self._report(rating)
        except BaseException as error:
            raise LeagueError(
                f"The callback failed at step {rating.step} ({describe(error)})."
            ) from error
