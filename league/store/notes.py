"""The evaluations of a game's moves as bytes. Go's take half the room of those of chess."""

import numpy as np

from goleague.league.store.schema import FULL_NOTE, NOTE
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.game_record import Array
from goleague.selfplay.core.notes import blank_notes, converted_notes

_UNKNOWN = converted_notes(blank_notes(1), NOTE).tobytes()


def stored_notes(notes: Array, game: Game | type[Game]) -> bytes:
    dtype = FULL_NOTE if game.has_draws else NOTE
    has_same_fields = notes.dtype.names == dtype.names  # One cast then takes half the time.
    return (notes.astype(dtype) if has_same_fields else converted_notes(notes, dtype)).tobytes()


def restored_notes(data: bytes | None, moves: int) -> Array:
    """Return a NOTE or a FULL_NOTE for each move. Without data, all their figures are unknown."""
    is_full = data is not None and len(data) > moves * NOTE.itemsize
    return np.frombuffer(data or _UNKNOWN * moves, FULL_NOTE if is_full else NOTE)


def has_figures(notes: Array) -> bool:
    """Tell whether anything is known of any move. In a NOTE, all else comes with `visits`."""
    if notes.dtype == NOTE or notes["visits"].any():
        return bool(notes["visits"].any())
    return not (np.isnan(notes["win"]).all() and np.isnan(notes["seconds"]).all())
