"""The games that an analysis looks at."""

from dataclasses import dataclass

import polars as pl

from goleague.analysis.timeline import Timeline
from goleague.selfplay.core.game_record import Array
from goleague.selfplay.core.packed_games import PackedGames

BLACKS_POINTS = pl.col("winner").replace_strict(
    {"B": 1.0, "draw": 0.5, "W": 0.0}, default=None, return_dtype=pl.Float64
)
IS_PLAYED_OUT = ~pl.col("ending").is_in(["forfeit", "time"])


@dataclass(frozen=True)
class Corpus:
    """All are of one size, and the three parts are in one order."""

    table: pl.DataFrame
    """The columns of a reader's `catalogue`, and each seat's role, run and steps."""
    games: PackedGames
    timeline: Timeline
    warnings: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        return self.games.size

    def only(self, kept: Array) -> "Corpus":
        parts = self.table.filter(kept), self.games.only(kept), self.timeline.of_games(kept)
        return Corpus(*parts, self.warnings)
