"""Which rows of the batch each network gets for a period, and which networks run together."""

import math
import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Array
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.networks.stack import NetworkStack, shape_of, weight_bytes
from goleague.selfplay.search.capacity import Capacity
from goleague.selfplay.search.device_layout import BATCH_RANGE, BATCH_ROWS_PER_SLOT, device_encoders
from goleague.selfplay.search.gpu.speedups import Speedup
from goleague.selfplay.search.gpu.tiles import MOST_PADDING, Tiles

_FEWEST_STACKED = 8  # Fewer networks have batches that are large enough for cuDNN.
_SHORTEST_RANGE = 8
_LEAST_SERVED = 7 / 8  # A range keeps its length while that is this share of what is needed.


@dataclass(frozen=True)
class Launch:
    """Consecutive rows for one network, or for a stack. Equal launches queue the same kernels."""

    runner: Backend | Tiles
    encoding: int
    rows: slice
    ranges: dict[int, slice] = field(compare=False)
    """The rows of each network."""

    @property
    def is_stacked(self) -> bool:
        return isinstance(self.runner, Tiles)

    @property
    def can_be_captured(self) -> bool:
        """A user's module may wait for the device, or do in Python what a graph would leave out."""
        return isinstance(self.runner, Tiles) or self.runner.module is not None


class BatchPlan:
    """Keeps the launches as they are for as long as it can, since a change needs a new graph.

    Stacks may take an eighth of the device's share for their weights, and as much for a call.
    """

    def __init__(
        self, game: Game, capacity: Capacity, backends: Callable[[int], Backend], stacking: Speedup
    ) -> None:
        self.launches: list[Launch] = []
        self.ranges: Array = np.zeros(0, BATCH_RANGE)
        self._backends, self._stacking = backends, stacking
        self._games, self._points = capacity.games, game.size**2
        self._stack_bytes = (capacity.device_bytes or sys.maxsize) // 8
        self._encodings = {type(encoder): n for n, encoder in enumerate(device_encoders(game))}
        self._tiles: dict[str, Tiles] = {}  # By the shape of their networks.

    def update(self, demands: dict[int, float]) -> None:
        """`demands` are the leaves that each network in play is expected to get in a round."""
        lengths = {launch.runner: launch.rows.stop - launch.rows.start for launch in self.launches}
        self.launches, before, self._tiles = [], self._tiles, {}
        if self._stacking.is_on:
            with self._stacking.guard():
                self._add_stacks(demands, before)
        self._add_others(demands, lengths)
        if self.launches[-1].rows.stop > BATCH_ROWS_PER_SLOT * self._games:
            self.launches = []
            self._add_others(demands, {})
        ranges = [
            (network, launch.encoding, rows.start, rows.stop - rows.start)
            for launch in self.launches
            for network, rows in launch.ranges.items()
        ]
        self.ranges = np.array(ranges, BATCH_RANGE)

    def _add_stacks(self, demands: dict[int, float], before: dict[str, Tiles]) -> None:
        by_shape = defaultdict(list)
        for network in demands:
            by_shape[shape_of(self._backends(network))].append(network)
        groups = {s: group for s, group in by_shape.items() if s and len(group) >= _FEWEST_STACKED}
        for shape, group in groups.items():
            example, tiles = self._backends(group[0]), before.get(shape)
            most = self._stack_bytes // len(groups) // weight_bytes(example)
            if len(networks := group[:most]) < _FEWEST_STACKED:
                continue
            wanted = np.array([demands[network] for network in networks])
            if tiles and len(networks) <= tiles.stack.room <= most:
                stack = tiles.stack
            else:
                stack, tiles = NetworkStack(example, min(most, 2 * len(networks))), None
            if not (tiles and tiles.suit(wanted)):
                # New tiles run other kernels, so two of the networks are checked again.
                checked = tiles.checked - {networks[0], networks[-1]} if tiles else set()
                tiles = Tiles(stack, wanted, self._points, self._stack_bytes)
                tiles.checked = checked
            lengths = tiles.assign(list(map(self._backends, networks)), wanted)
            self._add(tiles, dict(zip(networks, lengths, strict=True)))
            self._tiles[shape] = tiles

    def _add_others(self, demands: dict[int, float], lengths: dict[Backend | Tiles, int]) -> None:
        stacked = {network for launch in self.launches for network in launch.ranges}
        shortest = max(1, min(_SHORTEST_RANGE, self._games // len(demands)))
        for network in sorted(demands.keys() - stacked):
            backend, needed = self._backends(network), max(shortest, math.ceil(demands[network]))
            length = lengths.get(backend, 0)
            suits = _LEAST_SERVED * needed <= length <= MOST_PADDING * needed
            self._add(backend, {network: length if suits else _round_up(needed)})

    def _add(self, runner: Backend | Tiles, lengths: dict[int, int]) -> None:
        start = end = self.launches[-1].rows.stop if self.launches else 0
        ranges = {}
        for network, length in lengths.items():
            ranges[network], end = slice(end, end + length), end + length
        encoding = self._encodings[type(self._backends(min(lengths)).encoder)]
        self.launches.append(Launch(runner, encoding, slice(start, end), ranges))


def _round_up(count: int) -> int:
    """Round to three significant bits, since cuDNN plans anew for every size of batch."""
    step = 1 << max(0, count.bit_length() - 3)
    return step * math.ceil(count / step)
