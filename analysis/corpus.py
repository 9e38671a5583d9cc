"""The games that an analysis looks at."""

from dataclasses import dataclass

import polars as pl

from goleague.analysis.timeline import Timeline
from goleague.selfplay.go.packed import Games


@dataclass(frozen=True)
class Corpus:
    """All are of one size, and the three parts are in one order."""

    table: pl.DataFrame
    """The columns of `league games`, and `origin` and `has_setup`."""
    games: Games
    timeline: Timeline
    warnings: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        return self.games.size
