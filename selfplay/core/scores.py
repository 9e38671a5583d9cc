"""The one conversion between an engine's score in pawns and a network's expected score.

It is the logistic curve of Elo with 100 points to the pawn, so a lead of 4 pawns scores 91%. Each
engine has a scale of its own, so this is a convention and not a measurement.
"""

from typing import Any

import numpy as np

_PAWNS_PER_TENFOLD_ODDS = 4.0
_SUREST = 1 - 1e-4  # This is 16 pawns.


def win_of(pawns: Any) -> Any:
    """Return the expected score, in which a draw counts half, for a number or an array of them."""
    return 0.5 + 0.5 * np.tanh(np.log(10) / 2 * np.asarray(pawns) / _PAWNS_PER_TENFOLD_ODDS)


def pawns_of(win: Any) -> Any:
    """Return the lead in pawns, of at most 16, for an expected score or an array of them."""
    win = np.clip(np.asarray(win, float), 1 - _SUREST, _SUREST)
    return _PAWNS_PER_TENFOLD_ODDS * np.log10(win / (1 - win))
