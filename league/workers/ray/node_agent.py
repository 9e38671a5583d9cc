"""A node's end of a run: it starts the workers, fetches their weights, and passes on their mail.

It knows nothing of Ray, which runs it as an actor. One call for a whole node, ten times a second,
is what lets one coordinator serve thousands of workers.
"""

import os
import pickle
import time
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np

from goleague.league.store.schema import MOVE, NOTE
from goleague.league.workers.messages import (
    Answer,
    Fatal,
    FromWorker,
    Hardware,
    PlayerRequest,
    Request,
    WorkerExited,
    WorkerReport,
)
from goleague.league.workers.processes import Processes
from goleague.league.workers.ray.checkpoint_cache import CheckpointCache, own_folder
from goleague.league.workers.ray.loader_files import edition
from goleague.league.workers.ray.messages import FromNode, NodeConfig, ToNode
from goleague.selfplay.arena.requests import GameRequest, GameResult
from goleague.selfplay.core.errors import LeagueError, PlayerError
from goleague.selfplay.players.specs import (
    Contents,
    EnginePlayer,
    NetworkPlayer,
    PlayerCheck,
    Weights,
    weights_of,
)
from goleague.selfplay.search.inference_stats import InferenceStats

_ROUND_SECONDS, _QUIET_SECONDS = 0.1, 1.0
_CALL = None  # In place of a ticket: a worker has one call at a time.

_Job = GameRequest | Request[Any]


class NodeAgent:
    def __init__(self, name: str) -> None:
        self._name, self._stack = name, ExitStack()
        self._jobs: dict[int, dict[int | None, _Job]] = {}
        """What each ready worker has been asked and not answered, as the coordinator put it."""
        self._stalled: dict[Weights, list[tuple[int, _Job]]] = defaultdict(list)
        self._reports: dict[int, WorkerReport] = {}
        self._results: dict[int, list[GameResult]] = defaultdict(list)
        self._messages: list[tuple[int, FromWorker]] = []
        self._next_progress = 0.0

    def edition(self) -> str:
        """Asked first, and in plain types, since another edition may not understand a brief."""
        return edition()

    def start(self, brief: NodeConfig) -> None:
        folder = self._stack.enter_context(own_folder())
        self._depot = CheckpointCache(folder, brief.workplace.folder)
        workplace, self._loader = brief.workplace.recreate(folder / "loader")
        self._processes = Processes(brief.device, self._loader, brief.workplace.path, workplace)
        self._stack.callback(self._processes.close)
        self._processes.grow_to(brief.workers)

    def close(self) -> None:
        self._stack.close()

    def exchange(self, mail: bytes, file: Contents | PlayerError | None) -> bytes:
        """Take an `ToNode`, listen to the workers for a while, and return a `FromNode`."""
        outward: ToNode = pickle.loads(mail)
        if outward.delivery:
            assert file is not None
            self._unpack(outward.delivery, file)
        for worker, message in outward.messages:
            if worker in self._jobs:
                self._accept(worker, [message] if isinstance(message, Request) else [*message])
        deadline = time.monotonic() + _ROUND_SECONDS
        while True:
            patience = 0 if self._is_urgent() else max(0, deadline - time.monotonic())
            for worker, reply in self._processes.receive(patience):
                self._hear(worker, reply)
            if not patience:
                return pickle.dumps(self._homeward())

    def _is_urgent(self) -> bool:
        """Whether a worker waits for the coordinator."""
        has_idler = not all(self._jobs[worker] for worker in self._results)
        return bool(self._messages or self._stalled) or has_idler

    def _homeward(self) -> FromNode:
        """A worker's reports are merged, and mere progress is passed on less often."""
        is_due = time.monotonic() > self._next_progress
        if is_due:
            self._next_progress = time.monotonic() + _QUIET_SECONDS
        for worker in list(self._reports if is_due else self._results):
            self._pass_on_report(worker)
        messages, self._messages = self._messages, []
        return FromNode(messages, next(iter(self._stalled), None))

    def _pass_on_report(self, worker: int) -> None:
        report = replace(self._reports[worker], results=self._results.pop(worker, []))
        self._messages.append((worker, report))

    def _accept(self, worker: int, jobs: list[_Job]) -> None:
        for job in jobs:
            self._jobs[worker][_key(job)] = job
            for weights in _needs(job):
                self._depot.hold(weights)
        self._hand_over(worker, jobs)

    def _hand_over(self, worker: int, jobs: list[_Job]) -> None:
        orders = []
        for job in jobs:
            if missing := [weights for weights in _needs(job) if not self._depot.find(weights)]:
                self._stalled[missing[0]].append((worker, job))
            elif isinstance(job, GameRequest):
                black, white, referee = map(self._local, (job.black, job.white, job.referee))
                orders.append(replace(job, black=black, white=white, referee=referee))
            elif isinstance(job, PlayerRequest):
                self._processes.send(worker, replace(job, player=self._local(job.player)))
            else:
                self._processes.send(worker, job)
        if orders:
            self._processes.send(worker, orders)

    def _local(self, player: Any) -> Any:
        if weights := weights_of(player):
            player = replace(player, weights=self._depot.find(weights))
        if isinstance(player, NetworkPlayer) and player.loader:
            player = replace(player, loader=self._loader)
        if isinstance(player, EnginePlayer):  # Each node may have its own build of the program.
            files = (file for file in player.files if not os.access(file.path, os.X_OK))
            player = replace(player, files=tuple(files))
        return player

    def _unpack(self, weights: Weights, file: Contents | PlayerError) -> None:
        waiting: dict[int, list[_Job]] = defaultdict(list)
        for worker, job in self._stalled.pop(weights):
            if worker in self._jobs:
                waiting[worker].append(job)
        try:
            if isinstance(file, PlayerError):
                raise file
            if not self._depot.find(weights):  # It may have come under another name.
                self._depot.add(weights, file)
        except PlayerError as error:
            for worker, jobs in waiting.items():
                for job in jobs:
                    self._hear(worker, self._failure(worker, job, weights, error))
        else:
            for worker, jobs in waiting.items():
                self._hand_over(worker, jobs)

    def _failure(self, worker: int, job: _Job, weights: Weights, error: PlayerError) -> FromWorker:
        """What the worker would have said of a file that it could not read."""
        if isinstance(job, Request):
            return Answer(error)
        nothing = None, np.zeros(0, MOVE), 0, np.zeros(0, NOTE), (0, 0), (None, None)
        seated = [weights_of(job.black), weights_of(job.white)]
        side = seated.index(weights) if weights in seated else None  # Or they are the referee's.
        void = GameResult(job.id, None, "void", *nothing, at_fault=side, cause=str(error))
        return replace(self._reports[worker], results=[void])

    def _hear(self, worker: int, message: FromWorker) -> None:
        if isinstance(message, Fatal) and worker in self._jobs:
            self._processes.replace(worker)
            message = WorkerExited(f"stopped ({message.message.rstrip('.')})")
        match message:
            case WorkerReport(results):
                self._reports[worker] = message
                for result in results:
                    self._finish(worker, result.id)
                    signed = result.cause and replace(result, cause=self._signed(result.cause))
                    self._results[worker].append(signed or result)
                return
            case Hardware():
                self._jobs[worker], self._reports[worker] = (
                    {},
                    WorkerReport([], 0, InferenceStats(), 0),
                )
            case Answer(value):
                call = self._finish(worker, _CALL)
                if isinstance(call, PlayerRequest):
                    message = Answer(self._as_asked(value, call.player))
            case WorkerExited():
                self._pass_on_report(worker)
                for key in list(self._jobs[worker]):
                    self._finish(worker, key)
                del self._jobs[worker], self._reports[worker]
        self._messages.append((worker, message))

    def _finish(self, worker: int, key: int | None) -> _Job:
        job = self._jobs[worker].pop(key)
        for weights in _needs(job):
            self._depot.release(weights)
        return job

    def _as_asked(self, answer: Any, asked: Any) -> Any:
        """A player goes home with the coordinator's paths, since it may play on any node."""
        if isinstance(answer, LeagueError):
            return type(answer)(self._signed(str(answer)))
        if not isinstance(answer, PlayerCheck):
            return answer
        if not isinstance(tuned := answer.player, NetworkPlayer):
            return replace(answer, player=asked)
        player = replace(tuned, weights=asked.weights, loader=tuned.loader and asked.loader)
        return replace(answer, player=player)

    def _signed(self, cause: str) -> str:
        return f"{cause} (On {self._name}.)"


def _key(job: _Job) -> int | None:
    return job.id if isinstance(job, GameRequest) else _CALL


def _needs(job: _Job) -> list[Weights]:
    players = [job.black, job.white, job.referee] if isinstance(job, GameRequest) else []
    players += [job.player] if isinstance(job, PlayerRequest) else []
    return [weights for player in players if (weights := weights_of(player))]
