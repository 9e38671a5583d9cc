"""The search kernels, driven by made-up evaluators."""

import numpy as np
import pytest

from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.coords import to_vertex
from goleague.selfplay.games.go.rules.state import GoState
from goleague.selfplay.search import kernels
from goleague.selfplay.search.params import SearchParams
from support.boards import diagram, play
from support.searches import RULES, Fixed, Games, Linear


def test_games_depend_on_their_seeds_and_not_on_batches_cache_or_overlap():
    search = SearchParams(24, noise=0.25, resign=0)
    usual = Games(search, Linear(), 12).until()
    uncached = Games(search, Linear(), 12, cache_bytes=0).until()
    assert usual.moves == uncached.moves
    assert usual.moves == Games(search, Linear(), 12, batch=5, overlap=True).until().moves
    assert usual.moves[:1] == Games(search, Linear(), 1).until().moves
    assert len({tuple(moves) for moves in usual.moves}) == 12
    assert usual.batcher.stats.evaluations < 0.9 * uncached.batcher.stats.evaluations


@pytest.mark.parametrize("budget", [{"visits": 23}, {"seconds": 1000}, {"byoyomi": 1000}])
def test_a_timed_or_smaller_search_gets_no_evaluations_from_its_opponent(budget):
    def evaluations(**buffers):
        games = Games(SearchParams(24, resign=0), Linear(), 1, **buffers)
        for name, value in budget.items():
            games.slots["sides"][name][:, 1] = value
        return games.until().batcher.stats.evaluations

    assert evaluations() == evaluations(cache_bytes=0)


def test_visits_are_the_roots_total_and_the_tree_is_reused():
    games = Games(SearchParams(50, resign=0), Linear(), 4, cache_bytes=0).until()
    for slot, moves in zip(games.slots, games.moves, strict=True):
        assert set(slot["notes"]["visits"][: len(moves)]) == {50}
        assert slot["sides"]["tree"]["used"].max() <= 50
    assert games.batcher.stats.evaluations < 0.9 * 50 * sum(map(len, games.moves))


def test_a_policy_comes_back_through_whichever_symmetry_it_was_asked_in():
    class BesideTheLastMove(Fixed):
        def __call__(self, inputs, game):
            policy, value, lead, draw = super().__call__(inputs, game)
            for row, planes in zip(policy, inputs[0], strict=True):
                y, x = np.argwhere(planes[1])[0]
                row[5 * (4 - y) + 4 - x] = 30  # The point opposite the stone.
            return policy, value, lead, draw

    games = Games(
        SearchParams(1), BesideTheLastMove(), 40, play(GoState(RULES), "B5"), cache_bytes=0
    )
    games.batcher.step()
    best = games.buffers.nodes["untried"][:, 1, 0]
    assert set(games.buffers.moves[np.arange(40), 1, 0, best]) == {23}


def test_search_finds_the_pass_that_wins_and_shuns_the_one_that_loses():
    board = ". . X O .\n. . X O .\n. . X O .\n. . X O .\n. . X O ."
    for komi, should_pass in [(0.5, True), (9.5, False)]:
        start = play(diagram(board, to_play="O", komi=komi), "pass")
        games = Games(
            SearchParams(100, temperature=0, final_temperature=0), Fixed(), 1, start
        ).until(2)
        assert (to_vertex(games.moves[0][1], 5) == "pass") == should_pass


@pytest.mark.parametrize(("weight", "expected"), [(0.35, 20), (0.0, 0)])
def test_among_equal_wins_the_score_decides(weight, expected):
    class LikesTheCentre(Fixed):
        def __call__(self, inputs, game):
            policy, value, _, draw = super().__call__(inputs, game)
            policy[:, 12] = -0.1
            mine, theirs = (inputs[0][:, side, 2, 2].astype(np.float32) for side in (0, 1))
            return policy, value, 10 * (mine - theirs), draw

    search = SearchParams(100, score=weight, fpu=0, temperature=0, final_temperature=0)
    games = Games(search, LikesTheCentre(), 20).until(1)
    assert sum(moves[0] == 12 for moves in games.moves) == expected


@pytest.mark.parametrize("focus", [0, 2.5])
def test_a_nodes_value_is_the_mean_of_its_subtree_unless_better_moves_are_in_focus(focus):
    games = Games(SearchParams(200, focus=focus), Linear(), 1)
    nodes, tree = games.buffers.nodes[0, 0], games.slots[0]["sides"][0]["tree"]
    while nodes["visits"][tree["root"]] < 150:
        games.batcher.step()
    gains = []
    for index, node in enumerate(nodes[: tree["used"]]):
        children = nodes[: tree["used"]][nodes["parent"][: tree["used"]] == index]
        if len(children) > 1:
            values, below = -children["value_sum"] / children["visits"], node["visits"] - 1
            estimate = (node["value_sum"] - node["own_value"]) / below
            assert estimate < values.max()
            gains.append(estimate - np.average(values, weights=children["visits"]))
    assert len(gains) > 10
    assert min(gains) > 0 if focus else np.abs(gains).max() < 1e-5


@pytest.mark.parametrize(("temperature", "share"), [(1, 0.5), (0.5, 25 / 26), (0, 1)])
def test_temperature_sharpens_the_choice(temperature, share):
    centre = Fixed(np.log(25) * (np.arange(26) == 12))
    games = Games(SearchParams(1, temperature=temperature), centre, 600, batch=600).until(1)
    assert np.mean([moves[0] == 12 for moves in games.moves]) == pytest.approx(share, abs=0.05)


def test_root_noise_is_dirichlet():
    games = Games(SearchParams(100, noise=0.25), Fixed(), 300, batch=300, cache_bytes=0)
    games.batcher.step()
    games.batcher.step()
    priors = games.buffers.priors[:, 0, 0].copy()
    priors[priors < 0] = games.buffers.nodes["prior"][:, 0, 1]  # The one child so far.
    noise = (priors - 0.75 / 26) / 0.25
    assert noise.sum(1) == pytest.approx(1, abs=1e-4)
    assert noise.var() == pytest.approx(1 / 26 * 25 / 26 / (26 * 10.83 / 25 + 1), rel=0.1)


def test_a_budget_in_seconds_ends_the_search_when_its_share_is_spent():
    games = Games(SearchParams(seconds=1000.0), Fixed(), 2, cache_bytes=0)
    for _ in range(10):
        games.batcher.step()
    kernels.add_seconds(games.buffers, np.array([0, 1]), 1500.0, 0.0)
    games.batcher.step()
    assert games.moves == [[], []]
    kernels.add_seconds(games.buffers, np.array([1]), 300.0, 0.0)
    games.batcher.step()
    assert [len(moves) for moves in games.moves] == [0, 1]
    assert games.slots[1]["notes"]["visits"][0] == 11


@pytest.mark.parametrize(
    ("agreed", "threshold", "resigns"), [(1, 0.05, 1), (1, 0, 0), (0, 0.05, 0)]
)
def test_resignation_needs_a_hopeless_game_and_an_opponent_who_agrees(agreed, threshold, resigns):
    class Gloomy(Fixed):
        def __call__(self, inputs, game):
            policy, value, lead, draw = super().__call__(inputs, game)
            policy[:, 25] = -30
            return (
                policy,
                value + np.where(inputs[0][:, 16, 0, 0] | (not agreed), -1, 1).astype("f"),
                lead,
                draw,
            )

    games = Games(SearchParams(1, resign=threshold), Gloomy(), 1).until()
    assert games.slots[0]["resigned"] == resigns
    assert (len(games.moves[0]) == 6) == resigns


@pytest.mark.parametrize(("trust", "expected"), [(10, 12), (0, 25)])
def test_a_good_move_found_late_is_played_only_if_values_are_trusted(trust, expected):
    class CentreWins(Fixed):
        def __call__(self, inputs, game):
            policy, value, lead, draw = super().__call__(inputs, game)
            policy[:] = -9
            policy[:, 12], policy[:, 25] = 0, 2.5
            mine, theirs = (inputs[0][:, side, 2, 2].astype(np.float32) for side in (0, 1))
            return policy, value + (mine - theirs) * 0.9, lead, draw

    search = SearchParams(26, trust=trust, temperature=0, final_temperature=0)
    start = GoState(Go(5, 0))  # Two passes draw.
    assert Games(search, CentreWins(), 1, start).until(1).moves[0][0] == expected
