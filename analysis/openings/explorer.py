"""What was played next from one opening, in the orientation of whoever asks."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from goleague.analysis.corpus import BLACKS_POINTS
from goleague.analysis.go.keys import COLOUR_SHIFT, point_codes
from goleague.analysis.go.tokenizer import DEPTH
from goleague.analysis.openings.tree import OpeningTree, lines_in
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.coords import to_vertex

_SCHEMA = {"move": pl.String, "count": pl.Int64, "black_score": pl.Float64, "example": pl.Int64}


def next_moves(tree: OpeningTree, moves: Sequence[int], period: int | None = None) -> pl.DataFrame:
    """The commonest first. `points` are the moves that symmetry makes equal.

    `period` is an index into the timeline's.
    """
    size, table = tree.region.size, tree.corpus.table
    rows, equals = [], []
    if len(moves) < DEPTH:
        every = np.array([[*moves, move] for move in range(size * size + 1)])
        colours = Go.colours(len(moves) + 1).astype(np.uint16) << COLOUR_SHIFT
        folded = tree.region.fold(colours | point_codes(size)[every])
        scores = table.select(BLACKS_POINTS).to_series()
        for line in lines_in(tree.continuations(tree.find(folded[0, :-1]))):
            _, seats = tree.occurrences(line)
            games = seats[period is None or tree.periods[seats] == period].ravel() // 2
            points = np.flatnonzero(folded[:, -1] == tree.tokens(line)[-1]).tolist()
            if points and len(games):
                latest = table["id"][int(games.max())]
                rows.append(
                    (to_vertex(points[0], size), len(games), scores.gather(games).mean(), latest)
                )
                equals.append(points)
    found = pl.DataFrame(rows, _SCHEMA, orient="row")
    share, points_of = pl.col("count") / pl.sum("count"), pl.Series(equals, dtype=pl.List(pl.Int64))
    found = found.with_columns(share=share, points=points_of)
    return found.sort("count", descending=True, maintain_order=True)
