"""The games that an analysis looks at, and the account of those that it leaves out."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import polars as pl

from goleague.analysis.formatting import counted
from goleague.analysis.timeline import Timeline
from goleague.selfplay.core.game import Game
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
class GameAccount:
    """How many games there are, and why some are not selected. Each has only its first cause."""

    total: int
    left_out: tuple[tuple[Notice, int], ...] = ()
    """Each cause, in words that follow a number of games, with that number."""

    @property
    def games(self) -> int:
        return self.total - sum(count for _, count in self.left_out)

    @property
    def notice(self) -> Notice:
        if not self.left_out:
            return Notice(f"The selection has {counted(self.total, 'game')}, and leaves none out.")
        causes = "; ".join(f"{count:,} {cause.message}" for cause, count in self.left_out)
        return Notice(
            f"The selection has {self.games:,} of {counted(self.total, 'game')}. "
            f"Left out: {causes}.",
            " ".join(cause.hint for cause, _ in self.left_out if cause.hint),
        )

    def without(self, count: int, cause: Notice) -> "GameAccount":
        counts = Counter(dict(self.left_out)) + Counter({cause: count})
        return replace(self, left_out=tuple(counts.items()))

    def warnings(self, notices: Iterable[Notice]) -> tuple[str, ...]:
        """Return what a command says: the account if any game is left out, and other notices."""
        return tuple(map(str, [*[self.notice] * bool(self.left_out), *notices]))

    def notes(self, notices: Iterable[Notice]) -> list[str]:
        """Return what a page says, in words that name no flag."""
        return [notice.message for notice in (self.notice, *notices)]


@dataclass(frozen=True)
class Corpus:
    """Played games of one board size. `table`, `games` and `timeline` list them in one order."""

    game: Game
    table: pl.DataFrame
    """The columns of a reader's `catalogue`, and the role, run and steps of both players."""
    games: PackedGames
    timeline: Timeline
    account: GameAccount
    notices: tuple[Notice, ...] = ()
    """They say how the games were read and dated."""

    @property
    def size(self) -> int:
        return self.game.size

    @property
    def warnings(self) -> tuple[str, ...]:
        return self.account.warnings(self.notices)
