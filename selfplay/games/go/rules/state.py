"""A game of Go in progress, with handicap stones, territory and moves out of turn."""

import copy
from collections.abc import Iterable
from functools import partial

import numpy as np

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.jit import Array, Record, blank, kernel
from goleague.selfplay.core.state import State
from goleague.selfplay.games.go.rules import position as positions
from goleague.selfplay.games.go.rules.area_scoring import AREA, black_margin
from goleague.selfplay.games.go.rules.board import NO_POINT, place, point_of
from goleague.selfplay.games.go.rules.coords import to_vertex
from goleague.selfplay.games.go.rules.kernels import COMPILED_RULES
from goleague.selfplay.games.go.rules.ruleset import KO_RULES, Rules


class GoState(State):
    """A game of Go in progress.

    With handicap stones, White plays first. Play may go on after two passes.
    """

    def __init__(self, rules: Rules, handicap: Iterable[int] = (), seed: int = 0) -> None:
        self.rules, position = rules, blank(COMPILED_RULES.position)
        position["komi"] = rules.komi
        position["ko_rule"] = KO_RULES.index(rules.ko)
        position["suicide"] = rules.suicide
        position["move_cap"] = rules.move_cap
        _set_up(position, rules.size, np.array(list(handicap), np.int64))
        super().__init__(position, rules.move_cap, partial(to_vertex, size=rules.size), seed)

    @property
    def stones(self) -> Array:
        """The board is an array [size, size] of EMPTY, BLACK and WHITE."""
        return unpad(self.position["board"]["stones"], self.rules.size)

    def resumed(self, colour: int) -> "GoState":
        """Return a copy with that colour to move. Out of turn or at the cap, it has no history."""
        other = copy.copy(self)
        other.position = np.array([self.position])[0]
        _resume(other.position, colour)
        return other

    def margin(self) -> float:
        """Return Black's lead if the game were counted now."""
        return _margin(blank(AREA), self.position)

    def owners(self) -> Array:
        """Return whom each point would go to, in the form of `stones`."""
        area = blank(AREA)
        _margin(area, self.position)
        return unpad(area["owner"], self.rules.size)

    def ownership(self) -> Array:
        owners = self.owners().ravel()
        signs: Array = (owners == BLACK) * 1 - (owners == WHITE)
        return signs


def unpad(points: Array, size: int) -> Array:
    """Return [..., size, size] from an array that is indexed by point."""
    rows = points[..., : (size + 1) ** 2].reshape(*points.shape[:-1], size + 1, size + 1)
    return rows[..., 1:, 1:].copy()


def legal_mask(position: Record) -> Array:
    """Return for every move whether it is legal. The pass is last."""
    legal = np.empty(position["board"]["width"] ** 2 + 1, np.bool_)
    _fill_legal(position, legal)
    return legal


@kernel
def _set_up(position: Record, width: int, handicap: Array) -> None:
    positions.restart(position, width)
    for move in handicap:
        place(position.board, point_of(position.board, move), BLACK)
        position.to_play = WHITE
    positions.forget_history(position)


@kernel
def _resume(position: Record, colour: int) -> None:
    position.ended_at = 0
    if colour != position.to_play or position.move_count >= position.move_cap:
        position.to_play, position.board.ko = colour, NO_POINT
        positions.forget_history(position)


@kernel
def _fill_legal(position: Record, legal: Array) -> None:
    for move in range(len(legal)):
        legal[move] = positions.is_legal(position, move)


@kernel
def _margin(area: Record, position: Record) -> float:
    return black_margin(area, position)
