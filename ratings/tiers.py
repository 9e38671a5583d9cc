"""Gaps too wide to measure, and the *tiers* of players between them.

Across 800 Elo the weaker side wins one game in 100, and a game tells a 25th of what an even one
does. Firth's penalty puts a gap there after 50 straight wins, or a few less if there are draws.
"""

import numpy as np

from goleague.ratings.pair_counts import PairCounts
from goleague.ratings.units import ELO, Floats, Indices, Mask, Pair

WIDEST_ELO = 800
WIDEST_GAP = WIDEST_ELO / ELO
LONGEST_SWEEP = 50
_LONG_SWEEP = 20


def tiers_of(strengths: Floats) -> Indices:
    """Return each player's tier. The strongest tier is 0."""
    order = np.argsort(-strengths)
    tiers = np.zeros(len(strengths), np.intp)
    tiers[order[1:]] = np.cumsum(-np.diff(strengths[order]) > WIDEST_GAP)
    return tiers


def tier_reference(members: Mask, is_target: Mask) -> Mask:
    """Return the players whose mean a tier is measured from: its targets, or else all."""
    return members & is_target if (members & is_target).any() else members


def gaps_to_bridge(strengths: Floats, counts: PairCounts) -> list[Pair]:
    """Return the players above and below each gap that is too wide to measure well.

    That is a gap between tiers, or one of half that width across which the stronger side has won
    many games and lost none. Such a sweep alone is not enough, as its players may be far apart.
    """
    order = np.argsort(-strengths)
    black, white = np.argsort(order)[[counts.black, counts.white]]
    upper, lower = np.minimum(black, white), np.maximum(black, white)

    def across(amounts: Floats) -> Floats:
        changes = np.bincount(upper, amounts, len(order)) - np.bincount(lower, amounts, len(order))
        return np.cumsum(changes, dtype=np.float64)[:-1]

    upsets = across(np.where(black > white, counts.points, counts.games - counts.points))
    is_swept = (upsets < 0.25) & (across(counts.games) >= _LONG_SWEEP)
    cuts = np.flatnonzero(-np.diff(strengths[order]) > WIDEST_GAP * np.where(is_swept, 0.5, 1))
    return [(int(order[cut]), int(order[cut + 1])) for cut in cuts]
