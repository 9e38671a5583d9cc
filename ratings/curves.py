"""Ratings along a training run: where they really fall, and a smooth trend through them.

A *run* is the numbers of some of a group's players, in training order.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import linalg, special

from goleague.ratings.group import GroupFit
from goleague.ratings.tiers import tiers_of
from goleague.ratings.units import ELO, RISK, Z95, Floats, Indices

SHORTEST_TREND = 4

# A trend tries these standard deviations, in Elo, for the curve's second differences and for the
# distance of a checkpoint from the curve.
_CURVATURES = np.geomspace(1, 64, 7)
_JITTERS = np.geomspace(10, 800, 8)
_GAPS_PER_SOLVE = 256


class Regression(NamedTuple):
    """A `player` is `drop` Elo below the earlier `peak`, with the standard error `se`."""

    player: int
    peak: int
    drop: float
    se: float


def regressions(group: GroupFit, runs: Sequence[Indices]) -> Iterator[Regression]:
    """Find the checkpoints that are significantly weaker than the best one before them.

    The peak is chosen by the same games, so the risk is shared among all pairs within a run.
    """
    pairs = sum(len(run) * (len(run) - 1) // 2 for run in runs)
    z, least = -special.ndtri(RISK / max(pairs, 1)), group.least_errors()
    tiers = tiers_of(group.elo / ELO)
    for run in runs:
        lower_ends = (group.elo - Z95 * least)[run]
        is_record = lower_ends == np.maximum.accumulate(lower_ends)
        peaks = run[np.maximum.accumulate(np.arange(len(run)) * is_record)]
        # Errors mean little across a gap too wide to measure, but the fall is certain.
        is_certain = tiers[run] > tiers[peaks]
        candidates = np.flatnonzero(
            is_certain | (group.elo[peaks] - group.elo[run] > z * least[run])
        )
        for start in range(0, len(candidates), _GAPS_PER_SOLVE):
            some = candidates[start : start + _GAPS_PER_SOLVE]
            errors = group.errors_between(peaks[some], run[some])
            for place, error in zip(some, errors, strict=True):
                drop = group.elo[peaks[place]] - group.elo[run[place]]
                if is_certain[place] or drop > z * error:
                    yield Regression(int(run[place]), int(peaks[place]), drop, error)


def trend(group: GroupFit, run: Indices) -> Floats:
    """Return the ratings if strength is a smooth curve plus jitter, both as large as fits best.

    Second differences remove the level and the slope, so nothing flattens the curve.
    """
    elo, covariance = group.elo[run], group.covariance(run)
    curvature, with_curvature = np.diff(elo, 2), np.diff(covariance, 2, axis=1)
    noise = np.diff(with_curvature, 2, axis=0)
    smooth, jittery = (
        np.eye(len(curvature)),
        linalg.toeplitz(np.r_[6, -4, 1, 0 * elo][: len(curvature)]),
    )

    def evaluate(scales: tuple[float, float]) -> tuple[float, Floats]:
        """Return the deviance of the observed second differences, and their weights."""
        root = linalg.cho_factor(noise + scales[0] ** 2 * smooth + scales[1] ** 2 * jittery)
        weights = linalg.cho_solve(root, curvature)
        return curvature @ weights + 2 * np.log(root[0].diagonal()).sum(), weights

    _, weights = min(map(evaluate, product(_CURVATURES, _JITTERS)), key=lambda found: found[0])
    smoothed: Floats = elo - with_curvature @ weights
    return smoothed
