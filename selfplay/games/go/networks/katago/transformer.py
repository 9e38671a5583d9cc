"""The layers of KataGo's transformers, for inference. Each point of the board is a token."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from goleague.selfplay.games.go.networks.katago.layers import Residual
from goleague.selfplay.games.go.rules.ruleset import MAX_SIZE


class RootMeanSquareNorm(nn.Module):
    """Divides by the root mean square over some axes."""

    def __init__(self, axes: tuple[int, ...], epsilon: float) -> None:
        super().__init__()
        self.axes, self.epsilon = axes, epsilon

    def forward(self, x: Tensor) -> Tensor:
        mean_square = x.float().square().mean(self.axes, keepdim=True)  # float16 would overflow.
        return x * (mean_square + self.epsilon).rsqrt().to(x.dtype)


class TransformerBlock(Residual):
    """A residual block whose layers take [batch, rows, columns, channels]."""

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.permute(0, 2, 3, 1).contiguous()).permute(0, 3, 1, 2)


class SwiGLU(nn.Module):
    """A feed-forward layer whose hidden units are each multiplied by a gate."""

    def __init__(self, hidden: nn.Linear, gate: nn.Linear, output: nn.Linear) -> None:
        super().__init__()
        self.hidden, self.gate, self.output = hidden, gate, output

    def forward(self, x: Tensor) -> Tensor:
        hidden = functional.silu(self.hidden(x), inplace=True).mul_(self.gate(x))
        result: Tensor = self.output(hidden)
        return result


class RotaryEmbedding(nn.Module):
    """Turns each pair of a head's channels by an angle that grows along the rows and columns."""

    cosines: Tensor
    sines: Tensor

    def __init__(self, frequencies: Tensor) -> None:
        """`frequencies` is [key heads, pairs, 2], in radians for a column and for a row."""
        super().__init__()
        steps = torch.arange(MAX_SIZE, dtype=torch.float32)
        rows, columns = torch.cartesian_prod(steps, steps).T[:, :, None, None]
        angles = columns * frequencies[..., 0] + rows * frequencies[..., 1]
        # In 16 bits, these keep their accuracy, and large angles would not.
        self.register_buffer("cosines", angles.cos())
        self.register_buffer("sines", angles.sin())

    def forward(self, x: Tensor) -> Tensor:
        """`x` is [batch, rows, columns, key heads, heads for each, channels]."""
        size = x.shape[1]
        cos, sin = (
            table.unflatten(0, (MAX_SIZE, MAX_SIZE))[:size, :size, :, None]
            for table in (self.cosines, self.sines)
        )
        even, odd = x[..., 0::2], x[..., 1::2]
        # Queries and keys get the same new order of channels, which leaves their products alone.
        return torch.cat([even * cos - odd * sin, even * sin + odd * cos], dim=-1)


def fixed_frequencies(pairs: int, theta: float) -> Tensor:
    """Return frequencies for every head: half of the pairs follow the row, and half the column."""
    half = pairs // 2
    series = theta ** (-2 * torch.arange(pairs - half) / pairs)
    frequencies = torch.zeros(1, pairs, 2)
    frequencies[0, :half, 1], frequencies[0, half:, 0] = series[:half], series
    return frequencies


class Attention(nn.Module):
    """Attention among all points. Neighbouring heads may share their keys and values."""

    def __init__(
        self,
        heads: int,
        key_heads: int,
        projections: tuple[nn.Linear, nn.Linear, nn.Linear, nn.Linear],
        embedding: nn.Module,
    ) -> None:
        super().__init__()
        self.query, self.key, self.value, self.output = projections
        self.key_heads, self.group, self.embedding = key_heads, heads // key_heads, embedding

    def forward(self, x: Tensor) -> Tensor:
        query = self.embedding(self.query(x).unflatten(3, (self.key_heads, self.group, -1)))
        key = self.embedding(self.key(x).unflatten(3, (self.key_heads, 1, -1)))
        value = self.value(x).unflatten(3, (self.key_heads, 1, -1))
        # The queries of all heads that share a key head make one long sequence.
        sequences = (part.movedim(3, 1).flatten(2, 4) for part in (query, key, value))
        mixed = functional.scaled_dot_product_attention(*sequences)
        by_point = mixed.unflatten(2, (*x.shape[1:3], self.group)).movedim(1, 3)
        result: Tensor = self.output(by_point.flatten(3))
        return result
