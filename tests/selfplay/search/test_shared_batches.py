"""Compiled networks of one shape share a batch, and nothing else changes."""

from itertools import combinations
from pathlib import Path

import pytest
import torch

from goleague.selfplay import AlphaGoZeroNet
from goleague.selfplay.arena.arena import Arena
from goleague.selfplay.arena.requests import GameRequest
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.networks.inference import PLAIN, WINOGRAD
from goleague.selfplay.players.specs import NetworkPlayer
from goleague.selfplay.search.capacity import Capacity
from goleague.selfplay.search.params import SearchParams
from support.arenas import play_in
from support.leagues import weights

GAME = Go(5, 7)


def player(seed, method=WINOGRAD, is_broken=False, **shape):
    torch.manual_seed(seed)
    network = AlphaGoZeroNet(5, **{"blocks": 1, "channels": 8} | shape)
    if is_broken:
        network.value.outputs.bias.data.fill_(torch.nan)
    network.save(path := Path(f"{seed}.safetensors"))
    return NetworkPlayer(weights(path), SearchParams(6), method=method)


def round_robin(players, batch):
    """Return the results, and the mean size of a batch."""
    pairs = enumerate(combinations(players, 2))
    with Arena(GAME, Capacity(32, batch, 6), torch.device("cpu")) as arena:
        results = play_in(arena, [GameRequest(index, *pair, seed=index) for index, pair in pairs])
    return results, arena.stats.evaluations / arena.stats.batches


def test_games_are_the_same_as_with_one_position_at_a_time():
    others = player(6, inputs="katago"), player(7, channels=20)
    players = [*map(player, range(6)), *others]
    (shared, _), (alone, batch) = round_robin(players, 32), round_robin(players, 1)
    assert batch == 1
    assert [it.moves.tolist() for it in shared] == [it.moves.tolist() for it in alone]


@pytest.mark.parametrize(("method", "is_shared"), [(WINOGRAD, True), (PLAIN, False)])
def test_a_batch_holds_more_games_than_any_one_network_has(method, is_shared):
    _, batch = round_robin([player(seed, method) for seed in range(8)], 32)
    assert (batch > 7) == is_shared


def test_a_network_that_fails_in_a_shared_batch_voids_only_its_own_games():
    players = [player(0, is_broken=True), *map(player, range(1, 5))]
    results, _ = round_robin(players, 32)
    assert [(it.winner, it.at_fault) for it in results[:4]] == [(None, 0)] * 4
    assert all("NaN" in it.cause for it in results[:4])
    assert all(it.winner for it in results[4:])
