"""Advance the games whose trees are on the CPU, by one batch of leaves at a time."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Array
from goleague.selfplay.search import kernels
from goleague.selfplay.search.buffers import FIRST_NETWORK, RANDOM, ROLLOUT, SearchBuffers
from goleague.selfplay.search.inference_stats import InferenceStats

_AGEING_ROUNDS = 16  # A game that has waited this many rounds counts as two.


class Evaluator(Protocol):
    """What gives leaves their priors and values: usually a network's `Backend`."""

    def encode(self, positions: Array, symmetry: Array) -> tuple[Array, ...]: ...

    def __call__(self, inputs: tuple[Array, ...], game: Game) -> tuple[Array, Array, Array]:
        """Return the policy logits, the values and the leads."""


@dataclass(frozen=True)
class _PendingBatch:
    """Leaves that have gone to their network."""

    rows: Array
    leaves: Array
    symmetry: Array
    answer: Future[tuple[Array, Array, Array]]


class Batcher:
    """Gathers the leaves of the games that wait for one network, and backs up its answers.

    With `overlap`, a thread runs one batch while the caller's thread prepares the next.
    """

    def __init__(
        self,
        game: Game,
        buffers: SearchBuffers,
        evaluators: Callable[[int], Evaluator],
        on_failure: Callable[[int, str], None],
        batch_size: int,
        overlap: bool = False,
        stats: InferenceStats | None = None,
    ) -> None:
        self.stats = stats or InferenceStats()
        self._game, self._buffers = game, buffers
        self._evaluators, self._on_failure = evaluators, on_failure
        self._waits_for = buffers.slots["waits_for"]
        self._waited = np.zeros(len(buffers.slots))
        self._batch_size = batch_size
        self._leaves, self._spare_leaves = np.zeros((2, batch_size), game.kernels.position)
        self._thread = ThreadPoolExecutor(1, "inference") if overlap else None
        self._pending: _PendingBatch | None = None
        self._clock = 0.0

    def step(self) -> bool:
        """Advance the players without a network, and run one batch. Returns False if idle."""
        self._clock = time.perf_counter()
        worked = self._advance_without_network(RANDOM) | self._advance_without_network(ROLLOUT)
        rows = self._next_rows()
        batch = self._submit(rows) if len(rows) else None
        if self._thread:
            batch, self._pending = self._pending, batch
            self._leaves, self._spare_leaves = self._spare_leaves, self._leaves
        if batch:
            self._deliver(batch)
        return worked or len(rows) > 0 or batch is not None

    def close(self) -> None:
        if self._thread:
            self._thread.shutdown()

    def _advance_without_network(self, evaluator: int) -> bool:
        rows = np.flatnonzero(self._waits_for == evaluator)
        if len(rows):
            kernels.gather(self._buffers, rows, self._leaves, np.empty(0, np.uint8))
            self._add_seconds(rows)
        return len(rows) > 0

    def _next_rows(self) -> Array:
        """Return the slots of the network with the longest queue, those that waited most first."""
        waiting = np.flatnonzero(self._waits_for >= FIRST_NETWORK)
        if not len(waiting):
            return waiting
        self._waited[waiting] += 1
        networks, weights = self._waits_for[waiting], _AGEING_ROUNDS + self._waited[waiting]
        rows: Array = waiting[networks == np.bincount(networks, weights).argmax()]
        if len(rows) > self._batch_size:
            rows = rows[np.argsort(-self._waited[rows])[: self._batch_size]]
        self._waited[rows] = 0
        return rows

    def _submit(self, rows: Array) -> _PendingBatch | None:
        evaluator = self._evaluators(int(self._waits_for[rows[0]]))
        symmetry = np.empty(len(rows), np.uint8)
        count = kernels.gather(self._buffers, rows, self._leaves, symmetry)
        if not count:
            return None
        leaves, symmetry = self._leaves[:count], symmetry[:count]
        answer: Future[tuple[Array, Array, Array]] = Future()
        try:
            inputs = evaluator.encode(leaves, symmetry)
            if self._thread:
                answer = self._thread.submit(self._run, evaluator, inputs)
            else:
                answer.set_result(self._run(evaluator, inputs))
        except PlayerError as error:
            answer.set_exception(error)
        return _PendingBatch(rows[:count], leaves, symmetry, answer)

    def _run(self, evaluator: Evaluator, inputs: tuple[Array, ...]) -> tuple[Array, Array, Array]:
        start = time.thread_time()
        outputs = evaluator(inputs, self._game)
        self.stats.network_seconds += time.thread_time() - start
        self.stats.evaluations += len(inputs[0])
        self.stats.batches += 1
        return outputs

    def _deliver(self, batch: _PendingBatch) -> None:
        try:
            outputs = batch.answer.result()
        except PlayerError as error:
            for row in batch.rows:
                self._on_failure(int(row), str(error))
        else:
            kernels.deliver(self._buffers, batch.rows, batch.leaves, batch.symmetry, *outputs)
            self._add_seconds(batch.rows)

    def _add_seconds(self, rows: Array) -> None:
        since, self._clock = self._clock, time.perf_counter()
        kernels.add_seconds(self._buffers, rows, self._clock - since)
