"""The tree of all lines played. It is a sorted array, in which rows with one start lie together."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from goleague.analysis.corpus import Corpus, Notice
from goleague.analysis.formatting import counted
from goleague.analysis.game_analysis import analysis_of
from goleague.analysis.timeline import NOT_COUNTED
from goleague.analysis.tokenizer import END, MAX_LINE_MOVES, sortable
from goleague.selfplay.core.game_record import Array

_CAUSES = {
    "no_moves": Notice("with no moves"),
    "setup_handicap_or_white_first": Notice("with handicap, set-up stones or the wrong side first"),
    "start": Notice("from a set-up position"),
    "book": Notice("from a book"),
}


class OpeningNode(NamedTuple):
    """One line: the first `length` moves of the tree's rows from `start` up to `end`."""

    start: int
    end: int
    length: int


class OpeningTree:
    """The openings of a corpus, or its corner sequences.

    An occurrence of a line belongs to the side that played its last move; see `timeline`.
    """

    def __init__(self, corpus: Corpus, in_corners: bool) -> None:
        self.corpus, self.analysis = corpus, analysis_of(corpus.game)
        self.tokenizer = self.analysis.tokenizer(in_corners)
        book_moves, notices = _book_moves(corpus, self.analysis.has_named_positions)
        self.is_eligible, self.excluded = _eligible(corpus, book_moves, self.tokenizer.is_corner)
        self.account = corpus.account
        for cause, count in self.excluded.items():
            self.account = self.account.without(count, _CAUSES[cause])
        self.notices = (*corpus.notices, *notices)
        self.warnings = self.account.warnings(self.notices)
        rows = self.tokenizer.rows(corpus.games)
        is_chosen = (rows.tokens[:, 0] == END) | (rows.turns[:, 0] >= book_moves[rows.game])
        kept = np.flatnonzero(self.is_eligible[rows.game] & is_chosen)
        self.rows = rows.take(kept[np.argsort(sortable(rows.tokens[kept]), kind="stable")])
        tokens = self.rows.tokens
        self._keys, self._lengths = sortable(tokens), (tokens != END).sum(axis=1, dtype=np.uint8)
        differs = np.column_stack([tokens[1:] != tokens[:-1], np.ones(len(tokens[1:]), bool)])
        self._shared = np.append(0, differs.argmax(axis=1))[: len(tokens)].astype(np.uint8)
        """How many moves each row has in common with the row before it."""
        self.periods = corpus.timeline.periods.ravel()
        """The period of each side."""
        self.is_counted = self.periods != NOT_COUNTED
        self.root = OpeningNode(0, len(tokens), 0)

    def tokens(self, node: OpeningNode) -> Array:
        return self.rows.tokens[node.start, : node.length]

    def key(self, tokens: Array, first: int = 0) -> str:
        """Return the key of a line's moves from the index `first` on."""
        moves, colours = self.tokenizer.decode(tokens)
        return self.analysis.line_key(moves[first:], colours[first:])

    def find(self, tokens: Array) -> OpeningNode:
        """Return the node of some folded tokens. It has no rows if nobody played them."""
        bounds = np.array([[END] * MAX_LINE_MOVES, [2**16 - 1] * MAX_LINE_MOVES], np.uint16)
        bounds[:, : len(tokens)] = tokens
        keys = sortable(bounds)
        start, end = self._keys.searchsorted(keys[:1]), self._keys.searchsorted(keys[1:], "right")
        return OpeningNode(start.item(), end.item(), len(tokens))

    def sides(self, node: OpeningNode) -> Array:
        """Return the side that played the line's last move, for each of its rows."""
        rows = slice(node.start, node.end)
        sides: Array = 2 * self.rows.game[rows] + self.rows.is_white[rows, node.length - 1]
        return sides

    def occurrences(self, node: OpeningNode) -> tuple[Array, Array]:
        """Return the rows of the line that count, and their sides."""
        sides = self.sides(node)
        counted = np.flatnonzero(self.is_counted[sides])
        return node.start + counted, sides[counted]

    def branches(self, parent: OpeningNode, length: int) -> tuple[Array, Array]:
        """Return masks of a node's rows: where each line of that length begins, and what counts."""
        rows = slice(parent.start, parent.end)
        is_new = self._shared[rows] < length
        is_new[:1] = True
        sides = self.sides(parent._replace(length=length))
        return is_new, (self._lengths[rows] >= length) & self.is_counted[sides]

    def level(
        self, parent: OpeningNode, length: int, least: int = 1, **among: Array
    ) -> pl.DataFrame:
        """Return the lines of one length under a node that occur `least` times or more, in order.

        The columns are a node's, `count`, and a count for each mask over the sides in `among`.
        """
        is_new, counts = self.branches(parent, length)
        edges = np.append(np.flatnonzero(is_new), len(is_new))
        totals = np.append(0, np.cumsum(counts))
        kept = np.flatnonzero(np.diff(totals[edges]) >= least)
        starts, ends = edges[kept], edges[kept + 1]
        columns = {"start": parent.start + starts, "end": parent.start + ends}
        columns |= {"length": np.full(len(kept), length), "count": totals[ends] - totals[starts]}
        sides = self.sides(parent._replace(length=length)) if among else None
        for name, mask in among.items():
            totals = np.append(0, np.cumsum(counts & mask[sides]))
            columns[name] = totals[ends] - totals[starts]
        return pl.DataFrame(columns)

    def continuations(self, node: OpeningNode) -> pl.DataFrame:
        """Return the `level` one move further, the commonest line first."""
        level = self.level(node, min(node.length + 1, MAX_LINE_MOVES)).filter(
            pl.col("length") > node.length
        )
        return level.sort("count", descending=True, maintain_order=True)


def nodes_in(level: pl.DataFrame) -> Iterator[OpeningNode]:
    return map(OpeningNode._make, level.select(OpeningNode._fields).iter_rows())


def _book_moves(corpus: Corpus, has_names: bool) -> tuple[Array, list[Notice]]:
    """Return how many moves of each game are left out as a book's.

    The names of a book's openings are worth knowing. So in a game that has names, only the league's
    own games from a book are left out, and only if there are others.
    """
    table = corpus.table
    in_book, is_usual = table["book_moves"].to_numpy(), table["start"].is_null().to_numpy()
    if not has_names:
        return in_book, []
    left_out = in_book * table["origin"].is_null().to_numpy()
    left_out *= (is_usual & (left_out == 0)).any()
    kept = int((is_usual & (in_book > left_out)).sum())
    notice = Notice(f"In {counted(kept, 'game')} a book chose the first moves, not the players.")
    return left_out, [notice] * bool(kept)


def _eligible(corpus: Corpus, book_moves: Array, is_corner: bool) -> tuple[Array, dict[str, int]]:
    """Return a mask of the games whose players chose the opening, and count the others by cause."""
    table, games, first_side = corpus.table, corpus.games, corpus.game.first_side
    has_moves = games.lengths > 0
    begins_in_turn = np.append(games.colours, first_side)[games.starts[:-1]] == first_side
    is_even = ((table["handicap"] == 0) & ~table["has_setup"]).to_numpy() & begins_in_turn
    has_start, is_free = table["start"].is_not_null().to_numpy(), (book_moves == 0) | is_corner
    causes = {
        "no_moves": ~has_moves,
        "setup_handicap_or_white_first": has_moves & ~has_start & ~is_even,
        "start": has_moves & has_start,
        "book": has_moves & ~has_start & is_even & ~is_free,
    }
    excluded = {cause: int(applies.sum()) for cause, applies in causes.items() if applies.any()}
    return has_moves & ~has_start & is_even & is_free, excluded
