"""The evaluations that records have in comments. Both formats give sente's score, in centipawns."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.game_record import GameRecord
from goleague.selfplay.core.notes import blank_notes
from goleague.selfplay.core.scores import pawns_of

_MATE_SCORE = 100_000


class MoveFigures(NamedTuple):
    """A note as it is written. The score and the mate are sente's, and 0 is an unknown count."""

    score: int | None
    mate: int
    depth: int
    nodes: int
    seconds: float | None


def figures_of(record: GameRecord, pawn_scale: float) -> Iterator[MoveFigures]:
    notes = blank_notes(len(record.moves)) if record.notes is None else record.notes
    sides = np.where(record.colours == BLACK, 1, -1)
    pawns = np.where(np.isnan(notes["lead"]), pawns_of(notes["win"], pawn_scale), notes["lead"])
    scores = sides * np.where(
        notes["mate"], _MATE_SCORE * np.sign(notes["mate"], dtype=float), 100 * pawns
    )
    columns = scores, sides * notes["mate"], notes["depth"], notes["visits"], notes["seconds"]
    for score, mate, depth, nodes, seconds in zip(*(it.tolist() for it in columns), strict=True):
        rounded = round(score) if math.isfinite(score) else None
        yield MoveFigures(rounded, mate, depth, nodes, None if math.isnan(seconds) else seconds)
