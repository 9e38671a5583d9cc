"""Build a network from a KataGo file, where a layer's place alone gives it its role."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn

from goleague.selfplay.core.errors import describe
from goleague.selfplay.games.go.features.katago import GLOBALS, PLANES
from goleague.selfplay.games.go.networks.katago.layers import (
    ConvNormAct,
    GlobalPooling,
    KataGoTrunk,
    NormAct,
    Residual,
)
from goleague.selfplay.games.go.networks.katago.model import (
    KataGoNet,
    KataGoPolicyHead,
    KataGoValueHead,
)
from goleague.selfplay.games.go.networks.katago.stream import KataGoStream
from goleague.selfplay.games.go.protocol.presets import UnsupportedNetwork
from goleague.selfplay.networks.formats import damaged

_VERSIONS = range(8, 17)
_ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "ACTIVATION_RELU": partial(nn.ReLU, inplace=True),
    "ACTIVATION_MISH": partial(nn.Mish, inplace=True),
    "ACTIVATION_IDENTITY": nn.Identity,
}


def read_katago(path: Path) -> KataGoNet:
    try:
        return _KataGoReader(KataGoStream(path)).network().eval()
    except RuntimeError as error:  # Neighbouring layers disagree about their widths.
        raise damaged(describe(error)) from error


def _frozen(weights: Tensor) -> nn.Parameter:
    return nn.Parameter(weights.contiguous(), requires_grad=False)


class _KataGoReader:
    """Reads a file's layers, one in each method.

    The order of arguments matters, since each is read from the file as it is evaluated.
    """

    def __init__(self, stream: KataGoStream) -> None:
        self.stream = stream
        stream.word()
        self.version, *inputs = stream.integers(3)
        if self.version not in _VERSIONS:
            raise UnsupportedNetwork(
                f"a KataGo network of version {self.version} (8 to 16 are supported)"
            )
        if inputs != [PLANES, GLOBALS]:
            raise damaged(f"it declares {inputs[0]} planes and {inputs[1]} global inputs")

    def network(self) -> KataGoNet:
        lead_scale = [self.stream.decimal() for _ in range(7)][3] if self.version >= 13 else 20.0
        if self.version >= 15:
            if self.stream.integers(1) != [0]:
                raise UnsupportedNetwork("a KataGo human SL network")
            self.reserved(7)
        network = KataGoNet(self.trunk(), self.policy_head(), self.value_head(lead_scale))
        self.stream.finish()
        return network

    def reserved(self, count: int) -> None:
        if any(self.stream.integers(count)):
            raise UnsupportedNetwork("a KataGo network with options newer than KataGo 1.16")

    def trunk(self) -> KataGoTrunk:
        self.stream.word()
        blocks = self.stream.integers(6)[0]
        if self.version >= 15:
            self.reserved(6)
        return KataGoTrunk(self.conv(), self.linear(), [*self.blocks(blocks), self.norm_act()])

    def blocks(self, count: int) -> list[nn.Module]:
        return [self.block() for _ in range(count)]

    def block(self) -> Residual:
        kind, _ = self.stream.word(), self.stream.word()
        if kind == "ordinary_block":
            return Residual(self.norm_act(), self.conv_norm_act(), self.conv())
        if kind == "gpool_block":
            return Residual(self.norm_act(), GlobalPooling(*self.pooling_pair()), self.conv())
        if kind == "nested_bottleneck_block":
            (inner,) = self.stream.integers(1)
            layers = self.norm_act(), self.conv(), *self.blocks(inner), self.norm_act(), self.conv()
            return Residual(*layers)
        raise UnsupportedNetwork(f"a KataGo network with a block of the kind {kind[:40]!r}")

    def pooling_pair(self) -> tuple[ConvNormAct, ConvNormAct]:
        local, summary, pooled = self.conv(), self.conv_norm_act(), self.linear()
        return ConvNormAct(local, self.norm_act(), pooled), summary

    def policy_head(self) -> KataGoPolicyHead:
        self.stream.word()
        local, summary = self.pooling_pair()
        points = self.conv()
        if self.version < 15:
            return KataGoPolicyHead(local, summary, points, self.linear())
        passing = nn.Sequential(self.linear(bias=True), self.activation(), self.linear())
        return KataGoPolicyHead(local, summary, points, passing)

    def value_head(self, lead_scale: float) -> KataGoValueHead:
        self.stream.word()
        local = self.conv_norm_act()
        hidden = nn.Sequential(self.linear(bias=True), self.activation())
        result, score = self.linear(bias=True), self.linear(bias=True)
        return KataGoValueHead(local, hidden, result, score, self.conv(), lead_scale)

    def conv_norm_act(self) -> ConvNormAct:
        return ConvNormAct(self.conv(), self.norm_act())

    def conv(self) -> nn.Conv2d:
        self.stream.word()
        height, width, inputs, outputs, dy, dx = self.stream.integers(6)
        weights = self.stream.array(height, width, inputs, outputs).permute(3, 2, 0, 1)
        padding = dy * (height - 1) // 2, dx * (width - 1) // 2
        conv = nn.Conv2d(
            inputs, outputs, (height, width), 1, padding, (dy, dx), bias=False, device="meta"
        )
        conv.weight = _frozen(weights)
        return conv

    def linear(self, bias: bool = False) -> nn.Linear:
        self.stream.word()
        inputs, outputs = self.stream.integers(2)
        weights = self.stream.array(inputs, outputs).T
        linear = nn.Linear(inputs, outputs, bias=False, device="meta")
        linear.weight = _frozen(weights)
        if bias:
            self.stream.word()
            linear.bias = _frozen(self.stream.array(*self.stream.integers(1)))
        return linear

    def norm_act(self) -> NormAct:
        self.stream.word()
        (channels,), epsilon = self.stream.integers(1), self.stream.decimal()
        has_scale, has_bias = self.stream.integers(2)
        mean, variance = self.stream.array(channels), self.stream.array(channels)
        scale = self.stream.array(channels) if has_scale else torch.ones(channels)
        bias = self.stream.array(channels) if has_bias else torch.zeros(channels)
        scale = scale / (variance + epsilon).sqrt()
        return NormAct(scale, bias - mean * scale, self.activation())

    def activation(self) -> nn.Module:
        self.stream.word()
        kind = self.stream.word() if self.version >= 11 else "ACTIVATION_RELU"
        if kind not in _ACTIVATIONS:
            raise UnsupportedNetwork(f"a KataGo network with the activation {kind[:40]!r}")
        return _ACTIVATIONS[kind]()
