"""The compiled kernels and their host code, on a GPU where there is one and else on its mock."""

import re
import shlex
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from goleague.league.workers.messages import Compiling, Hardware, OpenArena, WorkerWarning
from goleague.league.workers.worker import Worker
from goleague.selfplay.arena.arena import Arena
from goleague.selfplay.arena.requests import GameRequest
from goleague.selfplay.core.errors import OutOfMemory
from goleague.selfplay.games.chess.game import Chess
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.players.specs import EnginePlayer, NetworkPlayer, RandomPlayer, RolloutPlayer
from goleague.selfplay.search.capacity import Capacity, plan_capacity
from goleague.selfplay.search.gpu import startup
from goleague.selfplay.search.params import SearchParams
from support import B6, katago_network, mock_gpu
from support.arenas import play_in, play_requests, replay
from support.devices import assert_same, hash_player, play_both_ways, requests_for
from support.leagues import mock_command, weights

pytestmark = pytest.mark.gpu

RULES, SMALL, RANDOM = Go(5, 0.5), Capacity(4, 4, 8), RandomPlayer()


@pytest.mark.parametrize("game", [Go(19, 7.5), Chess()], ids=str)
def test_every_kernel_compiles_and_assembles_within_a_gpus_limits(game, mock):
    from goleague.selfplay.search.gpu import check

    mock_gpu.launched.clear()
    check.compare(game, mock)
    launched = sorted(name.partition("_")[0] for name in mock_gpu.launched)
    assert launched == ["deliver", "encode", "encode", "gather"]
    for kernel in mock_gpu.launched.values():
        ptx, cubin = kernel.library.get_asm_str(), kernel.library.get_cubin().code
        assert cubin.startswith(b"\x7fELF")
        parameters = re.search(r"\.entry \w+\((.*?)\)", ptx, re.DOTALL)[1].count(".param")
        assert 0 < 8 * parameters <= 4096
        assert sum(map(int, re.findall(r"__local_depot\d+\[(\d+)\]", ptx))) < 1024
        constants = sum(map(int, re.findall(r"(?m)^\.const .*?\[(\d+)\]", ptx)))
        assert constants < 32 << 10  # Half of what there is.


@pytest.mark.parametrize(
    "rules", [Go(5, 0), Go(5, 3.5, "situational", True), Go(5, 2, "simple")], ids=str
)
def test_whole_games_are_the_cpus(rules, device):
    noisy = SearchParams(12, focus=0, noise=0.25, quick=0.3, resign=0.45)
    zero = hash_player(rules.size, "alphago-zero", noisy)
    gumbel = hash_player(rules.size, "katago", SearchParams(9, gumbel=4, settled=0.45), seed=1)
    one_visit = hash_player(rules.size, "katago", SearchParams(1), seed=2, spoiler="no lead")
    pairs = [
        (zero, gumbel),
        (gumbel, gumbel),
        (one_visit, zero),
        (RANDOM, gumbel),
        (zero, zero),
    ] * 2
    requests = [*requests_for(pairs), GameRequest(-1, zero, one_visit, 2**63, opening=(0, 7, 1))]
    capacity = Capacity(9, 4, 12, keeps_policies=True, encoder_threads=3)
    results, arena = play_both_ways(rules, requests, capacity, device)
    assert not arena._cpu.records["seed"].any()
    assert all(result.policies.any() and sum(result.seconds) > 0 for result in results)
    assert {"passes", "resignation"} <= {result.ending for result in results}
    assert (
        0 < arena.stats.evaluations < sum(result.notes["visits"].sum() for result in results) * 1.1
    )


def test_games_that_the_device_does_not_serve_are_played_beside_it(device):
    net, custom = (
        hash_player(5, "katago", SearchParams(4)),
        hash_player(5, "python", SearchParams(4)),
    )
    timed = replace(net, search=SearchParams(4, seconds=1000))
    engine = EnginePlayer(tuple(shlex.split(mock_command("pass"))), "mock", 60)
    others = [custom, timed, engine, RolloutPlayer(SearchParams(8))]
    requests = requests_for([(net, net), *((net, other) for other in others), (RANDOM, RANDOM)])
    capacity = Capacity(6, 4, 8, 2, keeps_policies=True, on_cpu=Capacity(5, 2, 8, 2))
    _, arena = play_both_ways(RULES, requests, capacity, device)
    assert sorted(arena._cpu.records["seed"]) == [2, 3, 4, 5, 6]


def test_an_unfit_network_voids_only_its_own_games_and_in_the_cpus_words(device):
    fit = [None, "masks", "value 1.005"]
    unfit = ["value 1.02", "NaN policy", "NaN value", "infinite lead", "short policy", "raises"]
    players = [
        hash_player(5, "alphago-zero", SearchParams(3), spoiler=name) for name in fit + unfit
    ]
    players.append(replace(players[4], method="bfloat16"))
    requests = requests_for([(RANDOM, player) for player in players] + [(players[0],) * 2] * 6)
    results, _ = play_both_ways(RULES, requests, Capacity(10, 8, 3), device)
    assert [r.at_fault for r in results] == [None] * 3 + [1] * 7 + [None] * 6
    assert "--float32" in results[9].cause


def test_a_fault_that_needs_a_large_batch_still_voids_the_game(device):
    player = hash_player(5, "alphago-zero", SearchParams(3), spoiler="small batches only")
    with Arena(RULES, Capacity(8, 8, 3), device) as arena:
        results = play_in(arena, requests_for([(player, player)] * 8))
    assert any("in a large batch" in (result.cause or "") for result in results)


def test_the_host_reads_the_device_once_a_period(device, monkeypatch):
    from goleague.selfplay.search.gpu.device_batch import ROUNDS
    from goleague.selfplay.search.gpu.runtime import DeviceArray

    player, copies = hash_player(5, "katago", SearchParams(8)), []
    with Arena(RULES, SMALL, device) as arena:
        arena.start(GameRequest(0, player, player, 0))
        arena.step()
        for name in ("cpu", "numpy", "item", "tolist", "__bool__"):
            monkeypatch.setattr(torch.Tensor, name, lambda _, name=name: copies.append(name))
        monkeypatch.setattr(DeviceArray, "read", lambda *_: copies.append("read"))
        monkeypatch.setattr(DeviceArray, "write", lambda *_: copies.append("write"))
        for _ in range(ROUNDS - 2):
            arena.step()
        assert (copies, arena.stats.batches) == ([], ROUNDS - 1)


@pytest.mark.parametrize(("size", "visits", "teaches"), [(9, 32, False), (19, 200, True)])
def test_a_full_arena_leaves_half_its_share_to_the_networks(
    size, visits, teaches, mock, monkeypatch
):
    from goleague.selfplay.search.gpu import cuda_slots, runtime

    share, taken, view = 120 << 20, [], runtime._view
    monkeypatch.setattr(runtime, "_view", lambda m, *rest: taken.append(m.nbytes) or view(m, *rest))
    capacity = plan_capacity(Go(size, 7), visits, True, share, teaches)
    place = cuda_slots.CudaSlots(Go(size, 7), capacity, mock, None, None, None)
    assert not taken
    assert len(place.free_rows(10**6)) == capacity.games
    assert 0.4 * share < sum(taken) <= 0.5 * share


def test_memory_follows_the_games_in_play_and_growing_changes_no_game(device):
    player, capacity = (
        hash_player(5, "katago", SearchParams(4)),
        Capacity(4096, 64, 4, keeps_policies=True),
    )
    requests, results, rows = requests_for([(player, player)] * 40), [], []
    with Arena(RULES, capacity, device) as arena:
        for arriving in (requests[:3], requests[3:]):
            for order in arriving:
                arena.start(order)
            results += [result for _ in range(20) for result in arena.step()]
            rows.append(arena._all_slots[0]._rows)
        while arena.is_busy:
            results += arena.step()
        assert [*rows, arena._all_slots[0]._rows] == [16, 64, 0]
    expected = play_requests(RULES, requests, replace(capacity, games=40))
    for found, wanted in zip(sorted(results, key=lambda r: r.id), expected, strict=True):
        assert_same(found, wanted)


@pytest.mark.parametrize("room", [5, 0])
def test_without_memory_for_all_games_fewer_play_at_once(room, device, monkeypatch):
    from goleague.selfplay.search.gpu import cuda_slots

    def scarce(rules, capacity, *rest):
        if capacity.games > room:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return arrays(rules, capacity, *rest)

    arrays, player = cuda_slots.DeviceMemory, hash_player(5, "katago", SearchParams(2))
    with Arena(RULES, Capacity(32, 8, 2), device) as arena:
        monkeypatch.setattr(cuda_slots, "DeviceMemory", scarce)
        with nullcontext() if room else pytest.raises(OutOfMemory, match="Memory ran out"):
            results = play_in(arena, requests_for([(player, player)] * 12))
            assert all(result.winner for result in results)


def flip_a_plane(patch):
    from goleague.selfplay.games.go.features.katago import KataGoEncoder

    encode = KataGoEncoder.__call__

    def without_ladders(*arguments):
        planes, features = encode(*arguments)
        planes[:, 17] = 0
        return planes, features

    patch.setattr(KataGoEncoder, "__call__", without_ladders)


def launch_nothing(patch):
    from goleague.selfplay.search.gpu import device_memory

    patch.setattr(device_memory, "bind", lambda *_: lambda *_: None)


def run_out_of_memory(patch):
    def refuse(*_):
        raise torch.OutOfMemoryError("CUDA out of memory")

    patch.setattr("goleague.selfplay.search.gpu.runtime._view", refuse)


def miscompile(patch):
    patch.setattr("goleague.selfplay.search.gpu.kernels.gather", lambda device, ranges, claims: {})


def crash(patch):
    patch.setattr(startup, "_CHECK", ["sh", "-c", "kill -9 $$"])


def uninstall(patch):
    version = startup.metadata.version
    patch.setattr(startup.metadata, "version", lambda name: version(name + "-absent"))


@pytest.mark.parametrize(
    ("trouble", "phrase"),
    [
        (flip_a_plane, "differ from the CPU's"),
        (launch_nothing, "did not end"),
        (run_out_of_memory, "out of memory"),
        (miscompile, "Error"),
        (crash, "killed by signal 9"),
        (uninstall, 'pip install ".[cuda]"'),
    ],
)
def test_any_trouble_warns_once_and_leaves_the_trees_on_the_cpu(trouble, phrase, mock, monkeypatch):
    rules, warnings = Go(9, 7), []
    requests = requests_for([(hash_player(9, "alphago-zero", SearchParams(1)), RANDOM)] * 5)
    with monkeypatch.context() as patch:
        trouble(patch)
        arena = Arena(rules, replace(SMALL, on_cpu=Capacity(1, 1, 8)), mock, warnings.append)
    with arena:
        results = play_in(arena, requests)
    assert not arena.can_search_on_device
    assert len(warnings) == 1
    assert phrase in warnings[0]
    monkeypatch.setenv("LEAGUE_CPU_TREES", "1")
    for found, wanted in zip(results, play_requests(rules, requests), strict=True):
        assert_same(found, wanted)


def test_it_can_be_turned_off_and_tells_of_compiling_once(mock, monkeypatch):
    heard = []
    for is_off, notices in [("1", 0), ("", 1), ("", 1)]:
        monkeypatch.setenv("LEAGUE_CPU_TREES", is_off)
        with Arena(RULES, SMALL, mock, pytest.fail, heard.append) as arena:
            assert (arena.can_search_on_device, len(heard)) == (not is_off, notices)


@pytest.mark.parametrize(
    ("ending", "checks", "warnings"), [("kill -ALRM $$", 1, 2), ("exit 75", 2, 0), ("true", 1, 0)]
)
def test_a_pass_or_a_hang_is_remembered_but_a_busy_gpu_is_not(
    ending, checks, warnings, mock, monkeypatch
):
    monkeypatch.setattr(startup, "_CHECK", ["sh", "-c", f"echo >> checks; {ending}"])
    said = []
    for _ in range(2):
        with Arena(RULES, SMALL, mock, said.append) as arena:
            assert arena.can_search_on_device == (not warnings)
    assert (len(Path("checks").read_text()), len(said)) == (checks, warnings)
    assert all("To check again, delete" in warning for warning in said[1:])


@pytest.mark.parametrize("has_numba_cuda", [True, False])
def test_a_worker_searches_there_or_tells_its_coordinator_why_not(
    has_numba_cuda, mock, monkeypatch
):
    if not has_numba_cuda:
        uninstall(monkeypatch)
    sent, capacity = [], Hardware("cuda", "a GPU", 1, free_bytes=1 << 24).capacity(RULES, visits=4)
    worker = Worker(SimpleNamespace(send=sent.append))
    worker.answer(OpenArena(RULES, capacity, float32=False))
    with worker._arena as arena:
        assert arena.can_search_on_device == has_numba_cuda
    assert capacity.games < capacity.on_cpu.games  # So little memory is what limits it.
    assert [type(message) for message in sent] == [Compiling if has_numba_cuda else WorkerWarning]


@pytest.mark.parametrize("size", [9, 19])
def test_a_thousand_games_at_once_are_the_cpus_but_for_near_ties(size, cuda):
    """Among millions of choices, a GPU's exp and fused arithmetic can tip a few."""
    rules, capacity = (
        Go(size, 7.5),
        plan_capacity(Go(size, 7), 8, True, torch.cuda.mem_get_info()[0]),
    )
    first, second = (
        hash_player(size, name, SearchParams(8)) for name in ("katago", "alphago-zero")
    )
    requests = requests_for([(first, second)] * 1000)
    with Arena(rules, capacity, cuda, pytest.fail) as arena:
        results = play_in(arena, requests)[::20]
    pairs = zip(results, play_requests(rules, requests[::20]), strict=True)
    assert sum(np.array_equal(found.moves, wanted.moves) for found, wanted in pairs) >= 48


@pytest.mark.parametrize("method", ["float32", "float16"])
def test_a_real_network_beats_random_play_on_a_side_stream(method, cuda):
    rules, player = (
        Go(9, 7),
        NetworkPlayer(weights(katago_network(B6)), SearchParams(8), None, method),
    )
    with torch.cuda.stream(torch.cuda.Stream()), Arena(rules, SMALL, cuda, pytest.fail) as arena:
        for result in play_in(arena, requests_for([(player, RANDOM)] * 8)):
            assert (result.winner, result.margin) == ("B", replay(rules, result.moves).margin())
