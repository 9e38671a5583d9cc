"""The ways in which a network may see the board, other than the one that it is given."""

from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from goleague.selfplay.core.jit import Array
from goleague.selfplay.games.chess.features import alphazero, lc0
from goleague.selfplay.games.chess.features.move_tables import step_logits
from goleague.selfplay.games.chess.rules.notation import join_move, split_move
from goleague.selfplay.games.chess.rules.policy import policy_targets
from goleague.selfplay.games.chess.rules.position import HISTORY

_SQUARES = np.arange(64).reshape(8, 8)
_TURNS = {
    "": _SQUARES,
    "ranks": _SQUARES[::-1],
    "files": _SQUARES[:, ::-1],
    "both": _SQUARES[::-1, ::-1],
    "diagonal": _SQUARES.T,
}
_TURN_WORDS = {
    "ranks": "mirror the ranks",
    "files": "mirror the files",
    "both": "mirror the ranks and the files",
    "diagonal": "exchange ranks and files",
}
_ORDERS = {
    "": range(12),
    "sides": [*range(6, 12), *range(6)],
    "pieces": [*range(5, -1, -1), *range(11, 5, -1)],
}
_ORDER_WORDS = {
    "sides": "swap the two sides' planes",
    "pieces": "reverse the order of each side's six planes",
}
_PLANES_A_PLY = {it.PLANES: it.PLANES_A_PLY for it in (alphazero, lc0)}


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
        steps = [_ORDER_WORDS[self.order]] if self.order else []
        for turn in sorted({self.planes, self.moves} - {""}):
            parts = {"the planes": self.planes, "the policy's moves": self.moves}
            turned = " and in ".join(name for name in parts if parts[name] == turn)
            steps.append(f"{_TURN_WORDS[turn]} in {turned}")
        return ", and ".join(steps)

    def of_planes(self, planes: Array, _colours: Array) -> Array:
        count, order = planes.shape[1], np.arange(planes.shape[1])
        if self.order:
            step = _PLANES_A_PLY.get(count) or int(count)
            for first in range(0, min(count - 11, HISTORY * step), step):
                order[first : first + 12] = np.add(first, _ORDERS[self.order])
        squares = planes.reshape(len(planes), count, 64)[:, order]
        return np.ascontiguousarray(squares[..., _TURNS[self.planes]])

    def of_logits(self, indices: Array) -> Array:
        """Return where the policy has the moves that should be at these indices."""
        turned: Array = _turned_logits(self.moves)[indices]
        return turned


def views_for(shape: tuple[int, ...]) -> Iterator[BoardView]:
    """Yield the views of a network whose first input has this shape for a position."""
    is_board = shape[1:] == (8, 8)
    turns, orders = _TURNS if is_board else [""], _ORDERS if is_board and shape[0] >= 12 else [""]
    for planes, order, moves in product(turns, orders, _TURNS):
        is_likely = "" in (planes, moves) or planes == moves
        if is_likely and not (planes and order == "pieces"):
            yield BoardView(planes, order, moves)


@cache
def _turned_logits(turn: str) -> Array:
    """Return the logit of each move's image. An under-promotion keeps its own."""
    images, order = _TURNS[turn].ravel().tolist(), np.arange(len(policy_targets()))
    for step, logit in step_logits().items():
        origin, target, _ = split_move(step)
        order[logit] = step_logits()[join_move(images[origin], images[target])]
    return order
