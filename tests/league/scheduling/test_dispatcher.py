"""How games are shared among workers, with no games really played."""

import random
from collections import Counter
from dataclasses import replace

import pytest

from goleague.league.bench.simulation import (
    simulated_league,
    simulated_pool,
    simulated_result,
)
from goleague.league.players.cost_model import TARGET_SECONDS, CostModel
from goleague.league.scheduling.pairing_history import PairingHistory
from goleague.league.scheduling.scheduler import Concurrency
from goleague.league.store.repeats import Played
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.search.capacity import Capacity
from goleague.selfplay.search.params import SearchParams
from support.fakes import ENGINE

ANY_SCHEDULE = pytest.mark.parametrize("schedule", ["offset", "adaptive"])


def fixtures(line, games, played=(), workers=2, schedule="offset", **changes):
    lineup = replace(simulated_league(line, games, None, schedule), **changes)
    return lineup.dispatcher(
        PairingHistory(played), Concurrency(workers, Capacity(256, 32, 8), engine_games=2)
    )


def settle(queue, ticket, winner="draw"):
    return queue.finish(simulated_result(ticket, winner, (1, 1)))


def networks_of(worker, queue):
    return {p for f in queue.in_play.values() if f.worker == worker for p in f.pair if p}


@ANY_SCHEDULE
def test_a_working_set_moves_through_a_large_pool_while_engine_games_wait(schedule):
    queue = fixtures([ENGINE, *simulated_pool(120)], 3000, schedule=schedule)
    rng, finished, fullness = random.Random(0), 0, []
    while list(queue.assign()) is not None and (
        quick := [ticket for ticket, f in queue.in_play.items() if 0 not in f.pair]
    ):
        assert len(queue.in_play) - len(quick) <= 4
        assert len(networks_of(0, queue)) <= 34
        fullness.append(len(quick) / (len(networks_of(0, queue)) + len(networks_of(1, queue))))
        for ticket in quick[:4] + rng.sample(quick[4:], min(4, len(quick[4:]))):
            finished += settle(queue, ticket) is not None
    assert finished > 2900
    assert sum(fullness) / len(fullness) > 5  # Games for each loaded network.


@ANY_SCHEDULE
def test_huge_networks_are_loaded_only_a_few_at_a_time(schedule):
    queue = fixtures(simulated_pool(20, nbytes=280 << 20), 400, workers=1, schedule=schedule)
    assert len({place for fixture in queue.assign() for place in fixture.pair}) == 2


@ANY_SCHEDULE
def test_a_short_league_is_split_evenly(schedule):
    queue = fixtures(simulated_pool(2), 12, schedule=schedule)
    assert Counter(f.worker for f in queue.assign()) == {0: 6, 1: 6}


@pytest.mark.parametrize("workers", [2, 7])
def test_no_worker_idles_while_the_plan_holds_games_back(workers):
    queue = fixtures(simulated_pool(16), 5000, workers=workers, schedule="adaptive")
    loads = Counter(fixture.worker for fixture in queue.assign())
    assert loads.total() < 256  # One worker could take them all.
    assert max(loads.values()) - min(loads[worker] for worker in range(workers)) <= 1


@ANY_SCHEDULE
def test_gaps_are_filled_first_and_a_void_game_returns_with_another_seed(schedule):
    played = [(0, 1, 0), (0, 1, 2), (1, 0, 0), (1, 0, 1), (1, 0, 2)]
    line = [ENGINE, *simulated_pool(1)]
    queue = fixtures(line, 6, [Played(*game, "B", game[2]) for game in played], schedule=schedule)
    (first,) = queue.assign()
    settle(queue, first.request.id, winner=None)
    (second,) = queue.assign()
    assert (first.pair, first.round) == (second.pair, second.round) == ((0, 1), 1)
    assert first.request.seed != second.request.seed


def test_both_games_of_a_pair_share_an_opening_and_a_pairing_goes_through_the_book():
    book = [(move,) for move in range(5)]
    games = list(fixtures(simulated_pool(2), 10, book=book).assign())
    assert len({(game.round, game.request.opening) for game in games}) == 5
    assert Counter(game.request.opening for game in games) == dict.fromkeys(book, 2)


@pytest.mark.parametrize(("named", "challenger"), [((), 3), (["1"], 1)])
def test_a_gauntlet_is_run_by_the_last_checkpoint_unless_one_is_named(named, challenger):
    pool = [replace(p, is_challenger=p.name in named) for p in simulated_pool(4)]
    queue = fixtures(pool, 12, schedule="gauntlet")
    seats = Counter(player for game in queue.assign() for player in game.pair)
    assert seats == dict.fromkeys(range(4), 4) | {challenger: 12}


def test_a_slower_machine_gets_fewer_visits_and_then_fewer_games():
    choices = []
    for seconds in (1e-5, 1e-3, 1.0):
        line = simulated_pool(6, seconds=seconds)
        line = [replace(e, player=replace(e.player, search=SearchParams())) for e in line]
        budget = CostModel(line, game=Go(9, 7), workers=2)
        visits = budget.visits_for(120)
        choices.append((visits, budget.games_a_player(visits)))
        assert seconds == 1 or 120 * budget.seconds_a_game(visits) <= TARGET_SECONDS
    assert choices == [(400, 100), (64, 20), (8, 4)]
