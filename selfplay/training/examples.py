"""From a game to the positions that a network learns from, and from those to batches."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from goleague.selfplay.arena.requests import GameResult
from goleague.selfplay.core.colours import BLACK, WHITE, Winner
from goleague.selfplay.core.encoder import Encoder
from goleague.selfplay.core.jit import Array, record
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.coords import symmetries
from goleague.selfplay.games.go.rules.replay import positions_of
from goleague.selfplay.games.go.rules.state import GoState, legal_mask

_FOR_BLACK = {"B": 1.0, "W": -1.0, "draw": 0.0, None: math.nan}


@dataclass(frozen=True)
class TrainingGame:
    """A finished game, as far as training cares."""

    rules: Go
    moves: Array
    winner: Winner | None
    is_counted: bool
    """It ended on the board, so that its margin and its territories are known."""
    wins: Array
    """For each move, the mover's estimate of its chances, or NaN."""
    is_taught: Array
    """For each move, whether to learn its position."""
    policies: Array | None = None
    """For each move, the policy to learn. Without them, that is the move itself."""
    colours: Array | None = None
    """Of a game from elsewhere, which need not keep to turns or to our rules."""
    setup: Array | None = None

    @classmethod
    def of(cls, result: GameResult, rules: Go) -> "TrainingGame":
        assert result.winner and result.policies is not None
        return cls(
            rules,
            result.moves,
            result.winner,
            is_counted=result.margin is not None,
            wins=result.notes["win"],
            is_taught=result.policies.max(axis=1) > 0,
            policies=result.policies,
        )

    def positions(self) -> Array:
        """Those that are taught. Raises ValueError for an illegal move."""
        taught = np.flatnonzero(self.is_taught)
        if self.colours is None:
            return GoState(self.rules).replay(self.moves)[taught]
        return positions_of(self.rules, self.moves, self.colours, self.setup)[taught]


class TrainingBatch(NamedTuple):
    """Targets are for the player to move. An unknown one is NaN."""

    inputs: tuple[Array, ...]
    policy: Array
    value: Array
    lead: Array
    ownership: Array


class Examples:
    """Packs positions small enough for a window of many games: 560 bytes each on 9×9."""

    def __init__(self, encoder: Encoder, rules: Go) -> None:
        self._encoder, self._size = encoder, rules.size
        start = GoState(rules).replay(np.zeros(1, int))
        planes, *features = encoder(start, np.zeros(1, np.uint8))
        self._planes, area = planes.shape[1], rules.size**2
        self.dtype = record(
            planes=(np.uint8, (-(-area * self._planes // 8),)),  # Bits, by point and plane.
            features=(np.float32, (features[0].shape[1] if features else 0,)),
            policy=(np.float16, (area + 1,)),
            value=np.float32,
            lead=np.float32,
            ownership=(np.int8, (area,)),
        )

    def pack(
        self, lesson: TrainingGame, bootstrap: float = 0.0, draws: bool = True, masks: bool = False
    ) -> Array:
        """With `masks`, illegal moves are NaN in the policy. Raises ValueError if one is played."""
        positions, taught = lesson.positions(), np.flatnonzero(lesson.is_taught)
        examples = np.zeros(len(taught), self.dtype)
        if not len(taught):
            return examples
        planes, *features = self._encoder(positions, np.zeros(len(taught), np.uint8))
        examples["planes"] = np.packbits(planes.transpose(0, 2, 3, 1).reshape(len(taught), -1), 1)
        if features:
            examples["features"] = features[0]
        if lesson.policies is None:
            examples["policy"][np.arange(len(taught)), lesson.moves[taught]] = 1
        else:
            examples["policy"] = lesson.rules.legal_moves(positions).scatter(
                lesson.policies[taught], lesson.rules.policy_size
            )
        if masks:
            examples["policy"][~np.array(list(map(legal_mask, positions)))] = np.nan

        side = np.where(positions["to_play"] == BLACK, 1, -1)
        result = _FOR_BLACK[lesson.winner] if draws or lesson.winner != "draw" else math.nan
        examples["value"] = side * black_returns(result, lesson.wins, bootstrap)[taught]
        examples["lead"] = np.nan
        if lesson.is_counted:
            game = GoState(lesson.rules)
            game.replay(lesson.moves)
            owners, examples["lead"] = game.owners().ravel(), side * game.margin()
            examples["ownership"] = np.outer(side, (owners == BLACK) * 1 - (owners == WHITE))
        return examples

    def unpack(self, examples: Array, symmetry: Array) -> TrainingBatch:
        """Each example is turned by its own symmetry."""
        count, size = len(examples), self._size
        rows, moves = np.arange(count)[:, None], symmetries(size)[symmetry]
        points = moves[:, :-1]
        bits = np.unpackbits(examples["planes"], axis=1, count=size * size * self._planes)
        planes = bits.reshape(count, -1, self._planes)[rows, points].reshape(count, size, size, -1)
        features = [examples["features"]] if examples["features"].size else []
        is_counted = ~np.isnan(examples["lead"])[:, None]
        return TrainingBatch(
            inputs=(planes.transpose(0, 3, 1, 2), *features),
            policy=examples["policy"][rows, moves],
            value=examples["value"],
            lead=examples["lead"],
            ownership=np.where(is_counted, examples["ownership"][rows, points], np.nan),
        )


def black_returns(result: float, wins: Array, bootstrap: float) -> Array:
    """Black's value target before each move: the result, pulled toward each estimate on the way.

    The early moves of a game have little to do with its result, and a young value head that is
    taught the result alone learns the games by heart.
    """
    returns, later = np.empty(len(wins)), result
    for turn, win in reversed(list(enumerate(wins.tolist()))):
        if not math.isnan(win):
            later += bootstrap * ((2 * win - 1) * (-1) ** turn - later)
        returns[turn] = later
    return returns
