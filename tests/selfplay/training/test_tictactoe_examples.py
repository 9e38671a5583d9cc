"""Examples of a game in which White starts, a plane holds a count, and the policy is wide."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from goleague_tictactoe.game import TicTacToe

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.state import LegalMoves
from goleague.selfplay.networks.architecture import Architecture
from goleague.selfplay.networks.inference import PLAIN
from goleague.selfplay.networks.resnet import ResNet
from goleague.selfplay.players.specs import RolloutPlayer
from goleague.selfplay.search.params import SearchParams
from goleague.selfplay.training.examples import Examples, TrainingGame
from goleague.selfplay.training.folder import checkpoint_file
from goleague.selfplay.training.game_runner import Counters
from goleague.selfplay.training.past_opponents import PastOpponents
from goleague.selfplay.training.recipes import RECIPES
from goleague.selfplay.training.self_play import THRESHOLDS, try_thresholds
from goleague.selfplay.training.value_games import ValueGames
from support.arenas import play_all
from support.training import WITH_POLICIES, InProcessRunner

GAME = TicTacToe()
ENCODER = GAME.encoders()["marks"]
MOVES = np.array([GAME.parse_move(move) for move in ["a3", "b3", "a2", "b2", "c1", "c2", "a1"]])
WHITE_WINS = TrainingGame(GAME, MOVES, "W", False, np.full(7, np.nan), np.ones(7, bool))


def batch_of(played, symmetry=0, marks_illegal=False, **options):
    examples = Examples(ENCODER, GAME, marks_illegal)
    packed = examples.pack(played, **options)
    return examples.unpack(packed, np.full(len(packed), symmetry))


def whole_policies(batch):
    legal = LegalMoves(None, batch.policy_indices, ~np.isnan(batch.policy))
    return legal.scatter(batch.policy, GAME.policy_size)


def source_of(kind, name, *more):
    """Return a source whose only checkpoint is untrained, and the runner of its games."""
    design = Architecture(1, 8, "sep-conv", "marks")
    ResNet(GAME, design).write(checkpoint_file(Path(), Counters()))
    runner = InProcessRunner(GAME)
    return kind(replace(RECIPES[name], design=design), GAME, 1, Path(), runner, *more), runner


def test_the_value_target_is_for_the_colour_that_moves():
    assert batch_of(WHITE_WINS).value.tolist() == [1, -1, 1, -1, 1, -1, 1]


def test_bootstrapping_gives_each_estimate_to_the_colour_that_made_it():
    wins = np.array([0.75, 0.25, 0.75, 0.25, 1, 0, 1])
    batch = batch_of(replace(WHITE_WINS, wins=wins), bootstrap=1)
    assert batch.value.tolist() == (2 * wins - 1).tolist()


@pytest.mark.parametrize(("winner", "outcome"), [("W", 1), ("B", -1)])
def test_a_resignation_is_right_if_the_colour_that_would_resign_lost(winner, outcome):
    class Resignable(TicTacToe):
        search_constants = GAME.search_constants._replace(first_resignation=0)

    black_despairs = np.resize([1.0, 0.0], 7)
    played = replace(WHITE_WINS, game=Resignable(), winner=winner, wins=black_despairs)
    assert try_thresholds(played) == [outcome] * len(THRESHOLDS)


def test_the_policy_gradient_learns_only_the_moves_of_the_latest_checkpoint():
    source, _ = source_of(PastOpponents, "alphago-reinforce")
    as_black, as_white = source.supply(Counters(), PLAIN, last_game=2).games
    assert set(as_black.positions()["to_play"][as_black.is_example]) == {BLACK}
    assert set(as_white.positions()["to_play"][as_white.is_example]) == {WHITE}


def test_no_opening_of_a_game_for_the_value_network_is_already_over():
    source, runner = source_of(ValueGames, "alphago-value", None)
    games = source.supply(Counters(), PLAIN, last_game=200).games
    assert [played.is_example.sum() for played in games] == [1] * 200
    assert any(len(request.opening) > 4 for request in runner.requests)


def test_planes_that_are_not_binary_keep_their_values():
    (planes,) = batch_of(WHITE_WINS).inputs
    assert planes[:, 2, 0, 0].tolist() == list(range(7))
    np.testing.assert_equal(planes, ENCODER(WHITE_WINS.positions(), np.zeros(7, np.uint8))[0])


def test_a_wide_policy_is_stored_for_the_legal_moves_only_and_comes_back_whole():
    player = RolloutPlayer(SearchParams(32, resign=0))
    (result,) = play_all(GAME, [(player, player)], WITH_POLICIES)
    played = TrainingGame.of(result, GAME)
    packed = Examples(ENCODER, GAME).pack(played)
    assert packed["policy"].shape[1] == GAME.max_legal < GAME.policy_size
    policies = whole_policies(batch_of(played))
    legal = GAME.legal_moves(played.positions()[played.is_example])
    assert policies.sum(axis=1) == pytest.approx(1, abs=0.01)
    assert (legal.gather(policies) == result.policies[played.is_example])[legal.is_move].all()


def test_illegal_moves_can_be_marked_in_a_wide_policy():
    policies = batch_of(WHITE_WINS, marks_illegal=True).policy
    assert np.isfinite(policies).sum(axis=1).tolist() == [9, 8, 7, 6, 5, 4, 3]
    assert np.nansum(policies, axis=1).tolist() == [1] * 7


def test_a_mirrored_example_is_the_example_of_the_mirrored_game():
    mirrored = replace(WHITE_WINS, moves=GAME.square_symmetries[1][MOVES])
    turned, plain = (
        tuple(batch._replace(policy=whole_policies(batch), policy_indices=None))
        for batch in (batch_of(WHITE_WINS, symmetry=1), batch_of(mirrored))
    )
    np.testing.assert_equal(turned, plain)
