"""One game in progress, a move at a time, for Python code. The search does not use this."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from goleague.selfplay.core import rules as stubs
from goleague.selfplay.core.jit import Array, Record, blank, helper
from goleague.selfplay.core.rng import GENERATOR
from goleague.selfplay.core.rules import CompiledRules, rules_of


class State:
    """A position of any game, which `play` changes in place. `Game.new_state` makes one."""

    def __init__(
        self, position: Record, max_moves: int, format_move: Callable[[int], str], seed: int = 0
    ) -> None:
        self.position, self._max_moves, self._format_move = position, max_moves, format_move
        self._generator = blank(GENERATOR)
        self._generator["rng"] = seed

    @property
    def moves(self) -> list[int]:
        return [int(move) for move in self.position["moves"][: self.position["move_count"]]]

    @property
    def to_play(self) -> int:
        return int(self.position["to_play"])

    @property
    def is_over(self) -> bool:
        return self._compiled.kernel(_is_over)(self.position)

    @property
    def can_declare(self) -> bool:
        """Whether the game is over because the side to move can claim a win without moving."""
        return False

    @property
    def move_number(self) -> int:
        """The number of the move that is due, where each side's turn is half of a move."""
        return 1 + int(self.position["move_count"]) // 2

    @property
    def quiet_plies(self) -> int:
        """The plies since the last one that the rules count as progress, in a game that has any."""
        return int(self.position["move_count"])

    def legal_moves(self) -> Array:
        """Return the legal moves in ascending order."""
        moves = self._move_buffer()
        return moves[: self._compiled.kernel(_legal_moves)(self.position, moves)]

    def play(self, move: int) -> None:
        """Raises ValueError if the move is illegal."""
        if self.position["move_count"] >= self._max_moves:
            raise ValueError(f"a game on this board has at most {self._max_moves} moves")
        if not self._compiled.kernel(_try_move)(self.position, int(move), self._move_buffer()):
            raise ValueError(f"{self._format_move(move)} is illegal")

    def replay(self, moves: Array) -> Array:
        """Play the moves, and return the position before each. Raises as `play` does."""
        before = np.empty(len(moves), self._compiled.position)
        arguments = moves.astype(np.int64), self._max_moves, self._move_buffer(), before
        for move in moves[self._compiled.kernel(_replay)(self.position, *arguments) :]:
            self.play(int(move))  # It failed, and this says why.
        return before

    def random_move(self) -> int:
        return self._compiled.kernel(_random_move)(self.position, self._generator)

    def outcome(self) -> tuple[float, float]:
        """Return the value of a finished game (1, 0 or -1) and its margin, for the side to move."""
        return self._compiled.kernel(_outcome)(self.position, blank(self._compiled.scratch))

    def can_win(self, colour: int) -> bool:
        """Return False if that side has too little left to win. It then only draws on time."""
        return True

    def ownership(self) -> Array | None:
        """Return for each square whether it is Black's (1) or White's (-1), in a game of areas."""
        return None

    @property
    def _compiled(self) -> CompiledRules:
        return rules_of(self.position.dtype)

    def _move_buffer(self) -> Array:
        return np.empty(self._compiled.max_legal, np.uint16)


class LegalMoves(NamedTuple):
    """The legal moves of some positions. Each array is [positions, max_legal]."""

    moves: Array
    """In ascending order, and then zeros."""
    indices: Array
    """Which logit of a policy belongs to each move."""
    is_move: Array
    """False for the zeros that fill a row."""

    @classmethod
    def of(cls, positions: Array, symmetries: Array, max_legal: int) -> "LegalMoves":
        """`symmetries` has a row of `Game.symmetries` for each position."""
        moves, indices = np.zeros((2, len(positions), max_legal), np.uint16)
        counts = np.zeros(len(positions), np.int64)
        fill = rules_of(positions.dtype).kernel(_list_moves)
        fill(np.ascontiguousarray(positions), symmetries, moves, indices, counts)
        return cls(moves, indices, np.arange(max_legal) < counts[:, None])

    def gather(self, logits: Array) -> Array:
        """Return each move's logit from whole policies, and -inf where there is no move."""
        return np.where(self.is_move, np.take_along_axis(logits, self.indices, axis=1), -np.inf)

    def scatter(self, values: Array, policy_size: int, illegal: float = 0) -> Array:
        """Return whole policies, [positions, policy_size], from a value for each move."""
        policies = np.full((len(values), policy_size), illegal, values.dtype)
        policies[np.nonzero(self.is_move)[0], self.indices[self.is_move]] = values[self.is_move]
        return policies


def _is_over(position: Record) -> bool:
    return stubs.is_over(position)


def _legal_moves(position: Record, moves: Array) -> int:
    return stubs.legal_moves(position, moves)


def _try_move(position: Record, move: int, legal: Array) -> bool:
    return _play_if_legal(position, move, legal)


def _replay(position: Record, moves: Array, max_moves: int, legal: Array, before: Array) -> int:
    """Returns how many of the moves could be played."""
    for index, move in enumerate(moves):
        stubs.copy_position(before[index], position)
        if position.move_count >= max_moves or not _play_if_legal(position, move, legal):
            return index
    return len(moves)


@helper
def _play_if_legal(position: Record, move: int, legal: Array) -> bool:
    for index in range(stubs.legal_moves(position, legal)):
        if legal[index] == move:
            stubs.play(position, move)
            return True
    return False


def _random_move(position: Record, generator: Record) -> int:
    return stubs.random_move(position, generator)


def _outcome(position: Record, scratch: Record) -> tuple[float, float]:
    return stubs.outcome(position, scratch)


def _list_moves(
    positions: Array, symmetries: Array, moves: Array, indices: Array, counts: Array
) -> None:
    for row, position in enumerate(positions):
        counts[row] = stubs.legal_moves(position, moves[row])
        for index in range(counts[row]):
            indices[row, index] = stubs.policy_index(position, moves[row, index], symmetries[row])
