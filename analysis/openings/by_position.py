"""Counts openings by the positions that games pass through, in a game that names its positions.

Such an opening belongs to a game, and not to one of its sides.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from goleague.analysis.named_positions import NAMED_MOVES, UNNAMED, NamedOpening, last_named
from goleague.analysis.openings import precedence
from goleague.analysis.openings.line_stats import LineStats, LineSummary
from goleague.analysis.openings.tree import OpeningTree
from goleague.selfplay.core.game import Opening
from goleague.selfplay.core.game_record import Array, GameRecord

_CONTINUATIONS = 3
UNNAMED_MOVES = 2
"""A game that reaches no named position is listed by this many of its moves."""


class PositionIndex:
    """Finds the games of a tree that pass through a position. A game is an index of its corpus."""

    def __init__(self, tree: OpeningTree) -> None:
        self.table, self._games = tree.analysis.named_positions(), tree.corpus.games
        self._eligible = np.flatnonzero(tree.is_eligible)
        keys = self.table.keys_along(self._games.only(tree.is_eligible))
        self._order = np.argsort(keys, axis=None, kind="stable")
        self._keys = keys.ravel()[self._order]
        found = np.empty(keys.size, np.int32)
        found[self._order] = self.table.find(self._keys)
        self.named, self.named_at = np.full((2, len(tree.is_eligible)), UNNAMED)
        """For each game, its last named position in `table`, and the number of moves to that."""
        self.named[self._eligible], self.named_at[self._eligible] = last_named(
            found.reshape(keys.shape)
        )

    def passing(self, key: np.uint64) -> tuple[Array, Array]:
        """Return the games that have a position, and after how many moves each first has it."""
        span = slice(self._keys.searchsorted(key), self._keys.searchsorted(key, "right"))
        rows, moves = np.divmod(self._order[span], NAMED_MOVES + 1)
        rows, firsts = np.unique(rows, return_index=True)
        return self._eligible[rows], moves[firsts]

    def next_moves(self, key: np.uint64) -> list[tuple[int, int]]:
        """Return each move that was played from a position and its count, the commonest first."""
        games, played = self.passing(key)
        goes_on = played < np.minimum(self._games.lengths[games], NAMED_MOVES)
        following = self._games.moves[(self._games.starts[games] + played)[goes_on]]
        moves, counts = np.unique(following, return_counts=True)
        return sorted(zip(moves.tolist(), counts.tolist(), strict=True), key=lambda it: -it[1])

    def unnamed(self) -> Iterator[tuple[NamedOpening, Array]]:
        """Yield the first moves of the games without a name, each line with those games."""
        games = self._eligible[self.named[self._eligible] == UNNAMED]
        is_played = np.arange(UNNAMED_MOVES) < self._games.lengths[games, None]
        places = self._games.starts[games, None] + np.arange(UNNAMED_MOVES) * is_played
        moves = np.where(is_played, self._games.moves[places].astype(np.int64), -1)
        lines, line_of = np.unique(moves, axis=0, return_inverse=True)
        for number, line in enumerate(lines):
            yield NamedOpening("", "", tuple(line[line >= 0].tolist())), games[line_of == number]

    @cached_property
    def reached(self) -> Array:
        """For each opening of the table, the number of games that pass through it."""
        return np.array([len(self.passing(key)[0]) for key in self.table.keys])


class PositionStats(LineStats):
    """Describes openings by position, and gives lines their names.

    A row's `reached` counts the games that pass through its position, and `named` those whose last
    named position is of its family.
    """

    def __init__(
        self, tree: OpeningTree, adoption: float, reference: OpeningTree | None = None
    ) -> None:
        super().__init__(tree, adoption, reference)
        self.index = PositionIndex(tree)
        self._reference_index = reference and PositionIndex(reference)
        self._table = self.index.table
        self._groups: dict[str, list[int]] = {}
        for number, opening in enumerate(self._table.openings):
            self._groups.setdefault(opening.family, []).append(number)

    def by_name(self) -> Iterator[tuple[NamedOpening, Array]]:
        """Yield each family of openings, the commonest first, with the games named under it.

        It is given as that of its positions which most of these games pass through, and its name
        says if that is no majority. The games without a name follow, by their first moves.
        """
        yield from self._families()
        yield from commonest_first(self.index.unnamed())

    def games_through(self, opening: NamedOpening) -> Array:
        return self.index.passing(self._key(opening.moves))[0]

    def continuations(self, opening: NamedOpening) -> list[NamedOpening]:
        """Return the positions one move further, by how often that move was played."""
        further = self.index.next_moves(self._key(opening.moves))
        return [self._table.of_line((*opening.moves, move))[0] for move, _ in further]

    def of_opening(
        self, opening: NamedOpening, games: Array, shown: Array | None = None
    ) -> LineSummary:
        """Describe an opening by these games, which either pass through it or have its name."""
        key, format_move = self._key(opening.moves), self._tree.corpus.game.format_move
        passing, moves_to_it = self.index.passing(key)
        lengths = self.index.named_at.copy()
        lengths[passing] = moves_to_it
        summary = self._summarise_games(games, lengths[games] - 1, shown)
        further = self.index.next_moves(key)[:_CONTINUATIONS]
        summary.row.update(
            self._description(opening),
            continuations=[{"move": format_move(move), "count": n} for move, n in further],
        )
        if self._reference and self._reference_index:
            starts = [opening.moves[: n + 1] for n in range(len(opening.moves))]
            theirs = [self._reference_index.passing(k)[0] for k in self._table.keys_after(starts)]
            summary.row.update(precedence.among_games(self._tree, passing, self._reference, theirs))
        return summary

    def of_line(self, tokens: Array, shown: Array | None = None) -> LineSummary:
        summary = super().of_line(tokens, shown)
        opening, _ = self._table.of_line(tuple(self._tree.tokenizer.decode(tokens)[0]))
        summary.row.update(self._description(opening))
        return summary

    def _families(self) -> Iterator[tuple[NamedOpening, Array]]:
        named, openings = self.index.named, self._table.openings
        counts = np.bincount(named[named != UNNAMED], minlength=len(openings))
        totals = ((int(counts[group].sum()), group) for group in self._groups.values())
        for total, group in sorted(totals, key=lambda it: -it[0]):
            if total:
                is_in, keys = np.isin(named, group), self._table.keys[group]
                passing = [is_in[self.index.passing(key)[0]].sum() for key in keys]
                most, _, shown = max(zip(passing, counts[group], group, strict=True))
                name = openings[shown].name + " and others" * bool(2 * most <= total)
                yield openings[shown]._replace(name=name), np.flatnonzero(is_in)

    def _schema(self) -> dict[str, Any]:
        analysis = self._tree.analysis
        texts = filter(None, [analysis.notation, "position"])
        own = dict.fromkeys(texts, pl.String) | dict.fromkeys(["reached", "named"], pl.Int64)
        return {"eco": pl.String} | super()._schema() | own

    def _description(self, opening: NamedOpening) -> dict[str, Any]:
        analysis = self._tree.analysis
        record = GameRecord.of(analysis.game, opening.moves)
        in_table, named_moves = self._table.of_line(opening.moves)
        key = analysis.line_key(opening.moves, record.colours.tolist())
        group = self._groups.get(in_table.family, []) if named_moves == len(opening.moves) else []
        return dict.fromkeys(
            ["vertices", analysis.notation or "vertices"], analysis.line_text(key)
        ) | {
            "eco": opening.eco or None,
            "name": opening.name or None,
            "moves": key,
            "position": analysis.replay(record, "The opening").describe(len(opening.moves)),
            "length": len(opening.moves),
            "named_moves": named_moves if opening == in_table else len(opening.moves),
            "reached": len(self.games_through(opening)),
            "named": int(np.isin(self.index.named, group).sum()),
        }

    def _key(self, moves: Opening) -> np.uint64:
        key: np.uint64 = self._table.keys_after([moves])[0]
        return key


def commonest_first(
    openings: Iterable[tuple[NamedOpening, Array]],
) -> list[tuple[NamedOpening, Array]]:
    return sorted(openings, key=lambda it: -len(it[1]))
