"""A game so far, and the same game in a mirror, with the colours swapped, or with the hands."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from goleague.selfplay.core.jit import Record
from goleague.selfplay.games.shogi.rules.notation import HAND, SQUARES, join_move, split_move
from goleague.selfplay.games.shogi.rules.state import positions_along

_OTHER_SIDE = {"b": "w", "w": "b"}


class ShogiLine(NamedTuple):
    """Legal moves from the position of an SFEN."""

    start: str
    moves: tuple[int, ...]

    @property
    def position(self) -> Record:
        return positions_along(self.start, np.array(self.moves))[-1]

    def without_last(self) -> "ShogiLine":
        return self._replace(moves=self.moves[:-1])

    def for_mover(self, colour: int, plies_back: int = 0) -> "ShogiLine":
        """Return it with whichever colours put this one to move, so many plies before its end."""
        is_to_move = self.position["to_play"] == colour
        return self if is_to_move == (plies_back % 2 == 0) else self.swap_colours()

    def swap_colours(self) -> "ShogiLine":
        """The board is turned half round too, so the mover sees what it saw before."""
        ranks, side, hands, number = self.start.split()
        turned = "/".join(_mirrored(ranks).split("/")[::-1]).swapcase()
        start = f"{turned} {_OTHER_SIDE[side]} {hands.swapcase()} {number}"
        return self._turned(start, lambda square: SQUARES - 1 - square)

    def mirror(self) -> "ShogiLine":
        """Reverse the files."""
        ranks, rest = self.start.split(maxsplit=1)
        return self._turned(f"{_mirrored(ranks)} {rest}", lambda it: it + 8 - 2 * (it % 9))

    def swap_hands(self) -> "ShogiLine":
        """Pawns stay, since many encodings show them twice. None of its moves may be a drop."""
        ranks, side, hands, number = self.start.split()
        swapped = hands.swapcase().translate(str.maketrans("Pp", "pP"))
        return self._replace(start=f"{ranks} {side} {swapped} {number}")

    def _turned(self, start: str, image: Callable[[int], int]) -> "ShogiLine":
        moves = (
            join_move(origin if origin >= HAND else image(origin), image(target), promotes)
            for origin, target, promotes in map(split_move, self.moves)
        )
        return ShogiLine(start, tuple(moves))


def _mirrored(ranks: str) -> str:
    return "/".join("".join(re.findall(r"\+?.", rank)[::-1]) for rank in ranks.split("/"))
