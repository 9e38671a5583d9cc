"""The one interface between search and a network of any kind."""

import copy
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import torch
from torch import Tensor, nn

from goleague.selfplay.core.encoder import Encoder
from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.core.game import DEFAULT_GAME, Game
from goleague.selfplay.networks.policy_terms import PolicyTerms

LOWEST_LOGIT, HIGHEST_VALUE = -1e4, 1.01


class Prediction(NamedTuple):
    """A network's outputs, all for the side to move."""

    policy: Tensor  # [batch, policy_size] logits.
    value: Tensor  # [batch] in [-1, 1].
    lead: Tensor | None = None  # [batch] in points, komi included.
    ownership: Tensor | None = None  # [batch, points] in [-1, 1].
    no_result: Tensor | None = None  # [batch]: the chance of a game with no end.
    draw: Tensor | None = None  # [batch]: the chance of a draw. The value is wins less losses.


class BackendConfig(NamedTuple):
    """One way to run a network."""

    dtype: torch.dtype
    layout: torch.memory_format
    winograd: bool = False  # It runs on our own CPU kernels, and not in torch.

    @property
    def growth(self) -> float:
        """It needs this many times the memory of float32 weights. Winograd makes 49 cells of 9."""
        return self.dtype.itemsize / 4 * 49 / 9 if self.winograd else 1


Forward: TypeAlias = Callable[..., Prediction]


class Network(nn.Module):
    """Takes its encoder's arrays as tensors and returns a `Prediction`."""

    encoder: Encoder
    trunk: nn.Module  # This has nearly all the arithmetic. The heads stay in float32.
    game_name: str = DEFAULT_GAME
    board_size: int | None = None  # None means that it plays on any size.
    fixed_rules: Mapping[str, Any] = {}  # It was trained with these, and has no input for them.
    structure: Hashable = None  # Networks with the same one differ only in their weights.
    runs_in_torch: bool = True  # If not, it chooses its own arithmetic.
    is_exact_without_search: bool = False  # At one visit it keeps float32, to play known games.
    file_bytes: int = 0  # This stands for the size of weights that torch does not see.

    def require_game(self, game: Game) -> None:
        if self.game_name != game.name:
            raise PlayerError(
                f"it plays {self.game_name}, not {game.name}.",
                f"Use it with --game {self.game_name}.",
            )
        if (own := self.board_size) not in (None, game.size):
            raise PlayerError(
                f"it plays on {own}×{own}, not {game.size}×{game.size}.",
                f"Use it with --size {own}.",
            )

    @property
    def policy_terms(self) -> PolicyTerms | None:
        """If it has these, `for_tracing` gives their terms in place of the policy."""
        return None

    @property
    def variety(self) -> str:
        """Networks of one variety run equally fast if their weights have the same shapes."""
        return type(self).__name__

    def weight_shapes(self) -> tuple[tuple[int, ...], ...]:
        shapes = tuple(weights.shape for weights in self.parameters())
        return shapes or ((int(float(f"{self.file_bytes / 4:.2g}")),),)

    def memory_bytes(self, method: BackendConfig) -> int:
        nbytes = sum(weights.nbytes for weights in self.parameters()) or self.file_bytes
        return round(method.growth * nbytes)

    def require_own_weights(self, game: Game) -> None:
        """Raise PlayerError if it shares its weights with another checkpoint's network."""

    def for_inference(self, device: torch.device, method: BackendConfig) -> Forward:
        """Return a copy for inference only. This network keeps its float32 weights."""
        network = copy.deepcopy(self).eval().requires_grad_(False)
        dtype, layout, _ = method
        network.fold_layers()
        if dtype == torch.float16:
            network.shrink_activations()
        network.trunk.to(dtype)
        network.to(device, memory_format=layout)  # type: ignore[call-overload]
        return _WithInputType(network, dtype, layout)

    def fold_layers(self) -> None:
        """Merge whatever layers can be merged once training is over."""

    def shrink_activations(self) -> None:
        """Give the same outputs from smaller numbers in the trunk, since float16 ends at 65,504."""

    def for_tracing(self, inputs: Sequence[Tensor]) -> Forward:
        """Return a function that treats each position alone, as it does these, on the CPU."""
        return self


class _WithInputType(nn.Module):
    """Gives a network its planes in the type and the layout of its trunk."""

    def __init__(self, network: Network, dtype: torch.dtype, layout: torch.memory_format) -> None:
        super().__init__()
        self.network, self._dtype, self._layout = network, dtype, layout

    def forward(self, planes: Tensor, *rest: Tensor) -> Prediction:
        planes = planes.to(self._dtype).contiguous(memory_format=self._layout)
        prediction: Prediction = self.network(planes, *rest)
        return prediction
