"""Input planes from a function that the user's loader returns."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.encoder import Encoder
from goleague.selfplay.core.errors import PlayerError, describe
from goleague.selfplay.core.jit import Array, kernel
from goleague.selfplay.games.go.rules.board import point_at
from goleague.selfplay.games.go.rules.coords import symmetries
from goleague.selfplay.games.go.rules.position import RECENT, ago, is_legal


@dataclass(frozen=True)
class Position:
    """A position as a custom encoding gets it. A move is `row * size + column`; `size²` passes."""

    boards: Array
    """int8 [8, size, size] holds this board and the seven before. Black is 1 and White is -1."""
    to_play: int
    """This is 1 for Black and -1 for White."""
    moves: Array
    """These are all the moves so far."""
    legal: Array
    """bool [size² + 1] says whether each move is legal."""
    komi: float


@dataclass(frozen=True)
class Positions:
    """A batch, as a `BatchEncoding` gets it. Each field of `Position` has a row for each one."""

    boards: Array
    to_play: Array
    moves: Array
    """Games that are shorter than the longest are followed by -1."""
    move_count: Array
    legal: Array
    komi: Array

    def __len__(self) -> int:
        return len(self.boards)

    def __iter__(self) -> Iterator[Position]:
        moves = (
            row[:count] for row, count in zip(self.moves, self.move_count.tolist(), strict=True)
        )
        return map(
            Position, self.boards, self.to_play.tolist(), moves, self.legal, self.komi.tolist()
        )


@dataclass(frozen=True)
class BatchEncoding:
    """Marks a function that encodes `Positions`, and returns arrays with a row for each."""

    function: Callable[[Positions], Any]

    def __call__(self, positions: Positions) -> Any:
        return self.function(positions)


class FunctionEncoder(Encoder):
    """Calls the user's function on positions that are already turned by their symmetries."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._is_batched = isinstance(function, BatchEncoding)
        self.function = function.function if isinstance(function, BatchEncoding) else function
        self.name = getattr(self.function, "__qualname__", type(self.function).__qualname__)

    @property
    def key(self) -> Hashable:
        return id(self.function)

    def __call__(self, positions: Array, symmetry: Array) -> tuple[Array, ...]:
        batch = _as_batch(positions, symmetry)
        try:
            return self._encode(batch)
        except MemoryError:
            raise
        except Exception as error:
            size = batch.boards.shape[-1]
            raise PlayerError(
                f"its encoding failed on a board of {size}×{size} ({describe(error)}).",
                "Mend it, or give --size if it is for another board.",
            ) from error

    def _encode(self, batch: Positions) -> tuple[Array, ...]:
        if not self._is_batched:
            rows = list(map(self.function, batch))  # type: ignore[arg-type]
            columns = zip(*rows, strict=True) if isinstance(rows[0], tuple) else [rows]
            return tuple(np.array(list(map(np.asarray, it)), np.float32) for it in columns)
        result = self.function(batch)
        arrays = result if isinstance(result, tuple) else (result,)
        inputs = tuple(np.asarray(x).astype(np.float32) for x in arrays)
        if any(x.shape[:1] != (len(batch),) for x in inputs):
            raise ValueError("a BatchEncoding must return a row for each position")
        return inputs


def _as_batch(positions: Array, symmetry: Array) -> Positions:
    size, counts = int(positions["board"]["width"][0]), positions["move_count"].astype(np.int64)
    boards = np.empty((len(positions), RECENT, size * size), np.int8)
    moves = np.full((len(positions), counts.max()), -1)
    legal = np.empty((len(positions), size * size + 1), np.bool_)
    _fill(positions, symmetry, symmetries(size), boards, moves, legal)
    return Positions(
        boards=boards.reshape(-1, RECENT, size, size),
        to_play=np.where(positions["to_play"] == BLACK, 1, -1).astype(np.int8),
        moves=moves,
        move_count=counts,
        legal=legal,
        komi=positions["komi"].astype(float),
    )


@kernel
def _fill(
    positions: Array, symmetry: Array, images: Array, boards: Array, moves: Array, legal: Array
) -> None:
    for index in range(len(positions)):
        position, image = positions[index], images[symmetry[index]]
        board = position.board
        for age in range(RECENT):
            stones, target = position.recent[ago(position, age)], boards[index, age]
            for row in range(board.width):
                for column in range(board.width):
                    stone = stones[point_at(board, row, column)]
                    target[image[row * board.width + column]] = int(stone == BLACK) - (
                        stone == WHITE
                    )
        for turn in range(position.move_count):
            moves[index, turn] = image[position.moves[turn]]
        for move in range(legal.shape[1]):
            legal[index, image[move]] = is_legal(position, move)
