"""Advance the games whose trees are on the CPU, by one batch of leaves at a time."""

import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Protocol, cast

import numpy as np

from goleague.selfplay.core.cost import LapTimer
from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Array
from goleague.selfplay.networks.inference import Backend, evaluate_together
from goleague.selfplay.search import kernels
from goleague.selfplay.search.buffers import RANDOM, ROLLOUT, SearchBuffers
from goleague.selfplay.search.inference_stats import InferenceStats
from goleague.selfplay.search.network_queues import NetworkQueues


class LeafEvaluator(Protocol):
    """What gives leaves their priors and values: usually a network's `Backend`."""

    def encode(self, positions: Array, symmetry: Array) -> tuple[Array, ...]: ...

    def __call__(self, inputs: tuple[Array, ...], game: Game) -> tuple[Array, ...]:
        """Return the policy logits, the values, the leads and the chances of a draw."""


@dataclass(frozen=True)
class _PendingBatch:
    """Leaves that have gone to their networks."""

    rows: Array
    networks: Array
    leaves: Array
    symmetry: Array
    answer: Future[tuple[Array, ...]]


class Batcher:
    """Gathers the leaves of the games that wait for networks, and backs up the answers.

    With `overlap`, a thread runs one batch while the caller's thread prepares the next.
    """

    def __init__(
        self,
        game: Game,
        buffers: SearchBuffers,
        evaluators: Callable[[int], LeafEvaluator],
        on_failure: Callable[[int, str], None],
        batch_size: int,
        overlap: bool = False,
        stats: InferenceStats | None = None,
    ) -> None:
        self.stats = stats or InferenceStats()
        self._game, self._buffers = game, buffers
        self._evaluators, self._on_failure = evaluators, on_failure
        self._waits_for = buffers.slots["waits_for"]
        self._queues = NetworkQueues(self._waits_for, batch_size, evaluators)
        self._leaves, self._spare_leaves = np.zeros((2, batch_size), game.kernels.position)
        self._thread = ThreadPoolExecutor(1, "inference") if overlap else None
        self._pending: _PendingBatch | None = None
        self._timer = LapTimer()

    def step(self) -> bool:
        """Advance the players without a network, and run one batch. Returns False if idle."""
        self._timer.lap()
        worked = self._advance_without_network(RANDOM) | self._advance_without_network(ROLLOUT)
        rows = self._queues.next_rows()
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

    def _submit(self, rows: Array) -> _PendingBatch | None:
        symmetry, networks = np.empty(len(rows), np.uint8), self._waits_for.copy()
        count = kernels.gather(self._buffers, rows, self._leaves, symmetry)
        if not count:  # The cache had every answer.
            self._add_seconds(rows)
            return None
        rows = rows[:count]
        return self._start(rows, networks[rows], self._leaves[:count], symmetry[:count])

    def _start(self, rows: Array, networks: Array, leaves: Array, symmetry: Array) -> _PendingBatch:
        counts = Counter(networks.tolist())
        evaluators = list(map(self._evaluators, counts))
        answer: Future[tuple[Array, ...]] = Future()
        try:
            work = evaluators, list(counts.values()), evaluators[0].encode(leaves, symmetry), leaves
            if self._thread:
                answer = self._thread.submit(self._run, *work)
            else:
                answer.set_result(self._run(*work))
        except PlayerError as error:
            answer.set_exception(error)
        return _PendingBatch(rows, networks, leaves, symmetry, answer)

    def _run(
        self,
        evaluators: list[LeafEvaluator],
        counts: list[int],
        inputs: tuple[Array, ...],
        leaves: Array,
    ) -> tuple[Array, ...]:
        start, first = time.thread_time(), evaluators[0]
        if len(evaluators) == 1 and not (isinstance(first, Backend) and first.policy_terms):
            outputs = first(inputs, self._game)
        else:
            backends = cast(list[Backend], evaluators)
            outputs = evaluate_together(backends, counts, inputs, self._game, leaves)
        self.stats.network_seconds += time.thread_time() - start
        self.stats.evaluations += len(inputs[0])
        self.stats.batches += 1
        return outputs

    def _deliver(self, batch: _PendingBatch) -> None:
        try:
            outputs = batch.answer.result()
        except PlayerError as error:
            self._blame(batch, str(error))
        else:
            kernels.deliver(self._buffers, batch.rows, batch.leaves, batch.symmetry, *outputs)
            self._add_seconds(batch.rows)

    def _blame(self, batch: _PendingBatch, cause: str) -> None:
        """Fail the games of a network. If several shared the batch, each is tried alone."""
        if len(networks := np.unique(batch.networks)) == 1:
            for row in batch.rows:
                self._on_failure(int(row), cause)
            return
        parts = batch.rows, batch.networks, batch.leaves, batch.symmetry
        for network in networks:
            self._deliver(self._start(*(part[batch.networks == network] for part in parts)))

    def _add_seconds(self, rows: Array) -> None:
        kernels.add_seconds(self._buffers, rows, *self._timer.lap())
