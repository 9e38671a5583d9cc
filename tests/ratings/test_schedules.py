from collections import Counter

import pytest
from scipy.cluster.hierarchy import DisjointSet

from goleague.ratings.schedules import gauntlet, next_games, offset, round_robin

BASELINES, RUNS = [0, 1], [list(range(2, 22)), list(range(22, 30))]


def test_a_round_robin_is_every_pair_in_both_colours():
    games = list(next_games(round_robin([0], [[1, 2, 3]]), {}, 24))
    assert Counter(games) == {(a, b): 2 for a in range(4) for b in range(4) if a != b}


def test_in_a_gauntlet_only_the_challengers_meet_everyone():
    assert sorted(gauntlet([1, 3], range(4))) == [(0, 1), (0, 3), (1, 2), (1, 3), (2, 3)]


def test_offsets_stay_near_the_diagonal_and_link_runs_and_baselines():
    pairs = offset(BASELINES, RUNS)
    assert len({frozenset(pair) for pair in pairs}) == len(pairs)
    assert {b - a for a, b in pairs if a in RUNS[0] and b in RUNS[0]} == {1, 2, 4}
    assert {(0, 2), (0, 21), (1, 29), (2, 22), (21, 29)} <= set(pairs)


@pytest.mark.parametrize("schedule", [offset, round_robin])
def test_the_shortest_league_that_could_be_connected_is(schedule):
    groups = DisjointSet(range(30))
    for game in next_games(schedule(BASELINES, RUNS), {}, 2 * 29):
        groups.merge(*game)
    assert groups.n_subsets == 1


@pytest.mark.parametrize("stop", [1, 7, 100, 299])
def test_resuming_plays_only_what_is_missing(stop):
    pairs = offset(BASELINES, RUNS)
    whole = list(next_games(pairs, {}, 300))
    played = Counter(whole[:stop])
    assert played + Counter(next_games(pairs, played, 300 - stop)) == Counter(whole)


def test_a_newcomer_catches_up_first():
    played = Counter(next_games(round_robin([], [[0, 1, 2]]), {}, 60))
    assert all(3 in game for game in next_games(round_robin([], [[0, 1, 2, 3]]), played, 60))


def test_neighbouring_games_of_a_large_pool_share_few_players():
    games = list(next_games(offset([], [range(200)]), {}, 4000))
    assert max(len({p for g in games[i : i + 64] for p in g}) for i in range(0, 4000, 64)) <= 16
