"""Other people's modules on our kernels: each runs as it does in torch, or is refused."""

import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F

from goleague.league.bench.user_model import UserNet
from goleague.selfplay.core.errors import OutOfMemory, PlayerError
from goleague.selfplay.games.go.features.alphago_zero import AlphaGoZeroEncoder
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.networks import autotune, inference
from goleague.selfplay.networks.compiler.graph import Untraceable
from goleague.selfplay.networks.cpu.steps import Op
from goleague.selfplay.networks.custom import CustomNet
from goleague.selfplay.networks.inference import WINOGRAD, Backend
from support.compiling import compiled

CPU, C, SIZE = torch.device("cpu"), 6, 7


class Parts(nn.Module):
    """Layers with weights, and a `forward` of the test's choice."""

    def __init__(self, forward):
        super().__init__()
        torch.manual_seed(0)
        self.run = forward
        self.conv, self.other = nn.Conv2d(C, C, 3, padding=1), nn.Conv2d(C, C, 3, padding="same")
        self.wide, self.point = nn.Conv2d(C, C, 5, padding=2), nn.Conv2d(C, C, 1, bias=False)
        self.norm, self.plain_norm = nn.BatchNorm2d(C), nn.BatchNorm2d(C, affine=False)
        self.flat, self.flat_norm = nn.Linear(C * SIZE**2, 20), nn.BatchNorm1d(20)
        self.gate, self.same = nn.Linear(C, 2 * C), nn.Linear(C, C)
        self.by_channel = nn.Parameter(torch.randn(C, 1, 1))
        self.by_point = nn.Parameter(torch.randn(1, C, SIZE, SIZE))
        self.register_buffer("order", torch.randperm(20))
        for norm in (self.norm, self.plain_norm, self.flat_norm):
            norm.running_mean.normal_()
            norm.running_var.uniform_(0.5, 2)
        self.norm.weight.data.normal_()
        self.norm.bias.data.normal_()
        self.eval()

    def forward(self, x):
        return self.run(self, x)


def squeeze_and_excite(m, x):
    y = m.norm(m.conv(x))
    scale, shift = m.gate(F.adaptive_avg_pool2d(y, 1).flatten(1))[..., None, None].chunk(2, dim=1)
    return (scale.sigmoid() * y + shift + x).relu()


def changed_through_a_view(m, x):
    y = m.conv(x)
    earlier_view = y.flatten(2)
    y[:, 1:3].relu_()
    y[:, 0] = x[:, 4]
    return earlier_view * 2


def written_into_a_constant(m, x):
    y = torch.zeros(len(x), C, SIZE, SIZE)
    y += m.conv(x)
    return y


KNOWN = {
    "residual block": lambda m, x: (m.plain_norm(m.other(m.norm(m.conv(x)).relu_())) + x).relu(),
    "norm first": lambda m, x: x + m.other(m.plain_norm(m.conv(m.norm(x).relu())).relu()),
    "norm after a sum": lambda m, x: m.norm(m.conv(x) + x),
    "one result used twice": lambda m, x: (y := m.conv(x)).relu() + y + y,
    "squeeze and excite": squeeze_and_excite,
    "other filters": lambda m, x: m.point(m.norm(m.wide(x)).relu()) - x,
    "dense head": lambda m, x: F.dropout(m.flat_norm(m.flat(x.flatten(1))), 0.5, m.training),
    "channels last": lambda m, x: m.same(x.permute(0, 2, 3, 1)).reshape(len(x), -1),
    "matrix product": lambda m, x: x.mean((2, 3)) @ m.same.weight,
    "softmaxes": lambda m, x: (m.flat(x.flatten(1)).softmax(1), F.log_softmax(x, dim=1)),
    "activations": lambda m, x: tuple(
        f(30 * x) for f in (F.mish, F.silu, F.leaky_relu, F.softplus, torch.tanh, torch.sigmoid)
    ),
    "arithmetic": lambda m, x: (1 - x / 2, -x * x, x / (2 + x.exp()), x.clamp(-0.5, 1), x - x),
    "constants": lambda m, x: x * m.by_channel + m.by_point * (x + m.by_channel.tanh()),
    "a mask": lambda m, x: m.conv(x) * x[:, :1] + x.new_ones(len(x), 1, 1, 1),
    "poolings": lambda m, x: (x.amax((2, 3)), x.sum(1), F.avg_pool2d(x, SIZE), x.mean(-1).mean(-1)),
    "a pooled sum for each point": lambda m, x: x.mean((2, 3), True).expand_as(x) + 1,
    "joined": lambda m, x: torch.cat([x.flip(2), torch.ones_like(x[:, :1]), m.conv(x)], dim=1),
    "reordered": lambda m, x: m.flat(x.flatten(1))[:, m.order],
    "one number each": lambda m, x: (m.flat(x.flatten(1))[:, 3].tanh() * x.sum((1, 2, 3)), None),
    "changed through a view": changed_through_a_view,
}
UNKNOWN = {
    "a branch on the data": lambda m, x: x + 1 if x.sum() > 0 else x - 1,
    "a branch through NumPy": lambda m, x: x + float(x.numpy().max() > 99),
    "a branch through a list": lambda m, x: x + float(x[:, 0, 0, 0].tolist()[0] > 99),
    "noise": lambda m, x: x + torch.rand(1),
    "dropout left on": lambda m, x: F.dropout(x),
    "statistics of the batch": lambda m, x: F.batch_norm(x, None, None, training=True),
    "a mean over the batch": lambda m, x: x - x.mean(0),
    "a softmax over the batch": lambda m, x: x.flatten(1).softmax(0),
    "the batch reversed": lambda m, x: x.flip(0) + x,
    "the first position for all": lambda m, x: x[:1] + x,
    "a constant for each position": lambda m, x: x + torch.arange(len(x)).view(-1, 1, 1, 1),
    "a smaller board": lambda m, x: F.conv2d(x, m.conv.weight),
    "a stride": lambda m, x: F.conv2d(x, m.conv.weight, stride=2, padding=1),
    "a dilation": lambda m, x: F.conv2d(x, m.conv.weight, padding=2, dilation=2),
    "two boards for each position": lambda m, x: m.conv(
        torch.stack([x, x.flip(2)], dim=1).flatten(0, 1)
    ).reshape(len(x), -1),
    "rounded division": lambda m, x: torch.div(x, 2, rounding_mode="floor"),
    "integers": lambda m, x: x.long().float(),
    "half precision": lambda m, x: x.half().float(),
    "another activation": lambda m, x: F.gelu(x),
    "its input changed": lambda m, x: x.relu_() + 1,
    "written into a constant": written_into_a_constant,
}


def assert_like_torch(module):
    program = compiled(module, torch.randn(2, C, SIZE, SIZE))
    for batch in (1, 7):
        x = torch.randn(batch, C, SIZE, SIZE)
        with torch.no_grad():
            expected = result if isinstance(result := module(x), tuple) else (result,)
        torch.testing.assert_close(tuple(program(x)), expected, atol=2e-4, rtol=1e-4)
    return program


@pytest.mark.parametrize("name", KNOWN)
def test_a_known_pattern_gives_torchs_outputs(name):
    assert_like_torch(Parts(KNOWN[name]))


@pytest.mark.parametrize("name", UNKNOWN)
def test_whatever_a_trace_would_get_wrong_is_refused(name):
    with pytest.raises(Untraceable):
        compiled(Parts(UNKNOWN[name]), torch.randn(2, C, SIZE, SIZE))


@pytest.mark.parametrize("name", ["residual block", "norm first"])
def test_norms_sums_and_relus_cost_no_step_of_their_own(name):
    ops = assert_like_torch(Parts(KNOWN[name])).plan.steps["op"].tolist()
    assert ops == [Op.FILL, Op.READ, Op.WINOGRAD, Op.WINOGRAD, Op.GATHER, Op.WRITE]


@pytest.mark.parametrize("seed", range(40))
def test_random_graphs_give_torchs_outputs(seed):
    """Any result may be used again, so that fusion and the reuse of memory meet every case."""
    layers = [
        *(lambda m, a, b: m.conv(a), lambda m, a, b: m.point(a), lambda m, a, b: m.wide(a)),
        *(lambda m, a, b: m.norm(a), lambda m, a, b: a.relu(), lambda m, a, b: a + b),
        *(lambda m, a, b: b + a, lambda m, a, b: a - b, lambda m, a, b: a * b.tanh()),
        lambda m, a, b: a + m.same(b.mean((2, 3)))[..., None, None],
    ]

    def forward(m, x):
        rng, results = random.Random(seed), [x]
        for _ in range(14):
            a = results[-1] if rng.random() < 0.8 else rng.choice(results)
            results.append(rng.choice(layers)(m, a, rng.choice(results)))
        return results[-1], rng.choice(results)

    assert_like_torch(Parts(forward))


def test_inputs_may_be_stored_by_columns():
    module, x = nn.Linear(5, 3), torch.randn(5, 4).T  # So is `boards[:, order]` in NumPy.
    torch.testing.assert_close(compiled(module, x)(x)[0], module(x))


def test_a_loader_may_change_torchs_default_type():
    module, x = Parts(KNOWN["residual block"]), torch.randn(2, C, SIZE, SIZE)
    torch.set_default_dtype(torch.float64)
    try:
        with ThreadPoolExecutor(1) as thread:  # A new thread has no scratch memory yet.
            (found,) = thread.submit(compiled(module, x), x).result()
    finally:
        torch.set_default_dtype(torch.float32)
    torch.testing.assert_close(found, module(x), atol=2e-4, rtol=1e-4)


def test_a_clamp_does_not_hide_nan():
    program = compiled(Parts(lambda m, x: x.clamp(1e-30, 1).log()), torch.rand(2, 5))
    assert program(torch.full((1, 5), torch.nan))[0].isnan().all()


class WithOddHeads(UserNet):
    def forward(self, planes):
        policy, value = super().forward(planes)
        return F.gelu(policy).softmax(1), value


class WithProbabilities(UserNet):
    def forward(self, planes):
        policy, value = super().forward(planes)
        return policy.exp(), value.squeeze()


@pytest.mark.parametrize(
    ("model", "is_whole"), [(UserNet, True), (WithProbabilities, True), (WithOddHeads, False)]
)
def test_a_users_resnet_runs_on_our_kernels_whole_or_in_part(model, is_whole, monkeypatch):
    torch.manual_seed(0)
    network, game = CustomNet(model(), AlphaGoZeroEncoder()), Go(9, 7)
    inputs = network.encoder(autotune._probes(game)[:5], np.zeros(5, np.uint8))
    expected = Backend(network, CPU)(inputs, game)
    ours, sizes, convolve = Backend(network, CPU, WINOGRAD, game), [], F.conv2d
    assert bool(ours.program) == is_whole
    monkeypatch.setattr(
        F, "conv2d", lambda x, w, *a: sizes.append(w.shape[-1]) or convolve(x, w, *a)
    )
    for got, wanted in zip(ours(inputs, game), expected, strict=True):
        np.testing.assert_allclose(got, wanted, atol=1e-4)
    assert sizes == ([] if is_whole else [1, 1])
    Backend(network, CPU)(inputs, game)
    assert 3 in sizes  # The user's own module still runs in torch.


def test_a_module_whose_trace_is_wrong_stays_in_torch(monkeypatch, tmp_path):
    class DependsOnItsBatch(UserNet):
        def forward(self, planes):
            policy, value = super().forward(planes)
            return policy, value + 0.1 * (len(planes) == 2)

    monkeypatch.setenv("LEAGUE_CACHE", str(tmp_path))
    monkeypatch.setattr(autotune, "_measure", lambda *_: {WINOGRAD: 1, "float32/nchw": 2})
    for model, method in (UserNet, WINOGRAD), (DependsOnItsBatch, "float32/nchw"):
        network = CustomNet(model(), AlphaGoZeroEncoder())
        assert autotune.autotune(network, CPU, Go(9, 7)).method == method


def test_any_failure_to_compile_leaves_a_module_in_torch(monkeypatch, tmp_path):
    monkeypatch.setenv("LEAGUE_CACHE", str(tmp_path))
    monkeypatch.setattr(autotune, "_measure", lambda *_: {WINOGRAD: 1, "float32/nchw": 2})
    module = UserNet()
    module.register_buffer("neighbours", torch.eye(3).to_sparse())
    network = CustomNet(module, AlphaGoZeroEncoder())
    assert autotune.autotune(network, CPU, Go(9, 7)).method == "float32/nchw"


def test_torch_compile_is_not_run_on_the_tracer_or_the_kernels():
    graphs = []

    def backend_of(model):
        module = torch.compile(model(), backend=lambda graph, _: graphs.append(graph) or graph)
        return Backend(CustomNet(module, AlphaGoZeroEncoder()), CPU, WINOGRAD, Go(9, 7))

    assert backend_of(UserNet).program
    with pytest.raises(PlayerError, match="cannot call the kernels"):
        backend_of(WithOddHeads)
    assert not graphs


@pytest.mark.filterwarnings("ignore:.*torch.jit.*deprecated")
def test_a_module_from_torch_jit_trace_is_compiled():
    assert_like_torch(torch.jit.trace(Parts(KNOWN["norm first"]), torch.randn(1, C, SIZE, SIZE)))


def test_int16_is_refused_on_a_cpu_without_its_kernels(monkeypatch):
    monkeypatch.setattr(inference, "KERNELS", (WINOGRAD,))
    with pytest.raises(PlayerError, match="this CPU"):
        Backend(CustomNet(UserNet(), AlphaGoZeroEncoder()), CPU, inference.INT16, Go(9, 7))


def test_a_lack_of_scratch_memory_is_reported_as_such():
    game = Go(9, 7)
    backend = Backend(CustomNet(UserNet(), AlphaGoZeroEncoder()), CPU, WINOGRAD, game)
    backend.program.plan.stride = 1 << 55
    with pytest.raises(OutOfMemory):
        backend((np.zeros((1, 17, 9, 9), np.float32),), game)
