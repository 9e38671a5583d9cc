"""How a training run's games reach workers that fail or leave. No game is really played."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch

from goleague.league.bench.coordinator import SimulatedWorkers
from goleague.league.bench.simulation import simulated_pool
from goleague.league.progress import ProgressListener
from goleague.league.training.config import TrainingConfig
from goleague.league.training.worker_game_runner import WorkerGameRunner
from goleague.league.workers.messages import Hardware, WorkerExited, WorkerReport
from goleague.league.workers.workers import WorkerConfig
from goleague.selfplay import LeagueError
from goleague.selfplay.arena.requests import GameRequest
from goleague.selfplay.training.game_runner import Counters, TrainingLimits

FIRST, SECOND = (participant.player for participant in simulated_pool(2))


class Nodes(SimulatedWorkers):
    """Four nodes of one worker each. The `failing` void every game, and the `leaving` leave."""

    def __init__(self, failing=(), leaving=()):
        super().__init__(np.zeros(2), np.random.default_rng(0), ProgressListener())
        self._failing, self._leaving, self.given = failing, leaving, Counter()
        self.played = {}
        self.start(WorkerConfig(workers=4))

    def node_of(self, worker):
        return f"node {worker}"

    def play(self, worker, requests):
        self.given[worker] += len(requests)
        self.played |= {request.id: (worker, request.seed) for request in requests}
        super().play(worker, requests)

    def receive(self, timeout):
        return super().receive(timeout) if timeout else iter(())

    def _poll(self, timeout):
        for worker, message in super()._poll(timeout):
            if isinstance(message, WorkerReport) and worker in self._leaving:
                message = WorkerExited("left", has_crashed=False)
            elif isinstance(message, WorkerReport) and worker in self._failing:
                voids = [replace(result, winner=None, cause="No.") for result in message.results]
                message = replace(message, results=voids)
            yield worker, message


class NoLog:
    def add_history(self, history):
        pass


def open_runner(workers, generation):
    config = TrainingConfig.new({"generation": generation, "window": 2 * generation})
    limits = TrainingLimits(games=2 * generation)
    listener = ProgressListener()
    runner = WorkerGameRunner(workers, NoLog(), config, limits, torch.device("cpu"), listener)
    runner.open_arenas()
    runner.log(Counters(), [])
    return runner


def play_two_generations(workers):
    runner, results = open_runner(workers, 64), []
    for first, player in ((0, FIRST), (64, SECOND)):
        requests = [GameRequest(n, player, player, seed=n) for n in range(first, first + 64)]
        runner.start(requests)
        results += runner.collect(requests)
    assert [(result.id, bool(result.winner)) for result in results] == [
        (n, True) for n in range(128)
    ]


def test_games_are_shared_evenly():
    play_two_generations(workers := Nodes())
    assert workers.given == dict.fromkeys(range(4), 32)


def test_the_games_of_a_worker_that_leaves_are_played_by_the_others():
    play_two_generations(workers := Nodes(leaving=[1]))
    assert workers.given.total() == 128 + workers.given[1] > 128


def test_a_node_that_voids_a_game_gets_no_more_even_of_later_checkpoints():
    play_two_generations(workers := Nodes(failing=[2]))
    assert workers.given[2] == 16


def test_the_run_ends_when_every_node_has_failed():
    with pytest.raises(LeagueError, match=r"A checkpoint failed in self-play: No\."):
        play_two_generations(Nodes(failing=range(4)))


@pytest.mark.parametrize("free_bytes", [80 << 30, 1 << 28], ids=["all at once", "some waiting"])
@pytest.mark.parametrize("count", [6, 8])
def test_every_gpu_worker_plays_an_equal_part_of_each_generation(count, free_bytes):
    workers, generation = Nodes(), 256 * count
    workers.start(WorkerConfig(workers=count))
    workers.hardware = dict.fromkeys(range(count), Hardware("cuda", "a GPU", 1, free_bytes))
    runner = open_runner(workers, generation)
    generations = [
        [GameRequest(n, player, player, seed=n) for n in range(first, first + generation)]
        for first, player in ((0, FIRST), (generation, SECOND))
    ]
    for requests in generations:
        runner.start(requests)
    for requests in generations:
        runner.collect(requests)
        played = [workers.played[request.id] for request in requests]
        assert Counter(worker for worker, _ in played) == dict.fromkeys(range(count), 256)
        assert [seed for _, seed in played] == [request.seed for request in requests]
