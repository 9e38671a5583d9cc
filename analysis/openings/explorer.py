"""What was played after one opening, in the orientation in which that opening is given."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from goleague.analysis.corpus import BLACK_SCORE
from goleague.analysis.openings.tree import OpeningTree, nodes_in
from goleague.analysis.tokenizer import MAX_LINE_MOVES

_SCHEMA = {"move": pl.String, "count": pl.Int64, "black_score": pl.Float64, "example": pl.Int64}


def next_moves(tree: OpeningTree, moves: Sequence[int], period: int | None = None) -> pl.DataFrame:
    """Return a row for each next move, the commonest first, in all periods or in the one given.

    `equivalents` lists the moves that symmetry makes equal, and `example` is the latest game's id.
    """
    game, tokenizer, table = tree.corpus.game, tree.tokenizer, tree.corpus.table
    rows, equivalents = [], []
    if len(moves) < MAX_LINE_MOVES:
        colours, scores = (
            game.colours(len(moves) + 1).tolist(),
            table.select(BLACK_SCORE).to_series(),
        )
        asked = tokenizer.encode(moves, colours[:-1])
        parent = tree.find(tokenizer.fold(asked[None])[0]) if moves else tree.root
        for node in nodes_in(tree.continuations(parent)):
            _, sides = tree.occurrences(node)
            games = sides[period is None or tree.periods[sides] == period].ravel() // 2
            images = np.array(tokenizer.images(tree.tokens(node)))
            lines = map(tokenizer.decode, images[(images[:, :-1] == asked).all(axis=1)])
            equal = sorted({line[-1] for line, movers in lines if movers == colours})
            if equal and len(games):
                score, latest = scores.gather(games).mean(), table["id"][int(games.max())]
                rows.append((game.format_move(equal[0]), len(games), score, latest))
                equivalents.append(equal)
    found = pl.DataFrame(rows, _SCHEMA, orient="row").with_columns(
        share=pl.col("count") / pl.sum("count"),
        equivalents=pl.Series(equivalents, dtype=pl.List(pl.Int64)),
    )
    return found.sort("count", descending=True, maintain_order=True)
