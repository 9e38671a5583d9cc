"""KataGo's heads and whole networks, for inference. `reader.py` fills them from a file."""

import torch
from torch import Tensor, nn

from goleague.selfplay.games.go.features.katago import SUPERKO_GLOBAL, KataGoEncoder
from goleague.selfplay.games.go.networks.katago.layers import (
    ConvNormAct,
    KataGoTrunk,
    pool,
    size_factor,
)
from goleague.selfplay.games.go.networks.katago.transformer import RootMeanSquareNorm
from goleague.selfplay.networks.network import LOWEST_LOGIT, Network, Prediction

_FLOAT16_DIVISOR = 8.0  # KataGo's own backends use the same.


class KataGoPolicyHead(nn.Module):
    """Gives a logit for each point by convolution, and one for the pass from pooled features."""

    def __init__(
        self, local: ConvNormAct, summary: ConvNormAct, points: nn.Conv2d, passing: nn.Module
    ) -> None:
        super().__init__()
        self.local, self.summary, self.points, self.passing = local, summary, points, passing

    def forward(self, x: Tensor) -> Tensor:
        """Return the logits of channel 0, the plain policy. Newer networks' others are not used."""
        pooled = pool(self.summary(x))
        points = self.points(self.local(x, pooled))[:, 0].flatten(1)
        return torch.cat([points, self.passing(pooled)[:, :1]], dim=1)


class KataGoValueHead(nn.Module):
    """Gives the value, the lead, the ownership and the chance of no result."""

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
        mean, s = x.mean((2, 3)), size_factor(x.shape[-1])
        hidden = self.hidden(torch.cat([mean, mean * s, mean * (s * s - 0.1)], dim=1))
        logits = self.result(hidden)
        logits[:, 2].add_(superko, alpha=LOWEST_LOGIT)  # Only simple ko can end in no result.
        win, loss, no_result = logits.softmax(1).unbind(1)
        lead = self.score(hidden)[:, 2] * self.lead_scale * (1 - no_result)
        return win - loss, lead, self.ownership(x).flatten(1).tanh(), no_result


class KataGoNet(Network):
    """One of KataGo's networks. It plays on a board of any size."""

    trunk: KataGoTrunk

    def __init__(
        self,
        encoder: KataGoEncoder,
        trunk: KataGoTrunk,
        policy: KataGoPolicyHead,
        value: KataGoValueHead,
    ) -> None:
        super().__init__()
        self.trunk, self.policy, self.value = trunk, policy, value
        self.encoder, self._is_shrunk = encoder, False

    def forward(self, planes: Tensor, features: Tensor) -> Prediction:
        x = self.trunk(planes, features).float()
        x = _FLOAT16_DIVISOR * x if self._is_shrunk else x
        return Prediction(self.policy(x), *self.value(x, features[:, SUPERKO_GLOBAL]))

    def shrink_activations(self) -> None:
        """As in KataGo, a trunk with an RMS norm stays as it is, since the norm would undo this."""
        if not any(isinstance(layer, RootMeanSquareNorm) for layer in self.trunk.modules()):
            self.trunk.divide_activations(_FLOAT16_DIVISOR)
            self._is_shrunk = True
