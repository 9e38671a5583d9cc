"""Choose the games whose leaves make the next batch."""

import math
from collections.abc import Callable

import numpy as np

from goleague.selfplay.core.jit import Array
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.search.buffers import FIRST_NETWORK

_AGEING_ROUNDS = 16  # A game that has waited this many rounds counts as two.
_CACHED_BYTES = 8 << 20  # The networks of one batch have at most this much in weights.
_LONGEST_TURN = 16  # In rounds.


class NetworkQueues:
    """Serves the network with the longest queue, and in it the games that have waited most.

    In a large pool every queue is short. Compiled networks of one shape then share a batch, and
    keep their turn for some rounds, so that their weights stay in the CPU's cache.
    """

    def __init__(
        self, waits_for: Array, batch_size: int, evaluators: Callable[[int], object]
    ) -> None:
        self._waits_for, self._batch_size, self._evaluators = waits_for, batch_size, evaluators
        self._waited = np.zeros(len(waits_for))
        self._turn: Array = np.zeros((0, 1), waits_for.dtype)
        """The networks whose turn it is, in a column."""
        self._rounds_left, self._fewest_rows = 0, 0

    def next_rows(self) -> Array:
        """Return slots that wait for networks. Those of one network are side by side."""
        self._waited += self._waits_for >= FIRST_NETWORK
        self._rounds_left -= 1
        rows: Array = np.nonzero(self._waits_for == self._turn)[1]
        if self._rounds_left <= 0 or len(rows) < self._fewest_rows:
            self._begin_turn()
            rows = np.nonzero(self._waits_for == self._turn)[1]
        if len(rows) > self._batch_size:
            rows = rows[np.sort(np.argsort(-self._waited[rows])[: self._batch_size])]
        self._waited[rows] = 0
        return rows

    def _begin_turn(self) -> None:
        waiting = np.flatnonzero(self._waits_for >= FIRST_NETWORK)
        networks, places, lengths = np.unique(
            self._waits_for[waiting], return_inverse=True, return_counts=True
        )
        order = np.argsort(-np.bincount(places, _AGEING_ROUNDS + self._waited[waiting]))
        chosen, self._rounds_left = order[:1].tolist(), 1
        first = self._compiled(networks[order[0]]) if len(order) else None
        if first and lengths[order[0]] < self._batch_size:
            room = self._batch_size - lengths[order[0]]
            for place in order[1:].tolist():
                if room <= 0 or (len(chosen) + 1) * first.nbytes > _CACHED_BYTES:
                    break
                if (
                    other := self._compiled(networks[place])
                ) and other.batch_key == first.batch_key:
                    chosen.append(place)
                    room -= lengths[place]
            self._rounds_left = _LONGEST_TURN
        self._turn = networks[chosen, None]
        self._fewest_rows = math.ceil(0.6 * lengths[chosen].sum())

    def _compiled(self, network: int) -> Backend | None:
        evaluator = self._evaluators(int(network))
        return evaluator if isinstance(evaluator, Backend) and evaluator.program else None
