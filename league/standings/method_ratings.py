"""The ratings of methods at any point of training, from the fit of all their checkpoints."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from goleague.league.standings.method_runs import MethodRuns, run_weights
from goleague.ratings.group import GroupFit
from goleague.ratings.open_ends import has_upper_limit, largest_component, reachable
from goleague.ratings.seeds import SeedEstimate
from goleague.ratings.units import Z95, Floats

_CURVE_POINTS = 200


class Interval(NamedTuple):
    """An end is None if the games set no limit there, and both are for a method with one run."""

    elo: float
    low: float | None
    high: float | None

    @classmethod
    def of(cls, elo: float, error: float | None, has_low: bool, has_high: bool) -> "Interval":
        if error is None:
            return cls(elo, None, None)
        return cls(elo, elo - error if has_low else None, elo + error if has_high else None)


class MethodRatings:
    """Intervals are relative to the players `about`, or else to the checkpoints' mean."""

    def __init__(self, methods: MethodRuns, fit: GroupFit, about: Collection[str] = ()) -> None:
        self._methods, self._fit, self._graph = methods, fit, fit.counts.scored_against
        members = np.isin(fit.names, [*about] or methods.players)
        self._origin = members / members.sum()
        base = np.flatnonzero(members) if about else largest_component(self._graph, members)
        self._has_low = reachable(self._graph.T.tocsr(), base)
        self._has_high = reachable(self._graph, base)

    def estimate(self, time: float, *names: str) -> SeedEstimate:
        """Return one method's mean at that time, or the difference between two."""
        parts = [self._weights(name, time) for name in names]
        weights = np.vstack(parts)
        runs = np.split(np.arange(len(weights)), [len(parts[0])])[: len(names)]
        return SeedEstimate.of(weights @ self._fit.elo, self._covariance(weights), *runs)

    def mean(self, time: float, name: str) -> Interval:
        estimate, players = self.estimate(time, name), self._weights(name, time).any(axis=0)
        limits = self._has_low[players].all(), self._has_high[players].all()
        return Interval.of(estimate.elo, estimate.error, *map(bool, limits))

    def difference(self, time: float, a: str, b: str) -> Interval:
        estimate = self.estimate(time, a, b)
        weights = self._weights(a, time).mean(axis=0) - self._weights(b, time).mean(axis=0)
        limits = (has_upper_limit(self._graph, sign * weights) for sign in (-1, 1))
        return Interval.of(estimate.elo, estimate.error, *limits)

    def player(self, name: str) -> Interval:
        """Return one player's rating, which has only the error of the games."""
        place = self._fit.number[name]
        variance = self._covariance(np.eye(1, len(self._fit.names), place)).item()
        limits = self._has_low[place], self._has_high[place]
        return Interval.of(float(self._fit.elo[place]), Z95 * max(variance, 0) ** 0.5, *limits)

    def curve(self, name: str) -> Iterator[tuple[float, Interval]]:
        """Yield times and the method's mean at each, over the range that its runs share."""
        runs = self._methods.runs[name]
        first, last = max(run.times[0] for run in runs), min(run.times[-1] for run in runs)
        times = sorted({time for run in runs for time in run.times if first <= time <= last})
        thinned = times[:: -(-len(times) // _CURVE_POINTS)]
        for time in sorted({*thinned, last, self._methods.at}):
            yield time, self.mean(time, name)

    def _covariance(self, weights: Floats) -> Floats:
        gaps = weights - self._origin
        covariance: Floats = gaps @ self._fit.times_covariance(gaps.T)
        return covariance

    def _weights(self, name: str, time: float) -> Floats:
        return run_weights(self._methods.runs[name], time, self._fit.number)
