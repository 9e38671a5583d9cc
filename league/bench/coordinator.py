"""Count the games per second that one coordinator can take from workers that answer at once.

The scheduler, the dispatcher, each node's pickled messages and the commits are real. The games and
Ray's own calls are not.
"""

import pickle
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

import numpy as np
from scipy import special

from goleague.league.bench.harness import Case, Options, say
from goleague.league.bench.simulation import simulated_pool, training_curve
from goleague.league.config import StopRule
from goleague.league.players.participant_list import enter
from goleague.league.progress import ProgressListener
from goleague.league.store.writer import write_league
from goleague.league.tournament.tournament import Tournament
from goleague.league.tournament.tournament_config import TournamentConfig
from goleague.league.workers.messages import (
    Answer,
    FromWorker,
    Hardware,
    Request,
    ToWorker,
    WorkerReport,
)
from goleague.league.workers.ray.messages import FromNode, ToNode
from goleague.league.workers.workers import WorkerConfig, Workers
from goleague.ratings.units import ELO, Floats
from goleague.selfplay.arena.requests import GameRequest, GameResult
from goleague.selfplay.core.colours import Winner
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.players.specs import label_of
from goleague.selfplay.search.inference_stats import InferenceStats

_TARGET = 5000  # Games per second.
_WORKERS, _WORKERS_PER_NODE, _GAMES = 256, 32, 200_000
_GAMES_PER_REPORT = 2  # At the target, a worker ends this many between two polls of its node.
_MOVES = 80
_NOTE = np.dtype([("win", "f4"), ("lead", "f4"), ("prior", "f4"), ("visits", "i4")])
_LEAGUES = [("round-robin", 40), ("adaptive", 40), ("offset", 1000), ("adaptive", 1000)]


def measure(options: Options) -> list[Case]:
    return [_case(schedule, pool, options.games or _GAMES) for schedule, pool in _LEAGUES]


def _case(schedule: str, checkpoints: int, games: int) -> Case:
    name = f"{schedule}, {checkpoints:,} checkpoints, {_WORKERS} workers"
    say(f"{name}: {games:,} games")
    rng, listener = np.random.default_rng(0), ProgressListener()
    config = TournamentConfig(game=Go(9, 7), seed=0, stop=StopRule(games), schedule=schedule)
    workers = SimulatedWorkers(training_curve(rng, checkpoints), rng, listener)
    with tempfile.TemporaryDirectory() as folder, write_league(Path(folder)) as store:
        workers.start(WorkerConfig(workers=_WORKERS))
        participants = enter(simulated_pool(checkpoints), store)
        loop = Tournament(config, store, workers, listener).game_loop(participants)
        wall, cpu = time.perf_counter(), time.process_time()
        loop.run()
        wall, cpu = (
            time.perf_counter() - wall - workers.wall,
            time.process_time() - cpu - workers.cpu,
        )
    details = {"games": store.counted, "games_a_cpu_second": store.counted / cpu}
    return Case(name, "the target", "games per second", store.counted / wall, _TARGET, details)


class SimulatedWorkers(Workers):
    """Workers that draw results at random. A player's file is named after its index in `elo`."""

    def __init__(self, elo: Floats, rng: np.random.Generator, listener: ProgressListener) -> None:
        super().__init__(listener)
        self._elo, self._rng = elo, rng
        self._queues: dict[int, deque[GameRequest]] = {}
        self._to_nodes: list[ToNode] = []
        self._next_node: Iterator[int] = iter(())
        self.wall = self.cpu = 0.0
        """The seconds spent simulating the nodes, which do not count as the coordinator's."""

    def start(self, config: WorkerConfig) -> None:
        assert config.workers
        self._queues = {worker: deque() for worker in range(config.workers)}
        self.hardware = dict.fromkeys(self._queues, Hardware("cpu", "simulated"))
        self._to_nodes = [ToNode() for _ in range(0, config.workers, _WORKERS_PER_NODE)]
        self._next_node = cycle(range(len(self._to_nodes)))

    def close(self) -> None:
        pass

    def _send(self, worker: int, message: ToWorker) -> None:
        self._to_nodes[worker // _WORKERS_PER_NODE].messages.append((worker, message))

    def _poll(self, timeout: float) -> list[tuple[int, FromWorker]]:
        node = next(self._next_node)
        sent, self._to_nodes[node] = pickle.dumps(self._to_nodes[node]), ToNode()
        wall, cpu = time.perf_counter(), time.process_time()
        reply = pickle.dumps(FromNode(list(self._exchange(node, pickle.loads(sent)))))
        self.wall += time.perf_counter() - wall
        self.cpu += time.process_time() - cpu
        received: FromNode = pickle.loads(reply)
        return received.messages

    def _exchange(self, node: int, to_node: ToNode) -> Iterator[tuple[int, FromWorker]]:
        for worker, message in to_node.messages:
            if isinstance(message, Request):
                yield worker, Answer(None)
            else:
                self._queues[worker] += message
        for worker in range(node * _WORKERS_PER_NODE, (node + 1) * _WORKERS_PER_NODE):
            if requests := self._queues.get(worker):
                ended = [
                    self._result(requests.popleft())
                    for _ in range(min(_GAMES_PER_REPORT, len(requests)))
                ]
                yield worker, WorkerReport(ended, 0, InferenceStats(), 0.0)

    def _result(self, request: GameRequest) -> GameResult:
        black, white = (
            self._elo[int(label_of(player))] for player in (request.black, request.white)
        )
        winner: Winner = "B" if self._rng.random() < special.expit((black - white) / ELO) else "W"
        moves, notes = np.zeros(_MOVES, np.uint16), np.ones(_MOVES, _NOTE)
        facts = moves, request.seed, notes, (1.0, 1.0), ("float32", "float32")
        return GameResult(request.id, winner, "passes", 1.0, *facts)
