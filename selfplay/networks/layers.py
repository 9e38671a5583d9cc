"""The towers and heads that our own networks are made of."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval

from goleague.selfplay.networks.architecture import Architecture

_VALUE_WIDTH, _POOLED_VALUE_WIDTH = 256, 64


class ConvUnit(nn.Module):
    """A convolution, batch normalisation and ReLU. Any further terms are added before the ReLU."""

    def __init__(self, inputs: int, outputs: int, kernel: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False)
        self.norm: nn.Module = nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor, *terms: Tensor) -> Tensor:
        y: Tensor = self.norm(self.conv(x))
        for term in terms:
            y.add_(term)
        return y.relu_()


def fold_units(network: nn.Module) -> None:
    """Merge each batch normalisation into its convolution, for inference."""
    for unit in [module for module in network.modules() if isinstance(module, ConvUnit)]:
        assert isinstance(unit.norm, nn.BatchNorm2d)
        unit.conv, unit.norm = fuse_conv_bn_eval(unit.conv, unit.norm), nn.Identity()


class TowerBlock(nn.Module):
    """Two units. With `pooling`, the mean over the board of the first unit biases the second."""

    def __init__(self, channels: int, residual: bool, pooling: bool) -> None:
        super().__init__()
        self.first, self.second = ConvUnit(channels, channels, 3), ConvUnit(channels, channels, 3)
        self.residual = residual
        self.pooled = nn.Linear(channels, channels, bias=False) if pooling else None

    def forward(self, x: Tensor) -> Tensor:
        y = self.first(x)
        terms = [x] if self.residual else []
        if self.pooled:
            terms.append(self.pooled(y.mean((2, 3)))[..., None, None])
        result: Tensor = self.second(y, *terms)
        return result


class ConvTower(nn.Module):
    """A stem and its blocks. `features` are the inputs that belong to no square, such as komi."""

    def __init__(self, architecture: Architecture, planes: int, features: int) -> None:
        super().__init__()
        residual = architecture.architecture.endswith("res")
        channels, pooling = architecture.channels, architecture.pooling
        self.stem = ConvUnit(planes, channels, 3)
        self.features = nn.Linear(features, channels, bias=False) if features else None
        self.blocks = nn.Sequential(
            *(
                TowerBlock(channels, residual, pooling=pooling and index % 2 == 1)
                for index in range(architecture.blocks)
            )
        )

    def forward(self, planes: Tensor, features: Tensor | None) -> Tensor:
        terms = []
        if self.features and features is not None:
            terms.append(self.features(features.to(planes.dtype))[..., None, None])
        result: Tensor = self.blocks(self.stem(planes, *terms))
        return result.float()


def policy_head(architecture: Architecture, area: int, policy_size: int) -> nn.Module:
    if architecture.pooling:
        return _PooledPolicy(architecture.channels, *divmod(policy_size, area))
    layers = ConvUnit(architecture.channels, 2, 1), nn.Flatten(), nn.Linear(2 * area, policy_size)
    return nn.Sequential(*layers)


class _PooledPolicy(nn.Module):
    """Gives whole `planes` of logits with weights that all squares share, and then `others`."""

    def __init__(self, channels: int, planes: int, others: int) -> None:
        super().__init__()
        self.points = nn.Linear(channels, planes)
        self.passing = nn.Linear(channels, others) if others else None

    def forward(self, x: Tensor) -> Tensor:
        points = _by_point(x)
        logits: Tensor = self.points(points).transpose(1, 2).flatten(1)
        return torch.cat([logits, self.passing(points.mean(1))], dim=1) if self.passing else logits


class ValueOutputs(NamedTuple):
    """What the value head predicts for the side to move."""

    value: Tensor
    lead: Tensor | None = None
    ownership: Tensor | None = None


class ValueHead(nn.Module):
    """Predicts the value and, with auxiliary targets, the lead and the ownership.

    The lead is built on the ownership, and the value on the lead. A game has one result but an
    owner for every point, so a network learns the ownership first.
    """

    def __init__(self, architecture: Architecture, size: int) -> None:
        super().__init__()
        channels, self.lead_unit = architecture.channels, 2.0 * size
        width = _POOLED_VALUE_WIDTH if architecture.pooling else _VALUE_WIDTH
        summary = (
            [ConvUnit(channels, channels, 1), nn.AdaptiveAvgPool2d(1)]
            if architecture.pooling
            else [ConvUnit(channels, 1, 1)]
        )
        self.hidden = nn.Sequential(
            *summary,
            nn.Flatten(),
            nn.Linear(channels if architecture.pooling else size**2, width),
            nn.ReLU(),
        )
        self.outputs = nn.Linear(width, 3 if architecture.auxiliary else 1)
        self.ownership = nn.Linear(channels, 1) if architecture.auxiliary else None

    def forward(self, x: Tensor) -> ValueOutputs:
        outputs = self.outputs(self.hidden(x))
        if not self.ownership:
            return ValueOutputs(outputs[:, 0].tanh())
        ownership = self.ownership(_by_point(x)).squeeze(2).tanh()
        lead = ownership.sum(1) + self.lead_unit * outputs[:, 1]
        certainty = functional.softplus(outputs[:, 2])
        return ValueOutputs(
            (outputs[:, 0] + certainty * lead / self.lead_unit).tanh(), lead, ownership
        )


def _by_point(x: Tensor) -> Tensor:
    """Return [batch, points, channels], which costs nothing when channels are last in memory."""
    return x.flatten(2).transpose(1, 2)
