"""The tree of all lines, kept as sorted rows: those that begin with one line lie together."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from goleague.analysis.corpus import Corpus
from goleague.analysis.go.keys import COLOUR_SHIFT, END
from goleague.analysis.go.tokenizer import DEPTH, SMALLEST_WITH_CORNERS, Region
from goleague.analysis.timeline import NOT_COUNTED
from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.game_record import Array


class Line(NamedTuple):
    """The first `length` moves of the rows from `start` up to `end`."""

    start: int
    end: int
    length: int


class OpeningTree:
    """A line belongs to the *seat* that played its last move: 2 × its game, plus 1 for White."""

    def __init__(self, corpus: Corpus, region: Region) -> None:
        self.corpus, self.region = corpus, region
        self.is_eligible, self.excluded = _eligible(corpus, region)
        rows = region.rows(corpus.games)
        booked = corpus.table["book_moves"].to_numpy()[rows.game]
        is_chosen = (rows.tokens[:, 0] == END) | (rows.turns[:, 0] >= booked)
        kept = np.flatnonzero(self.is_eligible[rows.game] & is_chosen)
        self.rows = rows.take(kept[np.argsort(sortable(rows.tokens[kept]), kind="stable")])
        tokens = self.rows.tokens
        self._keys, self._lengths = sortable(tokens), (tokens != END).sum(axis=1, dtype=np.uint8)
        differs = np.column_stack([tokens[1:] != tokens[:-1], np.ones(len(tokens[1:]), bool)])
        self._shared = np.append(0, differs.argmax(axis=1))[: len(tokens)].astype(np.uint8)
        self.periods = corpus.timeline.periods.ravel()
        """By seat."""
        self.is_counted = self.periods != NOT_COUNTED
        self.root = Line(0, len(tokens), 0)

    def tokens(self, line: Line) -> Array:
        return self.rows.tokens[line.start, : line.length]

    def find(self, tokens: Array) -> Line:
        """With no rows if nobody played it."""
        bounds = np.array([[END] * DEPTH, [2**16 - 1] * DEPTH], np.uint16)
        bounds[:, : len(tokens)] = tokens
        keys = sortable(bounds)
        start, end = self._keys.searchsorted(keys[:1]), self._keys.searchsorted(keys[1:], "right")
        return Line(start.item(), end.item(), len(tokens))

    def seats(self, line: Line) -> Array:
        """For each of its rows."""
        rows = slice(line.start, line.end)
        is_w = self.rows.tokens[rows, line.length - 1] >> COLOUR_SHIFT > BLACK
        seats: Array = 2 * self.rows.game[rows] + (is_w ^ self.rows.is_swapped[rows])
        return seats

    def occurrences(self, line: Line) -> tuple[Array, Array]:
        """The rows that count, and their seats."""
        seats = self.seats(line)
        counted = np.flatnonzero(self.is_counted[seats])
        return line.start + counted, seats[counted]

    def branches(self, trunk: Line, length: int) -> tuple[Array, Array]:
        """For each row of the trunk, whether a new line of that length begins, and if it counts."""
        rows = slice(trunk.start, trunk.end)
        is_new = self._shared[rows] < length
        is_new[:1] = True
        seats = self.seats(trunk._replace(length=length))
        return is_new, (self._lengths[rows] >= length) & self.is_counted[seats]

    def level(self, trunk: Line, length: int, least: int = 1, **among: Array) -> pl.DataFrame:
        """Its lines of one length that occur at `least` so often, in the order of their keys.

        The columns are a Line's, `count`, and a count for each mask over the seats in `among`.
        """
        is_new, counts = self.branches(trunk, length)
        edges = np.append(np.flatnonzero(is_new), len(is_new))
        totals = np.append(0, np.cumsum(counts))
        kept = np.flatnonzero(np.diff(totals[edges]) >= least)
        starts, ends = edges[kept], edges[kept + 1]
        columns = {"start": trunk.start + starts, "end": trunk.start + ends}
        columns |= {"length": np.full(len(kept), length), "count": totals[ends] - totals[starts]}
        seats = self.seats(trunk._replace(length=length)) if among else None
        for name, mask in among.items():
            totals = np.append(0, np.cumsum(counts & mask[seats]))
            columns[name] = totals[ends] - totals[starts]
        return pl.DataFrame(columns)

    def continuations(self, line: Line) -> pl.DataFrame:
        """A `level` one move further, the commonest first."""
        level = self.level(line, min(line.length + 1, DEPTH)).filter(pl.col("length") > line.length)
        return level.sort("count", descending=True, maintain_order=True)


def build_tree(corpus: Corpus, in_corners: bool) -> OpeningTree:
    """On a small board the corners are not apart, and whole-board lines take their place."""
    return OpeningTree(
        corpus, Region(corpus.size, in_corners and corpus.size >= SMALLEST_WITH_CORNERS)
    )


def lines_in(level: pl.DataFrame) -> Iterator[Line]:
    return map(Line._make, level.select(Line._fields).iter_rows())


def sortable(tokens: Array) -> Array:
    """Each row as one string of bytes."""
    return np.ascontiguousarray(tokens, ">u2").view(f"S{2 * tokens.shape[1]}").ravel()


def _eligible(corpus: Corpus, region: Region) -> tuple[Array, dict[str, int]]:
    table, games = corpus.table, corpus.games
    has_moves = games.lengths > 0
    is_black_first = np.append(games.colours, BLACK)[games.starts[:-1]] == BLACK
    is_even = ((table["handicap"] == 0) & ~table["has_setup"]).to_numpy() & is_black_first
    is_free = (table["book_moves"] == 0).to_numpy() | region.is_corner
    causes = {
        "no_moves": ~has_moves,
        "setup_handicap_or_white_first": has_moves & ~is_even,
        "book": has_moves & is_even & ~is_free,
    }
    excluded = {cause: int(applies.sum()) for cause, applies in causes.items() if applies.any()}
    return has_moves & is_even & is_free, excluded
