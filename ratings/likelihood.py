"""The Bradley-Terry likelihood of one connected group, and its maximum.

Everything here is in natural units, where Black wins with probability
`logistic(strength[black] - strength[white] + advantage)` and a draw is half a win. The
*parameters* are the players' strengths, then the advantage.
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg, sparse, special

from goleague.ratings.banded import Factor, Pattern
from goleague.ratings.errors import NoMaximumError
from goleague.ratings.units import Floats, Indices

EXACT = 1e-6  # The last step. It is 0.0002 Elo.
_SLIGHT = 0.05  # Extra games for each real one that hardly change the curvature.
_MAX_ITERATIONS = 500
_MAX_STEP = 4.0
_RUNAWAY = 12.0  # An advantage beyond this is on its way to infinity.


@dataclass(frozen=True)
class PairCounts:
    """Rows of games between one Black and one White, among `players` who are numbered from 0."""

    players: int
    black: Indices
    white: Indices
    games: Floats
    points: Floats  # Black's.

    @classmethod
    def of(
        cls, players: int, black: Indices, white: Indices, games: Floats, points: Floats
    ) -> "PairCounts":
        """From rows that may repeat a pair."""
        both = games + 1j * points  # So that one sparse matrix sums them.
        sums = sparse.csr_array((both, (black, white)), (players, players)).tocoo()
        black, white = np.array(sums.coords, np.intp)
        return cls(players, black, white, sums.data.real.copy(), sums.data.imag.copy())

    def __add__(self, other: "PairCounts") -> "PairCounts":
        columns = ("black", "white", "games", "points")
        return PairCounts(
            self.players, *(np.r_[getattr(self, c), getattr(other, c)] for c in columns)
        )

    def among(self, members: Indices) -> "PairCounts":
        """The rows within a group, with its members numbered anew."""
        number = np.full(self.players, -1)
        number[members] = np.arange(len(members))
        black, white = number[self.black], number[self.white]
        kept = (black >= 0) & (white >= 0)
        return PairCounts(
            len(members), black[kept], white[kept], self.games[kept], self.points[kept]
        )

    def odds(self, parameters: Floats) -> Floats:
        """Black's log-odds in each row."""
        odds: Floats = parameters[self.black] - parameters[self.white] + parameters[-1]
        return odds

    def weights(self, parameters: Floats) -> Floats:
        """The information that each row carries about its log-odds."""
        return self.games * game_information(self.odds(parameters))

    def by_player(self, as_black: Floats, as_white: Floats) -> Floats:
        """Each player's sum over its rows."""
        count = self.players
        sums = np.bincount(self.black, as_black, count) + np.bincount(self.white, as_white, count)
        return sums.astype(np.float64, copy=False)

    def gradient(self, residuals: Floats) -> Floats:
        return np.append(self.by_player(residuals, -residuals), residuals.sum())

    @cached_property
    def scored_against(self) -> sparse.csr_array:
        """A graph with an edge from each player to everyone it has beaten or drawn with."""
        black_did, white_did = self.points > 1e-9, self.points < self.games - 1e-9
        sources = np.concatenate([self.black[black_did], self.white[white_did]])
        targets = np.concatenate([self.white[black_did], self.black[white_did]])
        return sparse.csr_array((np.ones(len(sources)), (sources, targets)), (self.players,) * 2)


class Design:
    """Which entries of the information matrix a tally fills, if only the `free` parameters move."""

    def __init__(self, tally: PairCounts, free: Indices) -> None:
        self.tally, self.free = tally, free
        number = np.full(tally.players + 1, -1)
        number[free] = np.arange(len(free))
        # The entries: each row's two players, each player with the colour, and the diagonal.
        rows = np.r_[number[tally.black], number[:-1], number]
        columns = np.r_[number[tally.white], np.full(tally.players, number[-1]), number]
        moves = (rows >= 0) & (columns >= 0)
        self.pattern = Pattern(len(free), rows[moves], columns[moves])
        self.cells = np.full(len(rows), self.pattern.cells)  # A spare one, for what is held.
        self.cells[moves] = self.pattern.locate(rows[moves], columns[moves])


class Information:
    """The Fisher information of rows with these weights. Its inverse is the covariance."""

    def __init__(self, design: Design, weights: Floats) -> None:
        tally, self._design, self.free, self.weights = design.tally, design, design.free, weights
        self.diagonal = np.append(tally.by_player(weights, weights), weights.sum())
        entries = np.concatenate([-weights, tally.by_player(weights, -weights), self.diagonal])
        values = np.bincount(design.cells, entries, design.pattern.cells + 1)
        self._factor = Factor(design.pattern, values.astype(np.float64, copy=False))
        self.log_determinant = self._factor.log_determinant

    def solve(self, right: Floats) -> Floats:
        """The covariance times `right`, which has a row for each parameter."""
        solution = np.zeros(right.shape)
        solution[self.free] = self._factor.solve(right[self.free])
        return solution

    @cached_property
    def variances(self) -> tuple[Floats, Floats]:
        """Of each parameter, and of each row's log-odds."""
        tally = self._design.tally
        entries = np.append(self._factor.inverse(), 0)[self._design.cells]
        between, with_colour, own = np.split(entries, np.cumsum([len(tally.games), tally.players]))
        as_black, as_white = own[:-1] + 2 * with_colour, own[:-1] - 2 * with_colour
        return own, as_black[tally.black] + as_white[tally.white] + own[-1] - 2 * between


def game_information(odds: Floats) -> Floats:
    """p (1 - p), exact also where p rounds to 1."""
    upset = special.expit(-np.abs(odds))
    information: Floats = upset * (1 - upset)
    return information


def maximise(
    tally: PairCounts,
    start: Floats,
    held: Indices,
    firth: bool,
    colour: bool,
    tolerance: float = EXACT,
) -> tuple[Floats, Information]:
    """The parameters and their information. The `held` players stay as they `start`.

    The advantage is 0 without `colour`, or where the results cannot give a finite one.
    """
    free = np.setdiff1d(np.arange(tally.players), held)
    if colour and _colour_is_identifiable(tally, free):
        with suppress(NoMaximumError):  # One colour wins whenever it could.
            return _climb(Design(tally, np.append(free, tally.players)), start, firth, tolerance)
    return _climb(Design(tally, free), np.append(start[:-1], 0), firth, tolerance)


def _colour_is_identifiable(tally: PairCounts, free: Indices) -> bool:
    """False where ratings alone could mimic an advantage, as when one player is always Black."""
    one = tally.black[0]
    if np.isin(tally.white[tally.black == one], tally.black[tally.white == one]).any():
        return True  # A pair has swapped colours, as nearly always.
    ones = np.ones(len(tally.games))
    mimic = Information(Design(tally, free), ones).solve(tally.gradient(ones))
    return bool(np.abs(tally.odds(mimic) - 1).max() > 1e-4)


def _climb(
    design: Design, parameters: Floats, firth: bool, tolerance: float
) -> tuple[Floats, Information]:
    """Newton's method, halving any step that loses height.

    Firth's penalty (1993) adds half the log determinant of the information; its gradient gives
    each row `leverage / 2` extra wins each way.
    """
    tally = design.tally
    height, information = _survey(design, parameters, firth)
    for _ in range(_MAX_ITERATIONS):
        if information is None or abs(parameters[-1]) > _RUNAWAY:
            break
        chances = special.expit(tally.odds(parameters))
        extra = information.weights * information.variances[1] if firth else 0.0
        residuals = tally.points + extra / 2 - (tally.games + extra) * chances
        curvature, share = information, extra / tally.games
        if share.max() > _SLIGHT:
            curvature = Information(design, information.weights * (1 + share))
        step = curvature.solve(tally.gradient(residuals))
        if (longest := np.abs(tally.odds(step)).max()) < tolerance:
            return parameters, information
        step *= min(1.0, _MAX_STEP / longest)
        for _ in range(30):
            reached, information = _survey(design, trial := parameters + step, firth)
            if reached >= height - 1e-9 * (1 + abs(height)):
                break
            step /= 2
        parameters, height = trial, reached
    else:
        if firth and information:  # The maximum is so flat that the remaining steps do not matter.
            return parameters, information
    raise NoMaximumError("The ratings do not converge. Are two anchors impossibly far apart?")


def _survey(design: Design, parameters: Floats, firth: bool) -> tuple[float, Information | None]:
    """The objective and the information there."""
    tally, odds = design.tally, design.tally.odds(parameters)
    try:
        information = Information(design, tally.weights(parameters))
    except linalg.LinAlgError:
        return -np.inf, None
    likelihood = tally.points @ odds + tally.games @ special.log_expit(-odds)
    return float(likelihood + firth * information.log_determinant / 2), information
