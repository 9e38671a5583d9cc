"""Chooses the named openings to list, and those whose share changed most."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import polars as pl

from goleague.analysis.named_positions import NamedOpening
from goleague.analysis.openings import ranking
from goleague.analysis.openings.by_position import PositionStats, commonest_first
from goleague.analysis.openings.line_stats import LineSummary
from goleague.analysis.openings.tree import OpeningNode
from goleague.selfplay.core.game_record import Array

_CANDIDATES = 500
_COUNTS = dict.fromkeys([*OpeningNode._fields, "before", "after"], pl.Int64)


class Listing(NamedTuple):
    """The lines to list, and those that changed most, with their shares `before` and `after`."""

    counted_by: str
    listed: list[LineSummary]
    changed: list[LineSummary]
    changes: pl.DataFrame


def list_positions(
    stats: PositionStats,
    asked: Sequence[NamedOpening] | None,
    top: int,
    before: Array,
    after: Array,
) -> Listing:
    """List the positions that are asked for, or else the commonest by name.

    `before` and `after` are masks over the sides, of the two times to compare.
    """
    if asked is None:
        found = list(islice(stats.by_name(), max(top, _CANDIDATES)))
    else:
        found = [(opening, stats.games_through(opening)) for opening in asked]
    times = [sides[::2] | sides[1::2] for sides in (before, after)]
    counts = [  # As nodes they do not overlap, so that none hides another.
        (number, number + 1, len(opening.moves), *(int(time[games].sum()) for time in times))
        for number, (opening, games) in enumerate(found)
    ]
    chances = stats.games_among(before), stats.games_among(after)
    changes = ranking.most_changed(pl.DataFrame(counts, _COUNTS, orient="row"), *chances, top)
    moved, rises = [found[n] for n in changes["start"]], changes["after"] > changes["before"]
    changed = [
        stats.of_opening(opening, games, after if rose else before)
        for (opening, games), rose in zip(moved, rises, strict=True)
    ]
    chosen = commonest_first(found[:top]) if asked is None else found
    listed = [stats.of_opening(*it) for it in chosen]
    return Listing("name" if asked is None else "position", listed, changed, changes)
