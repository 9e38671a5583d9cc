"""Play a training run's games on the league's workers, and keep them in its record."""

import math
import time
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import psutil

from goleague.league.crew import Crew
from goleague.league.messages import Report
from goleague.league.observer import Learning, Observer
from goleague.league.training.machine import Machine
from goleague.league.training.record import Record
from goleague.league.training.settings import Course
from goleague.selfplay.capacity import plan_capacity
from goleague.selfplay.errors import LeagueError
from goleague.selfplay.games import Order, Result
from goleague.selfplay.training.hosting import Clock, Figures, Limits

_REFRESH_SECONDS = 0.25
_BATCHES_A_BLOCK = 2


class CrewHost:
    """The training loop's `Host`. For supervised learning the crew is empty."""

    def __init__(
        self, crew: Crew, record: Record, course: Course, limits: Limits, observer: Observer
    ) -> None:
        self._crew, self._record, self._course = crew, record, course
        self._limits, self._observer = limits, observer
        self._room, self._block = list[int](), 1
        self._queue: deque[Order] = deque()
        self._results: dict[int, Result] = {}
        self._reports: dict[int, Report] = {}
        self._history: Sequence[Figures] = []
        self._losses: Mapping[str, float] = {}
        self._shares: list[tuple[float, float]] = []  # Of the limits, and when each was used.
        self._next_refresh = 0.0

    def hire(self, machine: Machine) -> None:
        if search := self._course.recipe.search:
            self._crew.hire(machine.workers, str(machine.device), loader=None)
            capacity = plan_capacity(self._course.rules.size, search.visits or 1, machine.has_gpu)
            capacity = replace(capacity, keeps_policies=True)
            self._crew.tell_all("open_arena", self._course.rules, capacity)
            self._room = [capacity.tables] * machine.workers
            share = math.ceil(2 * self._course.recipe.generation / machine.workers)
            self._block = min(_BATCHES_A_BLOCK * capacity.batch, share)

    def start(self, orders: Sequence[Order]) -> None:
        self._queue += orders
        self._dispatch()

    def collect(self, orders: Sequence[Order]) -> list[Result]:
        while any(order.ticket not in self._results for order in orders):
            self._receive(_REFRESH_SECONDS)
        return [self._results.pop(order.ticket) for order in orders]

    def keep(self, player: Clock, orders: Sequence[Order], results: Sequence[Result]) -> None:
        self._record.keep(player, orders, results)

    def attend(self, losses: Mapping[str, float]) -> None:
        self._losses = losses
        self._receive(0)

    def log(self, clock: Clock, history: Sequence[Figures]) -> None:
        self._record.log(history)
        if self._shares:
            self._observer.checkpointed(history[-1])
        self._history = history
        self._shares.append((time.monotonic(), self._limits.share_used(clock)))

    def cpu_seconds(self) -> float:
        total = time.process_time()
        for process in self._crew.process_ids:
            with suppress(psutil.Error):  # A worker's death is `receive`'s to report.
                total += sum(psutil.Process(process).cpu_times()[:2])
        return total

    def _dispatch(self) -> None:
        """In blocks, since a few games of a network on each worker would run in small batches."""
        while self._queue and (room := max(self._room)):
            worker = self._room.index(room)
            for _ in range(min(room, self._block, len(self._queue))):
                self._crew.send(worker, self._queue.popleft())
                self._room[worker] -= 1

    def _receive(self, patience: float) -> None:
        while messages := list(self._crew.receive(patience)):
            for worker, report in messages:
                assert isinstance(report, Report)
                self._reports[worker] = report
                self._room[worker] += len(report.results)
                self._results |= {result.ticket: _sound(result) for result in report.results}
            patience = 0
        self._dispatch()
        if time.monotonic() > self._next_refresh:
            self._next_refresh = time.monotonic() + _REFRESH_SECONDS
            self._observer.learning(self._learning())

    def _learning(self) -> Learning:
        reports, now = self._reports.values(), time.monotonic()
        (started, before), (marked, share) = self._shares[0], self._shares[-1]
        end = started + (marked - started) * (1 - before) / (share - before or math.nan)
        return Learning(
            history=self._history,
            share_done=min(1, share),
            losses=self._losses,
            seconds=now - started,
            seconds_left=None if math.isnan(end) else max(0, end - now),
            moves=sum(report.moves for report in reports),
            evaluations=sum(report.meter.evaluations for report in reports),
        )


def _sound(result: Result) -> Result:
    if result.winner is None:
        raise LeagueError(
            f"A checkpoint failed in self-play: {result.cause} Repeat the command to go on from "
            "the last one."
        )
    return result
