"""The one conversion between an engine's score in pawns and a network's expected score.

It is a logistic curve, on which a lead of `scale` pawns scores 91%. That is the game's
`pawn_scale`. Each engine has a scale of its own, so this is a convention and not a measurement.
"""

from typing import Any

import numpy as np

PAWN_SCALE = 4.0
"""That of Elo's curve with 100 points to the pawn."""

_SUREST = 1 - 1e-4  # This is a lead of four times the scale.


def win_of(pawns: Any, scale: float = PAWN_SCALE) -> Any:
    """Return the expected score, in which a draw counts half, for a number or an array of them."""
    return 0.5 + 0.5 * np.tanh(np.log(10) / 2 * np.asarray(pawns) / scale)


def pawns_of(win: Any, scale: float = PAWN_SCALE) -> Any:
    """Return the lead in pawns, of at most 4 scales, for an expected score or an array of them."""
    win = np.clip(np.asarray(win, float), 1 - _SUREST, _SUREST)
    return scale * np.log10(win / (1 - win))
