"""Groups lines by the position that they reach, whatever the order of their moves."""

from typing import Any

import numpy as np
import polars as pl

from goleague.analysis.openings.tree import OpeningNode, OpeningTree, nodes_in
from goleague.analysis.tokenizer import sortable

_ORDERS = 10
_SCHEMA: dict[str, Any] = {
    "stones": pl.String,
    "count": pl.Int64,
    "move_orders": pl.Int64,
    "orders": pl.List(pl.Struct({"moves": pl.String, "count": pl.Int64})),
}


def transpositions(
    tree: OpeningTree, length: int, top: int, reached_by: OpeningNode | None = None
) -> pl.DataFrame:
    """Return the commonest positions after `length` moves, or those that one line leads to."""
    level = tree.level(tree.root, length)
    rows = np.flatnonzero(tree.branches(tree.root, length)[1])
    reached = tree.tokenizer.positions(tree.corpus.games, tree.rows.take(rows), length)
    _, firsts, position, counts = np.unique(sortable(reached), True, True, True)
    line = np.searchsorted(level["start"].to_numpy(), rows, "right") - 1
    ranked = np.argsort(-counts, kind="stable")
    if reached_by:
        is_on_line = (rows >= reached_by.start) & (rows < reached_by.end)
        ranked = ranked[np.isin(ranked, position[is_on_line])]
    found = []
    for index in ranked[:top]:
        orders, uses = np.unique(line[position == index], return_counts=True)
        best = np.argsort(-uses, kind="stable")[:_ORDERS]
        listed = [
            {"moves": tree.key(tree.tokens(order)), "count": count}
            for order, count in zip(nodes_in(level[orders[best]]), uses[best].tolist(), strict=True)
        ]
        found.append((tree.key(reached[firsts[index]]), int(counts[index]), len(orders), listed))
    return pl.DataFrame(found, _SCHEMA, orient="row")
