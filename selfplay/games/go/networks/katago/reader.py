"""Build a network from a KataGo file, where a layer's place alone gives it its role."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn

from goleague.selfplay.core.errors import PlayerError, describe
from goleague.selfplay.games.go.features.katago import (
    GLOBALS,
    PLANES,
    KataGoEncoder,
    SuicideAreaEncoder,
)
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
from goleague.selfplay.games.go.networks.katago.transformer import (
    Attention,
    RootMeanSquareNorm,
    RotaryEmbedding,
    SwiGLU,
    TransformerBlock,
    fixed_frequencies,
)
from goleague.selfplay.games.go.protocol.presets import UnsupportedNetwork
from goleague.selfplay.networks.formats import damaged

_VERSIONS = range(8, 18)
_ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "ACTIVATION_RELU": partial(nn.ReLU, inplace=True),
    "ACTIVATION_MISH": partial(nn.Mish, inplace=True),
    "ACTIVATION_SILU": partial(nn.SiLU, inplace=True),
    "ACTIVATION_IDENTITY": nn.Identity,
}


def read_katago(path: Path) -> KataGoNet:
    try:
        return _KataGoReader(KataGoStream(path)).network().eval()
    except RuntimeError as error:  # Neighbouring layers disagree about their widths.
        raise damaged(describe(error)) from error


def _frozen(weights: Tensor) -> nn.Parameter:
    return nn.Parameter(weights.contiguous(), requires_grad=False)


def _refused_by_katago_too(feature: str) -> PlayerError:
    return PlayerError(
        f"it is a KataGo network with {feature}, which neither league nor KataGo 1.18 can run.",
        "Rate the PyTorch checkpoint that it came from, with a --loader whose encoding is katago.",
    )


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
                f"a KataGo network of version {self.version} (8 to 17 are supported)"
            )
        if inputs != [PLANES, GLOBALS]:
            raise damaged(f"it declares {inputs[0]} planes and {inputs[1]} global inputs")

    def network(self) -> KataGoNet:
        lead_scale = [self.stream.decimal() for _ in range(7)][3] if self.version >= 13 else 20.0
        network = KataGoNet(
            self.encoder(), self.trunk(), self.policy_head(), self.value_head(lead_scale)
        )
        self.stream.finish()
        return network

    def options(self, part: str, known: int, reserved: int) -> list[int]:
        """Read a row of options, and return the known ones, each 0 or 1."""
        values = self.stream.integers(known + reserved)
        for index, value in enumerate(values):
            if value not in ((0, 1) if index < known else (0,)):
                raise UnsupportedNetwork(
                    f"a KataGo network with a feature newer than KataGo 1.18 (option {index + 1} "
                    f"of its {part} is {value})"
                )
        return values[:known]

    def encoder(self) -> KataGoEncoder:
        if self.version < 15:
            return KataGoEncoder()
        # The third option changes only territory scoring, which league does not play.
        is_human, wants_suicide_area, _ = self.options("header", known=3, reserved=5)
        if is_human:
            raise UnsupportedNetwork("a KataGo human SL network")
        return SuicideAreaEncoder() if wants_suicide_area else KataGoEncoder()

    def trunk(self) -> KataGoTrunk:
        self.stream.word()
        blocks = self.stream.integers(6)[0]
        ends_in_rms_norm = self.version >= 15 and self.options("trunk", known=1, reserved=5)[0]
        last_norm = self.rms_norm_act if ends_in_rms_norm else self.norm_act
        return KataGoTrunk(self.conv(), self.linear(), [*self.blocks(blocks), last_norm()])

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
        if kind == "transformer_attention_block":
            return self.attention_block()
        if kind == "transformer_ffn_block":
            return self.feed_forward_block()
        raise UnsupportedNetwork(f"a KataGo network with a block of the kind {kind[:40]!r}")

    def attention_block(self) -> TransformerBlock:
        heads, key_heads, key_width, value_width, is_rotary, is_learnt = self.stream.integers(6)
        norm, (query, key, value) = self.normed_linears(3)
        output = self.linear()
        widths = query.out_features, key.out_features, value.out_features, output.in_features
        expected = [count * key_width for count in (heads, key_heads)]
        expected += [count * value_width for count in (key_heads, heads)]
        if [*widths] != expected or heads < 1 or heads % key_heads or (is_rotary and key_width % 2):
            raise damaged("an attention block's heads do not fit its weights")
        embedding: nn.Module = nn.Identity()
        if is_rotary:
            embedding = RotaryEmbedding(self.frequencies(key_heads, key_width // 2, is_learnt))
        projections = query, key, value, output
        return TransformerBlock(norm, Attention(heads, key_heads, projections, embedding))

    def frequencies(self, key_heads: int, pairs: int, is_learnt: int) -> Tensor:
        self.stream.word()
        if not is_learnt:
            return fixed_frequencies(pairs, self.stream.positive())
        if self.stream.integers(3) != [key_heads, pairs, 2]:
            raise damaged("an attention block's heads do not fit its rotary embedding")
        return self.stream.array(key_heads, pairs, 2)

    def feed_forward_block(self) -> TransformerBlock:
        *_, is_gated = self.stream.integers(3)
        if not is_gated:
            raise _refused_by_katago_too("a feed-forward block without SwiGLU")
        norm, (hidden, gate) = self.normed_linears(2)
        return TransformerBlock(norm, SwiGLU(hidden, gate, self.linear()))

    def normed_linears(self, count: int) -> tuple[RootMeanSquareNorm, list[nn.Linear]]:
        """Read an RMS norm and the layers that it feeds, whose weights take over its scale."""
        self.stream.word()
        (channels,), epsilon = self.stream.integers(1), self.stream.positive()
        scale = self.stream.array(channels)
        linears = [self.linear() for _ in range(count)]
        for linear in linears:
            linear.weight.mul_(scale)
        return RootMeanSquareNorm((3,), epsilon), linears

    def pooling_pair(self) -> tuple[ConvNormAct, ConvNormAct]:
        local, summary, pooled = self.conv(), self.conv_norm_act(), self.linear()
        return ConvNormAct(local, self.norm_act(), pooled), summary

    def policy_head(self) -> KataGoPolicyHead:
        self.stream.word()
        if self.version >= 17:
            self.stream.integers(1)  # The last layers repeat this number of policy channels.
            self.options("policy head", known=0, reserved=3)
        local, summary = self.pooling_pair()
        points = self.conv()
        if self.version < 15:
            return KataGoPolicyHead(local, summary, points, self.linear())
        passing = nn.Sequential(self.linear(bias=True), self.activation(), self.linear())
        return KataGoPolicyHead(local, summary, points, passing)

    def value_head(self, lead_scale: float) -> KataGoValueHead:
        self.stream.word()
        if self.version >= 17:
            self.options("value head", known=0, reserved=3)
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

    def rms_norm_act(self) -> nn.Sequential:
        self.stream.word()
        (channels,), epsilon = self.stream.integers(1), self.stream.positive()
        is_over_board, group_size = self.stream.integers(2)
        if group_size:
            raise _refused_by_katago_too("an RMS norm over groups of channels")
        norm = RootMeanSquareNorm((1, 2, 3) if is_over_board else (1,), epsilon)
        scale, shift = self.stream.array(channels), self.stream.array(channels)
        return nn.Sequential(norm, NormAct(scale, shift, self.activation()))

    def activation(self) -> nn.Module:
        self.stream.word()
        kind = self.stream.word() if self.version >= 11 else "ACTIVATION_RELU"
        if kind not in _ACTIVATIONS:
            raise UnsupportedNetwork(f"a KataGo network with the activation {kind[:40]!r}")
        return _ACTIVATIONS[kind]()
