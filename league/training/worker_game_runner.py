"""Play a training run's games on the league's workers, and keep them in its record."""

import math
import time
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace

from goleague.league.progress import ProgressListener, TrainingProgress
from goleague.league.training.config import TrainingConfig
from goleague.league.training.core_split import CoreSplit
from goleague.league.training.training_log import TrainingLog
from goleague.league.workers.hardware import model_of
from goleague.league.workers.messages import WorkerReport
from goleague.league.workers.workers import Joined, Left, Workers
from goleague.selfplay.arena.requests import GameRequest, GameResult
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.players.specs import NetworkPlayer
from goleague.selfplay.training.game_runner import Counters, Figures, TrainingLimits

_REFRESH_SECONDS = 0.25
_BATCHES_A_BLOCK = 2


class WorkerGameRunner:
    """The training loop's `Host`. For supervised learning the crew is empty."""

    def __init__(
        self,
        crew: Workers,
        record: TrainingLog,
        course: TrainingConfig,
        limits: TrainingLimits,
        listener: ProgressListener,
    ) -> None:
        self._crew, self._record, self._course = crew, record, course
        self._limits, self._listener = limits, listener
        self._room: dict[int, int] = {}
        self._tuned_on: str | None = None
        self._learns_on_gpu = False
        self._queue: deque[GameRequest] = deque()
        self._in_play: dict[int, GameRequest] = {}
        self._failed_nodes: dict[str, str] = {}
        """Why each gets no more games."""
        self._results: dict[int, GameResult] = {}
        self._history: Sequence[Figures] = []
        self._losses: Mapping[str, float] = {}
        self._shares: list[tuple[float, float]] = []  # Of the limits, and when each was used.
        self._next_refresh = 0.0

    def open_arenas(self, machine: CoreSplit) -> None:
        self._learns_on_gpu = machine.device.type != "cpu"
        if not (search := self._course.recipe.search):
            return
        rules, visits = self._course.rules, search.visits or 1
        self._crew.open_arenas(
            rules, lambda on: on.capacity(rules, visits, keeps_policies=True), exact=False
        )
        self._room = {worker: c.games for worker, c in self._crew.capacities.items()}
        self._tuned_on = model_of(machine.device)

    def start(self, orders: Sequence[GameRequest]) -> None:
        """The loop chose their methods on the learner's device, which a worker may not have."""
        for order in orders:
            assert isinstance(order.black, NetworkPlayer) and isinstance(order.white, NetworkPlayer)
            black, white = (replace(p, tuned_on=self._tuned_on) for p in (order.black, order.white))
            self._queue.append(replace(order, black=black, white=white))
        self._dispatch()

    def collect(self, orders: Sequence[GameRequest]) -> list[GameResult]:
        for order in orders:
            while order.id not in self._results:
                self._receive(_REFRESH_SECONDS)
        return [self._results.pop(order.id) for order in orders]

    def keep(
        self,
        players: Sequence[Counters],
        orders: Sequence[GameRequest],
        results: Sequence[GameResult],
    ) -> None:
        self._record.keep(players, orders, results)

    def attend(self, losses: Mapping[str, float]) -> None:
        self._losses = losses
        self._receive(0)

    def log(self, clock: Counters, history: Sequence[Figures]) -> None:
        self._record.log(history)
        if self._shares:
            self._listener.checkpointed(history[-1])
        self._history = history
        self._shares.append((time.monotonic(), self._limits.share_used(clock)))

    def cpu_seconds(self) -> float:
        return time.process_time() + self._crew.cpu_seconds()

    def gpu_seconds(self) -> float:
        """The learner's GPU is one of the workers', if they have any."""
        return self._crew.gpu_seconds() or time.monotonic() * self._learns_on_gpu

    def _dispatch(self) -> None:
        """In blocks, since a few games of a network on each worker would run in small batches."""
        share = math.ceil(2 * self._course.recipe.generation / max(1, len(self._room)))
        sound = [w for w in self._room if self._crew.node_of(w) not in self._failed_nodes]
        if self._room and not sound:
            raise LeagueError(
                f"A checkpoint failed in self-play: {[*self._failed_nodes.values()][-1]} Repeat "
                "the command to go on from the last one."
            )
        while self._queue and any(map(self._room.__getitem__, sound)):
            worker = max(sound, key=self._room.__getitem__)
            block = min(_BATCHES_A_BLOCK * self._crew.capacities[worker].batch, share)
            games = min(self._room[worker], block, len(self._queue))
            orders = [self._queue.popleft() for _ in range(games)]
            self._in_play |= {order.id: order for order in orders}
            self._crew.play(worker, orders)
            self._room[worker] -= games

    def _receive(self, patience: float) -> None:
        while events := list(self._crew.receive(patience)):
            for worker, event in events:
                match event:
                    case WorkerReport(results):
                        self._room[worker] += len(results)
                        for result in results:
                            self._take(result, self._crew.node_of(worker))
                    case Joined(capacity):
                        self._room[worker] = capacity.games
                    case Left(orders):
                        del self._room[worker]
                        self._queue.extendleft(reversed(orders))
            patience = 0
        self._dispatch()
        if time.monotonic() > self._next_refresh:
            self._next_refresh = time.monotonic() + _REFRESH_SECONDS
            self._listener.training(self._learning())

    def _take(self, result: GameResult, node: str) -> None:
        order = self._in_play.pop(result.id)
        if result.winner:
            self._results[result.id] = result
            return
        self._queue.appendleft(order)
        if node and node not in self._failed_nodes:
            self._listener.warn(f"A node gets no more games, since one failed: {result.cause}")
        self._failed_nodes[node] = str(result.cause)

    def _learning(self) -> TrainingProgress:
        reports, now = self._crew.reports.values(), time.monotonic()
        (started, before), (marked, share) = self._shares[0], self._shares[-1]
        end = started + (marked - started) * (1 - before) / (share - before or math.nan)
        return TrainingProgress(
            history=self._history,
            share_done=min(1, share),
            losses=self._losses,
            seconds=now - started,
            seconds_left=None if math.isnan(end) else max(0, end - now),
            moves=sum(report.moves for report in reports),
            evaluations=sum(report.stats.evaluations for report in reports),
        )
