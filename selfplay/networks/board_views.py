"""The ways in which a network may see a board of pieces, other than the one that it is given."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from goleague.selfplay.core.jit import Array

_TURNS: dict[str, tuple[str, Callable[[Array], Array]]] = {
    "": ("", lambda squares: squares),
    "ranks": ("mirror the ranks", np.flipud),
    "files": ("mirror the files", np.fliplr),
    "both": ("mirror the ranks and the files", np.flip),
    "diagonal": ("exchange ranks and files", np.transpose),
    "left": ("turn the board a quarter to the left", np.rot90),
    "right": ("turn the board a quarter to the right", lambda squares: np.rot90(squares, -1)),
}
_ORDERS = {
    "sides": "swap the two sides' planes",
    "pieces": "reverse the order of each side's planes",
}


class BoardView(NamedTuple):
    """What would have to be done, for one colour, to the planes and to the policy's moves."""

    planes: str = ""
    order: str = ""
    moves: str = ""
    """`planes` and `moves` are keys of `_TURNS`, and `order` is one of `_ORDERS`."""

    @property
    def changes(self) -> int:
        return len({self.planes, self.moves} - {""}) + bool(self.order)

    @property
    def remedy(self) -> str:
        steps = [_ORDERS[self.order]] if self.order else []
        for turn in sorted({self.planes, self.moves} - {""}):
            parts = {"the planes": self.planes, "the policy's moves": self.moves}
            turned = " and in ".join(name for name in parts if parts[name] == turn)
            steps.append(f"{_TURNS[turn][0]} in {turned}")
        return ", and ".join(steps)


@dataclass(frozen=True)
class BoardLayout:
    """How one game lays out its planes and its moves."""

    size: int
    turns: Sequence[str]
    """The turns of the board that are worth trying, beginning with none."""
    kinds: int
    """Each side's pieces have this many planes. An unknown encoding is taken to begin with them."""
    plies: Mapping[int, range]
    """Where each ply's planes begin, by the number of planes of a known encoding."""
    turned_logits: Callable[[Array], Array]
    """Given the image of each square, it returns the logit of each logit's image."""
    hands: tuple[int, int] = (0, 0)
    """Where the hands begin in a ply of a known encoding, and how many planes each has."""

    def views_for(self, shape: tuple[int, ...]) -> Iterator[BoardView]:
        """Yield the views of a network whose first input has this shape for a position."""
        is_board = shape[1:] == (self.size, self.size)
        orders = ["", *_ORDERS] if is_board and shape[0] >= 2 * self.kinds else [""]
        for planes, order, moves in product(self.turns if is_board else [""], orders, self.turns):
            is_likely = "" in (planes, moves) or planes == moves
            if is_likely and not (planes and order == "pieces"):
                yield BoardView(planes, order, moves)

    def planes_in(self, view: BoardView, planes: Array) -> Array:
        count = planes.shape[1]
        squares = planes.reshape(len(planes), count, -1)[:, self._order(view.order, count)]
        return np.ascontiguousarray(squares[..., self._turned(view.planes)])

    def logits_in(self, view: BoardView) -> Array:
        """Return where the policy has the move that should be at each index."""
        return self.turned_logits(self._turned(view.moves).ravel())

    def _turned(self, turn: str) -> Array:
        return _TURNS[turn][1](np.arange(self.size**2).reshape(self.size, self.size))

    def _order(self, name: str, count: int) -> Array:
        order = np.arange(count)
        groups = [(0, self.kinds), self.hands] if count in self.plies else [(0, self.kinds)]
        for ply, (first, each) in product(self.plies.get(count, [0]) if name else [], groups):
            sides = order[ply + first : ply + first + 2 * each].reshape(2, each)
            sides[:] = sides[::-1] if name == "sides" else sides[:, ::-1]
        return order
