"""The fit of players whom games link, and what can be asked of it. All answers are in Elo."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from goleague.ratings.likelihood import PairCounts, maximise
from goleague.ratings.units import ELO, Z95, Floats, Indices, Mask


class Group:
    """At least two players. Without an anchor among them the first is at 0, or else the mean."""

    def __init__(
        self,
        names: list[str],
        tally: PairCounts,
        *,
        anchors: Mapping[str, float],
        centred: bool,
        mean_of: Collection[str],
        firth: bool,
        colour: bool,
    ) -> None:
        self.names, self.tally, self._centred = names, tally, centred
        self.number = {name: index for index, name in enumerate(names)}
        chosen = np.array([name in mean_of for name in names])
        self.in_mean: Mask = chosen if chosen.sum() > 1 else np.ones(len(names), np.bool_)
        self._held = {self.number[n]: elo for n, elo in anchors.items() if n in self.number}
        self._held = self._held or {0: 0}

        held, levels = np.array(list(self._held)), np.array(list(self._held.values()))
        start = np.append(np.full(len(names), levels.mean()), 0) / ELO
        start[held] = levels / ELO
        self.parameters, self._information = maximise(tally, start, held, firth, colour)
        self._variances = self._information.variances[0] * ELO**2
        self.elo: Floats = self.parameters[:-1] * ELO
        self.elo[held] = levels
        if centred:
            self.elo -= self.elo[self.in_mean].mean()

    def errors_about(self, members: Mask) -> Floats:
        """Each player's standard error about the mean of these."""
        mean = members / members.sum()
        with_mean = self.times_covariance(mean)
        variances = self._variances[:-1] - 2 * with_mean + mean @ with_mean
        errors: Floats = np.sqrt(variances.clip(0))
        return errors

    def errors_between(self, these: Indices, those: Indices) -> Floats:
        gaps, columns = np.zeros((len(self.names), len(these))), np.arange(len(these))
        gaps[these, columns], gaps[those, columns] = 1, -1
        errors: Floats = np.sqrt(np.maximum((gaps * self.times_covariance(gaps)).sum(axis=0), 0))
        return errors

    def least_errors(self) -> Floats:
        """If all other ratings were exact. No gap to another player is known better."""
        return ELO / np.sqrt(self._information.diagonal[:-1])

    def times_covariance(self, weights: Floats) -> Floats:
        """`weights` has a row for each player."""
        padded = np.concatenate([weights, np.zeros_like(weights[:1])])
        return self._information.solve(padded)[:-1] * ELO**2

    def covariance(self, members: Indices) -> Floats:
        """Of these players' ratings, about the reference."""
        picks = np.zeros((len(self.names), len(members)))
        picks[members, np.arange(len(members))] = 1
        if self._centred:
            picks -= (self.in_mean / self.in_mean.sum())[:, None]
        return picks.T @ self.times_covariance(picks)

    def estimates(self) -> dict[str, Floats]:
        """An end of an interval is NaN where only clean sweeps link a player to the reference."""
        se_mean = self.errors_about(self.in_mean)
        se = se_mean if self._centred else np.sqrt(self._variances[:-1])
        base = self._largest_circle() if self._centred else list(self._held)
        graph = self.tally.scored_against
        low = np.where(_reachable(graph.T.tocsr(), base), self.elo - Z95 * se, np.nan)
        high = np.where(_reachable(graph, base), self.elo + Z95 * se, np.nan)
        return {"elo": self.elo, "se": se, "low": low, "high": high, "se_mean": se_mean}

    def facts(self) -> dict[str, Any]:
        held = ", ".join(f"{self.names[index]} = {elo:g}" for index, elo in self._held.items())
        facts: dict[str, Any] = {"reference": "mean = 0" if self._centred else held}
        if self._variances[-1] > 0:
            facts["black_advantage"] = self.parameters[-1] * ELO
            facts["black_advantage_se"] = np.sqrt(self._variances[-1])
        return facts

    def _largest_circle(self) -> list[int]:
        """The most players of the mean who have all scored against each other, if indirectly."""
        _, labels = csgraph.connected_components(self.tally.scored_against, connection="strong")
        return list(np.flatnonzero(labels == np.bincount(labels[self.in_mean]).argmax()))


def _reachable(graph: sparse.csr_array, sources: list[int]) -> Mask:
    return np.isfinite(csgraph.dijkstra(graph, indices=sources, min_only=True))
