"""The rows of the batch that stacked networks share."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from goleague.selfplay.core.jit import Array
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.networks.stack import NetworkStack

MOST_PADDING = 4 / 3
"""A launch keeps its length until that is this many times what is needed."""

_LARGEST_TILE = 16


class Tiles:
    """A fixed number of tiles of equal size, each of which is a few rows for one network.

    Which network has which tile is data on the device, so that may change under a CUDA graph.
    `demands` are the leaves that each network is expected to get in a round.
    """

    def __init__(self, stack: NetworkStack, demands: Array, points: int, call_bytes: int) -> None:
        self.stack, self.config = stack, stack.config
        self.size = int(np.clip(demands.mean() / 2, 1, _LARGEST_TILE))
        self.checked: set[int] = set()  # The networks whose answers here are known to be right.
        count = self._needed(demands).sum() * 9 // 8
        self._places = torch.zeros(count, dtype=torch.int64, device=stack.device)
        self._per_call = max(1, call_bytes // stack.working_bytes(self.size * points))

    def suit(self, demands: Array) -> bool:
        needed = int(self._needed(demands).sum())
        return needed <= len(self._places) <= MOST_PADDING * needed

    def assign(self, backends: list[Backend], demands: Array) -> list[int]:
        """Share out all the tiles, in the networks' order. Return how many rows each one gets."""
        ends = self._needed(demands).cumsum()
        counts = np.diff(ends * len(self._places) // ends[-1], prepend=0)
        self._places.copy_(torch.from_numpy(np.repeat(self.stack.hold(backends), counts)))
        return [self.size * count for count in counts.tolist()]

    def calls(self, start: int) -> Iterator[tuple[slice, Tensor]]:
        """Yield the rows of each call, and the places in the stack of their tiles' networks."""
        for places in self._places.split(self._per_call):
            yield slice(start, start := start + self.size * len(places)), places

    def _needed(self, demands: Array) -> Array:
        return np.maximum(1, np.ceil(demands / self.size)).astype(np.int64)
