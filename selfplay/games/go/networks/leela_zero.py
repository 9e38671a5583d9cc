"""Leela Zero's networks, versions 1 and 2: a text file with one unnamed tensor a line.

Its rows run from the bottom up, and its planes are in another order. Both are undone in the
weights, so these networks share AlphaGo Zero's encoding, on a CPU and on a GPU.
"""

import codecs
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from goleague.selfplay.core.errors import LeagueError, PlayerError
from goleague.selfplay.games.go.features.alphago_zero import PLANES, AlphaGoZeroEncoder
from goleague.selfplay.games.go.rules.ruleset import LEELA_ZERO_RULES
from goleague.selfplay.networks.architecture import Architecture
from goleague.selfplay.networks.formats import damaged, diverged, unzipped
from goleague.selfplay.networks.layers import ConvTower, ConvUnit, dense_policy, fold_units
from goleague.selfplay.networks.network import Network, Prediction

_LINES, _LINES_PER_BLOCK = 19, 8  # A file has 19 lines, and 8 more for each block.
_THEIR_PLANES = [*(age + 8 * side for age in range(8) for side in range(2)), 16, 17]


class LeelaZeroNet(Network):
    """Leela Zero's residual network. In version 2 its value is Black's, and not the mover's."""

    encoder = AlphaGoZeroEncoder()
    fixed_rules = LEELA_ZERO_RULES
    trunk: ConvTower

    def __init__(
        self, size: int, architecture: Architecture, width: int, is_blacks_value: bool
    ) -> None:
        super().__init__()
        self.board_size, self._is_blacks_value = size, is_blacks_value
        self.trunk = ConvTower(architecture, PLANES + 1, 0)
        self.policy = dense_policy(architecture.channels, size**2, size**2 + 1)
        self.value = nn.Sequential(
            *(ConvUnit(architecture.channels, 1, 1), nn.Flatten()),
            *(nn.Linear(size**2, width), nn.ReLU(), nn.Linear(width, 1), nn.Tanh()),
        )

    def forward(self, planes: Tensor) -> Prediction:
        is_black = planes[:, -1:]
        x = self.trunk(torch.cat([planes, 1 - is_black], dim=1), None)
        sign = 2 * is_black[:, 0, 0, 0].float() - 1 if self._is_blacks_value else 1
        return Prediction(self.policy(x), sign * self.value(x)[:, 0])

    def fold_layers(self) -> None:
        fold_units(self)


def read_leela_zero(path: Path) -> LeelaZeroNet:
    text = unzipped(path).removeprefix(codecs.BOM_UTF8)
    lines = [line for line in text.splitlines() if line.strip()]
    if (version := int(lines[0])) not in (1, 2):
        raise PlayerError(
            f"it is a Leela Zero network of version {version}, and league reads 1 and 2.",
            "Rate it through its own engine, with --engine-template.",
        )
    blocks, spare = divmod(len(lines) - _LINES, _LINES_PER_BLOCK)
    if blocks < 0 or spare:
        raise damaged(f"it has {len(lines)} lines, where Leela Zero has 19 and 8 for each block")
    channels, moves, width = (len(lines[index].split()) for index in (2, -9, -3))
    with torch.device("meta"):  # No memory is spent before the lines are checked.
        network = LeelaZeroNet(
            math.isqrt(moves), _architecture(blocks, channels), width, version == 2
        )
    network.load_state_dict(dict(_weights(network, enumerate(lines[1:], start=2))), assign=True)
    _reorient(network.eval().requires_grad_(False), math.isqrt(moves))
    return network


def _architecture(blocks: int, channels: int) -> Architecture:
    try:
        return Architecture(blocks, channels)
    except LeagueError as error:
        raise PlayerError(f"it is too large: {error.message}", error.hint) from error


def _weights(
    network: nn.Module, lines: Iterator[tuple[int, bytes]]
) -> Iterator[tuple[str, Tensor]]:
    """Yield the state dict. The file lists its layers in the same order as the network does."""
    for name, layer in network.named_modules():
        if isinstance(layer, ConvUnit):
            shape = layer.conv.weight.shape
            yield f"{name}.conv.weight", _tensor(*next(lines), shape)
            bias, mean, variance = (_tensor(*next(lines), shape[:1]) for _ in range(3))
            yield f"{name}.norm.running_mean", mean - bias
            yield f"{name}.norm.running_var", variance
            yield f"{name}.norm.weight", torch.ones_like(bias)
            yield f"{name}.norm.bias", torch.zeros_like(bias)
            yield f"{name}.norm.num_batches_tracked", torch.tensor(0)
        elif isinstance(layer, nn.Linear):
            yield f"{name}.weight", _tensor(*next(lines), layer.weight.shape)
            yield f"{name}.bias", _tensor(*next(lines), layer.bias.shape)


def _tensor(number: int, line: bytes, shape: torch.Size) -> Tensor:
    if len(words := line.split()) != shape.numel():
        raise damaged(f"line {number} has {len(words):,} numbers, not {shape.numel():,}")
    try:
        with np.errstate(over="ignore"):
            values = np.fromiter(map(float, words), np.float32, len(words))
    except ValueError as error:
        raise damaged(f"line {number} holds something that is not a number") from error
    if not np.isfinite(values).all():
        raise diverged()
    return torch.from_numpy(values).view(shape)


def _reorient(network: LeelaZeroNet, size: int) -> None:
    """Change the weights from Leela Zero's order of rows and planes to ours."""
    upside_down = torch.arange(size * size).view(size, size).flip(0).flatten()
    moves = torch.cat([upside_down, torch.tensor([size * size])])
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d):
            layer.weight.copy_(layer.weight.flip(2))
    stem = network.trunk.stem.conv.weight
    stem.copy_(stem[:, _THEIR_PLANES])
    policy, hidden, _ = (layer for layer in network.modules() if isinstance(layer, nn.Linear))
    for layer in (policy, hidden):
        by_point = layer.weight.view(len(layer.weight), -1, size * size)
        by_point.copy_(by_point[..., upside_down])
    policy.weight.copy_(policy.weight[moves])
    policy.bias.copy_(policy.bias[moves])
