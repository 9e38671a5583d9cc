"""Training for shogi."""

from pathlib import Path

import numpy as np
import pytest
import torch

from goleague import league
from goleague.selfplay.games.shogi.game import Shogi
from goleague.selfplay.networks.formats import read_header
from goleague.selfplay.networks.inference import KERNELS, Backend, evaluate_together
from goleague.selfplay.networks.resnet import ResNet
from goleague.selfplay.training.examples import Examples, TrainingGame
from goleague.selfplay.training.recipes import RECIPES

GAME, CPU = Shogi(), torch.device("cpu")


@pytest.mark.parametrize("inputs", ["alphazero", "attacks"])
def test_examples_give_back_the_planes_and_the_movers_targets(inputs):
    moves = np.array(GAME.parse_opening("7g7f 3c3d 8h2b+ 3a2b B*4e B*5d"), np.uint16)
    unknown, every, plain = np.full(6, np.nan), np.ones(6, bool), np.zeros(6, np.uint8)
    played = TrainingGame(GAME, moves, "B", is_scored=False, wins=unknown, is_example=every)
    examples = Examples(encoder := GAME.encoders()[inputs], GAME)
    batch, positions = examples.unpack(examples.pack(played), plain), played.positions()
    for stored, encoded in zip(batch.inputs, encoder(positions, plain), strict=True):
        assert (stored == encoded).all()
    legal = GAME.legal_moves(positions)
    chosen = legal.indices[legal.moves == moves[:, None]]
    assert batch.policy_indices[batch.policy == 1].tolist() == chosen.tolist()
    assert batch.value.tolist() == [1, -1] * 3
    assert np.sign(batch.lead).tolist() == [1, -1, 1, -1, 0, 0]


@pytest.mark.parametrize("method", KERNELS)
def test_the_search_and_the_learner_get_the_logits_of_the_whole_policy(method):
    torch.manual_seed(0)
    network = ResNet(GAME, RECIPES["fast"].adapted_to(GAME).design).eval()
    positions = np.array([GAME.random_state(31 * seed, seed).position for seed in range(6)])
    inputs, legal = network.encoder(positions, None), GAME.legal_moves(positions)
    expected = legal.gather(Backend(network, CPU)(inputs, GAME).policy)
    compiled = Backend(network, CPU, method, GAME)
    terms = network.heads(*(torch.from_numpy(x).float() for x in inputs)).policy
    learnt = network.policy_terms(terms, torch.from_numpy(legal.indices.astype(int))).detach()
    for logits in (
        legal.gather(evaluate_together([compiled], [6], inputs, GAME, positions).policy),
        legal.gather(compiled(inputs, GAME).policy),
        legal.gather(compiled.predict(inputs).policy.numpy()),
        np.where(legal.is_move, learnt, -np.inf),
    ):
        np.testing.assert_allclose(logits, expected, atol=0.01)
    assert expected[legal.is_move].std() > 0.05


@pytest.mark.parametrize(("recipe", "inputs"), [("fast", "attacks"), ("alphazero", "alphazero")])
def test_a_recipe_trains_resumes_and_gives_a_pool_that_knows_its_game(recipe, inputs):
    small = {"visits": 4, "blocks": 1, "channels": 8, "generation": 2, "reuse": 1, "seed": 1}
    league.train("run", game="shogi", recipe=recipe, games=2, workers=1, quiet=True, **small)
    result = league.train("run", games=4, workers=1, quiet=True)
    assert read_header(Path(result.checkpoint))["design"]["inputs"] == inputs
    assert result.history["policy_loss"].max() < np.log(300)  # Only legal moves compete.
    settings = league.Settings(pool="run", visits=1, games=4, workers=1, baseline=["random"])
    assert league.run(settings, quiet=True).settings.game == "shogi"
