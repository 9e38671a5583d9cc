"""Looks a line up in reference games, and tells by the calendar who played it first."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from goleague.analysis.openings.tree import OpeningTree
from goleague.selfplay.core.game_record import Array

SCHEMA: dict[str, Any] = {
    "status": pl.String,
    **dict.fromkeys(["reference_count", "known_moves"], pl.Int64),
    **dict.fromkeys(["first_date", "reference_date"], pl.String),
    "undated_games": pl.Int64,
}
_DAY = len("2016-03-10")
_YEAR_OR_MONTH_ENDS = "~"  # It sorts after every character of a date.


class _FirstUse(NamedTuple):
    """When some games first have a line. A date may give only its year, or its month."""

    date: str | None
    at_latest: str | None
    undated: int

    @classmethod
    def of(cls, tree: OpeningTree, games: Array) -> "_FirstUse":
        dates = tree.corpus.table["date"].gather(np.unique(games)).str.head(_DAY)
        date, at_latest = (
            dates.to_frame()
            .select(pl.min("date"), at_latest=(pl.col("date") + _YEAR_OR_MONTH_ENDS).min())
            .row(0)
        )
        return cls(date, at_latest, dates.null_count())

    def precedes(self, other: "_FirstUse") -> bool:
        return bool(self.at_latest and other.date and self.at_latest < other.date)


def against_reference(tree: OpeningTree, reference: OpeningTree, tokens: Array) -> dict[str, Any]:
    """Return the values of `SCHEMA`. `known_moves` is how far the reference follows the line."""
    starts = (reference.find(tokens[:length]) for length in range(1, len(tokens) + 1))
    theirs = [reference.rows.game[node.start : node.end] for node in starts]
    return among_games(tree, tree.occurrences(tree.find(tokens))[1] // 2, reference, theirs)


def among_games(
    tree: OpeningTree, games: Array, reference: OpeningTree, theirs: Sequence[Array]
) -> dict[str, Any]:
    """Do so for a line that these `games` have. `theirs` are the reference's, after each move."""
    counts = list(map(len, theirs))
    here, there = _FirstUse.of(tree, games), _FirstUse.of(reference, theirs[-1])
    status = "rediscovered" if there.precedes(here) else "shared" if counts[-1] else "novel"
    return {
        "status": "earlier" if here.precedes(there) else status,
        "reference_count": counts[-1],
        "known_moves": max((n for n, count in enumerate(counts, 1) if count), default=0),
        "first_date": here.date,
        "reference_date": there.date,
        "undated_games": here.undated + there.undated,
    }
