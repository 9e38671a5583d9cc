"""The fitted parameters of one connected group, and their covariance, with draws allowed for.

The likelihood scores a draw as half a win. Its maximum makes each player's expected points equal
its actual points however draws arise, so a rating keeps its meaning: the expected score. Draws
only lower the variance of the scores, and with it the parameters' errors and their bias.
"""

from functools import cached_property

import numpy as np

from goleague.ratings.draw_rates import dispersion, estimate_draw_rates, expected_dispersions
from goleague.ratings.information import Information, InformationLayout
from goleague.ratings.likelihood import EXACT_TOLERANCE, maximise, rescale_penalty
from goleague.ratings.pair_counts import PairCounts
from goleague.ratings.units import Floats, Indices

_STEP = 1e-3  # The step of a finite difference. Its relative error is smaller than this.


class Covariance:
    """The sandwich covariance H^-1 V H^-1 of the parameters.

    H is the information, and V is the same matrix with each row's weight times its dispersion.
    The product would be dense, even for a long chain of players. But it is also the rate at which
    H^-1 grows as each weight is divided by 1 + t dispersion, so two banded factors give it.
    """

    def __init__(self, information: Information, dispersions: Floats) -> None:
        self._information, self._dispersions = information, dispersions
        self._perturbed = None
        if (dispersions < 1).any():
            weights = information.weights / (1 + _STEP * dispersions)
            self._perturbed = Information(information.layout, weights)

    def times(self, right: Floats) -> Floats:
        """Return the covariance times `right`, which has a row for each parameter."""
        plain = self._information.solve(right)
        return (self._perturbed.solve(right) - plain) / _STEP if self._perturbed else plain

    @cached_property
    def variances(self) -> Floats:
        """The variance of each parameter. It is 0 for a fixed one."""
        plain = self._information.variances
        return (self._perturbed.variances - plain) / _STEP if self._perturbed else plain

    def least_errors(self) -> Floats:
        """Return a lower bound on the standard error of each player's gap to any other."""
        weights = self._information.weights / self._dispersions
        return 1 / np.sqrt(self._information.layout.counts.by_player(weights, weights))


class Estimate:
    """The fit of `counts`. The arguments but the last are those of `maximise`.

    With `pending` games, the covariance is the one that is expected once they have ended.
    """

    def __init__(
        self,
        counts: PairCounts,
        start: Floats,
        fixed: Indices,
        firth: bool,
        colour: bool,
        tolerance: float = EXACT_TOLERANCE,
        pending: PairCounts | None = None,
    ) -> None:
        parameters, information = maximise(counts, start, fixed, firth, colour, tolerance)
        self.draw_rates, dispersions = np.zeros(counts.players), np.ones(len(counts.games))
        if counts.draws.any():
            self.draw_rates, of_rows = estimate_draw_rates(counts, parameters, pending)
            dispersions = dispersion(of_rows, information.weights / counts.games)
            if firth:
                parameters, information = rescale_penalty(
                    parameters, information, dispersions, tolerance
                )
        if pending:
            counts += pending
            layout = InformationLayout(counts, information.layout.free)
            information = Information(layout, counts.weights(parameters))
            expected = expected_dispersions(pending, parameters, self.draw_rates)
            dispersions = np.r_[dispersions, expected]
        self.parameters, self.covariance = parameters, Covariance(information, dispersions)
