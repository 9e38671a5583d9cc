"""Inputs from a function of the user's, and perhaps the user's own numbering of the moves."""

import operator
from abc import abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goleague.selfplay.core.encoder import Encoder
from goleague.selfplay.core.errors import PlayerError, describe


@dataclass(frozen=True)
class BatchEncoding:
    """Marks a function that encodes many positions, and returns arrays with a row for each."""

    function: Callable[[Any], Any]

    def __call__(self, positions: Any) -> Any:
        return self.function(positions)


@dataclass(frozen=True)
class IndexedEncoding:
    """An encoding for a model that numbers its moves in its own way.

    `move_index(position, move)` returns the place of a legal move in the flattened policy, or None
    if it has none. Of several moves with one place, the last gets it, which in chess promotes to a
    queen.
    """

    function: Callable[[Any], Any]
    move_index: Callable[[Any, Any], int | None]

    def __call__(self, position: Any) -> Any:
        return self.function(position)


class UserEncoder(Encoder):
    """Calls the user's function. Each game says what that gets as a position."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._move_index = None
        if isinstance(function, IndexedEncoding):
            self._move_index, function = function.move_index, function.function
        self.has_move_index = self._move_index is not None
        self._is_batched = isinstance(function, BatchEncoding)
        self.function = function.function if isinstance(function, BatchEncoding) else function
        self.name = getattr(self.function, "__qualname__", type(self.function).__qualname__)

    @property
    def key(self) -> Hashable:
        return id(self.function), id(self._move_index)

    def __call__(self, positions: NDArray[Any], symmetry: NDArray[Any]) -> tuple[NDArray[Any], ...]:
        batch = self._as_batch(positions, symmetry)
        try:
            inputs = self._encode(batch)
            return (*inputs, np.stack([*map(self._sources, batch)])) if self._move_index else inputs
        except MemoryError:
            raise
        except Exception as error:
            raise self._failure(batch, describe(error)) from error

    @abstractmethod
    def _as_batch(self, positions: NDArray[Any], symmetry: NDArray[Any]) -> Any:
        """Return what a `BatchEncoding` gets. Any other function gets each of its items."""

    @abstractmethod
    def _logits_of(self, position: Any) -> tuple[int, Iterable[tuple[Any, int]]]:
        """Return the game's number of logits, and each legal move in order with its logit."""

    def _failure(self, batch: Any, cause: str) -> PlayerError:
        return PlayerError(f"its encoding failed ({cause}).", "Mend it.")

    def _encode(self, batch: Collection[Any]) -> tuple[NDArray[Any], ...]:
        if not self._is_batched:
            rows = list(map(self.function, batch))
            columns = zip(*rows, strict=True) if isinstance(rows[0], tuple) else [rows]
            return tuple(np.array(list(map(np.asarray, it)), np.float32) for it in columns)
        result = self.function(batch)
        arrays = result if isinstance(result, tuple) else (result,)
        inputs = tuple(np.asarray(x).astype(np.float32) for x in arrays)
        if any(x.shape[:1] != (len(batch),) for x in inputs):
            raise ValueError("a BatchEncoding must return a row for each position")
        return inputs

    def _sources(self, position: Any) -> NDArray[Any]:
        assert self._move_index
        size, moves = self._logits_of(position)
        logit_by_source = {}
        for move, logit in moves:
            if (source := self._move_index(position, move)) is not None:
                if operator.index(source) < 0:
                    raise ValueError(f"the index of {move} is {source}")
                logit_by_source[source] = logit
        sources = np.full(size, -1, np.float32)
        sources[list(logit_by_source.values())] = list(logit_by_source)
        return sources
