"""KataGo's architecture as torch modules, for inference. `reader.py` fills them from a file."""

import math
from collections.abc import Callable
from typing import TypeAlias

import torch
from torch import Tensor, nn

from goleague.selfplay.networks.katago.inputs import SUPERKO_GLOBAL, KataGoEncoder
from goleague.selfplay.networks.network import Network, Prediction

Activation: TypeAlias = Callable[[Tensor], Tensor]
"""Works in place."""


class NormAct(nn.Module):
    """A fixed affine map per channel, then an activation."""

    scale: Tensor
    shift: Tensor

    def __init__(self, scale: Tensor, shift: Tensor, activation: Activation) -> None:
        super().__init__()
        self.register_buffer("scale", scale.view(-1, 1, 1))
        self.register_buffer("shift", shift.view(-1, 1, 1))
        self.activation = activation

    def forward(self, x: Tensor) -> Tensor:
        return self.activation(torch.addcmul(self.shift, x, self.scale))


class ConvNormAct(nn.Module):
    """A convolution with the norm that follows it folded into its weights.

    With `pooled`, a linear map of pooled features is added to every point before the norm.
    """

    def __init__(self, conv: nn.Conv2d, norm: NormAct, pooled: nn.Linear | None = None) -> None:
        super().__init__()
        conv.weight.mul_(norm.scale.view(-1, 1, 1, 1))
        conv.bias = nn.Parameter(norm.shift.flatten(), requires_grad=False)
        if pooled is not None:
            pooled.weight.mul_(norm.scale.view(-1, 1))
        self.conv, self.pooled, self.activation = conv, pooled, norm.activation

    def forward(self, x: Tensor, pooled: Tensor | None = None) -> Tensor:
        x = self.conv(x)
        if self.pooled is not None:
            x += self.pooled(pooled)[:, :, None, None]
        return self.activation(x)


class Residual(nn.Sequential):
    """Layers in a row, with a skip connection around them."""

    def forward(self, x: Tensor) -> Tensor:
        branch = x
        for layer in self:
            branch = layer(branch)
        return branch.add_(x)


class GlobalPooling(nn.Module):
    """A convolution that also sees a summary of the whole board."""

    def __init__(self, local: ConvNormAct, summary: ConvNormAct) -> None:
        super().__init__()
        self.local, self.summary = local, summary

    def forward(self, x: Tensor) -> Tensor:
        result: Tensor = self.local(x, _pool(self.summary(x)))
        return result


class Trunk(nn.Module):
    def __init__(self, planes: nn.Conv2d, features: nn.Linear, layers: list[nn.Module]) -> None:
        super().__init__()
        self.planes, self.features, self.layers = planes, features, nn.Sequential(*layers)

    def forward(self, planes: Tensor, features: Tensor) -> Tensor:
        x = self.planes(planes)
        x += self.features(features.to(x.dtype))[:, :, None, None]
        result: Tensor = self.layers(x)
        return result


class PolicyHead(nn.Module):
    def __init__(
        self, local: ConvNormAct, summary: ConvNormAct, points: nn.Conv2d, passing: nn.Module
    ) -> None:
        super().__init__()
        self.local, self.summary, self.points, self.passing = local, summary, points, passing

    def forward(self, x: Tensor) -> Tensor:
        """Channel 0 is the plain policy. Newer networks have others, which play no part here."""
        pooled = _pool(self.summary(x))
        points = self.points(self.local(x, pooled))[:, 0].flatten(1)
        return torch.cat([points, self.passing(pooled)[:, :1]], dim=1)


class ValueHead(nn.Module):
    def __init__(
        self,
        local: ConvNormAct,
        hidden: nn.Module,
        result: nn.Linear,
        score: nn.Linear,
        ownership: nn.Conv2d,
        lead_scale: float,
    ) -> None:
        super().__init__()
        self.local, self.hidden, self.result, self.score = local, hidden, result, score
        self.ownership, self.lead_scale = ownership, lead_scale

    def forward(self, x: Tensor, superko: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        x = self.local(x)
        mean, s = x.mean((2, 3)), _size_factor(x)
        hidden = self.hidden(torch.cat([mean, mean * s, mean * (s * s - 0.1)], dim=1))
        logits = self.result(hidden)
        logits[:, 2].masked_fill_(superko, -math.inf)  # Only simple ko can end in no result.
        win, loss, no_result = logits.softmax(1).unbind(1)
        lead = self.score(hidden)[:, 2] * self.lead_scale * (1 - no_result)
        return win - loss, lead, self.ownership(x).flatten(1).tanh(), no_result


class KataGoNet(Network):
    def __init__(self, trunk: Trunk, policy: PolicyHead, value: ValueHead) -> None:
        super().__init__()
        self.trunk, self.policy, self.value = trunk, policy, value
        self.encoder = KataGoEncoder()

    def forward(self, planes: Tensor, features: Tensor) -> Prediction:
        x = self.trunk(planes, features).float()
        return Prediction(self.policy(x), *self.value(x, features[:, SUPERKO_GLOBAL] > 0))


def _size_factor(x: Tensor) -> float:
    return (x.shape[-1] - 14) / 10


def _pool(x: Tensor) -> Tensor:
    wide = x.float()  # On a CPU, reductions in 16 bits are ten times slower.
    mean = wide.mean((2, 3))
    return torch.cat([mean, mean * _size_factor(x), wide.amax((2, 3))], dim=1).to(x.dtype)
