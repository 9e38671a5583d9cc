"""The measures of style that follow from what each move does."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

import numpy as np
import polars as pl

from goleague.analysis.corpus import Corpus
from goleague.analysis.piece_games.boards import BoardKernels
from goleague.analysis.style import Style, StyleMeasure, style_by_period
from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.game_record import Array
from goleague.selfplay.core.packed_games import PackedGames

CAPTURES = StyleMeasure("captures", "Moves that capture", "Captures", is_share=True)
CHECKS = StyleMeasure("checks", "Moves that give check", "Checks", is_share=True)
MATES = StyleMeasure("mates", "Checkmates", "Mates", is_share=True)
DRAWS = StyleMeasure("draws", "Draws", "Draws", is_share=True)


class EventsBySide:
    """Sums up the events of some games. A result has Black's and White's value for each game."""

    def __init__(self, boards: BoardKernels, games: PackedGames, table: pl.DataFrame) -> None:
        self.events = boards.move_events(games, table["start"].to_list())
        game, turn = games.places()
        self._side, self._sides = 2 * game + (games.colours != BLACK), 2 * len(table)
        self._is_chosen = turn >= table["book_moves"].to_numpy()[game]

    def total(self, values: Array) -> Array:
        return np.bincount(self._side, values, minlength=self._sides).astype(float)

    def mean(self, values: Array, among: Array | bool = True) -> Array:
        """Average over the moves that are not a book's."""
        counts = self._is_chosen & among
        with np.errstate(invalid="ignore"):
            means: Array = self.total(values * counts) / self.total(counts)
        return means


OwnColumns: TypeAlias = Callable[[EventsBySide], Mapping[str, Array]]


def style_of_events(
    corpus: Corpus,
    boards: BoardKernels,
    measures: Sequence[StyleMeasure],
    of_sides: OwnColumns,
    **of_games: pl.Expr,
) -> Style:
    """Every game has `captures`, `checks`, `imbalance`, `mates`, `length` and `draws`.

    Its other measures come from each side's events, or from the columns of the corpus's table.
    """
    table, parts = corpus.table, []
    for first, games in corpus.games.parts():
        sides = EventsBySide(boards, games, table.slice(first, len(games.lengths)))
        parts.append(pl.DataFrame({**_common(sides), **of_sides(sides)}, nan_to_null=True))
    results = table.select(length="moves", draws=pl.col("winner") == "draw", **of_games)
    by_side = pl.concat(parts).hstack(results[np.arange(len(table)).repeat(2)])
    return style_by_period(corpus, measures, by_side)


def _common(sides: EventsBySide) -> dict[str, Array]:
    events = sides.events
    is_quiet = ~(events["captures"] | np.roll(events["captures"], -1))  # No exchange is under way.
    return {
        "captures": sides.mean(events["captures"]),
        "checks": sides.mean(events["checks"]),
        "imbalance": sides.mean(np.abs(events["lead"]), is_quiet),
        "mates": sides.total(events["mates"]).reshape(-1, 2).sum(axis=1).repeat(2),
    }
