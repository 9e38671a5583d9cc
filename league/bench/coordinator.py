"""How many games a second one coordinator takes in, from workers that answer at once.

All is real but the games and Ray's own calls: the plan, the fixtures, the pickled mail of each
node, and the commits.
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

_TARGET = 5000
_WORKERS, _A_NODE, _GAMES = 256, 32, 200_000
_A_REPORT = 2  # Games. At the target, that is what a worker ends in one of a foreman's rounds.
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
    crew = SimulatedWorkers(training_curve(rng, checkpoints), rng, listener)
    with tempfile.TemporaryDirectory() as folder, write_league(Path(folder)) as store:
        crew.start(WorkerConfig(workers=_WORKERS))
        participants = enter(simulated_pool(checkpoints), store)
        loop = Tournament(config, store, crew, listener).game_loop(participants)
        wall, cpu = time.perf_counter(), time.process_time()
        loop.run()
        wall, cpu = time.perf_counter() - wall - crew.wall, time.process_time() - cpu - crew.cpu
    details = {"games": store.counted, "games_a_cpu_second": store.counted / cpu}
    return Case(name, "the target", "games a second", store.counted / wall, _TARGET, details)


class SimulatedWorkers(Workers):
    """For players whose files are named by their places in `elo`."""

    def __init__(self, elo: Floats, rng: np.random.Generator, listener: ProgressListener) -> None:
        super().__init__(listener)
        self._elo, self._rng = elo, rng
        self._tables: dict[int, deque[GameRequest]] = {}
        self._outward: list[ToNode] = []
        self._turns: Iterator[int] = iter(())
        self.wall = self.cpu = 0.0
        """Spent on the nodes' side, which is not the coordinator's."""

    def start(self, terms: WorkerConfig) -> None:
        assert terms.workers
        self._tables = {worker: deque() for worker in range(terms.workers)}
        self.hardware = dict.fromkeys(self._tables, Hardware("cpu", "dice"))
        self._outward = [ToNode() for _ in range(0, terms.workers, _A_NODE)]
        self._turns = cycle(range(len(self._outward)))

    def close(self) -> None:
        pass

    def _send(self, worker: int, message: ToWorker) -> None:
        self._outward[worker // _A_NODE].messages.append((worker, message))

    def _poll(self, timeout: float) -> list[tuple[int, FromWorker]]:
        node = next(self._turns)
        mail, self._outward[node] = pickle.dumps(self._outward[node]), ToNode()
        wall, cpu = time.perf_counter(), time.process_time()
        reply = pickle.dumps(FromNode(list(self._exchange(node, pickle.loads(mail)))))
        self.wall += time.perf_counter() - wall
        self.cpu += time.process_time() - cpu
        homeward: FromNode = pickle.loads(reply)
        return homeward.messages

    def _exchange(self, node: int, outward: ToNode) -> Iterator[tuple[int, FromWorker]]:
        for worker, message in outward.messages:
            if isinstance(message, Request):
                yield worker, Answer(None)
            else:
                self._tables[worker] += message
        for worker in range(node * _A_NODE, (node + 1) * _A_NODE):
            if orders := self._tables.get(worker):
                ended = [self._result(orders.popleft()) for _ in range(min(_A_REPORT, len(orders)))]
                yield worker, WorkerReport(ended, 0, InferenceStats(), 0.0)

    def _result(self, order: GameRequest) -> GameResult:
        black, white = (self._elo[int(label_of(player))] for player in (order.black, order.white))
        winner: Winner = "B" if self._rng.random() < special.expit((black - white) / ELO) else "W"
        moves, notes = np.zeros(_MOVES, np.uint16), np.ones(_MOVES, _NOTE)
        facts = moves, order.seed, notes, (1.0, 1.0), ("float32", "float32")
        return GameResult(order.id, winner, "passes", 1.0, *facts)
