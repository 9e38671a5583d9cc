"""KataGo's version 17 and its transformers, against outputs recorded from KataGo itself."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest
import torch

from goleague.league import Settings, match
from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.games.go.features.katago import KataGoEncoder
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.networks.autotune import agree
from goleague.selfplay.networks.inference import KERNELS, Backend
from goleague.selfplay.networks.loading import load_network
from support.katago import assert_agrees, evaluate_state
from support.katago_transformers import (
    NETWORKS,
    RECORDED,
    RandomTransformer,
    recorded_state,
    write_network,
)

CPU, GAME = torch.device("cpu"), Go(7, 7)
OUTPUTS = json.loads(RECORDED.read_text())


def some_inputs(network):
    positions = np.array([GAME.random_state(moves, seed=0).position for moves in (1, 10, 25)])
    return network.encoder(positions, np.arange(3, dtype=np.uint8))


@pytest.mark.parametrize("name", NETWORKS)
def test_every_feature_matches_katagos_outputs(name):
    path, recorded = write_network(name), OUTPUTS[name]
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    assert digest == recorded["sha256"], "The network has changed, so run support.newer_katago."
    network = load_network(path)
    assert [position["rules"]["size"] for position in recorded["positions"]] == [5, 9, 19]
    for position in recorded["positions"]:
        state = recorded_state(position)
        assert_agrees(evaluate_state(network, state), position["outputs"], state.rules.size)


def test_the_area_under_suicide_rules_changes_a_recorded_output_and_shares_no_batch():
    network = load_network(write_network("suicide-area"))
    assert network.encoder.key != KataGoEncoder().key
    network.encoder, position = KataGoEncoder(), OUTPUTS["suicide-area"]["positions"][0]
    with pytest.raises(AssertionError, match="policy"):
        assert_agrees(evaluate_state(network, recorded_state(position)), position["outputs"], 5)


@pytest.mark.parametrize("method", ["float32", "bfloat16", "float16", "float16/nchw", *KERNELS])
@pytest.mark.parametrize("name", ["convolutions", "shared-keys", "fixed-rope"])
def test_every_arithmetic_agrees_with_float32(name, method):
    network = load_network(write_network(name))
    inputs = some_inputs(network)
    found = Backend(network, CPU, method, GAME)(inputs, GAME)
    assert agree(found, Backend(network, CPU)(inputs, GAME))


def test_activations_whose_squares_pass_float16s_limit_still_agree():
    network = load_network(write_network("learnt-rope"))
    network.trunk.planes.weight.mul_(1000)
    inputs = some_inputs(network)
    found = Backend(network, CPU, "float16")(inputs, GAME)
    assert agree(found, Backend(network, CPU)(inputs, GAME))


@pytest.mark.parametrize("name", ["convolutions", "no-rope", "learnt-rope"])
def test_shrinking_the_activations_changes_no_output(name):
    network = load_network(write_network(name))
    inputs = some_inputs(network)
    expected = Backend(network, CPU).predict(inputs)
    network.shrink_activations()
    torch.testing.assert_close(Backend(network, CPU).predict(inputs), expected)


def test_transformers_play_a_match():
    players = [write_network(name) for name in ("learnt-rope", "suicide-area")]
    result = match(*players, Settings(size=5, visits=4, games=2, workers=1), quiet=True)
    assert result.games == 2


GOOD = bytes(RandomTransformer(rope="fixed", last_norm="board"))


def changed(old, new, content=GOOD):
    old, new = (text.replace(" ", "\n").encode() for text in (old, new))
    assert old in content
    return content.replace(old, new, 1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (changed("forward 8 12 1", "forward 8 12 0"), "without SwiGLU.*--loader"),
        (changed("last-norm 8 0.02 1 0", "last-norm 8 0.02 1 4"), "groups of channels.*--loader"),
        (changed("4 4 4 1 0", "4 4 4 2 0"), "option 1 of its trunk is 2.*--engine-template"),
        (changed("policy 2 0 0 0", "policy 2 0 1 0"), "option 2 of its policy head is 1"),
        (changed("value 0 0 0", "value 0 0 7"), "option 3 of its value head is 7"),
        (changed("attention 2 2 8 8", "attention 0 0 8 8"), "do not fit its weights"),
        (changed("attention 2 2 8 8", "attention -2 -2 -8 -8"), "do not fit its weights"),
        (changed("attention 2 2 8 8", "attention 2 2 999999998 8"), "do not fit its weights"),
        (bytes(RandomTransformer(heads=(3, 2, 8, 8))), "do not fit its weights"),
        (bytes(RandomTransformer(heads=(2, 2, 7, 8))), "do not fit its weights"),
        (changed("cies 2 4 2", "cies 4 2 2", bytes(RandomTransformer())), "rotary embedding"),
        (changed("theta 100.0", "theta -100.0"), "positive number"),
        (changed("rms-norm 8 0.01", "rms-norm 8 nan"), "positive number"),
        (GOOD[: GOOD.index(b"theta")], "ends early"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_refused_with_their_cause(content, cause):
    Path("net.bin").write_bytes(content)
    with pytest.raises(PlayerError, match=f"(?s){cause}"):
        load_network(Path("net.bin"))
