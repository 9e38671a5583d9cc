"""Gaps too wide to measure, and the *tiers* of players between them.

Across 800 Elo the weaker side wins one game in 100, and a game tells a 25th of what an even one
does. Firth's penalty puts a gap there after 50 straight wins, so none is declared on less.
"""

import numpy as np

from goleague.ratings.likelihood import PairCounts
from goleague.ratings.units import ELO, Floats, Indices, Mask, Pair

WIDEST_ELO = 800
WIDEST_GAP = WIDEST_ELO / ELO
LONGEST_SWEEP = 50
_TELLING_SWEEP = 20


def tiers_of(strengths: Floats) -> Indices:
    """Numbered from 0, the strongest."""
    order = np.argsort(-strengths)
    tiers = np.zeros(len(strengths), np.intp)
    tiers[order[1:]] = np.cumsum(-np.diff(strengths[order]) > WIDEST_GAP)
    return tiers


def yardstick(members: Mask, focus: Mask) -> Mask:
    """Those whose mean a tier is measured about: its players in `focus`, if it has any."""
    return members & focus if (members & focus).any() else members


def gaps_to_bridge(strengths: Floats, tally: PairCounts) -> list[Pair]:
    """The players above and below each gap between tiers, or half as wide and long swept.

    A sweep alone says little of the neighbours at a gap: it may be by players far from it.
    """
    order = np.argsort(-strengths)
    black, white = np.argsort(order)[[tally.black, tally.white]]
    upper, lower = np.minimum(black, white), np.maximum(black, white)

    def across(amounts: Floats) -> Floats:
        changes = np.bincount(upper, amounts, len(order)) - np.bincount(lower, amounts, len(order))
        return np.cumsum(changes, dtype=np.float64)[:-1]

    upsets = across(np.where(black > white, tally.points, tally.games - tally.points))
    is_swept = (upsets < 0.25) & (across(tally.games) >= _TELLING_SWEEP)
    cuts = np.flatnonzero(-np.diff(strengths[order]) > WIDEST_GAP * np.where(is_swept, 0.5, 1))
    return [(int(order[cut]), int(order[cut + 1])) for cut in cuts]
