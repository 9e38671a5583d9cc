"""Learn the rollout policy from games' moves, and the evaluation from their results."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.jit import Array, Record, blank, helper, inline, kernel, record
from goleague.selfplay.games.go.classical import patterns
from goleague.selfplay.games.go.classical.evaluation import TERM_COUNTS, count_terms
from goleague.selfplay.games.go.classical.models import PATTERNS, TERMS
from goleague.selfplay.games.go.rules.board import POINTS, point_of
from goleague.selfplay.games.go.rules.position import pass_move
from goleague.selfplay.players.specs import LinearModel
from goleague.selfplay.training.examples import TrainingGame

_EPOCHS, _LEARNING_RATE = 2, 0.3
_INITIAL_SQUARES = 1.0  # AdaGrad's sums start here, which limits the step of a rare pattern.
_KEPT = 10_000  # The model keeps this many patterns.
_POSITIONS_PER_GAME, _RIDGE = 16, 1e-4
_NOT_A_CHOICE = -1e9

_SCRATCH = record(
    responses=patterns.RESPONSES,
    shapes=(np.int64, POINTS),
    logits=(np.float64, POINTS),
    errors=(np.float64, POINTS),  # This is the gradient of the loss by each logit.
    hits=np.int64,
    tries=np.int64,
)


class FittedModel(NamedTuple):
    """A linear model, and how well it predicts games that it did not learn from."""

    model: LinearModel
    accuracy: float
    """It predicts this share of the held-out moves, or of the held-out winners."""


def fit_patterns(
    games: Sequence[TrainingGame],
    held_out: Sequence[TrainingGame],
    progress: Callable[[int, int], None],
) -> FittedModel:
    """Fit the rollout policy by AdaGrad, and keep the patterns that matter most.

    All orientations of a pattern share one weight.
    """
    shared = numbers = np.arange(PATTERNS, dtype=np.int32)
    for symmetry in range(1, 8):
        shared = np.minimum(shared, patterns.image_of(numbers, symmetry))
    weights, squares = np.zeros(PATTERNS, np.float32), np.zeros(PATTERNS, np.float32)
    rng = np.random.default_rng(0)
    order = np.concatenate([rng.permutation(len(games)) for _ in range(_EPOCHS)])
    for done, index in enumerate(order, start=1):
        _learn(blank(_SCRATCH), shared, weights, squares, _LEARNING_RATE, *_moves_of(games[index]))
        progress(done, len(order))
    important = np.argsort(-(weights**2) * squares, kind="stable")[:_KEPT]
    rounded = {str(number): round(float(weights[number]), 2) for number in important}
    model = LinearModel.of({number: weight for number, weight in rounded.items() if weight})
    scratch, weights = blank(_SCRATCH), patterns.all_weights(model)
    for example in held_out:
        _learn(scratch, shared, weights, squares, 0.0, *_moves_of(example))
    return FittedModel(model, float(scratch["hits"] / max(1, scratch["tries"])))


def fit_evaluation(
    games: Sequence[TrainingGame],
    held_out: Sequence[TrainingGame],
    progress: Callable[[int, int], None],
) -> FittedModel:
    """Fit the evaluation by logistic regression, on a few positions of each decided game."""
    terms = _signed_terms(games, progress)
    held_out_terms = _signed_terms(held_out, lambda *_: None)
    scale = np.sqrt(np.mean(terms**2, axis=0)) + 1e-9
    terms /= scale

    def loss(weights: Array) -> tuple[float, Array]:
        logits = terms @ weights
        value = -special.log_expit(logits).mean() + _RIDGE * weights @ weights / 2
        return value, -special.expit(-logits) @ terms / len(terms) + _RIDGE * weights

    weights = optimize.minimize(loss, np.zeros(len(TERMS)), jac=True, method="BFGS").x / scale
    model = LinearModel.of(dict(zip(TERMS, weights.round(5).tolist(), strict=True)))
    return FittedModel(model, float(np.mean(held_out_terms @ weights > 0)))


def _signed_terms(games: Sequence[TrainingGame], progress: Callable[[int, int], None]) -> Array:
    """Return a row of terms for each sampled position, negated where its mover lost."""

    def rows() -> Iterator[Array]:
        rng = np.random.default_rng(0)
        for done, example in enumerate(games, start=1):
            if example.winner in ("B", "W"):
                positions = example.positions()
                positions = positions[rng.permutation(len(positions))[:_POSITIONS_PER_GAME]]
                terms = np.empty((len(positions), len(TERMS)))
                count_terms(blank(TERM_COUNTS), positions, terms)
                has_won = (positions["to_play"] == BLACK) == (example.winner == "B")
                yield np.where(has_won[:, None], terms, -terms)
            progress(done, len(games))

    if not (found := list(rows())):
        raise LeagueError("Too few of those games have a winner to fit an evaluation. Add more.")
    return np.concatenate(found)


def _moves_of(example: TrainingGame) -> tuple[Array, Array]:
    return example.positions(), example.moves[example.is_example].astype(np.int64)


@kernel
def _learn(
    scratch: Record,
    shared: Array,
    weights: Array,
    squares: Array,
    rate: float,
    positions: Array,
    moves: Array,
) -> None:
    """Take a gradient step for each move, except passes and moves that a rollout never plays."""
    for index, move in enumerate(moves):
        position, found = positions[index], scratch.responses
        board = position.board
        if move == pass_move(position):
            continue
        played, predicted = point_of(board, move), _score(scratch, shared, weights, position)
        if scratch.logits[played] < _NOT_A_CHOICE / 2:
            continue
        scratch.hits, scratch.tries = scratch.hits + (predicted == played), scratch.tries + 1
        total = 0.0
        for point in board.empties[: board.empty_count]:
            scratch.errors[point] = math.exp(scratch.logits[point] - scratch.logits[predicted])
            total += scratch.errors[point]
        for point in board.empties[: board.empty_count]:
            scratch.errors[point] = error = scratch.errors[point] / total - (point == played)
            for pattern in (scratch.shapes[point], patterns.cross_of(scratch.shapes[point])):
                _adagrad_step(weights, squares, shared[pattern], error, rate)
        for slot in range(found.count):
            error = scratch.errors[found.points[slot]]
            _adagrad_step(weights, squares, shared[found.patterns[slot]], error, rate)


@helper
def _score(scratch: Record, shared: Array, weights: Array, position: Record) -> np.uint16:
    """Fill in the shapes and the logits. Returns the point with the highest."""
    board, colour, found = position.board, position.to_play, scratch.responses
    for point in board.empties[: board.empty_count]:
        scratch.shapes[point] = shape = patterns.seen_by(colour, patterns.shape_at(board, point))
        scratch.logits[point] = weights[shared[shape]] + weights[shared[patterns.cross_of(shape)]]
        if point == board.ko or not patterns.is_sensible(board, point, colour):
            scratch.logits[point] = _NOT_A_CHOICE
    patterns.list_responses(found, board, patterns.last_point(position), colour)
    for slot in range(found.count):
        scratch.logits[found.points[slot]] += weights[shared[found.patterns[slot]]]
    predicted = board.empties[0]
    for point in board.empties[: board.empty_count]:
        if scratch.logits[point] > scratch.logits[predicted]:
            predicted = point
    return np.uint16(predicted)


@inline
def _adagrad_step(weights: Array, squares: Array, pattern: int, error: float, rate: float) -> None:
    squares[pattern] += error * error
    weights[pattern] -= rate * error / math.sqrt(_INITIAL_SQUARES + squares[pattern])
