"""Builds the row that describes one line: its counts, results, dates, name and examples."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from goleague.analysis.corpus import BLACK_SCORE
from goleague.analysis.openings import precedence
from goleague.analysis.openings.frequency import DATES, FrequencyCounter, PeriodCounts
from goleague.analysis.openings.tree import OpeningTree, nodes_in
from goleague.selfplay.core.colours import COLOUR_NAMES, WHITE
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game_record import Array

_EXAMPLES, _CONTINUATIONS = 3, 3
_COUNTS = ("length", "count", "games", "wins", "draws", "losses")


class LineSummary(NamedTuple):
    """A line's row in the table `sequences`, and its counts by period."""

    row: dict[str, Any]
    counts: PeriodCounts


class LineStats:
    """Describes the lines of one tree. Results are those of the side that begins a line."""

    def __init__(
        self, tree: OpeningTree, adoption: float, reference: OpeningTree | None = None
    ) -> None:
        self._tree, self._adoption, self._reference = tree, adoption, reference
        self._counter = FrequencyCounter(tree)
        self.periods = self._counter.periods
        self._named = tree.analysis.named_lines(tree.tokenizer)
        table = tree.corpus.table
        self._black_scores = table.select(BLACK_SCORE).to_series().to_numpy()
        self._ids, self._sources = (
            table["id"].to_numpy(),
            table["origin"].fill_null(table["source"]),
        )

    def games_among(self, sides: Array) -> int:
        """Return the number of games that have one of these sides."""
        return int((sides & (self._counter.rows_by_side > 0)).reshape(-1, 2).any(axis=1).sum())

    def chances_among(self, sides: Array) -> float:
        """Return the number of games, or corners, in which these sides could play a line."""
        return float(self._counter.rows_by_side[sides].sum()) / 2

    def of_line(self, tokens: Array, shown: Array | None = None) -> LineSummary:
        """`shown` is a mask of the sides to take examples from, if not from the line's dates."""
        tree, node = self._tree, self._tree.find(tokens)
        rows, sides = tree.occurrences(node)
        name, named_moves = longest_named_start(tokens, self._named)
        further = tree.continuations(node).head(_CONTINUATIONS)
        colour = None if tree.tokenizer.is_corner else tree.tokenizer.decode(tokens)[1][-1]
        turns = tree.rows.turns[rows, node.length - 1]
        summary = self._summarise(sides, colour, tree.rows.is_white[rows, 0], turns, shown)
        if self._reference:
            summary.row.update(precedence.against_reference(tree, self._reference, tokens))
        summary.row.update(
            moves=(key := tree.key(tokens)),
            vertices=tree.analysis.line_text(key),
            length=node.length,
            name=name,
            named_moves=named_moves,
            continuations=[
                {"move": tree.key(tree.tokens(branch), node.length), "count": count}
                for branch, count in zip(nodes_in(further), further["count"], strict=True)
            ],
        )
        return summary

    def of_named(self) -> list[LineSummary]:
        """Describe every named line, and on the whole board every named formation."""
        tree, game = self._tree, self._tree.corpus.game
        summaries = [self.of_line(tokens) for tokens in self._named.values()]
        formations = () if tree.tokenizer.is_corner else tree.analysis.formations(tree.rows.tokens)
        for name, tokens, is_played in formations:
            sides = 2 * tree.rows.game[is_played] + (game.first_side == WHITE)
            sides = sides[tree.is_counted[sides]]
            summary = self._summarise(sides, game.first_side, sides % 2 == 1, turns=None)
            moves = " ".join(map(game.format_move, tree.tokenizer.decode(tokens)[0]))
            summary.row.update(
                moves=tree.key(tokens),
                vertices=f"{COLOUR_NAMES[game.first_side]} at {moves}",
                length=len(tokens),
                name=name,
                named_moves=len(tokens),
                continuations=[],
            )
            summaries.append(summary)
        if not summaries:
            board = f"{game.size}×{game.size}"
            raise LeagueError(f"No line has a name on {board}.", "Leave out --known.")
        return summaries

    def table(self, summaries: list[LineSummary]) -> pl.DataFrame:
        return pl.DataFrame([summary.row for summary in summaries], self._schema())

    def _schema(self) -> dict[str, Any]:
        schema: dict[str, Any] = {
            **dict.fromkeys(["moves", "vertices", "name"], pl.String),
            **dict.fromkeys(["named_moves", *_COUNTS], pl.Int64),
            **dict.fromkeys(["share", "score"], pl.Float64),
            **dict.fromkeys(DATES, self.periods.labels.dtype),
            "peak_share": pl.Float64,
            "continuations": pl.List(pl.Struct({"move": pl.String, "count": pl.Int64})),
            "examples": pl.List(
                pl.Struct({"game": pl.Int64, "source": pl.String, "move": pl.Int64})
            ),
            "examples_from": self.periods.labels.dtype,
            "first_game": pl.Int64,
        }
        return schema | (precedence.SCHEMA if self._reference else {})

    def frequencies(self, summaries: list[LineSummary]) -> pl.DataFrame:
        blank = self._counter.count(np.zeros(0, np.int64), None)  # It gives an empty table columns.
        lines = {"": blank} | {summary.row["moves"]: summary.counts for summary in summaries}
        frames = (
            counts.frequency().select(pl.lit(key).alias("moves"), pl.all())
            for key, counts in lines.items()
        )
        return pl.concat(frames).filter(pl.col("moves") != "")

    def _summarise(
        self,
        sides: Array,
        colour: int | None,
        white_began: Array,
        turns: Array | None,
        shown: Array | None = None,
    ) -> LineSummary:
        """`colour` is the only one that can end the line, or None if both can."""
        if colour is None:
            chances = self.chances_among(self._tree.is_counted)
        else:
            has_colour = np.arange(len(self._tree.periods)) % 2 == (colour == WHITE)
            chances = 2 * self.chances_among(self._tree.is_counted & has_colour)
        counts = self._counter.count(sides, colour)
        return self._summary(sides, counts, chances, white_began, turns, shown)

    def _summarise_games(self, games: Array, turns: Array, shown: Array | None) -> LineSummary:
        """Summarise what belongs to whole games. Each is dated by its earlier player."""
        periods = self._tree.corpus.timeline.periods[games]
        sides = 2 * games + np.where(periods >= 0, periods, np.inf).argmin(axis=1)
        white_began = np.full(len(games), self._tree.corpus.game.first_side == WHITE)
        counts, chances = self._counter.count_games(games), int(self._tree.is_eligible.sum())
        return self._summary(sides, counts, chances, white_began, turns, shown)

    def _summary(
        self,
        sides: Array,
        counts: PeriodCounts,
        chances: float,
        white_began: Array,
        turns: Array | None,
        shown: Array | None,
    ) -> LineSummary:
        games = sides // 2
        scores = np.abs(white_began - self._black_scores[games])
        wins, draws, losses = (int((scores == value).sum()) for value in (1, 0.5, 0))
        dates = counts.dates(self._adoption)
        period, examples = self._examples(sides, dates, shown)
        earliest = self._earliest(sides, self._tree.periods[sides] >= 0)
        row = self._times(sides, dates | {"examples_from": period}) | {
            "peak_share": None if dates["peak"] is None else float(counts.shares[dates["peak"]]),
            "count": len(sides),
            "games": len(np.unique(games)),
            "share": min(1.0, len(sides) / chances) if chances else 0.0,
            **{"wins": wins, "draws": draws, "losses": losses},
            "score": (wins + draws / 2) / decided if (decided := wins + draws + losses) else None,
            "first_game": int(self._ids[games[earliest[0]]]) if len(earliest) else None,
            "examples": [
                {
                    "game": int(self._ids[games[index]]),
                    "source": self._sources[int(games[index])],
                    "move": None if turns is None else int(turns[index]) + 1,
                }
                for index in examples
            ],
        }
        return LineSummary(row, counts)

    def _times(self, sides: Array, periods: Mapping[str, int | None]) -> dict[str, Any]:
        """Return `first_seen`, and each period's start, or `first_seen` where that is later."""
        first_seen = self._tree.corpus.timeline.earliest(sides)
        first = None if first_seen is None else self.periods.index_of(first_seen)
        return {"first_seen": first_seen} | {
            name: first_seen if period == first else self.periods.labels[period]
            for name, period in periods.items()
            if period is not None
        }

    def _examples(
        self, sides: Array, dates: Mapping[str, int | None], shown: Array | None
    ) -> tuple[int | None, Array]:
        """Return a period, and the indices into `sides` of its first few games.

        It is that of the adoption, or else of the peak, or else the one with the most of `sides`.
        """
        periods, is_shown = self._tree.periods[sides], np.ones(len(sides), bool)
        period = dates["peak"] if dates["adopted"] is None else dates["adopted"]
        if shown is not None:
            period, is_shown = None, shown[sides]
        if period is None and len(dated := periods[is_shown & (periods >= 0)]):
            period = int(np.bincount(dated).argmax())
        if period is not None:
            is_shown &= periods == period
        return period, self._earliest(sides, is_shown)[:_EXAMPLES]

    def _earliest(self, sides: Array, is_kept: Array) -> Array:
        """Return indices into `sides` in the order of time, one for each game."""
        kept = np.flatnonzero(is_kept)
        games, times = sides[kept] // 2, self._tree.corpus.timeline.times.ravel()[sides[kept]]
        order = np.lexsort((games, times))
        firsts: Array = kept[order[np.sort(np.unique(games[order], return_index=True)[1])]]
        return firsts


def longest_named_start(tokens: Array, named: Mapping[str, Array]) -> tuple[str | None, int]:
    """Return the name and the length of the longest named line that begins this one."""
    starts = [(n, len(t)) for n, t in named.items() if np.array_equal(t, tokens[: len(t)])]
    return max(starts, key=lambda start: start[1], default=(None, 0))
