"""What each checkpoint makes of one position, and of a line from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from goleague.selfplay.core.game_record import Array
from goleague.selfplay.games.go.rules.coords import symmetries, to_vertex

if TYPE_CHECKING:
    from goleague.selfplay.players.analyzer import RawEval

_CANDIDATES = 6


@dataclass(frozen=True, kw_only=True)
class Opinions:
    """Chances and leads are those of `to_play`. A move's probability includes its mirror images."""

    size: int
    stones: str
    """A letter for each point, row by row from the top: `B`, `W` or `.`."""
    to_play: str
    line: str
    """A key, as in `B[dd];W[cc]`. It is empty if only the position was asked about."""
    checkpoints: pl.DataFrame
    moves: pl.DataFrame
    """For each checkpoint, the `probability` of each `move` of the line, or of the likeliest."""
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class PositionQuery:
    size: int
    stones: Array
    """[positions, size²]: before each move of the line, and after the last."""
    to_play: Array
    line: list[int]

    def answers(
        self, names: Sequence[str], glances: Sequence["RawEval"]
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """A row for each checkpoint, and the `moves` of Opinions."""
        policies = np.array([glance.policy for glance in glances])
        first = self._merged(policies[:, 0], 0)
        is_turn = self.to_play[-1] == self.to_play[0]
        wins = np.array([glance.win for glance in glances])
        columns = {
            "win": wins[:, 0],
            "lead": [glance.lead[0] for glance in glances],
            "favourite": [to_vertex(move, self.size) for move in first.argmax(axis=1)],
            "favourite_probability": first.max(axis=1),
        }
        if self.line:
            moves = self.line
            chances = np.column_stack(
                [
                    self._merged(policies[:, turn], turn)[:, self._least_images(turn)[move]]
                    for turn, move in enumerate(moves)
                ]
            )
            columns["probability"] = chances.prod(axis=1)
            columns["win_after"] = wins[:, -1] if is_turn else 1 - wins[:, -1]
        else:
            ranked = np.argsort(-first.max(axis=0), kind="stable")[:_CANDIDATES]
            moves = [move for move in ranked.tolist() if first[:, move].any()]
            chances = first[:, moves]
        rows = [
            (name, turn + 1 if self.line else 1, to_vertex(move, self.size), chance)
            for name, row in zip(names, chances.tolist(), strict=True)
            for turn, (move, chance) in enumerate(zip(moves, row, strict=True))
        ]
        by_move = pl.DataFrame(rows, ["name", "number", "move", "probability"], orient="row")
        return pl.DataFrame(columns).fill_nan(None), by_move

    def _least_images(self, turn: int) -> Array:
        """By move, the first of those that the board's own symmetries make equal to it."""
        images, stones = symmetries(self.size), self.stones[turn]
        least: Array = images[(stones[images[:, :-1]] == stones).all(axis=1)].min(axis=0)
        return least

    def _merged(self, policies: Array, turn: int) -> Array:
        least = self._least_images(turn)
        return np.array([np.bincount(least, policy) for policy in policies]).clip(max=1)
