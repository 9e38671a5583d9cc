"""A node's agent, its copies of checkpoints and its room for workers, without a cluster."""

import pickle
from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from goleague.league.workers.messages import (
    Answer,
    Hardware,
    OpenArena,
    Request,
    WorkerExited,
    WorkerReport,
)
from goleague.league.workers.ray.checkpoint_cache import CheckpointCache, cache_directory
from goleague.league.workers.ray.loader_files import LoaderFiles
from goleague.league.workers.ray.messages import NodeConfig, ToNode
from goleague.league.workers.ray.node_agent import NodeAgent
from goleague.selfplay.arena.requests import GameRequest
from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.players.specs import NetworkPlayer, RandomPlayer
from goleague.selfplay.search.capacity import Capacity
from goleague.selfplay.search.params import SearchParams
from support.clusters import require_ray
from support.leagues import save_network, wait_until, weights

SMALL = Capacity(16, 8, 8)


def test_a_checkpoint_cache_checks_what_it_gets_and_keeps_little_that_is_idle(tmp_path):
    files = []
    for number in range(6):
        Path("net").write_bytes(bytes([number]) * 100)
        files.append(weights(Path("net")))
    with cache_directory() as folder:
        cache = CheckpointCache(folder, tmp_path, idle_bytes=150)
        assert cache.find(files[5]).path == tmp_path / "net"
        with pytest.raises(PlayerError, match="changed during the run"):
            cache.add(files[0], {"": b"garbled"})
        cache.hold(files[0])
        for number in range(5):
            cache.add(files[number], {"": bytes([number]) * 100})
        assert [cache.find(file) is not None for file in files[:5]] == [1, 0, 0, 1, 1]
        assert len(list(folder.glob("*/net"))) == 3
    assert not folder.exists()


def test_a_node_agent_asks_once_for_a_file_and_voids_the_games_of_one_that_is_gone():
    players = [
        NetworkPlayer(
            weights(save_network(Path(name), seed)), SearchParams(2), None, "float16", "a GPU"
        )
        for seed, name in enumerate(["kept", "gone"])
    ]
    files = {players[0].weights: players[0].weights.read(), players[1].weights: PlayerError("No.")}
    for file in files:
        file.path.unlink()
    received, asked, to_node = [], Counter(), ToNode()

    def exchange():
        nonlocal to_node
        from_node = pickle.loads(agent.exchange(pickle.dumps(to_node), files.get(to_node.delivery)))
        to_node = ToNode(delivery=from_node.wanted)
        asked.update([from_node.wanted] if from_node.wanted else [])
        received.extend(message for _, message in from_node.messages)
        return received

    def results():
        return {r.id: r for m in exchange() if isinstance(m, WorkerReport) for r in m.results}

    with closing(NodeAgent("n1")) as agent:
        agent.start(NodeConfig(1, "cpu", LoaderFiles.here(None), "go"))
        wait_until(lambda: any(isinstance(message, Hardware) for message in exchange()))
        requests = [GameRequest(n, RandomPlayer(), players[n % 2], seed=n) for n in range(4)]
        to_node.messages += [(0, OpenArena(Go(5, 0.5), SMALL, True)), (0, requests)]
        wait_until(lambda: len(results()) == 4)
        ended = results()
        to_node.messages.append((0, Request()))
        wait_until(lambda: sum(isinstance(message, Hardware) for message in exchange()) == 2)
    assert asked == dict.fromkeys(files, 1)
    assert (ended[1].winner, ended[1].at_fault, ended[1].cause) == (None, 1, "No. (On n1.)")
    assert (ended[0].at_fault, ended[0].arithmetic) == (None, (None, "float32"))
    assert [type(m) for m in received if isinstance(m, Answer | WorkerExited)] == [
        Answer,
        WorkerExited,
    ]


def test_a_node_has_a_worker_for_each_free_gpu_or_else_each_free_cpu():
    require_ray()
    from goleague.league.workers.ray.node_monitor import Node

    plain = Node("", "", {"CPU": 8, "memory": 64e9}, {"CPU": 6})
    rich = Node("", "", plain.total | {"GPU": 4}, {"CPU": 8, "GPU": 3})
    cramped = replace(plain, total={"CPU": 8, "memory": 2e9})
    assert [plain.room_for_workers(device, 0)[1] for device in ("auto", "cpu", "cuda")] == [6, 6, 0]
    assert [rich.room_for_workers(device, 0)[1] for device in ("auto", "cpu", "cuda")] == [3, 8, 3]
    assert plain.room_for_workers("cpu", ours=7)[1] == 1
    assert cramped.room_for_workers("cpu", ours=0)[1] == 2
