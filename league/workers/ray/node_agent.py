"""The part of a run that lives on a node of the cluster."""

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
    FromWorker,
    Hardware,
    PlayerRequest,
    Request,
    WorkerExited,
    WorkerFailed,
    WorkerReport,
)
from goleague.league.workers.processes import Processes
from goleague.league.workers.ray.checkpoint_cache import CheckpointCache, cache_directory
from goleague.league.workers.ray.loader_files import code_version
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

_EXCHANGE_SECONDS, _PROGRESS_SECONDS = 0.1, 1.0
_REQUEST = None  # The key of a job that is not a game. A worker has only one such at a time.

_Job = GameRequest | Request[Any]


class NodeAgent:
    """Starts a node's workers, fetches their weights, and passes on their messages.

    Ray runs it as an actor, but it knows nothing of Ray. The coordinator calls it about ten times
    a second for the whole node, which is what lets one coordinator serve thousands of workers.
    """

    def __init__(self, name: str) -> None:
        self._name, self._stack = name, ExitStack()
        self._jobs: dict[int, dict[int | None, _Job]] = {}
        """The unfinished jobs of each ready worker, with the coordinator's paths."""
        self._stalled: dict[Weights, list[tuple[int, _Job]]] = defaultdict(list)
        """The jobs that wait for each file, with their workers."""
        self._reports: dict[int, WorkerReport] = {}
        self._results: dict[int, list[GameResult]] = defaultdict(list)
        self._messages: list[tuple[int, FromWorker]] = []
        self._next_progress = 0.0

    def code_version(self) -> str:
        """This is called first, since another version of the code may not read a `NodeConfig`."""
        return code_version()

    def start(self, config: NodeConfig) -> None:
        folder = self._stack.enter_context(cache_directory())
        self._cache = CheckpointCache(folder, config.loader_files.folder)
        working_folder, self._loader = config.loader_files.recreate(folder / "loader")
        self._processes = Processes(
            config.device, self._loader, config.loader_files.path, config.game_name, working_folder
        )
        self._stack.callback(self._processes.close)
        self._processes.grow_to(config.workers)

    def close(self) -> None:
        self._stack.close()

    def exchange(self, pickled: bytes, file: Contents | PlayerError | None) -> bytes:
        """Take a pickled `ToNode`, listen to the workers briefly, and return a `FromNode`."""
        to_node: ToNode = pickle.loads(pickled)
        if to_node.delivery:
            assert file is not None
            self._receive_file(to_node.delivery, file)
        for worker, message in to_node.messages:
            if worker in self._jobs:
                self._accept(worker, [message] if isinstance(message, Request) else [*message])
        deadline = time.monotonic() + _EXCHANGE_SECONDS
        while True:
            timeout = 0 if self._is_urgent() else max(0, deadline - time.monotonic())
            for worker, reply in self._processes.receive(timeout):
                self._take_message(worker, reply)
            if not timeout:
                return pickle.dumps(self._reply())

    def _is_urgent(self) -> bool:
        """Return whether a worker is waiting for the coordinator."""
        has_idle_worker = not all(self._jobs[worker] for worker in self._results)
        return bool(self._messages or self._stalled) or has_idle_worker

    def _reply(self) -> FromNode:
        """Merge each worker's reports. Those with no result are passed on less often."""
        is_due = time.monotonic() > self._next_progress
        if is_due:
            self._next_progress = time.monotonic() + _PROGRESS_SECONDS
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
            for weights in _files_of(job):
                self._cache.hold(weights)
        self._forward(worker, jobs)

    def _forward(self, worker: int, jobs: list[_Job]) -> None:
        requests = []
        for job in jobs:
            if missing := [weights for weights in _files_of(job) if not self._cache.find(weights)]:
                self._stalled[missing[0]].append((worker, job))
            elif isinstance(job, GameRequest):
                black, white, referee = map(self._local, (job.black, job.white, job.referee))
                requests.append(replace(job, black=black, white=white, referee=referee))
            elif isinstance(job, PlayerRequest):
                self._processes.send(worker, replace(job, player=self._local(job.player)))
            else:
                self._processes.send(worker, job)
        if requests:
            self._processes.send(worker, requests)

    def _local(self, player: Any) -> Any:
        """Return the player with this node's paths."""
        if weights := weights_of(player):
            player = replace(player, weights=self._cache.find(weights))
        if isinstance(player, NetworkPlayer) and player.loader and self._loader:
            loader = replace(self._loader, skeletons=player.loader.skeletons)
            player = replace(player, loader=loader)
        if isinstance(player, EnginePlayer):  # Each node may have its own build of the program.
            files = (file for file in player.files if not os.access(file.path, os.X_OK))
            player = replace(player, files=tuple(files))
        return player

    def _receive_file(self, weights: Weights, file: Contents | PlayerError) -> None:
        waiting: dict[int, list[_Job]] = defaultdict(list)
        for worker, job in self._stalled.pop(weights):
            if worker in self._jobs:
                waiting[worker].append(job)
        try:
            if isinstance(file, PlayerError):
                raise file
            if not self._cache.find(weights):  # It may have come under another name.
                self._cache.add(weights, file)
        except PlayerError as error:
            for worker, jobs in waiting.items():
                for job in jobs:
                    self._take_message(worker, self._failure(worker, job, weights, error))
        else:
            for worker, jobs in waiting.items():
                self._forward(worker, jobs)

    def _failure(self, worker: int, job: _Job, weights: Weights, error: PlayerError) -> FromWorker:
        """Return what the worker would have sent if it had failed to read the file itself."""
        if isinstance(job, Request):
            return Answer(error)
        nothing = None, np.zeros(0, MOVE), 0, np.zeros(0, NOTE), (0, 0), (None, None)
        sides = [weights_of(job.black), weights_of(job.white)]
        side = sides.index(weights) if weights in sides else None  # Or they are the referee's.
        void = GameResult(job.id, None, "void", *nothing, at_fault=side, cause=str(error))
        return replace(self._reports[worker], results=[void])

    def _take_message(self, worker: int, message: FromWorker) -> None:
        if isinstance(message, WorkerFailed) and worker in self._jobs:
            self._processes.replace(worker)
            message = WorkerExited(f"stopped ({str(message).rstrip('.')})")
        match message:
            case WorkerReport(results):
                self._reports[worker] = message
                for result in results:
                    self._finish(worker, result.id)
                    cause = result.cause and self._with_node(result.cause)
                    self._results[worker].append(replace(result, cause=cause) if cause else result)
                return
            case Hardware():
                self._jobs[worker] = {}
                self._reports[worker] = WorkerReport([], 0, InferenceStats(), 0)
            case Answer(value):
                request = self._finish(worker, _REQUEST)
                if isinstance(request, PlayerRequest):
                    message = Answer(self._as_asked(value, request.player))
            case WorkerExited():
                self._pass_on_report(worker)
                for key in list(self._jobs[worker]):
                    self._finish(worker, key)
                del self._jobs[worker], self._reports[worker]
        self._messages.append((worker, message))

    def _finish(self, worker: int, key: int | None) -> _Job:
        job = self._jobs[worker].pop(key)
        for weights in _files_of(job):
            self._cache.release(weights)
        return job

    def _as_asked(self, answer: Any, asked: Any) -> Any:
        """Give a checked player the coordinator's paths again, since it may play on any node."""
        if isinstance(answer, LeagueError):
            return type(answer)(self._with_node(str(answer)))
        if not isinstance(answer, PlayerCheck):
            return answer
        if not isinstance(tuned := answer.player, NetworkPlayer):
            return replace(answer, player=asked)
        player = replace(tuned, weights=asked.weights, loader=tuned.loader and asked.loader)
        return replace(answer, player=player)

    def _with_node(self, cause: str) -> str:
        return f"{cause} (On {self._name}.)"


def _key(job: _Job) -> int | None:
    return job.id if isinstance(job, GameRequest) else _REQUEST


def _files_of(job: _Job) -> list[Weights]:
    players = [job.black, job.white, job.referee] if isinstance(job, GameRequest) else []
    players += [job.player] if isinstance(job, PlayerRequest) else []
    return [weights for player in players if (weights := weights_of(player))]
