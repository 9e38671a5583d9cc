"""How the games of each period are played, by the measures that their game defines."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from goleague.analysis.corpus import Corpus


class StyleMeasure(NamedTuple):
    """One figure of style, and how to show it."""

    name: str
    """Its column, and its key in JSON."""
    title: str
    heading: str
    """A short title, for the terminal."""
    digits: int = 1
    is_share: bool = False


@dataclass(frozen=True, kw_only=True)
class Style:
    """The result of `league style`."""

    size: int
    by: str
    """The unit of time of a `period`."""
    games: int
    periods: pl.DataFrame
    """`period`, `games`, each measure's mean, and its standard error in a column `…_se`."""
    warnings: tuple[str, ...] = ()
    measures: Sequence[StyleMeasure] = field(repr=False, metadata={"json": False})
    names_board: bool = field(default=True, repr=False, metadata={"json": False})
    """Whether the size is worth saying, since the game has several."""


def style_by_period(corpus: Corpus, measures: Sequence[StyleMeasure], sides: pl.DataFrame) -> Style:
    """Average the measures. `sides` has a column for each, and Black's and White's row per game."""
    timeline, has_moves = corpus.timeline, corpus.games.lengths > 0
    periods = (
        sides.with_columns(game=pl.int_range(pl.len()) // 2, index=timeline.periods.ravel())
        .filter(pl.col("index") >= 0, corpus.table["moves"].to_numpy().repeat(2) > 0)
        .group_by("index", "game")  # The two sides of one game are not independent samples.
        .mean()
        .group_by("index")
        .agg(
            pl.len().cast(pl.Int64).alias("games"),
            *(column for measure in measures for column in _mean_and_error(measure.name)),
        )
        .sort("index")
    )
    return Style(
        size=corpus.size,
        by=timeline.by,
        games=int(has_moves.sum()),
        periods=periods.drop("index").insert_column(0, timeline.labels.gather(periods["index"])),
        warnings=corpus.warnings,
        measures=measures,
        names_board=corpus.game.has_sizes,
    )


def _mean_and_error(name: str) -> tuple[pl.Expr, pl.Expr]:
    column = pl.col(name).cast(pl.Float64)
    return column.mean(), (column.std() / column.count().sqrt()).alias(f"{name}_se")
