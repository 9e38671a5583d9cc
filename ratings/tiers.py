"""Gaps too wide to measure, and the *tiers* of players between them.

Across 800 Elo the weaker side wins one game in 100, and a game tells a 25th of what an even one
does. Firth's penalty puts a gap there after 50 straight wins, so none is declared on less.
"""

import numpy as np

from goleague.ratings.units import ELO, Floats, Indices, Mask

WIDEST_ELO = 800
WIDEST_GAP = WIDEST_ELO / ELO
LONGEST_SWEEP = 50


def tiers_of(strengths: Floats) -> Indices:
    """Numbered from 0, the strongest."""
    order = np.argsort(-strengths)
    tiers = np.zeros(len(strengths), np.intp)
    tiers[order[1:]] = np.cumsum(-np.diff(strengths[order]) > WIDEST_GAP)
    return tiers


def yardstick(members: Mask, focus: Mask) -> Mask:
    """Those whose mean a tier is measured about: its players in `focus`, if it has any."""
    return members & focus if (members & focus).any() else members
