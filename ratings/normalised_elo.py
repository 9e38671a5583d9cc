"""Normalised Elo: a score's lead over a half, in standard deviations of one game's result.

The games that a test needs then hardly depend on the rate of draws or on the book. The method is
from Van den Bergh, "Comments on normalized Elo". `counts` are as in `head_to_head`.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import optimize

from goleague.ratings.units import ELO

WIDEST_BOUND = 200

_SCALE = 2 * ELO  # Without draws, small gaps are then the same as in logistic Elo.
_UNSEEN = 0.001
_ITERATIONS, _TOLERANCE = 200, 1e-10


def normalised_elo(counts: Sequence[float]) -> tuple[float, float] | None:
    """Return the gap and its standard error, or None if all outcomes are the same."""
    if np.count_nonzero(counts) < 2:
        return None
    outcomes, total, games = np.linspace(0, 1, len(counts)), sum(counts), _games_in_one(counts)
    mean = outcomes @ counts / total
    deviation = math.sqrt(games * (outcomes - mean) ** 2 @ counts / total)
    return float(_SCALE * (mean - 0.5) / deviation), _SCALE / math.sqrt(games * total)


def normalised_ratio(counts: Sequence[float], elo0: float, elo1: float) -> float:
    """Return the generalised log-likelihood ratio of two gaps in normalised Elo."""
    return _best_fit(counts, elo1) - _best_fit(counts, elo0)


def _best_fit(counts: Sequence[float], elo: float) -> float:
    """Return the greatest log-likelihood with this gap, less that of the counts' own shares.

    Each step makes the constraint linear around the last distribution, and solves that exactly.
    """
    seen, outcomes = np.maximum(np.array(counts, float), _UNSEEN), np.linspace(0, 1, len(counts))
    lead, shares = elo / _SCALE * math.sqrt(_games_in_one(counts)), np.ones(len(seen)) / len(seen)
    for _ in range(_ITERATIONS):
        mean = outcomes @ shares
        deviation = math.sqrt((outcomes - mean) ** 2 @ shares)
        offsets = outcomes - 0.5 - lead / 2 * (deviation + (outcomes - mean) ** 2 / deviation)
        least, most = np.array([-1 / offsets.max(), -1 / offsets.min()]) * (1 - 1e-14)
        tilt = optimize.brentq(
            lambda t, at: seen @ (at / (1 + t * at)), least, most, (offsets,), xtol=1e-14
        )
        before, shares = shares, seen / seen.sum() / (1 + tilt * offsets)
        if abs(shares - before).max() < _TOLERANCE:
            break
    return float(-seen @ np.log1p(tilt * offsets))


def _games_in_one(counts: Sequence[float]) -> int:
    return len(counts) // 2
