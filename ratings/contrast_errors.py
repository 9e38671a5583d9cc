"""Expected errors for a league that is played to measure a few differences."""

from collections.abc import Mapping

import numpy as np

from goleague.ratings.expected_errors import ExpectedErrors
from goleague.ratings.pair_counts import Totals
from goleague.ratings.units import Floats, Mask, Pair


class ContrastErrors(ExpectedErrors):
    """Aims the games at `contrasts`, whose rows weight the players and each sum to 0.

    The players' own ratings count too, by so much that they get about half of the games.
    """

    def __init__(self, is_target: Mask, results: Mapping[Pair, Totals], contrasts: Floats) -> None:
        super().__init__(is_target, results)
        self._contrasts = contrasts

    def aims(self, weights: Floats) -> Floats:
        # G games give one contrast a variance of 1/G, and each of N players one of N/2G. Games are
        # best shared in proportion to the roots of those numerators, summed over the aims.
        players = weights[self.is_target].sum() * self.is_target.sum() / 2
        contrasts = self._contrasts @ self.covariance[:-1]
        return np.vstack([super().aims(weights), contrasts * np.sqrt(players / len(contrasts))])
