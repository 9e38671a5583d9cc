"""The tower of our own networks, rebuilt from our own CPU kernels."""

from typing import cast

import torch
from torch import Tensor, nn

from goleague.selfplay.core.jit import Array
from goleague.selfplay.networks import layers
from goleague.selfplay.networks.cpu.layers import Convolution, Stem, as_tensor, padded, pool


class WinogradTower(nn.Module):
    """Computes the same as a `layers.ConvTower` whose units are folded, in float32 or int16."""

    def __init__(self, tower: layers.ConvTower, dtype: torch.dtype) -> None:
        super().__init__()
        self._channels = tower.stem.conv.out_channels
        self._stem = Stem(tower.stem.conv, tower.features, ends_in_relu=True)
        self._blocks = [
            _WinogradBlock(cast(layers.TowerBlock, block), dtype) for block in tower.blocks
        ]

    def forward(self, planes: Tensor, features: Tensor | None) -> Tensor:
        x = self._stem(planes, features)
        for block in self._blocks:
            x = block(x)
        return as_tensor(x, self._channels)


class _WinogradBlock:
    """Computes the same as a `layers.TowerBlock`."""

    def __init__(self, block: layers.TowerBlock, dtype: torch.dtype) -> None:
        self._first, self._second = (
            Convolution(unit.conv.weight, dtype, bias=unit.conv.bias, ends_in_relu=True)
            for unit in (block.first, block.second)
        )
        self._is_residual = block.residual
        self._pooled = padded(block.pooled.weight, axes=2).T if block.pooled else None

    def __call__(self, x: Array) -> Array:
        y, bias = self._first(x), self._second.bias
        if self._pooled is not None:
            bias = bias + pool(y)[0] @ self._pooled
        return self._second(y, onto=x if self._is_residual else None, bias=bias)
