from dataclasses import replace

import pytest

from goleague.league.bench.simulation import simulated_pool
from goleague.league.players.cost_model import TARGET_SECONDS, CostModel, seconds_a_game
from goleague.selfplay.core.game import load_game
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.search.params import SearchParams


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
