"""How well the ratings will be known once the games in play have ended."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse import csgraph

from goleague.ratings.draw_rates import expected_dispersions
from goleague.ratings.estimate import Estimate
from goleague.ratings.likelihood import EXACT_TOLERANCE
from goleague.ratings.pair_counts import PairCounts, Totals
from goleague.ratings.threads import one_thread
from goleague.ratings.tiers import LONGEST_SWEEP, WIDEST_GAP, tier_reference, tiers_of
from goleague.ratings.units import ELO, Z95, Floats, Mask, Pair

_ROUGH_TOLERANCE = 0.03  # A fit that only guides the choice of games stops at steps of 5 Elo.
_VIRTUAL_GAME = Totals(games=0.05, points=0.025)  # It places a player whom no result links yet.
_REFIT_RESULTS = 16  # A small league is fitted again after this many results.
_FEW_GAMES = 16  # With fewer games, a player's error says little about how many it will need.
_TYPICAL_GAME_VARIANCE = 5  # This is the variance of a rating from one game, at a gap of 170 Elo.
_AIM = 0.98  # Aim for this share of the precision: results move the errors, and topping up is slow.


class ExpectedErrors:
    """The fit that the standings print, kept up to date cheaply. All is in natural units.

    Those who can play are numbered from 0 in training order. The *targets* among them are those
    whose ratings a precision is about. Higher numbers in `results` are players who have left.
    """

    def __init__(self, is_target: Mask, results: Mapping[Pair, Totals]) -> None:
        self.is_target, self.size = is_target, len(is_target)
        self._results = dict(results)
        self._pending: Counter[Pair] = Counter()
        self._parameters = np.zeros(max([self.size - 1, *map(max, results)]) + 2)
        self._new_results, self._is_fitted, self._is_exact = 0, False, False
        self.links = DisjointSet(range(len(self._parameters) - 1))
        """Who is connected to whom, by games that are played or expected."""
        self.played, self.expected, self._points = np.zeros((3, self.size))
        for pair, totals in results.items():
            self.links.merge(*pair)
            self._credit(pair, totals.games, totals.points)
        self.covariance = np.zeros((self.size + 1,) * 2)
        """The covariance of the strengths of those who can play, and last of Black's advantage."""
        self.tiers = np.zeros(self.size, np.intp)
        self.draw_rates = np.zeros(self.size)

    @property
    def strengths(self) -> Floats:
        return self._parameters[: self.size]

    @property
    def advantage(self) -> float:
        return float(self._parameters[-1])

    @property
    def colour_decides(self) -> bool:
        """Whether one colour wins so surely that games say nothing about the players."""
        return abs(self.advantage) > WIDEST_GAP

    @property
    def fewest_new_results(self) -> int:
        """Among many players, fewer results than this are not worth a new fit."""
        return self.size // 64

    @property
    def is_swept(self) -> Mask:
        """Who has won every game, or lost every one."""
        is_extreme: Mask = (self._points == 0) | (self._points == self.played)
        return is_extreme & (self.played > 0)

    def expect(self, games: Sequence[Pair]) -> None:
        """Count games as begun."""
        begun = Counter(games)
        for pair, count in begun.items():
            self._pending[pair] += count
            self.expected[list(pair)] += count
            self.links.merge(*pair)
            self._is_exact = False
        if self._is_fitted and games:
            self._update_covariance(_unfinished(self.size, begun))

    def record(self, pair: Pair, totals: Totals) -> None:
        """Note that an expected game has ended, and that its pair now has these totals."""
        before = self._results.get(pair, Totals())
        self._results[pair] = totals
        self._pending[pair] -= 1
        if not self._pending[pair]:
            del self._pending[pair]
        for player in pair:
            self.expected[player] -= 1
        self._credit(pair, totals.games - before.games, totals.points - before.points)
        self._new_results += 1

    def refresh(self, turnover: float = 0) -> bool:
        """Fit again if enough results are new, and return whether that happened.

        Enough is at least `turnover` results for each expected game. When no game is expected, one
        result is enough and the fit is exact.
        """
        outstanding = self.expected.sum() / 2
        enough = min(max(_REFIT_RESULTS, self.size / 2), max(self.fewest_new_results, outstanding))
        enough = max(enough, turnover * outstanding)
        if self._is_fitted and self._new_results < (enough if outstanding else 1):
            return False
        self._refit(exact=not outstanding)
        self._new_results, self._is_fitted = 0, True
        return True

    def deviations(self) -> Floats:
        """Row i is the covariance of every parameter with i's distance from its tier's mean."""
        deviations = self.covariance[:-1].copy()
        for members, mean in self._tier_means():
            deviations[members] -= mean @ self.covariance[:-1]
        return deviations

    def aims(self, weights: Floats) -> Floats:
        """Return `deviations` for the quantities whose summed variance the games are to shrink.

        `weights` are those of the players' own variances in that sum.
        """
        rows: Floats = self.deviations() * np.sqrt(weights)[:, None]
        return rows

    def variances(self) -> Floats:
        """Return the variance of each player's distance from its tier's mean."""
        variances = self.covariance.diagonal()[:-1].copy()
        for members, mean in self._tier_means():
            with_mean = mean @ self.covariance[:-1, :-1]
            variances[members] += with_mean @ mean - 2 * with_mean[members]
        return np.maximum(variances, 0)

    def games_needed(self, precision: float) -> int:
        """Estimate the games, beyond those expected, until every 95% error is within `precision`.

        The precision is in Elo. The answer is 0 once it is reached, which stops a league.
        """
        if self.colour_decides:
            return 0
        allowed = (precision * (1 if self._is_exact else _AIM) / Z95 / ELO) ** 2
        games = self.played + self.expected
        excess = np.maximum(self.variances() / allowed - 1, 0)
        as_newcomer = np.minimum(excess, 1) * _TYPICAL_GAME_VARIANCE / allowed
        as_newcomer *= 1 - self.draw_rates
        needs = np.where(games < _FEW_GAMES, as_newcomer, excess * games)
        until_own_tier = np.maximum(LONGEST_SWEEP - games, 2)
        needs = np.where(self.is_swept, np.minimum(needs, until_own_tier), needs)[self.is_target]
        return 2 * int(np.ceil(max(needs.max(), needs.sum() / 2) / 2))

    def _tier_means(self) -> Iterable[tuple[Mask, Floats]]:
        """Yield each tier's members, and every player's weight in the tier's mean."""
        for tier in range(self.tiers.max() + 1):
            chosen = tier_reference(self.tiers == tier, self.is_target)
            yield self.tiers == tier, chosen / chosen.sum()

    def _credit(self, pair: Pair, games: float, points: float) -> None:
        for player, share in zip(pair, (points, games - points), strict=True):
            if player < self.size:
                self.played[player] += games
                self._points[player] += share

    @one_thread
    def _refit(self, exact: bool) -> None:
        counts = self._connected(PairCounts.from_totals(len(self._parameters) - 1, self._results))
        labels = csgraph.connected_components(counts.scored_against, directed=False)[1]
        members = np.flatnonzero(labels == labels[0])
        counts, kept = counts.among(members), np.append(members, -1)
        # Firth's objective can have two peaks, so an exact fit starts where the printed one does.
        start = np.zeros(len(kept)) if exact else self._parameters[kept]
        tolerance = EXACT_TOLERANCE if exact else _ROUGH_TOLERANCE
        pending = _unfinished(counts.players, self._pending) if self._pending else None
        estimate = Estimate(counts, start, np.zeros(1, np.intp), True, True, tolerance, pending)
        self._parameters[kept], self._is_exact = estimate.parameters, exact
        self.draw_rates = estimate.draw_rates[: self.size]
        wanted = np.r_[: self.size, -1]
        self.covariance = estimate.covariance.times(np.eye(len(kept))[:, wanted])[wanted]
        self.tiers = tiers_of(self.strengths)

    @one_thread
    def _update_covariance(self, begun: PairCounts) -> None:
        """Add these games by Woodbury's identity, which needs only the players who take part."""
        touched = np.r_[np.union1d(begun.black, begun.white), self.size]
        design = (begun.black[:, None] == touched) * 1.0 - (begun.white[:, None] == touched)
        design[:, -1] = 1
        dispersions = expected_dispersions(begun, self._parameters, self.draw_rates)
        information = design.T * (begun.weights(self._parameters) / dispersions) @ design
        rows = self.covariance[touched]
        core = np.linalg.solve(np.eye(len(touched)) + information @ rows[:, touched], information)
        self.covariance -= rows.T @ (core @ rows)

    def _connected(self, counts: PairCounts) -> PairCounts:
        """Add a small virtual game, with each colour, between neighbours whom no results link."""
        edges = np.ones(len(counts.games)), (counts.black, counts.white)
        graph = sparse.csr_array(edges, (counts.players,) * 2)
        labels = csgraph.connected_components(graph, directed=False)[1][: self.size]
        firsts = np.unique(labels, return_index=True)[1].tolist()
        pairs = [pair for i in firsts if i for pair in ((i - 1, i), (i, i - 1))]
        return counts + PairCounts.from_totals(counts.players, dict.fromkeys(pairs, _VIRTUAL_GAME))


def _unfinished(players: int, games: Mapping[Pair, int]) -> PairCounts:
    return PairCounts.from_totals(players, {pair: Totals(count) for pair, count in games.items()})
