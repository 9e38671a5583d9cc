"""What a user's encoding gets in a game whose pieces move, and whose moves are given as text."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import ClassVar

import numpy as np

from goleague.selfplay.core.encoder import Encoder, MoveTable
from goleague.selfplay.core.jit import Array
from goleague.selfplay.core.policy_layout import table_by_square
from goleague.selfplay.core.rules import rules_of
from goleague.selfplay.core.state import LegalMoves
from goleague.selfplay.core.user_encoder import UserEncoder

_NO_SYMMETRY = np.zeros(1, np.uint8)


class PiecePosition(ABC):
    """A position whose record has a ring of its last `boards`. Each part is computed on demand."""

    _first_side: ClassVar[int]
    _format_move: ClassVar[Callable[[int], str]]
    _alphazero: ClassVar[Encoder]

    def __init__(self, positions: Array) -> None:
        """`positions` holds one record."""
        self._positions, self._position = positions, positions[0]
        ply, ring = int(self._position["move_count"]), self._position["boards"]
        self._boards = ring[np.arange(ply, -1, -1)[: len(ring)] % len(ring)]

    @property
    def to_play(self) -> int:
        """This is 1 for the side that usually moves first, and -1 for the other."""
        return 1 if self._position["to_play"] == self._first_side else -1

    @property
    @abstractmethod
    def history(self) -> list[str]:
        """These are this position and up to seven before it, the latest first."""

    @property
    def repetitions(self) -> list[int]:
        """This says how often each position of the `history` had occurred before."""
        return [int(count) - 1 for count in self._boards["occurrences"]]

    @cached_property
    def moves(self) -> list[str]:
        """These are all the moves since the game's first position, which may be from a book."""
        return self._texts(self._played())

    @property
    def legal(self) -> list[str]:
        """These are the legal moves."""
        return list(self._logits)

    @property
    def alphazero_planes(self) -> Array:
        """This is the encoding `alphazero`, which is seen from the mover's side."""
        return self._planes(self._alphazero)

    def alphazero_index(self, move: str) -> int:
        """Return the place of a legal move in AlphaZero's policy."""
        return self._logits[move]

    def _played(self) -> Array:
        moves: Array = self._position["moves"][: self._position["move_count"]]
        return moves

    @classmethod
    def _texts(cls, moves: Array) -> list[str]:
        return list(map(cls._format_move, moves.tolist()))

    def _planes(self, encoder: Encoder) -> Array:
        planes: Array = encoder(self._positions, _NO_SYMMETRY)[0][0]
        return planes

    @cached_property
    def _logits(self) -> dict[str, int]:
        most = rules_of(self._positions.dtype).max_legal
        moves, indices, is_move = LegalMoves.of(self._positions, np.zeros((1, 1), np.uint16), most)
        return dict(zip(self._texts(moves[is_move]), indices[is_move].tolist(), strict=True))


class PieceFunctionEncoder(UserEncoder):
    """Calls the user's function on each position. A `BatchEncoding` gets a list of them."""

    position_type: type[PiecePosition]
    size: int
    move_planes: int
    """AlphaZero's policy has this many planes, each of `size` by `size` squares."""

    def move_table(self, shape: tuple[int, ...]) -> MoveTable | None:
        return table_by_square(shape, self.size, self.move_planes)

    def _as_batch(self, positions: Array, symmetry: Array) -> list[PiecePosition]:
        copies = positions.copy()[:, None]  # The search reuses its memory.
        return list(map(self.position_type, copies))

    def _logits_of(self, position: PiecePosition) -> tuple[int, Iterable[tuple[str, int]]]:
        logits = ((move, position.alphazero_index(move)) for move in position.legal)
        return self.move_planes * self.size**2, logits
