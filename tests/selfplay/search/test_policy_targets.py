"""Gumbel search, quick moves, and the policies that searches leave for training."""

from collections import Counter

import numpy as np
import pytest

from goleague.selfplay import LeagueError
from goleague.selfplay.games.go.rules.state import GoState
from goleague.selfplay.search.params import SearchParams
from support.boards import diagram
from support.searches import RULES, Fixed, Games, Linear

KEPT = {"policies": RULES.move_cap}
SAMPLING = {"temperature": 1, "final_temperature": 1, "resign": 0}


class CentreWins(Fixed):
    def __call__(self, inputs, game):
        policy, value, lead, draw = super().__call__(inputs, game)
        mine, theirs = (inputs[0][:, side, 2, 2].astype(np.float32) for side in (0, 1))
        return policy, value + (mine - theirs) * 0.2, lead, draw


@pytest.mark.parametrize(
    ("visits", "candidates", "expected"),
    [(17, 4, [6, 6, 2, 2]), (25, 8, [7, 7, 3, 3, 1, 1, 1, 1]), (4, 8, [1, 1, 1]), (6, 1, [5])],
)
def test_sequential_halving_shares_out_the_visits(visits, candidates, expected):
    games = Games(SearchParams(visits, gumbel=candidates), Linear(), 1, cache_bytes=0)
    for _ in range(visits):
        games.batcher.step()
    nodes = games.buffers.nodes[0, 0]
    assert sorted(nodes["visits"][1:visits][nodes["parent"][1:visits] == 0])[::-1] == expected


def test_among_equal_values_gumbel_plays_and_teaches_the_policy_itself():
    logits = np.log(25) * (np.arange(26) == 12)
    games = Games(
        SearchParams(4, gumbel=3, **SAMPLING), Fixed(logits), 600, batch=600, **KEPT
    ).until(1)
    assert np.mean([moves[0] == 12 for moves in games.moves]) == pytest.approx(0.5, abs=0.05)
    assert games.buffers.policies[:, 0] == pytest.approx(
        np.tile(np.exp(logits) / 50, (600, 1)), 1e-5
    )


def test_the_improved_policy_is_the_prior_times_the_exponential_of_the_scaled_value():
    search = SearchParams(27, gumbel=26, trust=10, **SAMPLING)
    games = Games(search, CentreWins(), 200, batch=200, **KEPT).until(1)
    odds = np.exp(10 * (1 + 1 / 50) * 0.2)
    assert games.buffers.policies[:, 0, 12] == pytest.approx(odds / (odds + 25), abs=1e-4)
    chosen = np.array([moves[0] == 12 for moves in games.moves])
    assert chosen.mean() == pytest.approx(odds / (odds + 25), abs=0.07)
    assert games.slots["notes"]["win"][:, 0] == pytest.approx(0.5 + 0.1 * chosen)


def test_gumbel_copes_with_fewer_legal_moves_than_candidates():
    start = diagram("X X X X X\nX . X . X\nX X X X X\nX X X X X\nX X X X X", to_play="O")
    games = Games(SearchParams(16, gumbel=8), Fixed(), 1, start, **KEPT).until(1)
    assert (games.moves[0][0], games.buffers.policies[0, 0, 0]) == (25, 1)


@pytest.mark.parametrize("options", [{"gumbel": 8}, {"noise": 0.25}])
def test_only_full_searches_teach_and_only_legal_moves(options):
    search = SearchParams(16, quick=0.75, **SAMPLING, **options)
    games, kinds = Games(search, Linear(), 12, **KEPT).until(), Counter()
    assert games.moves == Games(search, Linear(), 12, batch=5, cache_bytes=0).until().moves
    for moves, notes, policies in zip(
        games.moves, games.slots["notes"], games.buffers.policies, strict=True
    ):
        game = GoState(RULES)
        for move, visits, policy in zip(moves, notes["visits"], policies, strict=False):
            assert not policy[len(game.legal_moves()) :].any()
            assert not policy.any() or (visits, policy.sum()) == (16, pytest.approx(1))
            kinds[policy.any()] += 1
            game.play(move)
    assert kinds[True] / kinds.total() == pytest.approx(0.25, abs=0.06)


@pytest.mark.parametrize(("certainty", "share"), [(0.95, 0.2), (0.8, 1)])
def test_most_moves_of_a_settled_game_are_quick(certainty, share):
    class BlackWins(Fixed):
        def __call__(self, inputs, game):
            policy, value, lead, draw = super().__call__(inputs, game)
            policy[:, 25] = -30
            return (
                policy,
                value + certainty * (2 * inputs[0][:, 16, 0, 0].astype("f") - 1),
                lead,
                draw,
            )

    search = SearchParams(8, gumbel=4, settled=0.05, **SAMPLING)
    taught = Games(search, BlackWins(), 40, **KEPT).until(12).buffers.policies.any(axis=2)
    assert taught[:, :2].all()
    assert taught[:, 2:12].mean() == pytest.approx(share, abs=0.06)


@pytest.mark.parametrize("options", [{"seconds": 1.0}, {"noise": 0.25}])
def test_gumbel_refuses_what_it_cannot_use(options):
    with pytest.raises(LeagueError, match="gumbel"):
        SearchParams(gumbel=4, **options)
