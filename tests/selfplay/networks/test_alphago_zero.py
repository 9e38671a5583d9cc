import json

import numpy as np
import pytest
import safetensors.torch
import torch

from goleague.selfplay import AlphaGoZeroNet, LeagueError, evaluate
from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.games.go.features.alphago_zero import AlphaGoZeroEncoder
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.networks.formats import read_header
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.networks.loading import load_network
from support.boards import wander
from support.leagues import save_network


def test_the_17_planes_are_those_of_the_paper():
    history = [np.zeros((7, 7))] * 8
    for state in wander(Go(7, 0), seed=3):
        history = [state.stones, *history[:7]]
        expected = [b == colour for b in history for colour in (state.to_play, 3 - state.to_play)]
        expected.append(np.full((7, 7), state.to_play == 1))
        (planes,) = AlphaGoZeroEncoder()(np.array([state.position] * 2), np.array([0, 5], np.uint8))
        assert (planes[0] == expected).all()
        assert (planes[1] == np.flip(expected, 1).transpose(0, 2, 1)).all()


def test_a_trained_network_survives_saving_and_folding(tmp_path):
    torch.manual_seed(0)
    network, planes = AlphaGoZeroNet(7, blocks=2, channels=8), torch.rand(16, 17, 7, 7).round()
    network(planes).value.sum().backward()  # This moves the batch statistics, and must not fail.
    network.save(tmp_path / "a.safetensors", steps=np.int64(5), hours=torch.tensor(0.5))
    assert read_header(tmp_path / "a.safetensors")["training"] == {"steps": 5, "hours": 0.5}
    assert [path.name for path in tmp_path.iterdir()] == ["a.safetensors"]
    backend = Backend(load_network(tmp_path / "a.safetensors"), torch.device("cpu"), "float32")
    outputs, expected = backend((planes.numpy(),), Go(7, 7)), network.eval()(planes)
    assert outputs.policy == pytest.approx(expected.policy.detach().numpy(), abs=1e-5)
    assert outputs.value == pytest.approx(expected.value.detach().numpy(), abs=1e-5)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "version 2.*Upgrade"),
        ({"architecture": "other"}, "architecture 'other'"),
        ({"design": {"blocks": 1, "channels": 9}}, "do not match"),
        ({"design": {"blocks": 10**9}}, "do not match"),
        ({"board_size": "nine"}, "do not match"),
    ],
)
def test_a_header_that_cannot_be_followed_is_refused(change, cause, tmp_path):
    path = save_network(tmp_path / "a.safetensors")
    header = {"goleague": json.dumps(read_header(path) | change)}
    path.write_bytes(safetensors.torch.save(safetensors.torch.load(path.read_bytes()), header))
    with pytest.raises(PlayerError, match=cause):
        load_network(path)


def test_evaluation_spreads_the_policy_over_the_legal_moves(tmp_path):
    evaluation = evaluate(save_network(tmp_path / "a.safetensors"), "c3, D4 pass")
    assert (evaluation.to_play, evaluation.lead, len(evaluation.policy)) == ("W", None, 24)
    assert sum(evaluation.policy.values()) == pytest.approx(1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [({"moves": "C3 C3"}, "Move 2: C3 is illegal"), ({"size": 9}, r"a\.safetensors.*--size 5")],
)
def test_evaluation_names_what_is_wrong(arguments, cause, tmp_path):
    with pytest.raises(LeagueError, match=cause):
        evaluate(save_network(tmp_path / "a.safetensors"), **arguments)
