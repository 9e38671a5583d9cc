"""Workers that come and go, their GPUs, and what they import."""

import subprocess
import sys
from collections import deque
from pathlib import Path

import numpy as np
import pytest
import torch

from goleague.league import Settings, games
from goleague.league.bench.coordinator import SimulatedWorkers
from goleague.league.bench.simulation import simulated_pool
from goleague.league.config import StopRule
from goleague.league.players.participant_list import enter
from goleague.league.progress import ProgressListener
from goleague.league.store.writer import write_league
from goleague.league.tournament.tournament import Tournament
from goleague.league.tournament.tournament_config import TournamentConfig
from goleague.league.workers.hardware import take_device
from goleague.league.workers.local_workers import LocalWorkers
from goleague.league.workers.messages import (
    Answer,
    CheckOpenings,
    Hardware,
    WorkerExited,
    WorkerReport,
    WorkerWarning,
)
from goleague.league.workers.workers import WorkerConfig, Workers
from goleague.selfplay import LeagueError
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.networks import devices

SIMULATED = Hardware("cpu", "simulated")


class Warnings(ProgressListener, list):
    warn = list.append


class Unreliable(SimulatedWorkers):
    """Sends every message twice. A worker that `dies` is replaced, and still reports after it."""

    def __init__(self, dies, has_crashed):
        super().__init__(np.zeros(6), np.random.default_rng(0), Warnings())
        self._dies, self._has_crashed, self.losses = dies, has_crashed, 0

    def _poll(self, timeout):
        for worker, message in super()._poll(timeout):
            if isinstance(message, WorkerReport) and self._dies(self, self._in_play[worker]):
                self.losses += 1
                del self._queues[worker]
                self._queues[successor := max(worker, *self._queues) + 1] = deque()
                yield from [
                    (worker, WorkerExited("died", self._has_crashed)),
                    (successor, SIMULATED),
                ]
            yield from [
                (worker, WorkerWarning("A warning.")),
                (worker, message),
                (worker, message),
            ]


def play_on(workers, schedule):
    config = TournamentConfig(game=Go(9, 7), seed=0, stop=StopRule(600), schedule=schedule)
    with write_league(Path("out")) as store:
        workers.start(WorkerConfig(workers=3))
        Tournament(config, store, workers, ProgressListener()).play(enter(simulated_pool(6), store))


@pytest.mark.parametrize("schedule", ["round-robin", "adaptive"])
def test_late_and_repeated_results_of_lost_workers_count_once(schedule):
    def dies(workers, requests):
        return workers.losses < 12 and workers._rng.random() < 0.2

    play_on(workers := Unreliable(dies, has_crashed=False), schedule)
    played = games("out")
    assert (workers.losses, len(played), played["winner"].null_count()) == (12, 600, 0)
    assert workers._listener == ["A warning."]


def test_a_game_that_kills_every_worker_ends_the_run():
    def dies(workers, requests):
        return 7 in requests

    workers = Unreliable(dies, has_crashed=True)
    with pytest.raises(LeagueError, match="Every worker that is given certain games dies"):
        play_on(workers, "round-robin")
    assert workers.losses == 4


@pytest.fixture
def three_gpus(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 3)
    monkeypatch.setattr(torch.cuda, "set_device", lambda device: None)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (600, 800))
    monkeypatch.setattr(torch.cuda, "get_device_name", str)
    monkeypatch.setattr(devices, "_fault_of", lambda device, trains: None)


@pytest.mark.parametrize(
    ("device", "workers", "cap", "taken", "share"),
    [
        ("auto", None, 1000, [0, 1, 2], 300),
        ("auto", None, 100, [0, 1, 2], 100),
        ("cuda", 4, 1000, [0, 1, 2, 0], 150),
        ("cuda:1", None, 100, [1, 1], 50),
    ],
)
def test_gpus_get_a_worker_each_and_a_capped_share_of_memory(
    three_gpus, monkeypatch, device, workers, cap, taken, share
):
    class InProcess(list):
        def __init__(self, *_):
            self.messages = []

        def grow_to(self, workers):
            for index in range(len(self), workers):
                self.append(index)
                self.messages.append((index, take_device(device, index, pytest.fail)[1]))

        def send(self, worker, request):
            self.messages.append((worker, Answer(None)))

        def receive(self, timeout):
            return [self.messages.pop(0)]

    monkeypatch.setattr("goleague.league.workers.local_workers.Processes", InProcess)
    local = LocalWorkers(ProgressListener())
    local.start(WorkerConfig(device, workers=workers))
    local.open_arenas(Go(9, 7), lambda hardware: hardware.free_bytes, False, gpu_bytes=cap)
    assert [hardware.model for hardware in local.hardware.values()] == [f"cuda:{n}" for n in taken]
    assert set(local.capacities.values()) == {share}


@pytest.mark.parametrize(
    ("given", "phrase"),
    [({"ray": "ray://head:10001"}, "HOST:PORT"), ({"ray": "auto", "device": "mps"}, "cpu or cuda")],
)
def test_what_a_cluster_cannot_take_is_refused(given, phrase):
    with pytest.raises(LeagueError, match=phrase):
        Settings(**given)


def test_gpu_hours_count_each_gpu_once_for_as_long_as_it_is_held(monkeypatch):
    monkeypatch.setattr("goleague.league.workers.workers.time.monotonic", lambda: now)
    now, gpu = 0, Hardware("cuda", "any", gpus=2)
    local, cluster = (
        LocalWorkers(ProgressListener()),
        SimulatedWorkers(np.zeros(2), None, ProgressListener()),
    )
    for workers in (local, cluster):
        workers.hardware = dict.fromkeys(range(3), gpu)
    now = 10
    cluster._remove(0, WorkerExited("left"))
    now = 15
    assert (local.gpu_seconds(), cluster.gpu_seconds()) == (30, 40)


def test_a_worker_starts_without_the_modules_that_only_some_requests_need():
    script = """
import sys
from types import SimpleNamespace
from goleague.league.workers.messages import SetUp
from goleague.league.workers.worker import Worker
Worker(SimpleNamespace(send=id)).answer(SetUp(0, "cpu", None, [], "go"))
print(*sys.modules)
"""
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "goleague.selfplay.games.go.features.katago" in modules
    assert not {"goleague.selfplay.games.go.conventions", "scipy.ndimage", "polars"} & {*modules}


class Scripted(Workers):
    """One worker, which sends the messages in `script`, one at each poll."""

    def __init__(self, *script):
        super().__init__(ProgressListener())
        self.script, self.hardware = deque(script), {0: SIMULATED}

    def start(self, config): ...

    def close(self): ...

    def _send(self, worker, message): ...

    def _poll(self, timeout):
        return [self.script.popleft()]


def test_a_report_from_the_last_arena_is_not_the_answer_that_the_next_is_open():
    workers = Scripted((0, WorkerReport([], 5, None, 1.0)), (0, Answer(None)))
    workers.open_arenas(Go(9, 7), lambda hardware: 1, False)
    assert (list(workers.script), workers.reports) == ([], {})


def test_a_new_workers_arena_is_not_the_answer_to_its_first_question():
    replaced = [(0, WorkerExited("left", has_crashed=False)), (1, SIMULATED)]
    workers = Scripted((0, Answer(None)), *replaced, (1, Answer(None)), (1, Answer("the answer")))
    workers.open_arenas(Go(9, 7), lambda hardware: 1, False)
    assert workers.ask(CheckOpenings(Go(9, 7), [])) == "the answer"


def test_two_plays_on_the_same_workers_share_no_request_id(monkeypatch):
    workers, ids = SimulatedWorkers(np.zeros(2), np.random.default_rng(0), Warnings()), []
    play = workers.play

    def noting_ids(worker, requests):
        ids.extend(request.id for request in requests)
        play(worker, requests)

    monkeypatch.setattr(workers, "play", noting_ids)
    config = TournamentConfig(game=Go(9, 7), seed=0, stop=StopRule())
    with write_league(Path("out")) as store:
        workers.start(WorkerConfig(workers=1))
        tournament = Tournament(config, store, workers, ProgressListener())
        for total in (4, 8):
            tournament.play(enter(simulated_pool(2), store), stop=StopRule(total))
    assert len(set(ids)) == len(ids) == 8


def test_a_message_that_a_worker_cannot_unpickle_is_reported():
    class Unreadable:
        def __reduce__(self):
            return int, ("nine",)

    with LocalWorkers(ProgressListener()) as workers:
        workers.start(WorkerConfig("cpu", workers=1))
        with pytest.raises(LeagueError, match=r"A worker failed \(ValueError.*nine") as caught:
            workers.ask(Unreadable())
    assert caught.value.hint == "LEAGUE_DEBUG=1 shows where."
