"""The ratings of players whom games link, and their errors. Both are in Elo."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from goleague.ratings.estimate import Estimate
from goleague.ratings.open_ends import largest_component, reachable
from goleague.ratings.pair_counts import PairCounts
from goleague.ratings.units import ELO, Z95, Floats, Indices, Mask

MEAN_REFERENCE = "mean = 0"


class GroupFit:
    """The fit of two or more linked players.

    Their *reference* is the anchors among them. Without one it is the first player at 0, or, if
    `centred`, their mean at 0.
    """

    def __init__(
        self,
        names: list[str],
        counts: PairCounts,
        *,
        anchors: Mapping[str, float],
        centred: bool,
        mean_of: Collection[str],
        firth: bool,
        colour: bool,
    ) -> None:
        self.names, self.counts, self._centred = names, counts, centred
        self.number = {name: index for index, name in enumerate(names)}
        chosen = np.array([name in mean_of for name in names])
        self.in_mean: Mask = chosen if chosen.sum() > 1 else np.ones(len(names), np.bool_)
        self._anchors = {self.number[n]: elo for n, elo in anchors.items() if n in self.number}
        self._anchors = self._anchors or {0: 0}

        fixed, levels = np.array(list(self._anchors)), np.array(list(self._anchors.values()))
        start = np.append(np.full(len(names), levels.mean()), 0) / ELO
        start[fixed] = levels / ELO
        estimate = Estimate(counts, start, fixed, firth, colour)
        self.parameters, self._covariance = estimate.parameters, estimate.covariance
        self._variances = self._covariance.variances * ELO**2
        self.elo: Floats = self.parameters[:-1] * ELO
        self.elo[fixed] = levels
        if centred:
            self.elo -= self.elo[self.in_mean].mean()

    @property
    def reference(self) -> list[str]:
        """The anchors, or none if the fit is centred."""
        return [] if self._centred else [self.names[index] for index in self._anchors]

    def errors_about(self, members: Mask) -> Floats:
        """Return the standard error of each player's distance from the mean of `members`."""
        mean = members / members.sum()
        with_mean = self.times_covariance(mean)
        variances = self._variances[:-1] - 2 * with_mean + mean @ with_mean
        errors: Floats = np.sqrt(variances.clip(0))
        return errors

    def errors_between(self, these: Indices, those: Indices) -> Floats:
        """Return the standard error of the gap from each of `these` to its match in `those`."""
        gaps, columns = np.zeros((len(self.names), len(these))), np.arange(len(these))
        gaps[these, columns], gaps[those, columns] = 1, -1
        errors: Floats = np.sqrt(np.maximum((gaps * self.times_covariance(gaps)).sum(axis=0), 0))
        return errors

    def least_errors(self) -> Floats:
        """Return the errors if all other ratings were exact. No gap has a smaller error."""
        return ELO * self._covariance.least_errors()

    def times_covariance(self, weights: Floats) -> Floats:
        """Return the ratings' covariance times `weights`, which has a row for each player."""
        padded = np.concatenate([weights, np.zeros_like(weights[:1])])
        return self._covariance.times(padded)[:-1] * ELO**2

    def covariance(self, members: Indices) -> Floats:
        """Return the covariance of these players' ratings, relative to the reference."""
        picks = np.zeros((len(self.names), len(members)))
        picks[members, np.arange(len(members))] = 1
        if self._centred:
            picks -= (self.in_mean / self.in_mean.sum())[:, None]
        return picks.T @ self.times_covariance(picks)

    def estimates(self) -> dict[str, Floats]:
        """Return the columns of `Ratings.players` that the fit gives.

        An end of an interval is NaN where only clean sweeps link a player to the reference.
        """
        se_mean = self.errors_about(self.in_mean)
        se = se_mean if self._centred else np.sqrt(self._variances[:-1])
        graph = self.counts.scored_against
        base = largest_component(graph, self.in_mean) if self._centred else list(self._anchors)
        low = np.where(reachable(graph.T.tocsr(), base), self.elo - Z95 * se, np.nan)
        high = np.where(reachable(graph, base), self.elo + Z95 * se, np.nan)
        return {"elo": self.elo, "se": se, "low": low, "high": high, "se_mean": se_mean}

    def summary(self) -> dict[str, Any]:
        """Return the group's row of `Ratings.groups`."""
        anchors = ", ".join(
            f"{self.names[index]} = {elo:g}" for index, elo in self._anchors.items()
        )
        row: dict[str, Any] = {"reference": MEAN_REFERENCE if self._centred else anchors}
        if self._variances[-1] > 0:
            row["black_advantage"] = self.parameters[-1] * ELO
            row["black_advantage_se"] = np.sqrt(self._variances[-1])
        return row
