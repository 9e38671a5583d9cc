"""Input planes from a function that the user's loader returns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.encoder import Encoder
from goleague.selfplay.core.jit import Array, Record
from goleague.selfplay.games.go.rules.coords import symmetries
from goleague.selfplay.games.go.rules.position import RECENT
from goleague.selfplay.games.go.rules.state import legal_mask, unpad

_SIGNS = np.array([0, 1, -1, 0], np.int8)  # The index is EMPTY, BLACK, WHITE or EDGE.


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


class FunctionEncoder(Encoder):
    """Calls the user's function on each position, already turned by its symmetry."""

    def __init__(self, function: Callable[[Position], Any]) -> None:
        self.function = function
        self.name = getattr(function, "__qualname__", type(function).__qualname__)

    def __call__(self, positions: Array, symmetry: Array) -> tuple[Array, ...]:
        rows = [self.function(_view(p, s)) for p, s in zip(positions, symmetry, strict=True)]
        inputs = zip(*rows, strict=True) if isinstance(rows[0], tuple) else [rows]
        return tuple(np.stack([np.asarray(x, np.float32) for x in column]) for column in inputs)


def _view(position: Record, symmetry: int) -> Position:
    size, count = int(position["board"]["width"]), int(position["move_count"])
    image = symmetries(size)[symmetry]
    source = np.argsort(image)
    boards = unpad(position["recent"][(count - np.arange(RECENT)) % RECENT], size)
    return Position(
        boards=_SIGNS[boards.reshape(RECENT, -1)[:, source[:-1]]].reshape(boards.shape),
        to_play=1 if position["to_play"] == BLACK else -1,
        moves=image[position["moves"][:count]].astype(np.int64),
        legal=legal_mask(position)[source],
        komi=float(position["komi"]),
    )
