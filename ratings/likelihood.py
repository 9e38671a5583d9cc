"""Maximise the Bradley-Terry likelihood of one connected group. A draw scores half a point."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy import linalg, special

from goleague.ratings.errors import NoMaximumError
from goleague.ratings.information import Information, InformationLayout
from goleague.ratings.pair_counts import PairCounts
from goleague.ratings.units import Floats, Indices

EXACT_TOLERANCE = 1e-6  # Newton's method stops at a step this short, which is 0.0002 Elo.
_NEGLIGIBLE_SHARE = 0.05  # This many of Firth's games for each real one hardly alter the curvature.
_MAX_ITERATIONS, _MAX_HALVINGS = 500, 30
_MAX_STEP = 4.0
_MAX_ADVANTAGE = 12.0  # A larger advantage is diverging.


def maximise(
    counts: PairCounts,
    start: Floats,
    fixed: Indices,
    firth: bool,
    colour: bool,
    tolerance: float = EXACT_TOLERANCE,
) -> tuple[Floats, Information]:
    """Return the best parameters and their information. The `fixed` players keep their `start`.

    The advantage is 0 without `colour`, or where the results cannot give a finite one.
    """
    free = np.setdiff1d(np.arange(counts.players), fixed)
    if colour and _colour_is_identifiable(counts, free):
        with suppress(NoMaximumError):  # One colour wins whenever it could.
            layout = InformationLayout(counts, np.append(free, counts.players))
            return _newton(counts, layout, start, firth, tolerance)
    layout = InformationLayout(counts, free)
    return _newton(counts, layout, np.append(start[:-1], 0), firth, tolerance)


def rescale_penalty(
    parameters: Floats, information: Information, dispersions: Floats, tolerance: float
) -> tuple[Floats, Information]:
    """Fit again from Firth's maximum, with each row's extra games times its dispersion.

    Those games cancel a bias that is proportional to the variance of the scores. Where draws lower
    that variance, the whole penalty would shrink every gap, and a long chain would add that up.
    """
    layout, extra = information.layout, information.leverages * dispersions
    counts = layout.counts
    penalised = replace(counts, games=counts.games + extra, points=counts.points + extra / 2)
    with suppress(NoMaximumError):  # Only the whole penalty keeps the advantage in bounds.
        parameters, _ = _newton(penalised, layout, parameters, False, tolerance)
    return parameters, Information(layout, counts.weights(parameters))


def _colour_is_identifiable(counts: PairCounts, free: Indices) -> bool:
    """It is not where ratings alone could mimic an advantage, as if one player is always Black."""
    one = counts.black[0]
    if np.isin(counts.white[counts.black == one], counts.black[counts.white == one]).any():
        return True  # A pair has swapped colours, as nearly always.
    ones = np.ones(len(counts.games))
    mimic = Information(InformationLayout(counts, free), ones).solve(counts.gradient(ones))
    return bool(np.abs(counts.log_odds(mimic) - 1).max() > 1e-4)


def _newton(
    counts: PairCounts, layout: InformationLayout, parameters: Floats, firth: bool, tolerance: float
) -> tuple[Floats, Information]:
    """Run Newton's method, and halve any step that lowers the objective.

    Firth's penalty (1993) adds half the log determinant of the information. Its gradient is that
    of `leverage` extra games in each row, half of them won by each side.
    """
    objective, information = _evaluate(counts, layout, parameters, firth)
    for _ in range(_MAX_ITERATIONS):
        if information is None or abs(parameters[-1]) > _MAX_ADVANTAGE:
            break
        expected = special.expit(counts.log_odds(parameters))
        extra = information.leverages if firth else 0.0
        residuals = counts.points + extra / 2 - (counts.games + extra) * expected
        curvature, share = information, extra / counts.games
        if share.max() > _NEGLIGIBLE_SHARE:
            curvature = Information(layout, information.weights * (1 + share))
        step = curvature.solve(counts.gradient(residuals))
        if (longest := np.abs(counts.log_odds(step)).max()) < tolerance:
            return parameters, information
        step *= min(1.0, _MAX_STEP / longest)
        for _ in range(_MAX_HALVINGS):
            reached, information = _evaluate(counts, layout, trial := parameters + step, firth)
            if reached >= objective - 1e-9 * (1 + abs(objective)):
                break
            step /= 2
        parameters, objective = trial, reached
    else:
        if firth and information:  # The maximum is so flat that the remaining steps do not matter.
            return parameters, information
    raise NoMaximumError("The ratings do not converge. Are two anchors impossibly far apart?")


def _evaluate(
    counts: PairCounts, layout: InformationLayout, parameters: Floats, firth: bool
) -> tuple[float, Information | None]:
    """Return the objective and the information, which is None where it is singular."""
    try:
        information = Information(layout, counts.weights(parameters))
    except linalg.LinAlgError:
        return -np.inf, None
    log_odds = counts.log_odds(parameters)
    likelihood = counts.points @ log_odds + counts.games @ special.log_expit(-log_odds)
    return float(likelihood + firth * information.log_determinant / 2), information
