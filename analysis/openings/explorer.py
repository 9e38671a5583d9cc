"""What was played after one opening, in the orientation in which that opening is given.

The explorer counts a fixed set of games, so a move has the same count before and after it is
played. `among` is that set, as a mask over the games of the tree's corpus.
"""

import numpy as np
import polars as pl

from goleague.analysis.corpus import BLACK_SCORE
from goleague.analysis.openings.tree import OpeningTree
from goleague.analysis.tokenizer import END, MAX_LINE_MOVES
from goleague.selfplay.core.game_record import Array, GameRecord

_SCHEMA = {"move": pl.String, "count": pl.Int64, "black_score": pl.Float64, "example": pl.Int64}


def games_with(tree: OpeningTree, line: GameRecord, among: Array) -> Array:
    """Return a mask of the games that begin with the line or with a mirror image of it."""
    has_line = np.zeros(len(among), bool)
    has_line[tree.rows.game[_rows_with(tree, line, among)]] = True
    return has_line


def usual_name(tree: OpeningTree, line: GameRecord) -> str:
    """Return the mirror image of the line that every list of openings shows."""
    return tree.analysis.line_text(tree.key(_folded(tree, line)))


def next_moves(tree: OpeningTree, line: GameRecord, among: Array) -> pl.DataFrame:
    """Return a row for each next move, the commonest first.

    `equivalents` lists the moves that symmetry makes equal. Of those, `move` is the one that
    continues a usual name. `example` is the latest game's id.
    """
    tokenizer, table, length = tree.tokenizer, tree.corpus.table, len(line.moves)
    asked, turn = _tokens(tree, line), tree.analysis.turn_after(line)
    scores, found, equivalents = table.select(BLACK_SCORE).to_series(), [], []
    if length < MAX_LINE_MOVES:
        rows = _rows_with(tree, line, among)
        following = tree.rows.tokens[rows, length]
        for token in np.unique(following[following != END]):
            games = tree.rows.game[rows[following == token]]
            images = np.array(tokenizer.images(np.append(_folded(tree, line), token)))
            fitting = np.unique(images[(images[:, :-1] == asked).all(axis=1)], axis=0)
            lines = map(tokenizer.decode, fitting)
            if equal := [moves[-1] for moves, colours in lines if colours[-1] == turn]:
                move, latest = tree.corpus.game.format_move(equal[0]), table["id"][int(games.max())]
                found.append((move, len(games), scores.gather(games).mean(), latest))
                equivalents.append(sorted(equal))
    moves = pl.DataFrame(found, _SCHEMA, orient="row").with_columns(
        share=pl.col("count") / pl.sum("count"),
        equivalents=pl.Series(equivalents, dtype=pl.List(pl.Int64)),
    )
    return moves.sort("count", descending=True, maintain_order=True)


def _tokens(tree: OpeningTree, line: GameRecord) -> Array:
    return tree.tokenizer.encode(line.moves.tolist(), line.colours.tolist())


def _folded(tree: OpeningTree, line: GameRecord) -> Array:
    tokens = _tokens(tree, line)
    folded: Array = tree.tokenizer.fold(tokens[None])[0] if len(tokens) else tokens
    return folded


def _rows_with(tree: OpeningTree, line: GameRecord, among: Array) -> Array:
    node = tree.find(_folded(tree, line))
    return node.start + np.flatnonzero(among[tree.rows.game[node.start : node.end]])
