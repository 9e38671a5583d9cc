"""How games are shared among workers, with no games really played."""

import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from goleague.league.bench.simulation import (
    CONCURRENCY,
    Simulation,
    simulated_league,
    simulated_pool,
    simulated_result,
    training_curve,
)
from goleague.league.scheduling.pairing_history import PairingHistory
from goleague.league.scheduling.scheduler import Concurrency
from goleague.league.store.repeats import CountedGame
from goleague.ratings import fit
from goleague.selfplay.core.book_line import BookLine
from goleague.selfplay.search.capacity import Capacity
from support.fakes import ENGINE

ANY_SCHEDULE = pytest.mark.parametrize("schedule", ["offset", "adaptive"])


def dispatcher_for(players, games, played=(), workers=2, schedule="offset", **changes):
    league = replace(simulated_league(players, games, None, schedule), **changes)
    return league.dispatcher(
        PairingHistory(played), Concurrency(workers, Capacity(256, 32, 8), engine_games=2)
    )


def finish(dispatcher, game_id, winner="draw"):
    return dispatcher.finish(simulated_result(game_id, winner, (1, 1)))


def networks_of(worker, dispatcher):
    return {p for f in dispatcher.in_play.values() if f.worker == worker for p in f.pair if p}


@ANY_SCHEDULE
def test_a_working_set_moves_through_a_large_pool_while_engine_games_wait(schedule):
    dispatcher = dispatcher_for([ENGINE, *simulated_pool(120)], 3000, schedule=schedule)
    rng, finished, fullness = random.Random(0), 0, []
    while list(dispatcher.assign()) is not None and (
        quick := [game_id for game_id, f in dispatcher.in_play.items() if 0 not in f.pair]
    ):
        assert len(dispatcher.in_play) - len(quick) <= 4
        assert len(networks_of(0, dispatcher)) <= 34
        fullness.append(
            len(quick) / (len(networks_of(0, dispatcher)) + len(networks_of(1, dispatcher)))
        )
        for game_id in quick[:4] + rng.sample(quick[4:], min(4, len(quick[4:]))):
            finished += finish(dispatcher, game_id) is not None
    assert finished > 2900
    assert sum(fullness) / len(fullness) > 5  # Games for each loaded network.


@ANY_SCHEDULE
def test_huge_networks_are_loaded_only_a_few_at_a_time(schedule):
    dispatcher = dispatcher_for(
        simulated_pool(20, nbytes=280 << 20), 400, workers=1, schedule=schedule
    )
    assert len({index for game in dispatcher.assign() for index in game.pair}) == 2


@ANY_SCHEDULE
def test_a_short_league_is_split_evenly(schedule):
    dispatcher = dispatcher_for(simulated_pool(2), 12, schedule=schedule)
    assert Counter(f.worker for f in dispatcher.assign()) == {0: 6, 1: 6}


@pytest.mark.parametrize("workers", [2, 7])
def test_no_worker_idles_while_the_scheduler_holds_games_back(workers):
    dispatcher = dispatcher_for(simulated_pool(16), 5000, workers=workers, schedule="adaptive")
    loads = Counter(game.worker for game in dispatcher.assign())
    assert loads.total() < 256  # One worker could take them all.
    assert max(loads.values()) - min(loads[worker] for worker in range(workers)) <= 1


@ANY_SCHEDULE
def test_gaps_are_filled_first_and_a_void_game_returns_with_another_seed(schedule):
    played = [(0, 1, 0), (0, 1, 2), (1, 0, 0), (1, 0, 1), (1, 0, 2)]
    players = [ENGINE, *simulated_pool(1)]
    dispatcher = dispatcher_for(
        players, 6, [CountedGame(*game, "B", game[2]) for game in played], schedule=schedule
    )
    (first,) = dispatcher.assign()
    finish(dispatcher, first.request.id, winner=None)
    (second,) = dispatcher.assign()
    assert (first.pair, first.round) == (second.pair, second.round) == ((0, 1), 1)
    assert first.request.seed != second.request.seed


def test_both_games_of_a_pair_share_an_opening_and_a_pairing_goes_through_the_book():
    book = [(move,) for move in range(5)]
    games = list(dispatcher_for(simulated_pool(2), 10, book=list(map(BookLine, book))).assign())
    assert len({(game.round, game.request.opening) for game in games}) == 5
    assert Counter(game.request.opening for game in games) == dict.fromkeys(book, 2)


@pytest.mark.parametrize(("named", "challenger"), [((), 3), (["1"], 1)])
def test_a_gauntlet_is_run_by_the_last_checkpoint_unless_one_is_named(named, challenger):
    pool = [replace(p, is_challenger=p.name in named) for p in simulated_pool(4)]
    dispatcher = dispatcher_for(pool, 12, schedule="gauntlet")
    appearances = Counter(player for game in dispatcher.assign() for player in game.pair)
    assert appearances == dict.fromkeys(range(4), 4) | {challenger: 12}


@pytest.mark.parametrize("schedule", ["offset", "adaptive"])
def test_lost_games_wait_for_a_worker_and_keep_their_rounds_and_seeds(schedule):
    league = simulated_league([ENGINE, *simulated_pool(3)], 60, None, schedule)
    dispatcher = league.dispatcher(
        PairingHistory(()), Concurrency(1, Capacity(16, 8, 8), engine_games=2)
    )
    lost = list(dispatcher.assign())
    dispatcher.leave(0, [game.request for game in lost])
    dispatcher.change(dispatcher.participant_list)
    assert (dispatcher.is_busy, list(dispatcher.assign()), dispatcher.games_left()) == (
        True,
        [],
        60,
    )
    dispatcher.join(5, Capacity(4, 8, 8))
    played = []
    while list(dispatcher.assign()) is not None and dispatcher.is_busy:
        assert len(dispatcher.in_play) <= 4
        played.append(dispatcher.finish(simulated_result(min(dispatcher.in_play), "B", (1, 1))))
    assert len({(game.pair, game.round) for game in played}) == len(played) == 60
    assert {replace(game, worker=5) for game in lost} <= set(played)


def test_many_workers_get_their_games_in_bulk_and_rate_about_as_well():
    errors = []
    for workers in (15, 64):
        rng = np.random.default_rng(0)
        league = simulated_league(simulated_pool(70), games=3000)
        concurrency = replace(
            CONCURRENCY, workers=workers, capacity=Capacity(1024 // workers, 8, 8)
        )
        results = Simulation(training_curve(rng, 70), rng).play(league, concurrency)
        assert results["games"].sum() == 3000
        errors.append(fit(results).players["se_mean"].mean())
    assert errors[1] < 1.15 * errors[0]
