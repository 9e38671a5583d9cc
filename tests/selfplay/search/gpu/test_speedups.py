"""Stacked weights and CUDA graphs change no game, even when they fail."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch

from goleague.league.tournament.demo import SERIES
from goleague.selfplay import AlphaGoZeroNet, LeagueError
from goleague.selfplay.arena.arena import Arena
from goleague.selfplay.arena.requests import GameRequest
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.networks.custom import CustomNet
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.networks.stack import NetworkStack, weight_bytes
from goleague.selfplay.players.specs import NetworkPlayer
from goleague.selfplay.search.allocation import allocate_buffers, new_side, new_slot
from goleague.selfplay.search.buffers import FIRST_NETWORK, FREE, OVER
from goleague.selfplay.search.capacity import Capacity, plan_capacity
from goleague.selfplay.search.device_layout import BATCH_ROWS_PER_SLOT
from goleague.selfplay.search.gpu.speedups import Speedup, require_close
from goleague.selfplay.search.inference_stats import InferenceStats
from goleague.selfplay.search.params import SearchParams
from goleague.selfplay.search.slots import CpuSlots
from support.devices import CPU
from support.leagues import weights

pytestmark = pytest.mark.gpu

RULES, CAPACITY = Go(5, 0.5), Capacity(16, 16, 6)


def hash_networks(count):
    from goleague.selfplay.search.gpu.check import HashNetwork

    return [HashNetwork(RULES.encoders()["alphago-zero"], RULES, seed) for seed in range(count)]


def backends_of(networks, device):
    return dict(enumerate((Backend(network, device) for network in networks), FIRST_NETWORK))


def play(slots, networks, games=24):
    """Return each game's moves and visits, or its fault. Later games bring in other networks."""
    buffers, waiting, results = allocate_buffers(RULES, 1, 6), list(range(games)), {}
    while len(results) < games:
        for row in slots.free_rows(len(waiting)):
            slot = new_slot(RULES, seed := waiting.pop(0), opening=range(seed % 2))
            for side in range(2):
                network = FIRST_NETWORK + (seed * networks // games + side) % networks
                slot["sides"][side] = new_side(RULES, buffers, network, SearchParams(6, resign=0))
            slots.records[row] = slot
            slots.start(row)
        slots.step()
        for row in np.flatnonzero(slots.waits_for == OVER).tolist():
            slot, slots.waits_for[row] = slots.records[row], FREE
            played = slot["position"]["moves"].tolist(), slot["notes"]["visits"].tolist()
            results[int(slot["seed"])] = slots.faults.pop(row, played)
    return results


def warnings_of_same_games(networks, device, capacity=CAPACITY):
    from goleague.selfplay.search.gpu.cuda_slots import CudaSlots

    on_cpu = CpuSlots(RULES, capacity, backends_of(networks, CPU).get, InferenceStats())
    warnings, backends = [], backends_of(networks, device).get
    on_gpu = CudaSlots(RULES, capacity, device, backends, InferenceStats(), warnings.append)
    assert play(on_gpu, len(networks)) == play(on_cpu, len(networks))
    return warnings


@pytest.fixture
def calls(device, monkeypatch):
    """Counts the replays of graphs, the calls of stacks, and the rounds."""
    from goleague.selfplay.search.gpu.device_memory import DeviceMemory

    counts = Counter()

    def count(owner, name):
        method = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given: counts.update([name]) or method(*given))

    count(torch.cuda.CUDAGraph, "replay")
    count(NetworkStack, "forward")
    count(DeviceMemory, "queue_round")
    return counts


@pytest.mark.parametrize("networks", [2, 16])
def test_replays_and_stacks_play_the_cpus_games(networks, device, calls):
    assert not warnings_of_same_games(hash_networks(networks), device)
    assert calls["replay"] > calls["queue_round"] / 4
    assert bool(calls["forward"]) == (networks == 16)


@pytest.mark.parametrize("method", ["float32", "float16"])
def test_the_bundled_checkpoints_are_stacked_and_replayed_within_a_workers_share(
    method, device, calls
):
    rules, games = Go(9, 7), 2000 if device.type == "cuda" else 16
    files = sorted(SERIES.glob("*.safetensors"))
    players = [NetworkPlayer(weights(file), SearchParams(4), None, method) for file in files]
    capacity = replace(plan_capacity(rules, 4, True, 1 << 30), games=games)
    with Arena(rules, capacity, device, pytest.fail) as arena:
        for seed in range(games):
            arena.start(GameRequest(seed, players[seed % 16], players[seed % 16 - 1], seed))
        results = [result for _ in range(80) for result in arena.step()]
        assert arena.moves_played > 4 * games
    assert all(result.winner for result in results)
    assert calls["forward"]
    assert calls["replay"]


def test_a_users_module_is_neither_captured_nor_stacked(device, calls):
    networks = [CustomNet(network, network.encoder) for network in hash_networks(16)]
    assert not warnings_of_same_games(networks, device)
    assert set(calls) == {"queue_round"}


def spoil_stacks(patch, spoil, after=0):
    forward, made = NetworkStack.forward, []

    def spoilt(stack, places, *inputs):
        made.append(None)
        prediction = forward(stack, places, *inputs)
        return spoil(prediction) if len(made) > after else prediction

    patch.setattr(NetworkStack, "forward", spoilt)


def out_of_memory(*_):
    raise torch.OutOfMemoryError("CUDA out of memory.")


def mix_up_the_networks(patch):
    hold = NetworkStack.hold
    patch.setattr(NetworkStack, "hold", lambda *given: hold(*given)[::-1])


STACK_FAILURES = {
    "no room": (lambda p: p.setattr(NetworkStack, "__init__", out_of_memory), "out of memory"),
    "a later error": (lambda p: spoil_stacks(p, out_of_memory, after=5), "out of memory"),
    "wrong weights": (mix_up_the_networks, "answers differed"),
    "a later NaN": (
        lambda p: spoil_stacks(p, lambda it: it._replace(value=it.value * math.nan), after=5),
        "not when asked for alone",
    ),
}


@pytest.mark.parametrize("failure", STACK_FAILURES)
def test_a_stack_that_fails_is_given_up_and_no_network_is_blamed(failure, device, monkeypatch):
    install, phrase = STACK_FAILURES[failure]
    install(monkeypatch)
    (warning,) = warnings_of_same_games(hash_networks(16), device)
    assert "without stacked weights" in warning
    assert phrase in warning


def test_a_diverged_network_in_a_stack_voids_only_its_own_games(device, calls):
    networks = hash_networks(16)
    for index, network in enumerate(networks):
        network.register_buffer("shift", torch.tensor(math.nan if index == 3 else 0.0))
        network.register_forward_hook(lambda it, _, out: out._replace(lead=out.lead + it.shift))
    assert not warnings_of_same_games(networks, device)
    assert calls["forward"]


def capture_instead(patch, change):
    from goleague.selfplay.search.gpu import device_memory, graphs

    def capture(queue, device):
        return graphs.capture(lambda: change(queue, queue.__self__), device)

    patch.setattr(device_memory, "capture", capture)


def wait_for_the_device(queue, memory):
    queue()
    memory.batch.value.floats[0].item()


def leave_out_the_search(queue, memory):
    memory._gather()
    memory.batch.claims.bytes.zero_()


def change_the_answers(queue, memory):
    queue()
    memory.batch.policy.floats.neg_()


@pytest.mark.parametrize(
    ("change", "phrase"),
    [
        (wait_for_the_device, "Error"),
        (out_of_memory, "out of memory"),
        (leave_out_the_search, "did not run the search"),
        (change_the_answers, "answers differed"),
    ],
)
def test_a_graph_that_fails_is_given_up_and_changes_no_game(change, phrase, device, monkeypatch):
    capture_instead(monkeypatch, change)
    stream = torch.cuda.current_stream()
    (warning,) = warnings_of_same_games(hash_networks(2), device)
    assert "without CUDA graphs" in warning
    assert phrase in warning
    assert torch.cuda.current_stream() == stream


def test_a_replay_that_fails_later_is_given_up_too(device, calls, monkeypatch):
    replay = torch.cuda.CUDAGraph.replay
    monkeypatch.setattr(
        torch.cuda.CUDAGraph, "replay", lambda it: replay(it) if calls["replay"] < 5 else 1 / 0
    )
    (warning,) = warnings_of_same_games(hash_networks(2), device)
    assert "without CUDA graphs, and may be slower: ZeroDivisionError" in warning


def new_plan(networks, capacity):
    from goleague.selfplay.search.gpu.batch_plan import BatchPlan

    backends = backends_of([AlphaGoZeroNet(5, 1, 8)] * networks, CPU)
    return BatchPlan(RULES, capacity, backends.get, Speedup("stacks", pytest.fail)), backends


def test_launches_stay_the_same_while_stacked_networks_come_and_go():
    (plan, backends), rng = new_plan(60, Capacity(1024, 512, 1)), np.random.default_rng(0)
    launches = []
    for first in range(20):
        networks = list(backends)[first : first + 40]
        plan.update(dict(zip(networks, rng.multinomial(1000, [1 / 40] * 40), strict=True)))
        launches.append(plan.launches)
    assert [len(launches[0]), launches[0][0].is_stacked] == [1, True]
    assert launches == [launches[0]] * 20


@pytest.mark.parametrize("games", [1, 5, 12, 64])
def test_every_network_has_rows_of_its_own_within_the_batch(games):
    (plan, backends), rng = new_plan(2 * games, Capacity(games, games, 1)), np.random.default_rng(0)
    for _ in range(200):
        networks = sorted(rng.permutation(list(backends))[: rng.integers(1, 2 * games + 1)])
        demands = games * rng.dirichlet([rng.choice([0.05, 50])] * len(networks))
        plan.update(dict(zip(networks, demands, strict=True)))
        starts, lengths = plan.ranges["start"], plan.ranges["length"]
        assert sorted(plan.ranges["network"]) == networks
        assert (lengths > 0).all()
        assert (starts == lengths.cumsum() - lengths).all()
        assert lengths.sum() <= BATCH_ROWS_PER_SLOT * games


def test_networks_that_a_stack_has_no_memory_for_run_alone():
    one = weight_bytes(Backend(AlphaGoZeroNet(5, 1, 8), CPU))
    plan, backends = new_plan(12, replace(CAPACITY, device_bytes=8 * 9 * one))
    plan.update(dict.fromkeys(backends, 1))
    assert [len(launch.ranges) for launch in plan.launches] == [9, 1, 1, 1]
    assert plan.launches[0].runner.stack.room == 9


def test_calls_of_a_stack_that_are_split_to_save_memory_change_no_game(device, calls):
    networks = hash_networks(16)
    capacity = replace(CAPACITY, device_bytes=8 * 16 * weight_bytes(Backend(networks[0], CPU)))
    assert not warnings_of_same_games(networks, device, capacity)
    assert calls["forward"] > calls["queue_round"] - calls["replay"]


@pytest.mark.parametrize("wrong", [[1.01, 2, math.nan], [1, 2, 3], [1, math.inf, math.nan]])
def test_answers_may_differ_only_by_rounding(wrong):
    expected = torch.tensor([1, 2, math.nan])
    require_close(expected + 1e-4, expected, torch.float32)
    require_close(expected + 1e-2, expected, torch.float16)
    with pytest.raises(LeagueError, match="differed"):
        require_close(torch.tensor(wrong), expected, torch.float32)
