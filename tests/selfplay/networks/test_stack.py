"""Many networks of one shape in one call, on a GPU where there is one."""

import copy

import numpy as np
import pytest
import torch

from goleague.selfplay import AlphaGoZeroNet
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.networks.leela_zero import LeelaZeroNet
from goleague.selfplay.networks.architecture import Architecture
from goleague.selfplay.networks.custom import CustomNet
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.networks.loading import load_network
from goleague.selfplay.networks.stack import NetworkStack, shape_of
from goleague.selfplay.search.gpu.speedups import require_close
from support import B6, katago_network
from support.katago_transformers import write_network

pytestmark = pytest.mark.gpu

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
NETWORKS = {
    "plain": lambda: AlphaGoZeroNet(5, 1, 8),
    "separate": lambda: AlphaGoZeroNet(5, 1, 8, architecture="sep-conv"),
    "pooled": lambda: AlphaGoZeroNet(5, 2, 8, inputs="katago", pooling=True, auxiliary=True),
    "Leela Zero": lambda: LeelaZeroNet(5, Architecture(1, 8), 16, is_blacks_value=True),
    "KataGo": lambda: load_network(katago_network(B6), None, "go"),
    # Values as wide as keys would take a fused attention, which `vmap` cannot batch on a CPU.
    "transformer": lambda: load_network(write_network("shared-keys")),
}


def noisy_copies(network, count, method="float32"):
    torch.manual_seed(0)
    copies = [copy.deepcopy(network).requires_grad_(False) for _ in range(count)]
    for weights in (weights for one in copies for weights in one.parameters()):
        weights.mul_(1 + 0.3 * torch.randn_like(weights))
    return [Backend(one, DEVICE, method) for one in copies]


def answers(stack, backends, order, tile=3):
    """Yield the stack's outputs for each tile, beside its network's own."""
    places = torch.tensor(stack.hold(backends))[order].to(DEVICE)
    states = [Go(5, 0.5).random_state(seed % 9, seed) for seed in range(tile * len(order))]
    positions = np.array([state.position for state in states])
    arrays = backends[0].encode(positions, np.zeros(len(positions), np.uint8))
    inputs = [torch.from_numpy(array).to(DEVICE) for array in arrays]
    together = stack.forward(places, *inputs)
    for index, network in enumerate(order):
        rows = slice(tile * index, tile * (index + 1))
        alone = backends[network].forward(*(x[rows] for x in inputs))
        assert (together.lead is None) == (alone.lead is None)
        yield from (
            (a[rows], b) for a, b in zip(together[:3], alone, strict=False) if b is not None
        )


@pytest.mark.filterwarnings("error:.*batching rule")  # Without one, torch loops over the networks.
@pytest.mark.parametrize("method", ["float32", "float32/nchw", "float16"])
@pytest.mark.parametrize("kind", NETWORKS)
def test_each_tile_gets_the_answers_of_its_own_network(kind, method):
    backends = noisy_copies(NETWORKS[kind](), 3, method)
    assert len(set(map(shape_of, backends))) == 1
    for found, expected in answers(NetworkStack(backends[0], 4), backends, [2, 0, 0, 1]):
        require_close(found, expected, backends[0].config.dtype)


def test_new_networks_take_the_places_of_those_that_have_left():
    backends = noisy_copies(NETWORKS["plain"](), 5)
    stack = NetworkStack(backends[0], 3)
    kept = stack.hold(backends[:3])[2]
    assert stack.hold(backends[2:])[0] == kept
    for found, expected in answers(stack, backends[2:], [0, 1, 2]):
        torch.testing.assert_close(found, expected, atol=1e-4, rtol=0)


def test_networks_that_differ_in_more_than_their_weights_have_different_shapes():
    plain = NETWORKS["plain"]()
    networks = [
        plain,
        AlphaGoZeroNet(5, 1, 16),
        AlphaGoZeroNet(5, 1, 8, architecture="dual-conv"),
        *(LeelaZeroNet(5, Architecture(1, 8), 16, is_blacks) for is_blacks in (False, True)),
    ]
    backends = [Backend(network, DEVICE, "float32") for network in networks]
    backends.append(Backend(plain, DEVICE, "float16"))
    assert len(set(map(shape_of, backends))) == len(backends)
    assert not shape_of(Backend(CustomNet(plain, plain.encoder), DEVICE))
