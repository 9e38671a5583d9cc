"""The towers and heads that our own networks are made of."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval

from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Array
from goleague.selfplay.networks.architecture import Architecture
from goleague.selfplay.networks.policy_terms import PolicyTerms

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


def policy_head(architecture: Architecture, game: Game) -> nn.Module:
    area, policy_size = game.size**2, game.policy_size
    if (targets := game.policy_targets) is not None:
        if architecture.pooling and (groups := game.policy_groups) is not None:
            return GroupedPolicy(architecture.channels, PolicyTerms(area, targets, groups))
        return _MovePolicy(architecture, area, targets)
    if architecture.pooling:
        return _PooledPolicy(architecture.channels, *divmod(policy_size, area))
    return dense_policy(architecture.channels, area, policy_size)


def dense_policy(channels: int, area: int, policy_size: int) -> nn.Module:
    """Return AlphaGo Zero's head, in which each logit has a weight for each square."""
    return nn.Sequential(ConvUnit(channels, 2, 1), nn.Flatten(), nn.Linear(2 * area, policy_size))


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


class _MovePolicy(nn.Module):
    """Gives planes of logits by origin, as AlphaZero's head for chess and shogi does.

    With `pooling`, each logit also gets a term from its move's target. A shallow tower could not
    carry what stands there back to the origin.
    """

    def __init__(self, architecture: Architecture, area: int, targets: Array) -> None:
        super().__init__()
        channels, planes = architecture.channels, len(targets) // area
        self.hidden = nn.Identity() if architecture.pooling else ConvUnit(channels, channels, 3)
        self.origins = nn.Linear(channels, planes)
        self.targets = nn.Linear(channels, planes, bias=False) if architecture.pooling else None
        at_targets = targets * planes + np.arange(len(targets)) // area
        self.register_buffer("at_targets", torch.tensor(at_targets, device="cpu"), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        points = _by_point(self.hidden(x))
        logits: Tensor = self.origins(points).transpose(1, 2).flatten(1)
        if self.targets:
            logits = logits + self.targets(points).flatten(1).index_select(1, self.at_targets)
        return logits


class GroupedPolicy(nn.Module):
    """Gives the terms that `logits` adds up, for a game whose policy has very many planes."""

    def __init__(self, channels: int, logits: PolicyTerms) -> None:
        super().__init__()
        self.terms, self.logits = nn.Linear(channels, logits.per_square), logits

    def forward(self, x: Tensor) -> Tensor:
        terms: Tensor = self.terms(_by_point(x)).flatten(1)
        return terms


class ValueOutputs(NamedTuple):
    """What the value head predicts for the side to move."""

    value: Tensor
    lead: Tensor | None = None
    ownership: Tensor | None = None
    draw: Tensor | None = None


class ValueHead(nn.Module):
    """Predicts the value and, with auxiliary targets, the lead and any ownership.

    The lead is built on the ownership, and the value on the lead. A game has one result but an
    owner for every point, so a network learns the ownership first. In a game that has many draws,
    the value is shared out among the games that are not drawn.
    """

    def __init__(self, architecture: Architecture, game: Game) -> None:
        super().__init__()
        channels, self.lead_unit = architecture.channels, lead_unit(game)
        width = _POOLED_VALUE_WIDTH if architecture.pooling else _VALUE_WIDTH
        summary = (
            [ConvUnit(channels, channels, 1), nn.AdaptiveAvgPool2d(1)]
            if architecture.pooling
            else [ConvUnit(channels, 1, 1)]
        )
        self.hidden = nn.Sequential(
            *summary,
            nn.Flatten(),
            nn.Linear(channels if architecture.pooling else game.size**2, width),
            nn.ReLU(),
        )
        self.has_lead = architecture.auxiliary
        self.outputs = nn.Linear(width, 3 if self.has_lead else 1)
        self.ownership = nn.Linear(channels, 1) if self.has_lead and game.has_margin else None
        self.draw = nn.Linear(width, 1) if game.has_draws else None

    def forward(self, x: Tensor) -> ValueOutputs:
        hidden = self.hidden(x)
        outputs = self.outputs(hidden)
        logit, lead, ownership = outputs[:, 0], None, None
        if self.has_lead:
            lead = self.lead_unit * outputs[:, 1]
            if self.ownership:
                ownership = self.ownership(_by_point(x)).squeeze(2).tanh()
                lead = ownership.sum(1) + lead
            logit = logit + functional.softplus(outputs[:, 2]) * lead / self.lead_unit
        if not self.draw:
            return ValueOutputs(logit.tanh(), lead, ownership)
        draw = self.draw(hidden)[:, 0].sigmoid()
        return ValueOutputs((1 - draw) * logit.tanh(), lead, ownership, draw)


def lead_unit(game: Game) -> float:
    """Return the size of a large lead, in points or in pawns."""
    return 2.0 * game.size if game.has_margin else game.search_constants.margin_scale


def _by_point(x: Tensor) -> Tensor:
    """Return [batch, points, channels], which costs nothing when channels are last in memory."""
    return x.flatten(2).transpose(1, 2)
