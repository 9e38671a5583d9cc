from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import torch

from goleague.selfplay import AlphaGoZeroNet
from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.networks.cpu import transforms
from goleague.selfplay.networks.inference import INT16, KERNELS, WINOGRAD, Backend
from goleague.selfplay.networks.loading import load_network
from support import B6, ROOT, katago_network
from support.boards import wander
from support.compiling import compiled
from support.katago import RandomNetwork

CPU = torch.device("cpu")
TOLERANCE = {WINOGRAD: 1e-4, INT16: 3e-2}  # These are shares of an output's range.

pytestmark = pytest.mark.parametrize("method", KERNELS)


def some_inputs(network, size, count=17):
    states = islice(wander(Go(size, 7), 1), count)
    positions = np.array([state.position.copy() for state in states])
    return network.encoder(positions, np.zeros(count, np.uint8))


def assert_like_torch(network, method, inputs):
    game = Go(inputs[0].shape[-1], 7)
    ours, plain = Backend(network, CPU, method, game), Backend(network, CPU)
    assert ours.program
    for got, expected in zip(ours.predict(inputs), plain.predict(inputs), strict=True):
        assert (got is None) == (expected is None)
        if got is not None:
            tolerance = TOLERANCE[method] * max(1, expected.abs().max())
            torch.testing.assert_close(got, expected, atol=tolerance, rtol=0)


def convolved(weights, x, method):
    layer = torch.nn.Conv2d(weights.shape[1], len(weights), 3, padding=1, bias=False)
    layer.weight.data = weights
    (ours,) = compiled(layer, torch.randn(2, *x.shape[1:]), is_int16=method == INT16)(x)
    return ours.numpy(), torch.conv2d(x, weights, padding=1).numpy()


def test_a_convolution_is_right_on_every_board(method):
    torch.manual_seed(0)
    weights = torch.randn(32, 64, 3, 3)
    for size in range(5, 20):
        ours, expected = convolved(weights, torch.randn(3, 64, size, size), method)
        assert (ours - expected).std() / expected.std() < {WINOGRAD: 3e-6, INT16: 5e-3}[method]


def test_the_worst_inputs_overflow_no_sum(method):
    """All channels are equal, with the signs that make one cell as large as it can be."""
    for row in np.sign(transforms._IN):
        x = torch.zeros(1, 64, 15, 15)
        x[..., 4:11, 4:11] = torch.tensor(np.outer(row, row))
        ours, expected = convolved(torch.ones(32, 64, 3, 3), x, method)
        assert np.abs(ours - expected).max() < 0.05 * 64 * 9


def test_a_position_gets_the_same_bits_in_any_batch(method):
    torch.manual_seed(0)
    weights, x = torch.randn(32, 32, 3, 3), torch.randn(9, 32, 9, 9)
    x[0] *= 1e6
    x[1] = 0
    together = convolved(weights, x, method)[0]
    assert not together[1].any()
    assert all((convolved(weights, x[[i]], method)[0] == together[i]).all() for i in range(9))


@pytest.mark.parametrize(
    ("size", "blocks", "channels", "options"),
    [
        (5, 0, 3, {}),
        (7, 2, 40, {"architecture": "sep-conv", "auxiliary": True}),
        (8, 2, 40, {"pooling": True}),
        (9, 4, 32, {"inputs": "katago", "pooling": True, "auxiliary": True}),
        (19, 2, 8, {"architecture": "sep-res", "inputs": "katago", "pooling": True}),
    ],
)
def test_every_architecture_of_ours_agrees_with_torch(size, blocks, channels, options, method):
    torch.manual_seed(0)
    network = AlphaGoZeroNet(size, blocks, channels, **options)
    inputs = some_inputs(network, size)
    for _ in range(20):  # So that the batch statistics let signals through.
        network(*(torch.from_numpy(x).float() for x in inputs))
    network.save("a.safetensors")
    assert_like_torch(load_network(Path("a.safetensors")), method, inputs)


@pytest.mark.parametrize("version", [8, 11, 16])
def test_every_kind_of_katago_block_agrees_with_torch(version, method):
    Path("a.bin").write_bytes(bytes(RandomNetwork(version)))
    network = load_network(Path("a.bin"))
    assert_like_torch(network, method, some_inputs(network, 9))


def test_a_real_katago_network_agrees_with_torch(method):
    network = load_network(katago_network(B6))
    assert_like_torch(network, method, some_inputs(network, 19, count=5))


@pytest.mark.parametrize("layer", ["stem", "blocks.0.first", "blocks.0.second"])
def test_weights_that_are_not_numbers_show(layer, method):
    network = AlphaGoZeroNet(5, 1, 4)
    network.trunk[0].get_submodule(layer).conv.weight.data[0, 0, 0, 0] = np.nan
    with pytest.raises(PlayerError, match="NaN"):
        Backend(network, CPU, method, Go(5, 7))((np.ones((1, 17, 5, 5), np.uint8),), Go(5, 7))


def test_checkpoints_of_one_architecture_share_a_plan_but_not_their_weights(method):
    files = sorted((ROOT / "league/series").glob("*.safetensors"))[-2:]
    first, second = networks = [load_network(file) for file in files]
    for network in networks:
        assert_like_torch(network, method, some_inputs(network, 9))
    plans = [Backend(it, CPU, method, Go(9, 7)).program.plan for it in (first, second)]
    assert plans[0] is plans[1]


def test_compiling_a_network_that_is_being_trained_leaves_it_as_it_was(method):
    network = AlphaGoZeroNet(5, 1, 5)
    before = {name: tensor.clone() for name, tensor in network.state_dict().items()}
    assert Backend(network, CPU, method, Go(5, 7)).program
    assert network.training
    torch.testing.assert_close(network.state_dict(), before, atol=0, rtol=0)
