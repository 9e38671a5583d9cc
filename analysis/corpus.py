"""The games that an analysis looks at."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import polars as pl

from goleague.analysis.timeline import Timeline
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.game_record import Array
from goleague.selfplay.core.packed_games import PackedGames

BLACK_SCORE = pl.col("winner").replace_strict(
    {"B": 1.0, "draw": 0.5, "W": 0.0}, default=None, return_dtype=pl.Float64
)
IS_PLAYED_OUT = ~pl.col("ending").is_in(["forfeit", "time"])


class Notice(NamedTuple):
    """A warning in two parts, like a LeagueError: pages leave out the `hint`, which names flags."""

    message: str
    hint: str = ""

    def __str__(self) -> str:
        return f"{self.message} {self.hint}".rstrip()


@dataclass(frozen=True)
class Corpus:
    """Played games of one board size. `table`, `games` and `timeline` list them in one order."""

    game: Game
    table: pl.DataFrame
    """The columns of a reader's `catalogue`, and the role, run and steps of both players."""
    games: PackedGames
    timeline: Timeline
    notices: tuple[Notice, ...] = ()
    """They say what was left out or merged when the games were selected."""

    @property
    def size(self) -> int:
        return self.game.size

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(map(str, self.notices))

    def only(self, kept: Array) -> "Corpus":
        """Return the games for which the mask is true."""
        table, games = self.table.filter(kept), self.games.only(kept)
        return replace(self, table=table, games=games, timeline=self.timeline.of_games(kept))
