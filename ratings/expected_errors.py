"""How well the ratings will be known once the games in play have ended."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse import csgraph

from goleague.ratings.likelihood import EXACT, Design, Information, PairCounts, maximise
from goleague.ratings.threads import one_thread
from goleague.ratings.tiers import LONGEST_SWEEP, WIDEST_GAP, tiers_of, yardstick
from goleague.ratings.units import ELO, Z95, Floats, Mask, Pair

_ROUGH = 0.03  # The last step of a fit that only guides the choice of games: 5 Elo.
_THREAD = 0.05  # Of a drawn game with each colour. It places a player whom no result links yet.
_FEWEST_NEWS = 16
_AIM = 0.98  # Of the precision. Results move the errors a little, and topping up is slow.


class ExpectedErrors:
    """The fit that is printed, kept up to date cheaply. All is in natural units.

    The *field* of those who can play is numbered from 0 along its line, and `focus` marks the ones
    that are to be known well. Higher numbers in `results` are players who have left.
    """

    def __init__(self, focus: Mask, results: Mapping[Pair, tuple[float, float]]) -> None:
        """`results` has the games of each (black, white), and Black's points."""
        self.focus, self.size = focus, len(focus)
        self._results = dict(results)
        self._pending: Counter[Pair] = Counter()
        self._parameters = np.zeros(max([self.size - 1, *map(max, results)]) + 2)
        self._news, self._is_fresh, self._is_exact = 0, False, False
        self.links = DisjointSet(range(len(self._parameters) - 1))
        """Who is connected to whom, by games played or expected."""
        self.played, self.expected, self._points = np.zeros((3, self.size))
        for pair, (games, points) in results.items():
            self.links.merge(*pair)
            self._credit(pair, games, points)
        self.covariance = np.zeros((self.size + 1,) * 2)
        """Of the field's strengths, and last of Black's advantage."""
        self.tiers = np.zeros(self.size, np.intp)

    @property
    def strengths(self) -> Floats:
        return self._parameters[: self.size]

    @property
    def advantage(self) -> float:
        return float(self._parameters[-1])

    @property
    def colour_decides(self) -> bool:
        """One colour wins so surely that no game tells anything."""
        return abs(self.advantage) > WIDEST_GAP

    @property
    def least_news(self) -> int:
        """In a large field, fewer results than this are not worth a new look."""
        return self.size // 64

    @property
    def is_swept(self) -> Mask:
        """Who has won every game, or lost every one."""
        is_extreme: Mask = (self._points == 0) | (self._points == self.played)
        return is_extreme & (self.played > 0)

    def expect(self, games: Sequence[Pair]) -> None:
        """Count games as begun."""
        for pair, count in Counter(games).items():
            self._pending[pair] += count
            self.expected[list(pair)] += count
            self.links.merge(*pair)
            self._is_exact = False
        if self._is_fresh and games:
            self._narrow(_as_tally(self.size, {p: (n, 0) for p, n in Counter(games).items()}))

    def record(self, pair: Pair, games: float, points: float) -> None:
        """A game that was expected has ended, and these are now the totals of its pair."""
        games_before, points_before = self._results.get(pair, (0, 0))
        self._results[pair] = games, points
        self._pending[pair] -= 1
        if not self._pending[pair]:
            del self._pending[pair]
        for player in pair:
            self.expected[player] -= 1
        self._credit(pair, games - games_before, points - points_before)
        self._news += 1

    def refresh(self, turnover: float = 0) -> bool:
        """Refit if enough has happened, and say whether. With no game expected the fit is exact.

        Enough is at least `turnover` results for each game that is expected.
        """
        outstanding = self.expected.sum() / 2
        enough = min(max(_FEWEST_NEWS, self.size / 2), max(self.least_news, outstanding))
        enough = max(enough, turnover * outstanding)
        if self._is_fresh and self._news < (enough if outstanding else 1):
            return False
        self._refit(exact=not outstanding)
        self._news, self._is_fresh = 0, True
        return True

    def deviations(self) -> Floats:
        """Row i: the covariance of every parameter with i's distance from its tier's mean."""
        deviations = self.covariance[:-1].copy()
        for members, mean in self._means():
            deviations[members] -= mean @ self.covariance[:-1]
        return deviations

    def variances(self) -> Floats:
        """Each player's, about the mean of its tier."""
        variances = self.covariance.diagonal()[:-1].copy()
        for members, mean in self._means():
            with_mean = mean @ self.covariance[:-1, :-1]
            variances[members] += with_mean @ mean - 2 * with_mean[members]
        return np.maximum(variances, 0)

    def games_needed(self, precision: float) -> int:
        """Roughly, beyond those expected, if they go where they tell most. 0 if it is reached."""
        if self.colour_decides:
            return 0
        allowed = (precision * (1 if self._is_exact else _AIM) / Z95 / ELO) ** 2
        games = self.played + self.expected
        short = np.maximum(self.variances() / allowed - 1, 0)
        needs = np.where(games < _FEWEST_NEWS, np.minimum(short, 1) * 5 / allowed, short * games)
        until_given_up = np.maximum(LONGEST_SWEEP - games, 2)
        needs = np.where(self.is_swept, np.minimum(needs, until_given_up), needs)[self.focus]
        return 2 * int(np.ceil(max(needs.max(), needs.sum() / 2) / 2))

    def _means(self) -> Iterable[tuple[Mask, Floats]]:
        for tier in range(self.tiers.max() + 1):
            chosen = yardstick(self.tiers == tier, self.focus)
            yield self.tiers == tier, chosen / chosen.sum()

    def _credit(self, pair: Pair, games: float, points: float) -> None:
        for player, share in zip(pair, (points, games - points), strict=True):
            if player < self.size:
                self.played[player] += games
                self._points[player] += share

    @one_thread
    def _refit(self, exact: bool) -> None:
        tally = self._threaded(_as_tally(len(self._parameters) - 1, self._results))
        labels = csgraph.connected_components(tally.scored_against, directed=False)[1]
        members = np.flatnonzero(labels == labels[0])
        tally, kept = tally.among(members), np.append(members, -1)
        # Firth's objective can have two peaks, so an exact fit starts where the printed one does.
        start = np.zeros(len(kept)) if exact else self._parameters[kept]
        held = np.zeros(1, np.intp)
        fitted, information = maximise(tally, start, held, True, True, EXACT if exact else _ROUGH)
        if self._pending:
            coming = _as_tally(tally.players, {p: (n, 0) for p, n in self._pending.items()})
            tally = tally + coming
            information = Information(Design(tally, information.free), tally.weights(fitted))
        self._parameters[kept], self._is_exact = fitted, exact
        wanted = np.r_[: self.size, -1]
        self.covariance = information.solve(np.eye(len(kept))[:, wanted])[wanted]
        self.tiers = tiers_of(self.strengths)

    @one_thread
    def _narrow(self, coming: PairCounts) -> None:
        """Woodbury's identity, over the few players who take part."""
        touched = np.r_[np.union1d(coming.black, coming.white), self.size]
        design = (coming.black[:, None] == touched) * 1.0 - (coming.white[:, None] == touched)
        design[:, -1] = 1
        information = design.T * coming.weights(self._parameters) @ design
        rows = self.covariance[touched]
        core = np.linalg.solve(np.eye(len(touched)) + information @ rows[:, touched], information)
        self.covariance -= rows.T @ (core @ rows)

    def _threaded(self, tally: PairCounts) -> PairCounts:
        """With a trace of a draw between neighbours in the line whom no results link."""
        edges = np.ones(len(tally.games)), (tally.black, tally.white)
        graph = sparse.csr_array(edges, (tally.players,) * 2)
        labels = csgraph.connected_components(graph, directed=False)[1][: self.size]
        firsts = np.unique(labels, return_index=True)[1].tolist()
        draws = [pair for i in firsts if i for pair in ((i - 1, i), (i, i - 1))]
        return tally + _as_tally(tally.players, dict.fromkeys(draws, (_THREAD, _THREAD / 2)))


def _as_tally(players: int, results: Mapping[Pair, tuple[float, float]]) -> PairCounts:
    black, white = np.array(list(results), np.intp).reshape(-1, 2).T
    games, points = np.array(list(results.values()), np.float64).reshape(-1, 2).T
    return PairCounts(players, black, white, games, points)
