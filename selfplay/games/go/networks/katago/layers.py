"""The layers of KataGo's trunks as torch modules, for inference."""

from collections.abc import Callable
from typing import TypeAlias

import torch
from torch import Tensor, nn

Activation: TypeAlias = Callable[[Tensor], Tensor]
"""An activation works in place."""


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
        result: Tensor = self.local(x, pool(self.summary(x)))
        return result


class KataGoTrunk(nn.Module):
    """A first convolution, biased by the global features, and the residual blocks after it."""

    def __init__(self, planes: nn.Conv2d, features: nn.Linear, layers: list[nn.Module]) -> None:
        super().__init__()
        self.planes, self.features, self.layers = planes, features, nn.Sequential(*layers)

    def forward(self, planes: Tensor, features: Tensor) -> Tensor:
        x = self.planes(planes)
        x += self.features(features.to(x.dtype))[:, :, None, None]
        result: Tensor = self.layers(x)
        return result

    def divide_activations(self, divisor: float) -> None:
        """Make all that the trunk computes that many times smaller. This changes its weights."""
        self.planes.weight.div_(divisor)
        self.features.weight.div_(divisor)
        for layer in list(self.modules()):
            if isinstance(layer, NormAct | ConvNormAct):
                shift = layer.shift if isinstance(layer, NormAct) else layer.conv.bias
                assert shift is not None
                shift.div_(divisor)
                if isinstance(layer.activation, nn.Mish | nn.SiLU):
                    layer.activation = _ScaledActivation(layer.activation, divisor)


class _ScaledActivation(nn.Module):
    """Mish or SiLU for numbers that are `divisor` times too small. ReLU needs no such form."""

    def __init__(self, activation: nn.Mish | nn.SiLU, divisor: float) -> None:
        super().__init__()
        self._is_mish, self._divisor = isinstance(activation, nn.Mish), divisor

    def forward(self, x: Tensor) -> Tensor:
        full = self._divisor * x
        return x.mul_(nn.functional.softplus(full).tanh_() if self._is_mish else full.sigmoid_())


def size_factor(size: int) -> float:
    """Return the number by which KataGo's pooling tells a network the size of the board."""
    return (size - 14) / 10


def pool(x: Tensor) -> Tensor:
    """Return each channel's mean, its mean times `size_factor`, and its maximum."""
    wide = x.float()  # On a CPU, reductions in 16 bits are ten times slower.
    mean = wide.mean((2, 3))
    return torch.cat([mean, mean * size_factor(x.shape[-1]), wide.amax((2, 3))], dim=1).to(x.dtype)
