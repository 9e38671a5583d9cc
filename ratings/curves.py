"""Ratings along a training run: where they really fall, and a smooth trend through them.

A *run* is the numbers of some of a group's players, in training order.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import linalg, special

from goleague.ratings.group import Group
from goleague.ratings.tiers import tiers_of
from goleague.ratings.units import ELO, RISK, Z95, Floats, Indices

SHORTEST_TREND = 4

_BENDS = np.geomspace(1, 64, 7)  # Standard deviations in Elo: of the curve's second differences,
_JITTERS = np.geomspace(10, 800, 8)  # and of a checkpoint about the curve.
_AT_ONCE = 256


class Regression(NamedTuple):
    player: int
    peak: int
    drop: float
    se: float


def regressions(group: Group, runs: Sequence[Indices]) -> Iterator[Regression]:
    """Checkpoints that are surely weaker than the best one before them.

    The peak is chosen by the same games, so the risk is shared among all pairs within a run.
    """
    pairs = sum(len(run) * (len(run) - 1) // 2 for run in runs)
    z, least = -special.ndtri(RISK / max(pairs, 1)), group.least_errors()
    tiers = tiers_of(group.elo / ELO)
    for run in runs:
        floors = (group.elo - Z95 * least)[run]
        is_record = floors == np.maximum.accumulate(floors)
        peaks = run[np.maximum.accumulate(np.arange(len(run)) * is_record)]
        # Errors mean little across a gap too wide to measure, but the fall is certain.
        is_certain = tiers[run] > tiers[peaks]
        suspects = np.flatnonzero(is_certain | (group.elo[peaks] - group.elo[run] > z * least[run]))
        for start in range(0, len(suspects), _AT_ONCE):
            some = suspects[start : start + _AT_ONCE]
            errors = group.errors_between(peaks[some], run[some])
            for place, error in zip(some, errors, strict=True):
                drop = group.elo[peaks[place]] - group.elo[run[place]]
                if is_certain[place] or drop > z * error:
                    yield Regression(int(run[place]), int(peaks[place]), drop, error)


def trend(group: Group, run: Indices) -> Floats:
    """The ratings if strength is a smooth curve plus jitter, both as large as fits best.

    Second differences remove the level and the slope, so nothing pulls the climb flat.
    """
    elo, covariance = group.elo[run], group.covariance(run)
    bends, with_bends = np.diff(elo, 2), np.diff(covariance, 2, axis=1)
    noise = np.diff(with_bends, 2, axis=0)
    smooth, jittery = np.eye(len(bends)), linalg.toeplitz(np.r_[6, -4, 1, 0 * elo][: len(bends)])

    def weigh(scales: tuple[float, float]) -> tuple[float, Floats]:
        """The deviance of the observed second differences, and their weights."""
        root = linalg.cho_factor(noise + scales[0] ** 2 * smooth + scales[1] ** 2 * jittery)
        weights = linalg.cho_solve(root, bends)
        return bends @ weights + 2 * np.log(root[0].diagonal()).sum(), weights

    _, weights = min(map(weigh, product(_BENDS, _JITTERS)), key=lambda weighed: weighed[0])
    smoothed: Floats = elo - with_bends @ weights
    return smoothed
