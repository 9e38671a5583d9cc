"""The Bradley-Terry likelihood of one connected group, and its maximum.

Everything here is in natural units, where Black wins with probability
`logistic(strength[black] - strength[white] + advantage)` and a draw is half a win.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse, special

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]

_TOLERANCE = 1e-8
_MAX_ITERATIONS = 500
_MAX_STEP = 4.0
_RUNAWAY = 12.0  # An advantage beyond this is on its way to infinity.


class RatingError(ValueError):
    """The results or the options do not allow a rating. The message says why."""


class NoMaximumError(RatingError):
    """Plain maximum likelihood would put a parameter at infinity."""


@dataclass(frozen=True)
class Tally:
    """One row for each ordered pair that has met."""

    black: Indices
    white: Indices
    games: Floats
    points: Floats  # Black's.

    def among(self, members: Indices, players: int) -> "Tally":
        """The rows within a group, with its members numbered from 0."""
        number = np.full(players, -1)
        number[members] = np.arange(len(members))
        black, white = number[self.black], number[self.white]
        kept = (black >= 0) & (white >= 0)
        return Tally(black[kept], white[kept], self.games[kept], self.points[kept])


def design(tally: Tally, players: int) -> sparse.csr_array:
    """[rows, players + 1]: +1 for Black, -1 for White, and +1 in the last column for the colour."""
    rows = len(tally.games)
    columns = np.column_stack([tally.black, tally.white, np.full(rows, players)]).ravel()
    signs = np.tile([1.0, -1.0, 1.0], rows)
    return sparse.csr_array((signs, columns, np.arange(0, 3 * rows + 1, 3)), (rows, players + 1))


def colour_is_identifiable(tally: Tally, free: Indices, players: int) -> bool:
    """False where ratings alone could mimic an advantage, as when one player is always Black."""
    if not len(free):
        return True
    x = design(tally, players)[:, free]
    ones = np.ones(len(tally.games))
    mimic = linalg.solve((x.T @ x).toarray(), x.T @ ones, assume_a="pos")
    return bool(np.abs(x @ mimic - ones).max() > 1e-6)


def maximise(tally: Tally, start: Floats, free: Indices, firth: bool) -> tuple[Floats, Floats]:
    """The parameters (strengths, then the advantage) and their covariance.

    Only those listed in `free` move from `start`. Firth's penalty (1993) adds half the log
    determinant of the information; its gradient gives each row `leverage / 2` extra wins each way.
    """
    players, parameters = len(start) - 1, start.copy()
    covariance = np.zeros((players + 1, players + 1))
    if not len(free):
        return parameters, covariance
    x_all = design(tally, players)
    x = x_all[:, free]

    def information(weights: Floats) -> tuple[Floats, bool]:
        return linalg.cho_factor((x.T @ sparse.diags_array(weights) @ x).toarray())

    def objective(trial: Floats) -> float:
        odds = x_all @ trial
        value = tally.points @ odds + tally.games @ special.log_expit(-odds)
        try:
            factor, _ = information(tally.games * special.expit(odds) * special.expit(-odds))
        except linalg.LinAlgError:
            return -np.inf
        return float(value + firth * np.log(np.diag(factor)).sum())

    height = objective(parameters)
    for _ in range(_MAX_ITERATIONS):
        odds = x_all @ parameters
        p, variance = special.expit(odds), special.expit(odds) * special.expit(-odds)
        if height == -np.inf:
            break
        inverse = linalg.cho_solve(information(tally.games * variance), np.eye(len(free)))
        covariance[np.ix_(free, free)] = inverse
        extra = firth * tally.games * variance * _row_variances(covariance, tally)
        gradient = x.T @ (tally.points + extra / 2 - (tally.games + extra) * p)
        step = linalg.cho_solve(information((tally.games + extra) * variance), gradient)
        if np.abs(step).max() < _TOLERANCE:
            return parameters, covariance
        if abs(parameters[-1]) > _RUNAWAY:
            break
        step *= min(1.0, _MAX_STEP / np.abs(x @ step).max())
        for _ in range(30):
            trial = parameters.copy()
            trial[free] += step
            if (reached := objective(trial)) >= height - 1e-9 * (1 + abs(height)):
                break
            step /= 2
        parameters, height = trial, reached
    else:
        if firth:  # The maximum exists. It is so flat that the remaining steps do not matter.
            return parameters, covariance
    raise NoMaximumError("The ratings do not converge. Are two anchors impossibly far apart?")


def _row_variances(covariance: Floats, tally: Tally) -> Floats:
    """The variance of each row's log-odds."""
    b, w, c = tally.black, tally.white, covariance
    variances: Floats = c[b, b] + c[w, w] + c[-1, -1] + 2 * (c[b, -1] - c[w, -1] - c[b, w])
    return variances
