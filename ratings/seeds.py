"""Intervals for means over training runs, which allow for the luck of seeds and of games.

A run's rating is its method's mean, plus the luck of its seed, plus the error of the games. The
scatter of a method's ratings shows the first two together with the errors that differ between its
runs. The errors that runs have in common do not show there, and are added from the covariance.
The interval is then Welch's, with Satterthwaite's degrees of freedom.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from goleague.ratings.units import RISK, Z95, Floats, Indices


class _Scatter(NamedTuple):
    """The variance among one method's ratings."""

    runs: int
    observed: float
    of_games: float
    """What would be expected if all seeds were equally strong."""


@dataclass(frozen=True)
class SeedEstimate:
    """A method's mean rating over its runs, or the difference between two such means, in Elo."""

    elo: float
    game_variance: float
    """The variance that it would have if all seeds were equally strong."""
    scatters: tuple[_Scatter, ...]

    @classmethod
    def of(cls, elo: Floats, covariance: Floats, *methods: Indices) -> Self:
        """Estimate the first method's mean, less that of a second. Each lists its runs."""
        weights = np.zeros(len(elo))
        for sign, runs in zip((1, -1), methods, strict=False):
            weights[runs] += sign / len(runs)
        scatters = (_scatter(elo[runs], covariance[np.ix_(runs, runs)]) for runs in methods)
        variance = max(float(weights @ covariance @ weights), 0)
        return cls(float(weights @ elo), variance, tuple(scatters))

    @property
    def error(self) -> float | None:
        """Half the width of the 95% interval, or None if a method has only one run.

        A few runs may agree by chance, so it is never less than the error of the games alone.
        """
        if not (spread := self._variance_and_freedom()):
            return None
        variance, freedom = spread
        quantile = float(special.stdtrit(freedom, 1 - RISK / 2))
        return max(quantile * math.sqrt(variance), self.games_error)

    @property
    def games_error(self) -> float:
        """The 95% error for these very runs, which says nothing of other seeds."""
        return Z95 * math.sqrt(self.game_variance)

    @property
    def p_value(self) -> float | None:
        """The two-sided p-value for a true value of 0. It is below 0.05 if the interval omits 0."""
        if not (spread := self._variance_and_freedom()):
            return None
        variance, freedom = spread
        tails = [_tail(self.elo, variance, freedom), _tail(self.elo, self.game_variance, math.inf)]
        return 2 * max(tails)

    def with_more(self, games: float = 1, seeds: int = 1) -> Self:
        """Return the estimate that is expected after multiplying the games or the seeds."""
        scatters = []
        for runs, observed, of_games in self.scatters:
            of_seeds = max(observed - of_games, 0)
            of_games *= seeds / games  # More runs share the games.
            scatters.append(_Scatter(runs * seeds, of_seeds + of_games, of_games))
        return replace(self, game_variance=self.game_variance / games, scatters=tuple(scatters))

    def _variance_and_freedom(self) -> tuple[float, float] | None:
        if any(scatter.runs < 2 for scatter in self.scatters):
            return None
        runs, observed, of_games = np.array(self.scatters).T
        in_common = self.game_variance - (of_games / runs).sum()
        variance = (observed / runs).sum() + max(in_common, 0)
        doubt = ((observed / runs) ** 2 / (runs - 1)).sum()
        return variance, variance**2 / doubt if doubt else math.inf


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values so that the chance of any false alarm among them is that of one test."""
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return [min(float(value), 1) for value in adjusted[np.argsort(order)]]


def _scatter(elo: Floats, covariance: Floats) -> _Scatter:
    if (runs := len(elo)) < 2:
        return _Scatter(runs, 0, 0)
    of_games = (covariance.trace() - covariance.sum() / runs) / (runs - 1)
    return _Scatter(runs, float(elo.var(ddof=1)), max(of_games, 0))


def _tail(value: float, variance: float, freedom: float) -> float:
    if not variance:
        return 0.0 if value else 0.5
    return float(special.stdtr(freedom, -abs(value) / math.sqrt(variance)))
