"""Training for chess."""

from pathlib import Path

import numpy as np
import pytest

from goleague import league
from goleague.selfplay.games.chess.game import Chess
from goleague.selfplay.networks.formats import read_header
from goleague.selfplay.training.examples import Examples, TrainingGame

GAME = Chess()


def won_by_black(line):
    moves = np.array(GAME.parse_opening(line), np.uint16)
    unknown, every = np.full(len(moves), np.nan), np.ones(len(moves), bool)
    return TrainingGame(GAME, moves, "B", is_scored=False, wins=unknown, is_example=every)


@pytest.mark.parametrize("inputs", ["alphazero", "attacks", "lc0"])
def test_examples_give_back_the_planes_and_the_movers_targets(inputs):
    played, encoder = won_by_black("e4 d5 Qg4 Bxg4 h3 a6"), GAME.encoders()[inputs]
    examples, plain = Examples(encoder, GAME), np.zeros(6, np.uint8)
    batch, positions = examples.unpack(examples.pack(played), plain), played.positions()
    assert (batch.inputs[0] == encoder(positions, plain)[0]).all()
    legal = GAME.legal_moves(positions)
    chosen = legal.indices[legal.moves == played.moves[:, None]]
    assert batch.policy_indices[batch.policy == 1].tolist() == chosen.tolist()
    assert (~np.isnan(batch.policy) == legal.is_move).all()
    assert (batch.value.tolist(), batch.draw.tolist()) == ([-1, 1] * 3, [0] * 6)
    blacks_lead = [9 * (7 / 8) ** 4, 9 * (7 / 8) ** 3, 9 * (7 / 8) ** 2, 9 * 7 / 8, 9, 9]
    assert batch.lead * batch.value == pytest.approx(blacks_lead)


@pytest.mark.parametrize(("recipe", "inputs"), [("fast", "attacks"), ("alphazero", "alphazero")])
def test_a_recipe_trains_resumes_and_gives_a_pool_that_knows_its_game(recipe, inputs):
    small = {"visits": 4, "blocks": 1, "channels": 8, "generation": 2, "reuse": 1, "seed": 1}
    league.train("run", game="chess", recipe=recipe, games=2, workers=1, quiet=True, **small)
    result = league.train("run", games=4, workers=1, quiet=True)
    assert read_header(Path(result.checkpoint))["design"]["inputs"] == inputs
    assert result.history["draw_loss"].is_finite().all()
    assert result.history["policy_loss"].max() < np.log(100)  # Only legal moves compete.
    settings = league.Settings(pool="run", visits=1, games=4, workers=1, baseline=["random"])
    assert league.run(settings, quiet=True).settings.game == "chess"
