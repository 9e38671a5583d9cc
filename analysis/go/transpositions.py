"""Transpositions: the orders of moves that lead to one position."""

from typing import Any

import numpy as np
import polars as pl

from goleague.analysis.go.keys import END, POINT_MASK, to_key
from goleague.analysis.openings.tree import Line, OpeningTree, lines_in, sortable
from goleague.selfplay.core.game_record import Array
from goleague.selfplay.games.go.rules.replay import replay

_ORDERS = 10
_SCHEMA: dict[str, Any] = {
    "stones": pl.String,
    "count": pl.Int64,
    "move_orders": pl.Int64,
    "orders": pl.List(pl.Struct({"moves": pl.String, "count": pl.Int64})),
}


def positions(
    tree: OpeningTree, length: int, top: int, reached_by: Line | None = None
) -> pl.DataFrame:
    """The commonest after so many moves, or those that one line of that length leads to."""
    level = tree.level(tree.root, length)
    rows = np.flatnonzero(tree.branches(tree.root, length)[1])
    stones = _stones(tree, rows, length)
    _, firsts, position, counts = np.unique(sortable(stones), True, True, True)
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
            {"moves": to_key(tree.tokens(order)), "count": count}
            for order, count in zip(lines_in(level[orders[best]]), uses[best].tolist(), strict=True)
        ]
        found.append((to_key(stones[firsts[index]]), int(counts[index]), len(orders), listed))
    return pl.DataFrame(found, _SCHEMA, orient="row")


def _stones(tree: OpeningTree, rows: Array, length: int) -> Array:
    """Those of each row's moves that still stand after the last, sorted and folded."""
    games = tree.corpus.games
    taken_at = np.concatenate([replay(part)[0]["taken_at"] for _, part in games.parts()])
    tokens, turns = tree.rows.tokens[rows, :length], tree.rows.turns[rows, :length]
    stands = taken_at[games.starts[tree.rows.game[rows], None] + turns] > turns[:, -1:]
    return tree.region.fold(np.where(stands & (tokens & POINT_MASK > 0), tokens, END), is_set=True)
