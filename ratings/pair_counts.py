"""Results, summed for each ordered pair of players.

The *parameters* of the rating model are the players' strengths and then Black's advantage, all in
natural units. Black's expected score is `logistic(strength[black] - strength[white] + advantage)`.
Black and White are colours, whichever moves first, so the advantage may be negative.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse, special

from goleague.ratings.units import Floats, Indices, Pair


class Totals(NamedTuple):
    """The games of one Black against one White, Black's points, and how many games were drawn."""

    games: float = 0
    points: float = 0
    draws: float = 0


@dataclass(frozen=True)
class PairCounts:
    """Each row has the `Totals` of one Black against one White. Players are numbered from 0."""

    players: int
    black: Indices
    white: Indices
    games: Floats
    points: Floats
    draws: Floats

    @classmethod
    def from_totals(cls, players: int, totals: Mapping[Pair, Totals]) -> Self:
        black, white = np.array(list(totals), np.intp).reshape(-1, 2).T
        columns = np.array(list(totals.values()), np.float64).reshape(-1, len(Totals._fields))
        return cls(players, black, white, *columns.T)

    def __add__(self, other: "PairCounts") -> "PairCounts":
        columns = ("black", "white", *Totals._fields)
        return PairCounts(
            self.players, *(np.r_[getattr(self, c), getattr(other, c)] for c in columns)
        )

    def summed(self) -> "PairCounts":
        """Add up the rows that have the same Black and White."""
        shape, drawn = (self.players, self.players), self.draws > 0
        both = self.games + 1j * self.points  # One matrix of complex numbers sums two columns.
        sums = sparse.csr_array((both, (self.black, self.white)), shape).tocoo()
        black, white = np.array(sums.coords, np.intp)
        rows = np.searchsorted(
            black * self.players + white, self.black[drawn] * self.players + self.white[drawn]
        )
        draws = np.bincount(rows, self.draws[drawn], len(black)).astype(np.float64)
        games, points = sums.data.real.copy(), sums.data.imag.copy()
        return PairCounts(self.players, black, white, games, points, draws)

    def among(self, members: Indices) -> "PairCounts":
        """Return the rows between `members`, who are numbered again from 0."""
        number = np.full(self.players, -1)
        number[members] = np.arange(len(members))
        black, white = number[self.black], number[self.white]
        kept = (black >= 0) & (white >= 0)
        totals = (getattr(self, column)[kept] for column in Totals._fields)
        return PairCounts(len(members), black[kept], white[kept], *totals)

    def log_odds(self, parameters: Floats) -> Floats:
        """Return the logit of Black's expected score in each row."""
        log_odds: Floats = parameters[self.black] - parameters[self.white] + parameters[-1]
        return log_odds

    def weights(self, parameters: Floats) -> Floats:
        """Return the Fisher information of each row about its log-odds."""
        return self.games * game_information(self.log_odds(parameters))

    def by_player(self, as_black: Floats, as_white: Floats) -> Floats:
        """Sum a value of each row for its Black, and another for its White."""
        count = self.players
        sums = np.bincount(self.black, as_black, count) + np.bincount(self.white, as_white, count)
        return sums.astype(np.float64, copy=False)

    def gradient(self, residuals: Floats) -> Floats:
        """Turn derivatives by each row's log-odds into derivatives by each parameter."""
        return np.append(self.by_player(residuals, -residuals), residuals.sum())

    @cached_property
    def scored_against(self) -> sparse.csr_array:
        """A graph with an edge from each player to everyone it has beaten or drawn with."""
        black_did, white_did = self.points > 1e-9, self.points < self.games - 1e-9
        sources = np.concatenate([self.black[black_did], self.white[white_did]])
        targets = np.concatenate([self.white[black_did], self.black[white_did]])
        return sparse.csr_array((np.ones(len(sources)), (sources, targets)), (self.players,) * 2)


def game_information(log_odds: Floats) -> Floats:
    """Return p (1 - p) for the expected score p. It is exact even where p rounds to 1."""
    upset = special.expit(-np.abs(log_odds))
    information: Floats = upset * (1 - upset)
    return information
