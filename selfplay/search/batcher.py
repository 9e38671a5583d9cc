"""Serve the tables that wait for an evaluator, one full batch at a time."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.core.jit import Array
from goleague.selfplay.games.go.rules.position import POSITION
from goleague.selfplay.search import kernels
from goleague.selfplay.search.buffers import FIRST_NETWORK, RANDOM, ROLLOUT, SearchBuffers
from goleague.selfplay.search.inference_stats import InferenceStats

_PATIENCE = 16  # A table that has waited this many rounds counts as two.


class Evaluator(Protocol):
    def encode(self, positions: Array, symmetry: Array) -> tuple[Array, ...]: ...

    def __call__(self, inputs: tuple[Array, ...], size: int) -> tuple[Array, Array, Array]:
        """Policy logits, values and leads."""


@dataclass(frozen=True)
class _PendingBatch:
    rows: Array
    leaves: Array
    symmetry: Array
    answer: Future[tuple[Array, Array, Array]]


class Batcher:
    """With `overlap`, a thread runs one batch while the caller's thread prepares the next."""

    def __init__(
        self,
        hall: SearchBuffers,
        evaluators: Callable[[int], Evaluator],
        on_failure: Callable[[int, str], None],
        batch_size: int,
        overlap: bool = False,
        meter: InferenceStats | None = None,
    ) -> None:
        self.meter = meter or InferenceStats()
        self._hall, self._evaluators, self._on_failure = hall, evaluators, on_failure
        self._size = int(np.sqrt(hall.images.shape[1] - 1))
        self._waits_for = hall.tables["waits_for"]
        self._waited = np.zeros(len(hall.tables))
        self._batch_size = batch_size
        self._leaves, self._spare_leaves = np.zeros((2, batch_size), POSITION)
        self._thread = ThreadPoolExecutor(1, "inference") if overlap else None
        self._in_flight: _PendingBatch | None = None
        self._clock = 0.0

    def step(self) -> bool:
        """A slice for each built-in player and a batch for one network. False if all is idle."""
        self._clock = time.perf_counter()
        worked = self._serve_built_in(RANDOM) | self._serve_built_in(ROLLOUT)
        rows = self._next_rows()
        batch = self._launch(rows) if len(rows) else None
        if self._thread:
            batch, self._in_flight = self._in_flight, batch
            self._leaves, self._spare_leaves = self._spare_leaves, self._leaves
        if batch:
            self._land(batch)
        return worked or len(rows) > 0 or batch is not None

    def close(self) -> None:
        if self._thread:
            self._thread.shutdown()

    def _serve_built_in(self, evaluator: int) -> bool:
        rows = np.flatnonzero(self._waits_for == evaluator)
        if len(rows):
            kernels.gather(self._hall, rows, self._leaves, np.empty(0, np.uint8))
            self._charge(rows)
        return len(rows) > 0

    def _next_rows(self) -> Array:
        """The tables of the network with the longest queue, those that have waited most first."""
        waiting = np.flatnonzero(self._waits_for >= FIRST_NETWORK)
        if not len(waiting):
            return waiting
        self._waited[waiting] += 1
        networks, waited = self._waits_for[waiting], self._waited[waiting]
        rows: Array = waiting[networks == np.bincount(networks, _PATIENCE + waited).argmax()]
        if len(rows) > self._batch_size:
            rows = rows[np.argsort(-self._waited[rows])[: self._batch_size]]
        self._waited[rows] = 0
        return rows

    def _launch(self, rows: Array) -> _PendingBatch | None:
        evaluator = self._evaluators(int(self._waits_for[rows[0]]))
        symmetry = np.empty(len(rows), np.uint8)
        count = kernels.gather(self._hall, rows, self._leaves, symmetry)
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
        outputs = evaluator(inputs, self._size)
        self.meter.network_seconds += time.thread_time() - start
        self.meter.evaluations += len(inputs[0])
        self.meter.batches += 1
        return outputs

    def _land(self, batch: _PendingBatch) -> None:
        try:
            outputs = batch.answer.result()
        except PlayerError as error:
            for row in batch.rows:
                self._on_failure(int(row), str(error))
        else:
            kernels.deliver(self._hall, batch.rows, batch.leaves, batch.symmetry, *outputs)
            self._charge(batch.rows)

    def _charge(self, rows: Array) -> None:
        since, self._clock = self._clock, time.perf_counter()
        kernels.charge(self._hall, rows, self._clock - since)
