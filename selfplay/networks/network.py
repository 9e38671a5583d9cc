"""The one interface between search and a network of any kind."""

import copy
from collections.abc import Callable
from typing import NamedTuple, Protocol, TypeAlias

import torch
from torch import Tensor, nn

from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.core.jit import Array

LOWEST_LOGIT, HIGHEST_VALUE = -1e4, 1.01


class Encoder(Protocol):
    """Turns positions into a network's inputs."""

    name: str

    def __call__(self, positions: Array, symmetry: Array) -> tuple[Array, ...]:
        """Planes [batch, channel, row, column] seen through each row's symmetry, then the rest."""


class Prediction(NamedTuple):
    """Everything is from the side of the player to move."""

    policy: Tensor  # [batch, moves] logits, pass last.
    value: Tensor  # [batch] in [-1, 1].
    lead: Tensor | None = None  # [batch] in points, komi included.
    ownership: Tensor | None = None  # [batch, points] in [-1, 1].
    no_result: Tensor | None = None  # [batch]: the chance of a game with no end.


class BackendConfig(NamedTuple):
    """One way to run a network."""

    dtype: torch.dtype
    layout: torch.memory_format
    winograd: bool = False  # On a CPU, with the trunk rebuilt from our own kernels.

    @property
    def growth(self) -> float:
        """The memory that it needs, beside float32 weights. Winograd makes 49 cells of 9."""
        return self.dtype.itemsize / 4 * 49 / 9 if self.winograd else 1


Forward: TypeAlias = Callable[..., Prediction]


class Network(nn.Module):
    """Takes its encoder's arrays as tensors and returns a `Prediction`."""

    encoder: Encoder
    board_size: int | None = None  # None: any size.
    _komi: float | None = None  # Of one that was trained with a single komi, and cannot see it.
    trunk: nn.Module  # Nearly all the arithmetic. The heads stay in float32.

    def _require_size(self, size: int) -> None:
        if self.board_size not in (None, size):
            own = self.board_size
            raise PlayerError(
                f"it plays on {own}×{own}, not {size}×{size}. Use it with --size {own}."
            )

    def _nbytes(self, method: BackendConfig) -> int:
        return round(method.growth * sum(weights.nbytes for weights in self.parameters()))

    def _prepared(self, device: torch.device, method: BackendConfig) -> Forward:
        """A version for inference only. This network keeps its float32 weights."""
        twin = copy.deepcopy(self).eval().requires_grad_(False)
        dtype, layout, winograd = method
        twin._fold()
        if winograd:
            twin.trunk, dtype = twin._rebuilt_trunk(dtype), torch.float32
        twin.trunk.to(dtype)
        twin.to(device, memory_format=layout)  # type: ignore[call-overload]
        return lambda planes, *rest: twin(planes.to(dtype).contiguous(memory_format=layout), *rest)

    def _fold(self) -> None:
        """Merge whatever layers can be merged once training is over."""

    @property
    def _has_kernels(self) -> bool:
        """Whether there is a `_rebuilt_trunk`."""
        return False

    def _rebuilt_trunk(self, dtype: torch.dtype) -> nn.Module:
        raise NotImplementedError
