from pathlib import Path

import numpy as np
import pytest
import torch

from goleague.league.bench.inference import own_play
from goleague.selfplay import AlphaGoZeroNet, LeagueError
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.networks import autotune
from goleague.selfplay.networks.devices import choose_device
from goleague.selfplay.networks.inference import INT16, KERNELS, PLAIN, WINOGRAD, Backend, Outputs
from goleague.selfplay.networks.loading import load_network
from support import B6, katago_network
from support.accelerator import FakeMps
from support.katago import RandomNetwork

CPU, GAME = torch.device("cpu"), Go(9, 7)
DEVICE = choose_device("auto")


@pytest.fixture
def measurements(monkeypatch, tmp_path):
    """Pretend that bfloat16 is fastest. The list gains an item whenever methods are timed."""
    calls = []
    costs = {"bfloat16": 1.0, "float32": 2.0, PLAIN: 3.0}
    monkeypatch.setenv("LEAGUE_CACHE", str(tmp_path))
    monkeypatch.setattr(autotune, "_measure", lambda *_: calls.append(1) or costs)
    return calls


def test_timings_are_taken_once_for_each_shape(measurements):
    for channels in (8, 8, 16, 8):
        assert autotune.autotune(AlphaGoZeroNet(9, 1, channels), CPU, GAME).method == "bfloat16"
    assert len(measurements) == 2


def test_weights_that_16_bits_would_change_run_in_float32(measurements):
    network = AlphaGoZeroNet(9, 0, 1)
    assert autotune.autotune(network, CPU, GAME).method == "bfloat16"
    # A signal that rides on a large offset, which the policy head takes off again.
    network.trunk[0].stem.conv.weight.data.fill_(0.1)
    network.trunk[0].stem.norm.bias.data.fill_(1000)
    network.policy[0].conv.weight.data.fill_(1)
    network.policy[0].norm.running_mean.fill_(1000)
    assert autotune.autotune(network, CPU, GAME).method == "float32"


def test_float32_can_be_demanded(measurements):
    assert autotune.autotune(AlphaGoZeroNet(9, 1, 8), CPU, GAME, float32=True).method == "float32"


@pytest.mark.gpu
def test_the_method_chosen_here_keeps_the_moves_and_values_of_real_positions():
    """This runs on a GPU where there is one."""
    network = load_network(katago_network(B6))
    exact = Backend(network, CPU)
    positions = own_play(exact, GAME, 10)
    inputs = exact.encode(positions, np.zeros(len(positions), np.uint8))
    chosen = Backend(network, DEVICE, autotune.autotune(network, DEVICE, GAME).method, GAME)
    ours, reference = chosen(inputs, GAME), exact(inputs, GAME)
    assert (ours.policy.argmax(1) == reference.policy.argmax(1)).mean() >= 0.97
    assert np.abs(ours.value - reference.value).mean() / 2 < 0.01
    in_float32 = Backend(network, DEVICE, "float32")(inputs, GAME)
    assert np.abs(in_float32.policy - reference.policy).max() < 5e-4


@pytest.mark.parametrize("method", ["float16", "float16/nchw"])
def test_the_half_precision_path_of_a_gpu_agrees_when_run_on_the_cpu(method):
    network = load_network(katago_network(B6))
    inputs = network.encoder(autotune._probes(GAME)[:4], np.zeros(4, np.uint8))
    assert autotune.agree(
        Backend(network, CPU, method)(inputs, GAME), Backend(network, CPU)(inputs, GAME)
    )


@pytest.mark.parametrize("name", ["tpu", "cuda:99", "cuda:x", ""])
def test_a_device_that_is_not_there_is_refused(name):
    with pytest.raises(LeagueError, match="--device"):
        choose_device(name)


@pytest.mark.parametrize("version", [8, 16, 17])  # With ReLU, then Mish, then SiLU.
def test_a_katago_network_whose_activations_pass_float16s_limit_still_agrees(version):
    Path("a.bin").write_bytes(bytes(RandomNetwork(version)))
    network = load_network(Path("a.bin"))
    inputs = network.encoder(autotune._probes(GAME)[:4], np.zeros(4, np.uint8))
    exact = Backend(network, CPU)(inputs, GAME)
    assert autotune.agree(Backend(network, CPU, "float16")(inputs, GAME), exact)

    # One channel of the trunk is near 100,000, and every norm that reads it scales it back down.
    network.trunk.planes.weight[0, 0, 2, 2] = 1e5
    for block in network.trunk.layers:
        (block[0] if isinstance(block, torch.nn.Sequential) else block).scale[0] = 1e-4
    exact = Backend(network, CPU)(inputs, GAME)
    assert autotune.agree(Backend(network, CPU, "float16")(inputs, GAME), exact)


def test_a_later_checkpoint_of_a_compiled_structure_is_still_checked(monkeypatch, tmp_path):
    if INT16 not in KERNELS:
        pytest.skip("this CPU has no int16 kernels")
    monkeypatch.setenv("LEAGUE_CACHE", str(tmp_path))
    monkeypatch.setattr(autotune, "_measure", lambda *_: {INT16: 1, WINOGRAD: 2, PLAIN: 3})
    torch.manual_seed(0)
    network = AlphaGoZeroNet(9, 0, 1)
    assert autotune.autotune(network, CPU, GAME).method == INT16
    # A large weight takes the range of int16, and the policy head must be exact to take it off.
    network.trunk[0].stem.conv.weight.data[0, 16, 1, 1] = 1e4
    network.policy[0].conv.weight.data.fill_(1)
    network.policy[0].norm.running_mean.fill_(1e4)
    assert autotune.autotune(network, CPU, GAME).method == WINOGRAD


def test_an_accelerator_sees_few_sizes_of_batch():
    network, sizes = AlphaGoZeroNet(9, 1, 8).eval(), set()
    network.register_forward_pre_hook(lambda _, inputs: sizes.add(len(inputs[0])))
    inputs = network.encoder(autotune._probes(GAME), np.zeros(32, np.uint8))
    expected = Backend(network, CPU)(inputs, GAME)
    with FakeMps():
        backend = Backend(network, torch.device("mps"))
        for count in range(1, 33):
            outputs = backend((inputs[0][:count],), GAME)
            np.testing.assert_allclose(outputs.policy, expected.policy[:count], atol=1e-5)
    assert sizes == {1, 2, 4, 8, 16, 32}


def test_a_method_must_keep_the_lead_too():
    exact = Outputs(np.zeros((2, 82)), np.zeros(2), np.array([0.0, 50.0]), np.zeros(2))
    assert autotune.agree(exact._replace(lead=np.array([0.05, 51.0])), exact)
    assert not autotune.agree(exact._replace(lead=np.array([1.0, 50.0])), exact)


def test_the_probes_include_late_positions():
    moves = autotune._probes(GAME)["move_count"]
    assert (moves < 27).sum() == 24
    assert moves[:4].max() > 70
