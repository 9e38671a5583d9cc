"""Training examples of Go, the replay buffer, the resignation threshold, and Muon."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from goleague.selfplay import AlphaGoZeroNet
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.coords import symmetries
from goleague.selfplay.games.go.rules.state import GoState
from goleague.selfplay.players.specs import RolloutPlayer
from goleague.selfplay.search.params import SearchParams
from goleague.selfplay.training.examples import Examples, TrainingGame, value_targets
from goleague.selfplay.training.muon import orthogonalised
from goleague.selfplay.training.replay_buffer import ReplayBuffer
from goleague.selfplay.training.self_play import THRESHOLDS, choose_threshold, try_thresholds
from support import ROOT
from support.arenas import play_all
from support.training import RULES, WITH_POLICIES


def rollout_games(count, **search):
    player = RolloutPlayer(SearchParams(16, focus=0, **{"resign": 0} | search))
    return play_all(RULES, [(player, player)] * count, WITH_POLICIES)


@pytest.mark.parametrize("inputs", ["alphago-zero", "katago"])
def test_a_turned_example_is_the_example_of_the_turned_game(inputs):
    examples = Examples(AlphaGoZeroNet(5, 0, 1, inputs=inputs).encoder, RULES)
    played = replace(TrainingGame.of(rollout_games(1)[0], RULES), policies=None)
    plain = np.zeros(len(played.moves), int)
    for symmetry, image in enumerate(symmetries(5)):
        turned = examples.pack(replace(played, moves=np.argsort(image)[played.moves]))
        ours = examples.unpack(examples.pack(played), plain + symmetry)
        np.testing.assert_equal(tuple(ours), tuple(examples.unpack(turned, plain)))


def test_inputs_are_those_of_play_and_targets_are_for_the_side_to_move():
    encoder = AlphaGoZeroNet(5, 0, 1, inputs="katago").encoder
    examples = Examples(encoder, RULES)
    for result in rollout_games(4, quick=0.5):
        turns = np.flatnonzero(result.policies.any(axis=1))
        batch = examples.unpack(
            examples.pack(TrainingGame.of(result, RULES)), np.zeros(len(turns), int)
        )
        sides, game = (-1) ** turns, GoState(RULES)
        for move in result.moves[: turns[-1]]:
            game.play(int(move))
        seen = encoder(np.array([game.position]), np.zeros(1, np.uint8))
        np.testing.assert_equal([x[-1] for x in batch.inputs], [x[0] for x in seen])
        legal = RULES.legal_moves(RULES.new_state().replay(result.moves)[turns])
        assert (batch.policy == legal.scatter(result.policies[turns], RULES.policy_size)).all()
        assert (batch.value == sides * np.sign(result.margin)).all()
        assert (batch.lead == sides * result.margin).all()
        assert (batch.ownership.sum(1) == sides * (result.margin + RULES.komi)).all()


@pytest.mark.parametrize(("draws", "value"), [(True, 0), (False, np.nan)])
def test_what_a_game_does_not_tell_is_unknown(draws, value):
    examples = Examples(AlphaGoZeroNet(5, 0, 1).encoder, RULES)
    played = TrainingGame(Go(5, 0), np.array([12]), "draw", False, np.ones(1), np.ones(1, bool))
    batch = examples.unpack(examples.pack(played, draws=draws), np.zeros(1, int))
    np.testing.assert_equal(batch.value, [value])
    assert np.isnan([*batch.lead, *batch.ownership[0]]).all()
    with pytest.raises(ValueError, match="C3 is illegal"):
        examples.pack(replace(played, moves=np.array([12, 12])))


def test_bootstrapping_is_td_lambda_and_skips_moves_without_a_search():
    estimates = np.array([0, np.nan, -0.5, -1])
    assert value_targets(1, estimates, 0).tolist() == [1, 1, 1, 1]
    assert value_targets(1, estimates, 0.5).tolist() == [-0.125, -0.25, -0.25, 0]


@pytest.mark.parametrize("index", [9, 29])
def test_a_played_out_game_tells_who_would_really_have_resigned(index):
    seen = []
    for whole, cut in zip(
        rollout_games(60), rollout_games(60, resign=THRESHOLDS[index]), strict=True
    ):
        seen.append(0 if cut.ending != "resignation" else 1 if cut.winner == whole.winner else -1)
        assert try_thresholds(TrainingGame.of(whole, RULES))[index] == seen[-1]
    assert {1, -1} <= set(seen) or index == 9


def test_the_threshold_is_the_highest_with_few_enough_false_resignations():
    sound, fooled_above = [1] * 30, lambda level: np.where(level < THRESHOLDS, -1, 0).tolist()
    trials = [sound] * 38 + [fooled_above(0.1), fooled_above(0.2)]
    assert choose_threshold(trials, 0.05) == (0.2, 1 / 39)
    assert choose_threshold([sound] * 19, 0.05) == choose_threshold([], 0.05) == (0, None)


def test_the_replay_buffer_draws_evenly_from_recent_games_and_keeps_old_files_until_told(tmp_path):
    buffer = ReplayBuffer(tmp_path, [])
    for first, count in [(0, 50), (10, 100), (20, 300)]:
        buffer.add(first, np.full(count, first))
    buffer.forget_before(10)
    assert len(ReplayBuffer(tmp_path, [0, 10, 20])) == 450
    buffer.delete_old_files()
    drawn = ReplayBuffer(tmp_path, buffer.generations).sample(4000, np.random.default_rng(0))
    assert (set(drawn), len(list(tmp_path.iterdir()))) == ({10, 20}, 2)
    assert (drawn == 10).mean() == pytest.approx(0.25, abs=0.02)


def test_muons_update_keeps_the_directions_and_levels_their_sizes():
    torch.manual_seed(0)
    matrix = torch.randn(8, 72) * torch.logspace(0, -2, 8)[:, None]
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    inner = left.T @ orthogonalised(matrix) @ right.T
    torch.testing.assert_close(inner, inner.diag().diag(), atol=1e-3, rtol=0)
    assert 0.6 < inner.diag().min() < inner.diag().max() < 1.25


def test_examples_of_go_have_the_layout_of_the_stored_replay_files():
    stored = np.load(ROOT / "tests/compatibility/files/run/.training/games-0.npy")
    assert Examples(RULES.encoders()["katago"], RULES).dtype == stored.dtype
