"""Workers that come and go, a node's foreman and its files, and GPUs, all without Ray."""

import pickle
from collections import Counter, deque
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from goleague.league import Settings, games
from goleague.league.bench.coordinator import SimulatedWorkers
from goleague.league.bench.simulation import (
    CONCURRENCY,
    Simulation,
    simulated_league,
    simulated_pool,
    simulated_result,
    training_curve,
)
from goleague.league.config import StopRule
from goleague.league.players.participant_list import enter
from goleague.league.progress import ProgressListener
from goleague.league.scheduling.pairing_history import PairingHistory
from goleague.league.scheduling.scheduler import Concurrency
from goleague.league.store.writer import write_league
from goleague.league.tournament.tournament import Tournament
from goleague.league.tournament.tournament_config import TournamentConfig
from goleague.league.workers.hardware import take_device
from goleague.league.workers.local_workers import LocalWorkers
from goleague.league.workers.messages import (
    Answer,
    Hardware,
    OpenArena,
    Request,
    WorkerExited,
    WorkerReport,
    WorkerWarning,
)
from goleague.league.workers.ray.checkpoint_cache import CheckpointCache, cache_directory
from goleague.league.workers.ray.loader_files import LoaderFiles
from goleague.league.workers.ray.messages import NodeConfig, ToNode
from goleague.league.workers.ray.node_agent import NodeAgent
from goleague.league.workers.workers import WorkerConfig
from goleague.ratings import fit
from goleague.selfplay import LeagueError
from goleague.selfplay.arena.requests import GameRequest
from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.networks import devices
from goleague.selfplay.players.specs import NetworkPlayer, RandomPlayer
from goleague.selfplay.search.capacity import Capacity
from goleague.selfplay.search.params import SearchParams
from support.clusters import require_ray
from support.fakes import ENGINE
from support.leagues import save_network, wait_until, weights

SMALL, DICE = Capacity(16, 8, 8), Hardware("cpu", "dice")


class Warnings(ProgressListener, list):
    warn = list.append


class Unreliable(SimulatedWorkers):
    """Says everything twice. A doomed worker is replaced, and is then heard from once more."""

    def __init__(self, is_doomed, has_crashed):
        super().__init__(np.zeros(6), np.random.default_rng(0), Warnings())
        self._is_doomed, self._has_crashed, self.losses = is_doomed, has_crashed, 0

    def _poll(self, timeout):
        for worker, message in super()._poll(timeout):
            if isinstance(message, WorkerReport) and self._is_doomed(self, self._in_play[worker]):
                self.losses += 1
                del self._tables[worker]
                self._tables[successor := max(worker, *self._tables) + 1] = deque()
                yield from [(worker, WorkerExited("died", self._has_crashed)), (successor, DICE)]
            yield from [
                (worker, WorkerWarning("Mind the gap.")),
                (worker, message),
                (worker, message),
            ]


def play_on(crew, schedule):
    config = TournamentConfig(game=Go(9, 7), seed=0, stop=StopRule(600), schedule=schedule)
    with write_league(Path("out")) as store:
        crew.start(WorkerConfig(workers=3))
        Tournament(config, store, crew, ProgressListener()).play(enter(simulated_pool(6), store))


@pytest.mark.parametrize("schedule", ["round-robin", "adaptive"])
def test_late_and_repeated_results_of_lost_workers_count_once(schedule):
    def is_doomed(crew, orders):
        return crew.losses < 12 and crew._rng.random() < 0.2

    play_on(crew := Unreliable(is_doomed, has_crashed=False), schedule)
    played = games("out")
    assert (crew.losses, len(played), played["winner"].null_count()) == (12, 600, 0)
    assert crew._listener == ["Mind the gap."]


def test_a_game_that_kills_every_worker_ends_the_run():
    def is_doomed(crew, orders):
        return 7 in orders

    crew = Unreliable(is_doomed, has_crashed=True)
    with pytest.raises(LeagueError, match="Every worker that is given certain games dies"):
        play_on(crew, "round-robin")
    assert crew.losses == 4


@pytest.mark.parametrize("schedule", ["offset", "adaptive"])
def test_lost_games_wait_for_a_worker_and_keep_their_rounds_and_seeds(schedule):
    lineup = simulated_league([ENGINE, *simulated_pool(3)], 60, None, schedule)
    queue = lineup.dispatcher(PairingHistory(()), Concurrency(1, SMALL, engine_games=2))
    lost = list(queue.assign())
    queue.leave(0, [fixture.request for fixture in lost])
    queue.change(queue.participant_list)
    assert (queue.is_busy, list(queue.assign()), queue.games_left()) == (True, [], 60)
    queue.join(5, replace(SMALL, tables=4))
    played = []
    while list(queue.assign()) is not None and queue.is_busy:
        assert len(queue.in_play) <= 4
        played.append(queue.finish(simulated_result(min(queue.in_play), "B", (1, 1))))
    assert len({(fixture.pair, fixture.round) for fixture in played}) == len(played) == 60
    assert {replace(fixture, worker=5) for fixture in lost} <= set(played)


def test_a_large_crew_gets_its_games_in_bulk_and_rates_about_as_well():
    errors = []
    for workers in (15, 64):
        rng = np.random.default_rng(0)
        lineup = simulated_league(simulated_pool(70), games=3000)
        room = replace(CONCURRENCY, workers=workers, capacity=Capacity(1024 // workers, 8, 8))
        results = Simulation(training_curve(rng, 70), rng).play(lineup, room)
        assert results["games"].sum() == 3000
        errors.append(fit(results).players["se_mean"].mean())
    assert errors[1] < 1.15 * errors[0]


def test_a_depot_checks_what_it_gets_and_keeps_little_that_is_idle(tmp_path):
    files = []
    for number in range(6):
        Path("net").write_bytes(bytes([number]) * 100)
        files.append(weights(Path("net")))
    with cache_directory() as folder:
        depot = CheckpointCache(folder, tmp_path, idle_bytes=150)
        assert depot.find(files[5]).path == tmp_path / "net"
        with pytest.raises(PlayerError, match="changed during the run"):
            depot.add(files[0], {"": b"garbled"})
        depot.hold(files[0])
        for number in range(5):
            depot.add(files[number], {"": bytes([number]) * 100})
        assert [depot.find(file) is not None for file in files[:5]] == [1, 0, 0, 1, 1]
        assert len(list(folder.glob("*/net"))) == 3
    assert not folder.exists()


def test_a_foreman_asks_once_for_a_file_and_voids_the_games_of_one_that_is_gone():
    players = [
        NetworkPlayer(
            weights(save_network(Path(name), seed)), SearchParams(2), None, "float16", "a GPU"
        )
        for seed, name in enumerate(["kept", "gone"])
    ]
    files = {players[0].weights: players[0].weights.read(), players[1].weights: PlayerError("No.")}
    for file in files:
        file.path.unlink()
    heard, asked, outward = [], Counter(), ToNode()

    def exchange():
        nonlocal outward
        homeward = pickle.loads(
            foreman.exchange(pickle.dumps(outward), files.get(outward.delivery))
        )
        outward = ToNode(delivery=homeward.wanted)
        asked.update([homeward.wanted] if homeward.wanted else [])
        heard.extend(message for _, message in homeward.messages)
        return heard

    def results():
        return {r.id: r for m in exchange() if isinstance(m, WorkerReport) for r in m.results}

    with closing(NodeAgent("n1")) as foreman:
        foreman.start(NodeConfig(1, "cpu", LoaderFiles.here(None), "go"))
        wait_until(lambda: any(isinstance(message, Hardware) for message in exchange()))
        orders = [GameRequest(n, RandomPlayer(), players[n % 2], seed=n) for n in range(4)]
        outward.messages += [(0, OpenArena(Go(5, 0.5), SMALL, True)), (0, orders)]
        wait_until(lambda: len(results()) == 4)
        ended = results()
        outward.messages.append((0, Request()))
        wait_until(lambda: sum(isinstance(message, Hardware) for message in exchange()) == 2)
    assert asked == dict.fromkeys(files, 1)
    assert (ended[1].winner, ended[1].at_fault, ended[1].cause) == (None, 1, "No. (On n1.)")
    assert (ended[0].at_fault, ended[0].arithmetic) == (None, (None, "float32"))
    assert [type(m) for m in heard if isinstance(m, Answer | WorkerExited)] == [
        Answer,
        WorkerExited,
    ]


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
            self.mail = []

        def grow_to(self, workers):
            for place in range(len(self), workers):
                self.append(place)
                self.mail.append((place, take_device(device, place, pytest.fail)[1]))

        def send(self, worker, call):
            self.mail.append((worker, Answer(None)))

        def receive(self, timeout):
            return [self.mail.pop(0)]

    monkeypatch.setattr("goleague.league.workers.local_workers.Processes", InProcess)
    crew = LocalWorkers(ProgressListener())
    crew.start(WorkerConfig(device, workers=workers))
    crew.open_arenas(Go(9, 7), lambda hardware: hardware.free_bytes, False, gpu_bytes=cap)
    assert [hardware.model for hardware in crew.hardware.values()] == [f"cuda:{n}" for n in taken]
    assert set(crew.capacities.values()) == {share}


def test_a_node_has_a_worker_for_each_free_gpu_or_else_each_free_cpu():
    require_ray()
    from goleague.league.workers.ray.node_monitor import Node

    plain = Node("", "", {"CPU": 8, "memory": 64e9}, {"CPU": 6})
    rich = Node("", "", plain.total | {"GPU": 4}, {"CPU": 8, "GPU": 3})
    cramped = replace(plain, total={"CPU": 8, "memory": 2e9})
    assert [plain.room_for_workers(device, 0)[1] for device in ("auto", "cpu", "cuda")] == [6, 6, 0]
    assert [rich.room_for_workers(device, 0)[1] for device in ("auto", "cpu", "cuda")] == [3, 8, 3]
    assert (plain.room_for_workers("cpu", ours=7)[1], cramped.room_for_workers("cpu", 0)[1]) == (
        1,
        2,
    )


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
    for crew in (local, cluster):
        crew.hardware = dict.fromkeys(range(3), gpu)
    now = 10
    cluster._remove(0, WorkerExited("left"))
    now = 15
    assert (local.gpu_seconds(), cluster.gpu_seconds()) == (30, 40)
