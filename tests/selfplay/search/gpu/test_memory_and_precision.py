"""The limit on memory, running out of it, and TF32, on a real GPU."""

import copy
import gc

import pytest
import torch

from goleague.selfplay import AlphaGoZeroNet
from goleague.selfplay.arena.arena import Arena
from goleague.selfplay.core.errors import OutOfMemory
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.networks.memory import limit_memory
from goleague.selfplay.players.specs import NetworkPlayer
from goleague.selfplay.search.capacity import Capacity, plan_capacity
from goleague.selfplay.search.params import SearchParams
from support import B6, katago_network
from support.arenas import play_in
from support.devices import hash_player, requests_for
from support.leagues import weights

pytestmark = pytest.mark.gpu

MEGABYTE = 1 << 20


@pytest.fixture
def allow(cuda):
    """A function that lets this process take only so many more megabytes than it holds."""

    def limit(megabytes):
        gc.collect()
        torch.cuda.empty_cache()
        limit_memory(cuda, torch.cuda.memory_reserved() + megabytes * MEGABYTE)

    yield limit
    limit_memory(cuda, None)


def test_a_batch_over_the_limit_is_split_and_gives_the_same_outputs(cuda, allow):
    backend, planes = Backend(AlphaGoZeroNet(19, 2, 64), cuda), torch.rand(2048, 17, 19, 19)
    whole = backend.forward(planes).policy.cpu()
    allow(100)  # One layer's outputs take 180 MB.
    refusals = torch.cuda.memory_stats()["num_ooms"]
    torch.testing.assert_close(backend.forward(planes).policy.cpu(), whole, atol=1e-4, rtol=0)
    assert torch.cuda.memory_stats()["num_ooms"] > refusals


def test_a_network_over_the_limit_is_not_blamed_and_loads_once_that_is_lifted(cuda, allow):
    network = AlphaGoZeroNet(9, 8, 512)  # Its weights take 150 MB.
    allow(0)
    with pytest.raises(OutOfMemory, match=r"Memory ran out.*No checkpoint is at fault"):
        Backend(network, cuda)
    limit_memory(cuda, None)
    assert Backend(network, cuda).forward(torch.rand(1, 17, 9, 9)).policy.isfinite().all()


def test_games_whose_trees_do_not_fit_wait_their_turn(cuda, allow):
    player, results = hash_player(5, "alphago-zero", SearchParams(2)), []
    with Arena(Go(5, 0.5), Capacity(1024, 64, 2000), cuda, pytest.fail) as arena:
        for request in requests_for([(player, player)] * 1024):
            arena.start(request)
        allow(500)  # All the trees would take 1.7 GB.
        results += arena.step()
        assert 0 < arena._all_slots[0]._rows < 1024
        while arena.is_busy:
            results += arena.step()
    assert [bool(result.winner) for result in results] == [True] * 1024


def test_a_full_arena_keeps_to_its_share_and_gives_it_back(cuda):
    share, player = 256 * MEGABYTE, NetworkPlayer(weights(katago_network(B6)), SearchParams(1))
    capacity = plan_capacity(Go(9, 7), 32, True, share)
    with Arena(Go(9, 7), capacity, cuda) as arena:  # It may warn that a graph does not fit.
        assert arena.can_search_on_device
        gc.collect()
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()
        results = play_in(arena, requests_for([(player, player)] * capacity.games))
        peak, idle = torch.cuda.max_memory_reserved(), torch.cuda.memory_reserved()
    assert all(result.winner for result in results)
    assert share / 2 < peak <= share + 5 * MEGABYTE  # The weights come on top.
    assert idle < peak / 2


def test_float32_is_not_rounded_to_tf32_even_where_the_user_allows_it(cuda):
    if torch.cuda.get_device_capability() < (8, 0):
        pytest.skip("this GPU has no TF32")
    torch.manual_seed(0)
    network, planes = AlphaGoZeroNet(9, 4, 128).eval(), torch.rand(256, 17, 9, 9)
    torch.set_float32_matmul_precision("high")
    try:
        with torch.no_grad():
            exact = copy.deepcopy(network).to(cuda).double()(planes.to(cuda).double()).policy
            plain = copy.deepcopy(network).to(cuda)(planes.to(cuda)).policy
        ours = Backend(network, cuda, "float32").forward(planes).policy
    finally:
        torch.set_float32_matmul_precision("highest")
    assert float((ours - exact).norm()) < float((plain - exact).norm()) / 20
