"""Turns played games into stored training examples, and those into batches."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from goleague.selfplay.arena.requests import GameResult
from goleague.selfplay.core.colours import BLACK, Winner
from goleague.selfplay.core.encoder import Encoder
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.game_record import GameRecord
from goleague.selfplay.core.jit import Array, record

_BLACKS_VALUE = {"B": 1.0, "W": -1.0, "draw": 0.0, None: math.nan}
_MATERIAL_PLIES = 8


@dataclass(frozen=True)
class TrainingGame:
    """What training needs of one played game."""

    game: Game
    moves: Array
    winner: Winner | None
    is_scored: bool
    """Whether it ended on the board with a score, so that its margin and ownership are known."""
    wins: Array
    """For each move, the mover's estimate of its chance to win, or NaN."""
    is_example: Array
    """For each move, whether to learn from the position before it."""
    policies: Array | None = None
    """[moves, max_legal]: the search's share for each legal move, in ascending order of moves.
    Without them, the policy target is the move that was played."""
    move_chances: Array | None = None
    """For each move, the target of the move that was played, if that is not to be 1."""
    imported: GameRecord | None = None
    """The record of a game from elsewhere, which need not keep to turns or to our rules."""

    @classmethod
    def of(cls, result: GameResult, game: Game) -> "TrainingGame":
        """The examples of a self-play game are the moves that had a full search."""
        assert result.winner and result.policies is not None
        return cls(
            game,
            result.moves,
            result.winner,
            is_scored=result.margin is not None,
            wins=result.notes["win"],
            is_example=result.policies.max(axis=1) > 0,
            policies=result.policies,
        )

    @property
    def colours(self) -> Array:
        """Who played each move."""
        return self.imported.colours if self.imported else self.game.colours(len(self.moves))

    def positions(self) -> Array:
        """Return the position before each move. Raises ValueError for an illegal move."""
        if self.imported:
            return self.game.positions_of(self.imported)
        return self.game.new_state().replay(self.moves)


class TrainingBatch(NamedTuple):
    """Inputs and targets. Targets are for the player to move, and an unknown one is NaN."""

    inputs: tuple[Array, ...]
    policy: Array
    """[batch, policy_size], or with `policy_indices` a share for each legal move and then NaN."""
    value: Array
    lead: Array
    ownership: Array
    """[batch, squares], or [batch, 0] in a game without ownership."""
    draw: Array | None = None
    """1 for a game that was drawn and otherwise 0, in a game that `has_draws`."""
    policy_indices: Array | None = None
    """[batch, max_legal]: each legal move's logit, in a game that has more logits than that."""


class Examples:
    """Packs positions into the records of the replay buffer, and unpacks those into batches.

    The records are stored in files, so their layout must not change for an existing game. On 9×9,
    one of Go's takes 560 bytes.
    """

    def __init__(self, encoder: Encoder, game: Game, marks_illegal: bool = False) -> None:
        """With `marks_illegal`, the policy target of an illegal move is NaN instead of 0."""
        self._encoder, self._game = encoder, game
        self._illegal = math.nan if marks_illegal else 0
        self._is_sparse = game.policy_size > game.max_legal
        self._counts = list(encoder.count_planes)
        self._is_bits = encoder.is_binary or bool(self._counts)
        self._inverses = np.argsort(game.symmetries)
        start = game.new_state()
        planes, *_ = encoder(np.array([start.position]), np.zeros(1, np.uint8))
        self._board, ownership = planes.shape[2:], start.ownership()
        bits = np.uint8, (math.ceil(planes.size / 8),)
        indices = {"policy_indices": (np.uint16, (game.max_legal,))} if self._is_sparse else {}
        counts = {"counts": (np.float32, (len(self._counts),))} if self._counts else {}
        self.dtype = record(
            planes=bits if self._is_bits else (planes.dtype, (planes.size,)),  # By square.
            **counts,
            features=(np.float32, (encoder.features,)),
            policy=(np.float16, (min(game.policy_size, game.max_legal),)),
            **indices,  # With these, `policy` has a share for each legal move, and then NaN.
            value=np.float32,
            lead=np.float32,
            ownership=(np.int8, (0 if ownership is None else ownership.size,)),
            **{"draw": np.float32} if game.has_draws else {},
        )

    def pack(self, played: TrainingGame, bootstrap: float = 0.0, draws: bool = True) -> Array:
        """Return a game's examples. Raises ValueError if it has an illegal move.

        `bootstrap` and `draws` are as in a `Recipe`.
        """
        every_position = played.positions()
        positions = every_position[np.flatnonzero(played.is_example)]
        examples = np.zeros(len(positions), self.dtype)
        if len(examples):
            self._pack_inputs(positions, examples)
            self._pack_policies(played, positions, examples)
            self._pack_results(played, bootstrap, draws, examples)
            if (material := self._game.material(every_position)) is not None:
                examples["lead"] = _material_targets(material, played.colours)[played.is_example]
        return examples

    def unpack(self, examples: Array, symmetry: Array) -> TrainingBatch:
        """Return a batch in which each example is seen through its own symmetry."""
        count, planes = len(examples), examples["planes"]
        rows, squares = np.arange(count)[:, None], self._game.square_symmetries[symmetry]
        if self._is_bits:
            planes = np.unpackbits(planes, axis=1, count=squares.shape[1] * self._encoder.planes)
        planes = planes.reshape(count, -1, self._encoder.planes)[rows, squares]
        if self._counts:
            planes = planes.astype(np.float32)
            planes[..., self._counts] = examples["counts"][:, None]
        planes = planes.reshape(count, *self._board, -1).transpose(0, 3, 1, 2)
        policy, ownership, indices = examples["policy"], examples["ownership"], None
        if self._is_sparse:
            indices = self._inverses[symmetry[:, None], examples["policy_indices"]]
        else:
            policy = policy[rows, self._game.symmetries[symmetry]]
        if ownership.size:
            is_scored = ~np.isnan(examples["lead"])[:, None]
            ownership = np.where(is_scored, ownership[rows, squares], np.nan)
        return TrainingBatch(
            inputs=(planes, examples["features"]) if self._encoder.features else (planes,),
            policy=policy,
            policy_indices=indices,
            value=examples["value"],
            lead=examples["lead"],
            ownership=ownership,
            draw=examples["draw"] if self._game.has_draws else None,
        )

    def _pack_inputs(self, positions: Array, examples: Array) -> None:
        planes, *features = self._encoder(positions, np.zeros(len(positions), np.uint8))
        by_square = planes.transpose(0, 2, 3, 1).reshape(len(positions), -1)
        examples["planes"] = np.packbits(by_square != 0, 1) if self._is_bits else by_square
        if self._counts:
            examples["counts"] = planes[:, self._counts, 0, 0]
        if features:
            examples["features"] = features[0]

    def _pack_policies(self, played: TrainingGame, positions: Array, examples: Array) -> None:
        """A move of an imported game that the run's rules forbid gets no target."""
        legal, chosen = played.game.legal_moves(positions), played.is_example
        if played.policies is not None:
            shares = played.policies[chosen]
        else:
            chances = 1 if played.move_chances is None else played.move_chances[chosen, None]
            shares = (legal.moves == played.moves[chosen, None]).astype(np.float16) * chances
        if self._is_sparse:
            examples["policy"] = np.where(legal.is_move, shares, np.nan)
            examples["policy_indices"] = legal.indices
        else:
            examples["policy"] = legal.scatter(shares, self._game.policy_size, self._illegal)

    def _pack_results(
        self, played: TrainingGame, bootstrap: float, draws: bool, examples: Array
    ) -> None:
        signs = np.where(played.colours == BLACK, 1, -1)
        result = _BLACKS_VALUE[played.winner] if draws or played.winner != "draw" else math.nan
        values = signs * value_targets(
            result, signs * (2 * played.wins.astype(float) - 1), bootstrap
        )
        examples["value"], examples["lead"] = values[played.is_example], np.nan
        if self._game.has_draws:
            examples["draw"] = math.nan if math.isnan(result) else result == 0
        if played.is_scored:
            end, signs = played.game.new_state(), signs[played.is_example]
            end.replay(played.moves)
            _, margin = end.outcome()
            examples["lead"] = signs * (margin if end.to_play == BLACK else -margin)
            if (ownership := end.ownership()) is not None:
                examples["ownership"] = np.outer(signs, ownership)


def value_targets(result: float, estimates: Array, bootstrap: float) -> Array:
    """Return the target before each move: the result, pulled toward each later estimate by TD(λ).

    All are values for one and the same side, and an estimate may be NaN. The early moves of a game
    have little to do with its result, so a new value head that learns only results memorises them.
    """
    targets, later = np.empty(len(estimates)), result
    for turn, estimate in reversed(list(enumerate(estimates.tolist()))):
        if not math.isnan(estimate):
            later += bootstrap * (estimate - later)
        targets[turn] = later
    return targets


def _material_targets(leads: Array, colours: Array) -> Array:
    """Return before each move the mover's mean lead over about the next _MATERIAL_PLIES.

    A weak player's games are nearly all drawn, but this teaches from the first what hangs.
    """
    signs = np.where(colours == BLACK, 1, -1)
    blacks = signs * leads
    targets: Array = signs * value_targets(blacks[-1], blacks, 1 / _MATERIAL_PLIES)
    return targets
