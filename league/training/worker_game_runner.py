"""Plays a training run's games on the league's workers, and shows the run's progress."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import torch

from goleague.league.progress import ProgressListener, TrainingProgress
from goleague.league.scheduling.dispatcher import Dispatcher, ScheduledGame
from goleague.league.scheduling.scheduler import Concurrency
from goleague.league.training.config import TrainingConfig
from goleague.league.training.training_log import TrainingLog
from goleague.league.workers.hardware import model_of
from goleague.league.workers.messages import WorkerReport
from goleague.league.workers.workers import WorkerJoined, WorkerLeft, Workers
from goleague.selfplay.arena.requests import GameRequest, GameResult
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.players.specs import NetworkPlayer, Player
from goleague.selfplay.training.game_runner import Counters, Figures, TrainingLimits

_REFRESH_SECONDS = 0.25
_BATCHES_PER_BLOCK = 2


class WorkerGameRunner:
    """The `GameRunner` of `league train`. A supervised run has no workers, and starts no games."""

    _dispatcher: Dispatcher
    _longest_block: int

    def __init__(
        self,
        workers: Workers,
        log: TrainingLog,
        config: TrainingConfig,
        limits: TrainingLimits,
        device: torch.device,
        listener: ProgressListener,
        after_checkpoint: Callable[[Sequence[Figures]], None] = lambda history: None,
    ) -> None:
        """`device` is the learner's."""
        self._after_checkpoint = after_checkpoint
        self._workers, self._log, self._config = workers, log, config
        self._limits, self._device, self._listener = limits, device, listener
        self._tuned_on = model_of(device)
        self._player_ids: dict[str, int] = {}
        """By the hash of their weights."""
        self._results: dict[int, GameResult] = {}
        self._failed_nodes: dict[str, str] = {}
        """Why each of these nodes gets no more games."""
        self._history: Sequence[Figures] = []
        self._losses: Mapping[str, float] = {}
        self._shares_used: list[tuple[float, float]] = []
        """For each checkpoint: when it was written, and the share of the limits used by then."""
        self._next_refresh = 0.0

    def open_arenas(self) -> None:
        """Call this before starting any game."""
        game, search = self._config.game, self._config.recipe.search
        assert search
        visits = search.visits or 1
        self._workers.open_arenas(
            game,
            lambda hardware: hardware.capacity(game, visits, keeps_policies=True),
            float32=False,
        )
        smallest = min(self._workers.capacities.values(), key=lambda capacity: capacity.games)
        self._dispatcher = Dispatcher(Concurrency(0, smallest, engine_games=0))
        self._longest_block = _BATCHES_PER_BLOCK * smallest.batch
        for worker, capacity in self._workers.capacities.items():
            self._dispatcher.join(worker, capacity)

    def start(self, requests: Sequence[GameRequest]) -> None:
        # The learner waits for the last of these games, so each worker reserves an equal part of
        # them before any reserves games of the next generation.
        per_worker = math.ceil(len(requests) / max(1, len(self._workers)))
        games = list(map(self._scheduled, requests))
        self._dispatcher.enqueue(games, min(self._longest_block, per_worker))
        self._dispatch()

    def collect(self, requests: Sequence[GameRequest]) -> list[GameResult]:
        for request in requests:
            while request.id not in self._results:
                self._receive(_REFRESH_SECONDS)
        return [self._results.pop(request.id) for request in requests]

    def store(
        self,
        players: Sequence[Counters],
        requests: Sequence[GameRequest],
        results: Sequence[GameResult],
    ) -> None:
        self._log.add_games(players, requests, results)

    def after_step(self, losses: Mapping[str, float]) -> None:
        self._losses = losses
        self._receive(0)

    def log(self, counters: Counters, history: Sequence[Figures]) -> None:
        self._log.add_history(history)
        self._after_checkpoint(history)
        if self._shares_used:
            self._listener.checkpointed(history[-1])
        self._history = history
        self._shares_used.append((time.monotonic(), self._limits.share_used(counters)))

    def cpu_seconds(self) -> float:
        return time.process_time() + self._workers.cpu_seconds()

    def gpu_seconds(self) -> float:
        """If the workers have GPUs, the learner's is one of those."""
        return self._workers.gpu_seconds() or time.monotonic() * (self._device.type != "cpu")

    def _scheduled(self, request: GameRequest) -> ScheduledGame:
        (black_id, black), (white_id, white) = map(self._enter, (request.black, request.white))
        request = replace(request, black=black, white=white)
        return ScheduledGame((black_id, white_id), request.id, request)

    def _enter(self, player: Player) -> tuple[int, Player]:
        """Return a player's id, and the player marked as tuned on the learner's device."""
        assert isinstance(player, NetworkPlayer)
        player_id = self._player_ids.setdefault(player.weights.sha256, len(self._player_ids))
        self._dispatcher.add_player(player_id, player)
        return player_id, replace(player, tuned_on=self._tuned_on)

    def _dispatch(self) -> None:
        workers = self._dispatcher.workers
        failed = [w for w in workers if self._workers.node_of(w) in self._failed_nodes]
        if failed and len(failed) == len(workers):
            raise LeagueError(
                f"A checkpoint failed in self-play: {[*self._failed_nodes.values()][-1]} Repeat "
                "the command to go on from the last one."
            )
        for worker in failed:
            self._dispatcher.bar(worker, self._player_ids.values())
        by_worker = defaultdict(list)
        for game in self._dispatcher.assign():
            by_worker[game.worker].append(game.request)
        for worker, requests in by_worker.items():
            self._workers.play(worker, requests)

    def _receive(self, timeout: float) -> None:
        while events := list(self._workers.receive(timeout)):
            for worker, event in events:
                match event:
                    case WorkerReport(results):
                        for result in results:
                            self._take(result)
                    case WorkerJoined(capacity):
                        self._dispatcher.join(worker, capacity)
                    case WorkerLeft(requests):
                        self._dispatcher.leave(worker, requests)
            self._dispatch()
            timeout = 0
        if time.monotonic() > self._next_refresh:
            self._next_refresh = time.monotonic() + _REFRESH_SECONDS
            self._listener.training(self._progress())

    def _take(self, result: GameResult) -> None:
        """Keep a result. A void game is queued again, for another node."""
        game = self._dispatcher.finish(result)
        if result.winner:
            self._results[result.id] = result
            return
        self._dispatcher.enqueue([game])
        node = self._workers.node_of(game.worker)
        if node and node not in self._failed_nodes:
            self._listener.warn(f"A node gets no more games, since one failed: {result.cause}")
        self._failed_nodes[node] = str(result.cause)

    def _progress(self) -> TrainingProgress:
        reports, now = self._workers.reports.values(), time.monotonic()
        (started, before), (latest, share) = self._shares_used[0], self._shares_used[-1]
        end = started + (latest - started) * (1 - before) / (share - before or math.nan)
        return TrainingProgress(
            history=self._history,
            share_done=min(1, share),
            losses=self._losses,
            seconds=now - started,
            seconds_left=None if math.isnan(end) else max(0, end - now),
            moves=sum(report.moves for report in reports),
            evaluations=sum(report.stats.evaluations for report in reports),
        )
