from dataclasses import replace
from pathlib import Path

import pytest
import torch

from goleague.league import Settings, run
from goleague.league.bench.simulation import simulated_pool
from goleague.league.players.cost_model import (
    TARGET_SECONDS,
    CostModel,
    pilot_players,
    seconds_a_game,
)
from goleague.league.store.reader import read_league
from goleague.league.tournament.player_checker import PlayerChecker
from goleague.selfplay.arena.arena import Arena
from goleague.selfplay.arena.pilot import UNSHARED_COST, play_pilot
from goleague.selfplay.arena.requests import GameRequest, Pilot
from goleague.selfplay.core.game import load_game
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.networks.inference import WINOGRAD
from goleague.selfplay.players.specs import NetworkPlayer
from goleague.selfplay.search.capacity import Capacity
from goleague.selfplay.search.params import SearchParams
from support import ROOT
from support.arenas import play_in
from support.leagues import make_pool, weights


def with_search(participants, search):
    return [replace(it, player=replace(it.player, search=search)) for it in participants]


@pytest.mark.parametrize(("name", "size", "moves"), [("go", 10, 80), ("tictactoe", 3, 8)])
def test_a_player_pays_for_half_the_moves_of_a_typical_game(name, size, moves):
    (player,) = with_search(simulated_pool(1), SearchParams(seconds=0.5))
    game = load_game(name).with_rules(size=size)
    assert seconds_a_game(player, game) == pytest.approx(0.5 * moves / 2)


def test_longer_games_on_the_same_board_get_fewer_visits():
    usual = load_game("tictactoe")
    longer = type("Longer", (usual,), {"typical_moves": 800})
    players = with_search(simulated_pool(6, seconds=1e-3), SearchParams())
    visits = [CostModel(players, game(), workers=2).visits_for(120) for game in (usual, longer)]
    assert visits == [400, 8]


def test_a_slower_machine_gets_fewer_visits_and_then_fewer_games():
    choices = []
    for seconds in (1e-5, 1e-3, 1.0):
        players = simulated_pool(6, seconds=seconds)
        players = [replace(e, player=replace(e.player, search=SearchParams())) for e in players]
        costs = CostModel(players, game=Go(9, 7), workers=2)
        visits = costs.visits_for(120)
        choices.append((visits, costs.games_a_player(visits)))
        assert seconds == 1 or 120 * costs.seconds_a_game(visits) <= TARGET_SECONDS
    assert choices == [(400, 100), (64, 20), (8, 4)]


def test_pilot_games_correct_the_length_of_games_and_the_cost_of_a_visit():
    players, game = with_search(simulated_pool(4, seconds=1e-3), SearchParams()), Go(9, 7)

    def seconds(*pilots):
        return CostModel(players, game, 2, [*zip(players, pilots, strict=False)]).seconds_a_game(10)

    # Two workers share a game's moves, each of which has 10 visits.
    assert seconds(Pilot(100, 2e-3), Pilot(50, 5e-4)) == pytest.approx((2 + 0.25) / 2 / 2)
    assert seconds(Pilot(2 * game.typical_moves, None)) == pytest.approx(2 * seconds())


def test_pilots_come_from_all_along_a_run_unless_its_networks_are_too_slow():
    assert [it.name for it in pilot_players(simulated_pool(60, seconds=1e-4))] == [
        *map(str, range(5, 60, 10))
    ]
    assert len(pilot_players(simulated_pool(2, seconds=1e-4))) == 2
    assert not pilot_players(simulated_pool(60, seconds=0.1))


def test_a_pilot_finds_that_an_untrained_network_plays_longer_games(monkeypatch):
    monkeypatch.setattr(Pilot, "SECONDS", 600)
    files = sorted((ROOT / "league/series").glob("*.safetensors"))
    players = (
        NetworkPlayer(weights(files[i]), SearchParams(400), method=WINOGRAD) for i in (1, -1)
    )
    early, last = (play_pilot(it, Go(9, 7), torch.device("cpu")) for it in players)
    assert early.moves_a_game > 90 > last.moves_a_game > 30


@pytest.mark.parametrize("index", [1, 6, 14])
def test_a_pilot_allows_for_the_evaluations_that_its_two_sides_share(index):
    files = sorted((ROOT / "league/series").glob("*.safetensors"))[index : index + 2]
    one, other = (
        NetworkPlayer(weights(it), SearchParams(Pilot.VISITS), method=WINOGRAD) for it in files
    )

    def evaluations_a_move(white):
        with Arena(Go(9, 7), Capacity(16, 16, Pilot.VISITS), torch.device("cpu")) as arena:
            play_in(arena, [GameRequest(seed, one, white, seed) for seed in range(16)])
            return arena.stats.evaluations / arena.moves_played

    ratio = evaluations_a_move(other) / evaluations_a_move(one)
    assert ratio == pytest.approx(UNSHARED_COST, rel=0.2)


def test_a_run_takes_its_default_visits_from_its_pilots(monkeypatch):
    slow = Pilot(moves_a_game=100, seconds_a_visit=1e-2)
    monkeypatch.setattr(PlayerChecker, "pilots", lambda _, ready: [(ready[0], slow)])
    run(Settings(pool=make_pool(Path("pool")), out="out", baseline=["none"], games=4), quiet=True)
    with read_league("out") as league:
        assert league.setting("visits") in (32, 64)  # A visit costs 4 s over the games.


@pytest.mark.parametrize(("seconds", "factor"), [(1e-5, 3), (1e-2, 1.002)])
def test_a_small_networks_pilot_does_not_multiply_the_cost_of_a_large_one(seconds, factor):
    game, (small,) = Go(9, 7), simulated_pool(1, seconds=1e-5)
    pilots = [(small, Pilot(game.typical_moves, seconds_a_visit=3 * 0.7e-5))]
    players = with_search(simulated_pool(1, seconds=seconds), SearchParams())
    plain, piloted = (CostModel(players, game, 1, it).seconds_a_game(100) for it in ((), pilots))
    assert piloted / plain == pytest.approx(factor)
