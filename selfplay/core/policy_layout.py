"""A policy of planes by squares, as AlphaZero's is in chess and shogi, with the planes last."""

from functools import cache

import numpy as np

from goleague.selfplay.core.encoder import MoveTable


@cache
def table_by_square(shape: tuple[int, ...], size: int, planes: int) -> MoveTable | None:
    """Return the table of a policy with its planes last, if that is what the shape says."""
    if shape not in ((size, size, planes), (size**2, planes)):
        return None
    return MoveTable(np.arange(size**2 * planes).reshape(size**2, planes).T.ravel())
