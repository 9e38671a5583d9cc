"""A snapshot plays as its module does, and taking one leaves the module alone."""

import copy
import pickle
import random
import threading
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from torch import nn

from goleague.selfplay import AlphaGoZeroNet, LeagueError, evaluate
from goleague.selfplay.networks.pickled import PickledFunction
from goleague.selfplay.networks.snapshots import restore_snapshot, take_snapshot

PLANES = torch.rand(3, 17, 5, 5, generator=torch.Generator().manual_seed(0))
pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")


class Net(nn.Module):
    board_size = 5

    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Conv2d(17, 4, 3, padding=1), nn.BatchNorm2d(4), nn.Dropout())
        self.policy, self.value = nn.Linear(100, 26), nn.Linear(100, 1)
        self.register_buffer("offset", torch.rand(26), persistent=False)
        self.scale = torch.rand(1)

    def forward(self, planes):
        hidden = self.body(planes).flatten(1)
        return self.policy(hidden) * self.scale + self.offset, self.value(hidden).tanh()


def with_part(name, change):
    def make(net):
        setattr(net, name, change(getattr(net, name)))
        return net

    return make


def tied(net):
    net.twin = nn.Linear(100, 26)
    net.twin.weight = net.policy.weight
    return net


def with_hook(net):
    net.policy.register_forward_hook(lambda module, inputs, output: output + net.value.bias)
    return net


def compiled(net):
    return torch.compile(net, backend="eager")


VARIANTS = {
    "plain": lambda net: net,
    "tied weights": tied,
    "a hook that refers to the module": with_hook,
    "channels last": lambda net: net.to(memory_format=torch.channels_last),
    "DataParallel": nn.DataParallel,
    "compiled": lambda net: compiled(nn.DataParallel(net)),
    "a wrapped part": with_part("body", lambda body: compiled(nn.DataParallel(body))),
    "weight norm": with_part("policy", nn.utils.weight_norm),
    "a parametrization": with_part("policy", nn.utils.parametrizations.weight_norm),
    "a scripted part": with_part("body", torch.jit.script),
    "traced": lambda net: torch.jit.trace(net.eval(), PLANES),
}


def restored(contents, skeleton):
    Path("snapshot").write_bytes(contents)
    return restore_snapshot(Path("snapshot"), pickle.loads(pickle.dumps(skeleton))).eval()


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_file_gives_its_own_outputs_with_the_code_of_a_later_snapshot(variant):
    module = VARIANTS[variant](Net()).eval()
    with torch.compiler.set_stance("force_eager"):
        expected = module(PLANES)
    earlier = take_snapshot(module)
    with torch.no_grad():
        for weights in module.parameters():
            weights += 1
    copy = restored(earlier.contents, take_snapshot(module).skeleton)
    torch.testing.assert_close(copy(PLANES), expected)


def test_the_file_is_the_plain_modules_state_dict_however_it_is_wrapped():
    net = Net()
    contents = take_snapshot(net).contents
    Net().load_state_dict(safetensors.torch.load(contents))
    for variant in ("DataParallel", "compiled", "a wrapped part", "channels last"):
        assert take_snapshot(VARIANTS[variant](copy.deepcopy(net))).contents == contents


def states():
    return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()


@pytest.mark.parametrize("make", [Net, lambda: AlphaGoZeroNet(5, 1, 8)])
def test_a_module_is_left_as_it_was(make):
    net = make()
    next(net.children()).eval()
    net(PLANES)[0].sum().backward()
    modes, weights = [it.training for it in net.modules()], copy.deepcopy(net.state_dict())
    before, forward = states(), type(net).forward
    evaluate(net, "C3", encoding="alphago-zero")
    assert states() == before
    assert [it.training for it in net.modules()] == modes
    assert all(it.requires_grad for it in net.parameters())
    assert next(net.parameters()).grad is not None
    assert type(net).forward is forward
    torch.testing.assert_close(net.state_dict(), weights, rtol=0, atol=0)


def test_a_snapshots_file_holds_no_code_and_opens_only_in_its_own_call():
    snapshot = take_snapshot(Net())
    assert b"Net" not in snapshot.contents
    Path("net.safetensors").write_bytes(snapshot.contents)
    with pytest.raises(LeagueError, match="no architecture"):
        evaluate("net.safetensors", encoding="alphago-zero")


def test_what_cannot_be_sent_is_named():
    net = Net()
    net.body[1].lock = lock = threading.Lock()
    with pytest.raises(LeagueError, match=r"Net\.body\.1\.lock cannot be sent"):
        take_snapshot(net)
    with pytest.raises(LeagueError, match=r"The loader .*<lambda> cannot be sent"):
        evaluate("net.pt", loader=lambda path: lock)
    with pytest.raises(LeagueError, match="have been initialised"):
        take_snapshot(nn.LazyLinear(3))
    with pytest.raises(LeagueError, match="Give an encoding"):
        evaluate(Net())


def test_weights_of_another_shape_are_refused():
    with pytest.raises(LeagueError, match="do not fit this Net"):
        restored(take_snapshot(nn.Linear(2, 2)).contents, take_snapshot(Net()).skeleton)


def test_functions_of_one_name_differ_by_their_code():
    one, two = (PickledFunction.of(lambda n=n: n, "loader") for n in (1, 2))
    assert str(one) == str(two)
    assert len({one, two, pickle.loads(pickle.dumps(two))}) == 2
    assert two.pickled.load()() == 2
