"""Input planes from a function that the user's loader returns."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.core.jit import Array, kernel
from goleague.selfplay.core.user_encoder import UserEncoder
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


class FunctionEncoder(UserEncoder):
    """Calls the user's function on positions that are already turned by their symmetries."""

    def _as_batch(self, positions: Array, symmetry: Array) -> Positions:
        return _as_batch(positions, symmetry)

    def _logits_of(self, position: Position) -> tuple[int, Iterable[tuple[int, int]]]:
        moves = np.flatnonzero(position.legal).tolist()
        return len(position.legal), zip(moves, moves, strict=True)

    def _failure(self, batch: Positions, cause: str) -> PlayerError:
        size = batch.boards.shape[-1]
        return PlayerError(
            f"its encoding failed on a board of {size}×{size} ({cause}).",
            "Mend it, or give --size if it is for another board, or --game if for another game.",
        )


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
