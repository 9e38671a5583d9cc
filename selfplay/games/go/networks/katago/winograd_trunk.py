"""The trunk of a KataGo network, rebuilt from our own CPU kernels."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn

from goleague.selfplay.core.jit import Array
from goleague.selfplay.games.go.networks.katago import layers
from goleague.selfplay.networks.cpu.layers import Convolution, Stem, as_tensor, padded, pool

_Step: TypeAlias = Callable[[Array], Array]


class WinogradTrunk(nn.Module):
    """Computes the same as a `KataGoTrunk`, with Winograd convolutions in float32 or int16."""

    def __init__(self, trunk: layers.KataGoTrunk, dtype: torch.dtype) -> None:
        super().__init__()
        *blocks, self.last = trunk.layers
        self._channels = trunk.planes.out_channels
        self._stem = Stem(trunk.planes, trunk.features)
        self._blocks = [_rebuilt(block, dtype) for block in blocks]

    def forward(self, planes: Tensor, features: Tensor) -> Tensor:
        x = self._stem(planes, features)
        for block in self._blocks:
            x = block(x)
        result: Tensor = self.last(as_tensor(x, self._channels))
        return result


def _rebuilt(block: Any, dtype: torch.dtype) -> _Step:
    """Return a function that computes one residual block: plain, pooling or nested."""
    norm, middle, *rest, last = block
    if isinstance(middle, layers.GlobalPooling):
        return _WinogradPoolingBlock(norm, middle, last, dtype)
    if isinstance(middle, layers.ConvNormAct):
        first = _WinogradUnit(norm, middle.conv.weight, dtype)
        second = _WinogradUnit(_norm_of(middle), last.weight, dtype)
        return lambda x: second(first(x), onto=x)
    *inner, last_norm = rest
    narrow, widen = (
        _WinogradUnit(norm, middle.weight, dtype),
        _WinogradUnit(last_norm, last.weight, dtype),
    )
    steps: list[_Step] = [narrow, *(_rebuilt(part, dtype) for part in inner)]

    def nested(x: Array) -> Array:
        y = x
        for step in steps:
            y = step(y)
        return widen(y, onto=x)

    return nested


def _norm_of(layer: layers.ConvNormAct) -> layers.NormAct:
    """Return the bias and the activation that follow the layer's convolution."""
    assert layer.conv.bias is not None
    return layers.NormAct(torch.ones_like(layer.conv.bias), layer.conv.bias, layer.activation)


class _WinogradUnit:
    """A norm, an activation and a convolution. torch does what the kernel cannot: Mish and 1×1."""

    def __init__(self, norm: layers.NormAct, weights: Tensor, dtype: torch.dtype) -> None:
        self._scale, self.shift = padded(norm.scale.flatten()), padded(norm.shift.flatten())[None]
        self._activation = norm.activation
        self._is_fused = weights.shape[2] == 3 and isinstance(norm.activation, nn.ReLU)
        self._convolution: Convolution | Tensor = (
            Convolution(weights, dtype, relu_scale=self._scale if self._is_fused else None)
            if weights.shape[2] == 3
            else torch.from_numpy(padded(weights.flatten(1).T, axes=2))
        )

    def __call__(self, x: Array, onto: Array | None = None, shift: Array | None = None) -> Array:
        shift = self.shift if shift is None else shift
        if not self._is_fused:
            x, shift = _activated(x, 0, self._scale, shift, self._activation).numpy(), None
        if isinstance(self._convolution, Convolution):
            return self._convolution(x, onto, shift)
        y = (torch.from_numpy(x) @ self._convolution).numpy()
        return y if onto is None else np.add(onto, y, out=onto)


class _WinogradPoolingBlock:
    """A global pooling block. One convolution gives its local and pooled channels side by side."""

    def __init__(
        self,
        norm: layers.NormAct,
        pooling: layers.GlobalPooling,
        last: nn.Conv2d,
        dtype: torch.dtype,
    ) -> None:
        local, summary = pooling.local, pooling.summary
        assert local.pooled and summary.conv.bias is not None
        both = torch.cat([torch.from_numpy(padded(local.conv.weight)), summary.conv.weight])
        self._first = _WinogradUnit(norm, both, dtype)
        self._second = _WinogradUnit(_norm_of(local), last.weight, dtype)
        self._shift, self._activation = padded(summary.conv.bias), summary.activation
        by_statistic = local.pooled.weight.unflatten(1, (3, -1)).permute(2, 0, 1)
        self._of_mean, self._of_sized_mean, self._of_peak = (
            padded(by_statistic, 2).transpose(2, 0, 1).copy()
        )

    def __call__(self, x: Array) -> Array:
        y, first = self._first(x), self._second.shift.shape[1]
        if isinstance(self._activation, nn.ReLU):
            means, peaks = pool(y, first, self._shift)
        else:
            ones = np.ones_like(self._shift)
            means, peaks = pool(
                _activated(y, first, ones, self._shift[None], self._activation).numpy()
            )
        of_mean = self._of_mean + layers.size_factor(x.shape[1]) * self._of_sized_mean
        shift = self._second.shift + means @ of_mean + peaks @ self._of_peak
        return self._second(y, onto=x, shift=shift)


def _activated(
    x: Array, first: int, scale: Array, shift: Array, activation: layers.Activation
) -> Tensor:
    parts = shift[:, None, None], x[..., first : first + len(scale)], scale
    return activation(torch.addcmul(*map(torch.from_numpy, parts)))
