import json
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch

from goleague.selfplay import AlphaGoZeroNet, LeagueError, evaluate
from goleague.selfplay.errors import PlayerError
from goleague.selfplay.go.rules import Rules
from goleague.selfplay.networks.alphago_zero_inputs import AlphaGoZeroEncoder
from goleague.selfplay.networks.formats import read_header
from goleague.selfplay.networks.inference import WINOGRAD, Runner
from goleague.selfplay.networks.loading import load_network
from support.boards import wander
from support.leagues import save_network


def test_the_17_planes_are_those_of_the_paper():
    history = [np.zeros((7, 7))] * 8
    for game in wander(Rules(7, 0), seed=3):
        history = [game.stones, *history[:7]]
        expected = [b == colour for b in history for colour in (game.to_play, 3 - game.to_play)]
        expected.append(np.full((7, 7), game.to_play == 1))
        (planes,) = AlphaGoZeroEncoder()(np.array([game.position] * 2), np.array([0, 5], np.uint8))
        assert (planes[0] == expected).all()
        assert (planes[1] == np.flip(expected, 1).transpose(0, 2, 1)).all()


def test_a_trained_network_survives_saving_and_folding(tmp_path):
    torch.manual_seed(0)
    network, planes = AlphaGoZeroNet(7, blocks=2, channels=8), torch.rand(16, 17, 7, 7).round()
    network(planes).value.sum().backward()  # Moves the batch statistics, and must be possible.
    network.save(tmp_path / "a.safetensors", steps=np.int64(5), hours=torch.tensor(0.5))
    assert read_header(tmp_path / "a.safetensors")["training"] == {"steps": 5, "hours": 0.5}
    assert [path.name for path in tmp_path.iterdir()] == ["a.safetensors"]
    runner = Runner(load_network(tmp_path / "a.safetensors"), torch.device("cpu"), "float32")
    outputs, expected = runner((planes.numpy(),), 7), network.eval()(planes)
    assert outputs.policy == pytest.approx(expected.policy.detach().numpy(), abs=1e-5)
    assert outputs.value == pytest.approx(expected.value.detach().numpy(), abs=1e-5)


@pytest.mark.parametrize(
    ("size", "blocks", "channels", "options"),
    [
        (5, 0, 3, {}),
        (7, 2, 40, {"architecture": "sep-conv", "auxiliary": True}),
        (9, 4, 32, {"inputs": "katago", "pooling": True, "auxiliary": True}),
        (19, 2, 8, {"architecture": "sep-res", "inputs": "katago", "pooling": True}),
    ],
)
def test_every_design_gives_the_same_outputs_from_its_file_through_winograd(
    size, blocks, channels, options
):
    torch.manual_seed(0)
    network = AlphaGoZeroNet(size, blocks, channels, **options)
    positions = np.array([game.position.copy() for game in islice(wander(Rules(size, 7), 1), 17)])
    inputs = network.encoder(positions, np.zeros(17, np.uint8))
    tensors = [torch.from_numpy(x).float() for x in inputs]
    for _ in range(20):  # So that the batch statistics let signals through.
        network(*tensors)
    network.save("a.safetensors")
    runner = Runner(load_network(Path("a.safetensors")), torch.device("cpu"), WINOGRAD)
    for count in (17, 1):
        expected = network.eval()(*(x[:count] for x in tensors))
        outputs = runner.predict(tuple(x[:count] for x in inputs))
        torch.testing.assert_close(outputs, expected, atol=2e-3, rtol=1e-4)


def test_winograd_does_not_hide_weights_that_are_not_numbers():
    network = AlphaGoZeroNet(5, 1, 4)
    network.trunk[0].stem.conv.weight.data[0, 0, 0, 0] = np.nan
    with pytest.raises(PlayerError, match="NaN"):
        Runner(network, torch.device("cpu"), WINOGRAD)((np.ones((1, 17, 5, 5), np.uint8),), 5)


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
    opinion = evaluate(save_network(tmp_path / "a.safetensors"), "c3, D4 pass")
    assert (opinion.to_play, opinion.lead, len(opinion.policy)) == ("W", None, 24)
    assert sum(opinion.policy.values()) == pytest.approx(1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [({"moves": "C3 C3"}, "Move 2: C3 is illegal"), ({"size": 9}, r"a\.safetensors.*--size 5")],
)
def test_evaluation_names_what_is_wrong(arguments, cause, tmp_path):
    with pytest.raises(LeagueError, match=cause):
        evaluate(save_network(tmp_path / "a.safetensors"), **arguments)
