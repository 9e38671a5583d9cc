"""The adaptive schedule and the stop by precision, in simulated leagues."""

from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from goleague.league.bench.schedule import accuracy
from goleague.league.bench.simulation import (
    Simulation,
    simulated_league,
    simulated_pool,
    training_curve,
)
from goleague.ratings import fit
from goleague.ratings.units import Z95
from goleague.selfplay.players.specs import RandomPlayer
from support.fakes import ENGINE


def simulation(elo, seed=0, **options):
    return Simulation(np.array(elo, float), np.random.default_rng(seed), **options)


def table(results, players, **options):
    return fit(results, players=list(map(str, range(players))), **options).players


def test_it_knows_a_long_training_curve_better_than_a_round_robin_of_twice_the_games():
    truth, errors = training_curve(np.random.default_rng(0), 16), {}
    for schedule, games in (("adaptive", 1200), ("round-robin", 2400)):
        results = simulation(truth).play(
            simulated_league(simulated_pool(16), games, None, schedule)
        )
        assert results["games"].sum() == games
        errors[schedule] = (table(results, 16)["se_mean"] ** 2).mean()
        assert accuracy(results, truth)["variance"] < 4 * errors[schedule]
    assert errors["adaptive"] < errors["round-robin"]


@pytest.mark.parametrize("games", [1, 7, 200, 333])
def test_it_plays_the_games_asked_for_in_colour_swapped_pairs(games):
    league = simulation(np.arange(9) * 100)
    league.play(simulated_league(simulated_pool(9), games // 2))
    league.play(simulated_league(simulated_pool(9), games))
    taken = league.history.taken()
    assert taken.total() == games
    assert (taken - Counter({(w, b): n for (b, w), n in taken.items()})).total() == games % 2


@pytest.mark.parametrize("schedule", ["adaptive", "offset", "round-robin"])
def test_a_precision_is_reached_as_printed_and_not_far_overshot(schedule):
    league = simulation(np.arange(8) * 120, advantage=60)
    participants = simulated_league(simulated_pool(8), None, 60, schedule)
    results = league.play(participants)
    assert 50 < Z95 * table(results, 8)["se_mean"].max() <= 60
    assert league.play(participants).equals(results)


@pytest.mark.parametrize("seed", range(3))
def test_waiting_for_a_slow_baseline_adds_no_other_games(seed):
    league = simulation([500, 0, 50, 100], seed, costs=np.array([100, 1, 1, 1]))
    results = league.play(simulated_league([ENGINE, *simulated_pool(3)], None, 100))
    assert 60 < Z95 * table(results, 4, mean_of="123")["se_mean"][1:].max() <= 100


def test_cheap_players_do_not_play_on_while_a_costly_one_catches_up():
    members = [
        ENGINE,
        *(replace(participant, checkpoint=None) for participant in simulated_pool(2)),
    ]
    league = simulation([100, 0, 50], costs=np.array([50, 1, 1]))
    games = table(league.play(simulated_league(members, None, 40)), 3)["games"]
    assert games[0] < games[1:].max() < 6 * games[0]


def test_games_or_precision_stops_it_whichever_is_first():
    for games, precision, is_capped in ((100, 30, True), (10_000, 150, False)):
        league = simulated_league(simulated_pool(4), games, precision)
        assert (simulation([0] * 4).play(league)["games"].sum() == games) == is_capped


def test_a_costly_baseline_gets_fewer_games_than_a_cheap_one_and_stays_linked():
    played = []
    for cost in (1, 100):
        league = simulation([150, 0, 100, 200, 300], costs=np.array([cost, 1, 1, 1, 1]))
        results = league.play(
            simulated_league([replace(ENGINE, player=RandomPlayer()), *simulated_pool(4)], 1000)
        )
        played.append(table(results, 5)["games"][0])
    assert 30 <= played[1] < played[0] / 3


@pytest.mark.parametrize("elo", [-5000, 5000])
def test_a_player_who_sweeps_gets_a_bound_and_no_more_games(elo):
    results = simulation([0, 50, 100, elo]).play(simulated_league(simulated_pool(4), None, 25))
    players = table(results, 4, mean_of=["0", "1", "2"])
    assert players["high" if elo > 0 else "low"][3] is None
    assert players["games"][3] < 150 < players["games"][:3].min()
    assert Z95 * players["se_mean"][:3].max() <= 25


def test_it_gives_up_where_colour_decides_every_game():
    results = simulation([0] * 3, advantage=9000).play(
        simulated_league(simulated_pool(3), None, 20)
    )
    assert results["games"].sum() < 1000


def test_a_newcomer_gets_most_games_and_one_who_left_still_links():
    pool, league = simulated_pool(6), simulation(np.arange(6) * 80)
    before = league.play(simulated_league(pool[:5], None, 60))["games"].sum()
    results = league.play(replace(simulated_league(pool[1:], None, 60), ids=[1, 2, 3, 4, 5]))
    newcomers = results.filter(pl.any_horizontal(pl.col("black", "white") == "5"))["games"].sum()
    assert newcomers > 0.5 * (results["games"].sum() - before)
    assert table(results, 6)["group"].to_list() == [0] * 6
