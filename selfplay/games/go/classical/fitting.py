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
from goleague.selfplay.games.go.classical.evaluation import TALLY, tally_each
from goleague.selfplay.games.go.classical.models import PATTERNS, TERMS
from goleague.selfplay.games.go.rules.board import POINTS, point_of
from goleague.selfplay.games.go.rules.position import pass_move
from goleague.selfplay.players.specs import LinearModel
from goleague.selfplay.training.examples import TrainingGame

_EPOCHS, _RATE = 2, 0.3
_DOUBT = 1.0  # Where AdaGrad's sums begin. It keeps a pattern that is seen once from leaping.
_KEPT = 10_000
_POSITIONS_A_GAME, _RIDGE = 16, 1e-4
_NOT_A_CHOICE = -1e9

_PUPIL = record(
    responses=patterns.RESPONSES,
    shapes=(np.int64, POINTS),
    logits=(np.float64, POINTS),
    errors=(np.float64, POINTS),  # The gradient of the loss by each logit.
    hits=np.int64,
    tries=np.int64,
)


class Fit(NamedTuple):
    model: LinearModel
    accuracy: float
    """The share of held-out moves, or winners, that are its first choice."""


def fit_patterns(
    lessons: Sequence[TrainingGame],
    held_out: Sequence[TrainingGame],
    progress: Callable[[int, int], None],
) -> Fit:
    """By AdaGrad, with one weight for all orientations. Only the most telling are kept."""
    shared = numbers = np.arange(PATTERNS, dtype=np.int32)
    for symmetry in range(1, 8):
        shared = np.minimum(shared, patterns.image_of(numbers, symmetry))
    weights, squares = np.zeros(PATTERNS, np.float32), np.zeros(PATTERNS, np.float32)
    rng = np.random.default_rng(0)
    order = np.concatenate([rng.permutation(len(lessons)) for _ in range(_EPOCHS)])
    for done, index in enumerate(order, start=1):
        _learn(blank(_PUPIL), shared, weights, squares, _RATE, *_moves_of(lessons[index]))
        progress(done, len(order))
    telling = np.argsort(-(weights**2) * squares, kind="stable")[:_KEPT]
    rounded = {str(number): round(float(weights[number]), 2) for number in telling}
    model = LinearModel.of({number: weight for number, weight in rounded.items() if weight})
    pupil, weights = blank(_PUPIL), patterns.spread(model)
    for lesson in held_out:
        _learn(pupil, shared, weights, squares, 0.0, *_moves_of(lesson))
    return Fit(model, float(pupil["hits"] / max(1, pupil["tries"])))


def fit_evaluation(
    lessons: Sequence[TrainingGame],
    held_out: Sequence[TrainingGame],
    progress: Callable[[int, int], None],
) -> Fit:
    """By logistic regression on a few positions of each decided game."""
    terms, exam = _signed_terms(lessons, progress), _signed_terms(held_out, lambda *_: None)
    scale = np.sqrt(np.mean(terms**2, axis=0)) + 1e-9
    terms /= scale

    def loss(weights: Array) -> tuple[float, Array]:
        logits = terms @ weights
        value = -special.log_expit(logits).mean() + _RIDGE * weights @ weights / 2
        return value, -special.expit(-logits) @ terms / len(terms) + _RIDGE * weights

    weights = optimize.minimize(loss, np.zeros(len(TERMS)), jac=True, method="BFGS").x / scale
    model = LinearModel.of(dict(zip(TERMS, weights.round(5).tolist(), strict=True)))
    return Fit(model, float(np.mean(exam @ weights > 0)))


def _signed_terms(lessons: Sequence[TrainingGame], progress: Callable[[int, int], None]) -> Array:
    """A row for each position, negated where its mover lost."""

    def rows() -> Iterator[Array]:
        rng = np.random.default_rng(0)
        for done, lesson in enumerate(lessons, start=1):
            if lesson.winner in ("B", "W"):
                positions = lesson.positions()
                positions = positions[rng.permutation(len(positions))[:_POSITIONS_A_GAME]]
                terms = np.empty((len(positions), len(TERMS)))
                tally_each(blank(TALLY), positions, terms)
                has_won = (positions["to_play"] == BLACK) == (lesson.winner == "B")
                yield np.where(has_won[:, None], terms, -terms)
            progress(done, len(lessons))

    if not (found := list(rows())):
        raise LeagueError("Too few of those games have a winner to fit an evaluation. Add more.")
    return np.concatenate(found)


def _moves_of(lesson: TrainingGame) -> tuple[Array, Array]:
    return lesson.positions(), lesson.moves[lesson.is_example].astype(np.int64)


@kernel
def _learn(
    pupil: Record,
    shared: Array,
    weights: Array,
    squares: Array,
    rate: float,
    positions: Array,
    moves: Array,
) -> None:
    """Passes, and moves that a rollout would never play, are skipped."""
    for index, move in enumerate(moves):
        position, found = positions[index], pupil.responses
        board = position.board
        if move == pass_move(position):
            continue
        played, favourite = point_of(board, move), _score(pupil, shared, weights, position)
        if pupil.logits[played] < _NOT_A_CHOICE / 2:
            continue
        pupil.hits, pupil.tries = pupil.hits + (favourite == played), pupil.tries + 1
        total = 0.0
        for point in board.empties[: board.empty_count]:
            pupil.errors[point] = math.exp(pupil.logits[point] - pupil.logits[favourite])
            total += pupil.errors[point]
        for point in board.empties[: board.empty_count]:
            pupil.errors[point] = error = pupil.errors[point] / total - (point == played)
            for pattern in (pupil.shapes[point], patterns.cross_of(pupil.shapes[point])):
                _nudge(weights, squares, shared[pattern], error, rate)
        for slot in range(found.count):
            error = pupil.errors[found.points[slot]]
            _nudge(weights, squares, shared[found.patterns[slot]], error, rate)


@helper
def _score(pupil: Record, shared: Array, weights: Array, position: Record) -> np.uint16:
    """Fill in the shapes and the logits. Returns the point with the highest."""
    board, colour, found = position.board, position.to_play, pupil.responses
    for point in board.empties[: board.empty_count]:
        pupil.shapes[point] = shape = patterns.seen_by(colour, patterns.shape_at(board, point))
        pupil.logits[point] = weights[shared[shape]] + weights[shared[patterns.cross_of(shape)]]
        if point == board.ko or not patterns.is_sensible(board, point, colour):
            pupil.logits[point] = _NOT_A_CHOICE
    patterns.list_responses(found, board, patterns.last_point(position), colour)
    for slot in range(found.count):
        pupil.logits[found.points[slot]] += weights[shared[found.patterns[slot]]]
    favourite = board.empties[0]
    for point in board.empties[: board.empty_count]:
        if pupil.logits[point] > pupil.logits[favourite]:
            favourite = point
    return np.uint16(favourite)


@inline
def _nudge(weights: Array, squares: Array, pattern: int, error: float, rate: float) -> None:
    squares[pattern] += error * error
    weights[pattern] -= rate * error / math.sqrt(_DOUBT + squares[pattern])
