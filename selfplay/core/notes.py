"""What a player made of each of its moves."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

NOTE = np.dtype(
    [
        ("win", "f4"),  # The expected score, in which a draw counts half.
        ("lead", "f4"),  # In points, or an engine's score in pawns.
        ("prior", "f4"),
        ("visits", "u4"),  # Or an engine's nodes.
        ("draw", "f4"),  # The chance of a draw.
        ("seconds", "f4"),
        ("depth", "i2"),  # In plies.
        ("mate", "i2"),  # The plies to a mate, this move included. Negative if the mover is mated.
    ],
    align=True,
)
"""The mover's evaluation of one move. Unknown figures are NaN, and unknown whole numbers are 0."""


def blank_notes(moves: int) -> NDArray[Any]:
    return np.full(moves, np.array((np.nan, np.nan, np.nan, 0, np.nan, np.nan, 0, 0), NOTE))


def converted_notes(notes: NDArray[Any], dtype: np.dtype[np.void] = NOTE) -> NDArray[Any]:
    """Return notes as another record type. A field of NOTE that they lack is unknown."""
    result, unknown = np.empty(notes.shape, dtype), blank_notes(1)
    for name in dtype.names or ():
        result[name] = notes[name] if name in (notes.dtype.names or ()) else unknown[name][0]
    return result
