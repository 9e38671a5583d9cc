"""One game, a move at a time, for Python code. Search does not come through here."""

import copy
from collections.abc import Iterable

import numpy as np

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.jit import Array, Record, blank, helper, kernel
from goleague.selfplay.core.rng import GENERATOR
from goleague.selfplay.games.go.rules import position as positions
from goleague.selfplay.games.go.rules.area import AREA, black_margin
from goleague.selfplay.games.go.rules.board import NO_POINT, place, point_of
from goleague.selfplay.games.go.rules.coords import to_vertex
from goleague.selfplay.games.go.rules.playout import random_move
from goleague.selfplay.games.go.rules.ruleset import KO_RULES, Rules


class GoState:
    """A position under some rules. With handicap stones, White plays first."""

    def __init__(self, rules: Rules, handicap: Iterable[int] = (), seed: int = 0) -> None:
        self.rules = rules
        self.position = blank(positions.POSITION)
        self.position["komi"] = rules.komi
        self.position["ko_rule"] = KO_RULES.index(rules.ko)
        self.position["suicide"] = rules.suicide
        self.position["move_cap"] = rules.move_cap
        self._generator = blank(GENERATOR)
        self._generator["rng"] = seed
        _set_up(self.position, rules.size, np.array(list(handicap), np.int64))

    @property
    def stones(self) -> Array:
        """[size, size] of EMPTY, BLACK and WHITE."""
        return unpad(self.position["board"]["stones"], self.rules.size)

    @property
    def moves(self) -> list[int]:
        return [int(move) for move in self.position["moves"][: self.position["move_count"]]]

    @property
    def to_play(self) -> int:
        return int(self.position["to_play"])

    @property
    def is_over(self) -> bool:
        return _is_over(self.position)

    def legal_moves(self) -> Array:
        """A mask over the moves, pass last."""
        return legal_mask(self.position)

    def play(self, move: int) -> None:
        """Raises ValueError if the move is illegal. Play may go on after two passes."""
        if self.position["move_count"] >= self.rules.move_cap:
            raise ValueError(f"a game on this board has at most {self.rules.move_cap} moves")
        if not _try_move(self.position, move):
            raise ValueError(f"{to_vertex(move, self.rules.size)} is illegal")

    def replay(self, moves: Array) -> Array:
        """Play the moves, and return the position before each. Raises as `play` does."""
        before = np.empty(len(moves), positions.POSITION)
        for move in moves[_replay(self.position, moves.astype(np.int64), before) :]:
            self.play(int(move))  # It failed, and this says why.
        return before

    def resumed(self, colour: int) -> "GoState":
        """A copy in which that colour may move. Out of turn or at the cap, history is forgotten."""
        twin = copy.copy(self)
        twin.position = np.array([self.position])[0]
        _resume(twin.position, colour)
        return twin

    def random_move(self) -> int:
        return _random_move(self.position, self._generator)

    def margin(self) -> float:
        """Black's lead if the game were counted now."""
        return _margin(blank(AREA), self.position)

    def owners(self) -> Array:
        """As `stones`: whom each point would go to."""
        area = blank(AREA)
        _margin(area, self.position)
        return unpad(area["owner"], self.rules.size)


def unpad(points: Array, size: int) -> Array:
    """[..., size, size] from an array indexed by point."""
    rows = points[..., : (size + 1) ** 2].reshape(*points.shape[:-1], size + 1, size + 1)
    return rows[..., 1:, 1:].copy()


def legal_mask(position: Record) -> Array:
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
def _try_move(position: Record, move: int) -> bool:
    return _play_if_legal(position, move)


@kernel
def _replay(position: Record, moves: Array, before: Array) -> int:
    """Returns how many could be played."""
    for index, move in enumerate(moves):
        positions.copy_position(before[index], position)
        if position.move_count >= position.move_cap or not _play_if_legal(position, move):
            return index
    return len(moves)


@helper
def _play_if_legal(position: Record, move: int) -> bool:
    legal = 0 <= move <= positions.pass_move(position) and positions.is_legal(position, move)
    if legal:
        positions.play(position, move)
    return legal


@kernel
def _fill_legal(position: Record, legal: Array) -> None:
    for move in range(len(legal)):
        legal[move] = positions.is_legal(position, move)


@kernel
def _is_over(position: Record) -> bool:
    return positions.is_over(position)


@kernel
def _random_move(position: Record, generator: Record) -> int:
    return random_move(position, generator)


@kernel
def _margin(area: Record, position: Record) -> float:
    return black_margin(area, position)
