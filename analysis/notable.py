"""Finds the games worth looking at, each with a reason and a move to look at first."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property, partial
from typing import ClassVar, NamedTuple, TypeAlias

import numpy as np
import polars as pl
from scipy.special import expit

from goleague.analysis import key_moves
from goleague.analysis.corpus import IS_PLAYED_OUT, Corpus
from goleague.analysis.formatting import SIDE_NAMES
from goleague.analysis.timeline import NOT_COUNTED, time_label
from goleague.ratings.units import ELO
from goleague.selfplay.core.game_record import Array, GameRecord, chance

RecordsById: TypeAlias = Callable[[Collection[int]], Iterable[tuple[int, GameRecord]]]
"""Reads the games with some ids, and yields the id and the record of each."""

_UPSET_ELO = 100
_STAGES = 20


class NotableGame(NamedTuple):
    """A game, and one reason to look at it."""

    game: int
    """Its id."""
    kind: str
    move: int
    """Counted from 1."""
    reason: str


class NotableFinder:
    """Finds the kinds of notable games that every game has. A subclass may add its own.

    Each name in `kinds` is a method that gives the `top` games of that kind, the best first.
    `gaps` has Black's Elo minus White's for each game, or NaN.
    """

    kinds: ClassVar[tuple[str, ...]] = ("upset", "comeback", "stage", "surprise")

    def __init__(self, corpus: Corpus, records: RecordsById, gaps: Array, top: int) -> None:
        self._corpus, self._records, self._top = corpus, records, top
        self._ids = corpus.table["id"].to_numpy()
        is_new = corpus.table["fingerprint"].is_first_distinct()  # Records may repeat a game.
        self._is_counted = (corpus.timeline.periods != NOT_COUNTED) & is_new.to_numpy()[:, None]
        table = corpus.table.with_columns(gap=pl.Series(gaps, nan_to_null=True)).filter(is_new)
        is_long_enough = pl.col("moves") >= self._fewest_moves()
        self._won = table.filter(pl.col("winner").is_in(["B", "W"]), IS_PLAYED_OUT, is_long_enough)

    def find(self, kinds: Iterable[str]) -> list[NotableGame]:
        return [notable for kind in kinds for notable in getattr(self, kind)()]

    def upset(self) -> Iterator[NotableGame]:
        """Yield the wins of the player with the much lower rating."""
        deficit = pl.when(winner="B").then(-pl.col("gap")).otherwise("gap")
        games = self._won.select("id", "winner", gap=deficit).filter(pl.col("gap") >= _UPSET_ELO)
        games = games.sort("gap", descending=True, maintain_order=True)
        hope = "an expected score" if self._corpus.game.has_draws else "a chance"
        for game, winner, gap in games.head(self._top).iter_rows():
            reason = (
                f"{SIDE_NAMES[winner]} is rated {gap:,.0f} Elo lower, has {hope} of "
                f"{chance(expit(-gap / ELO))}, and wins."
            )
            yield NotableGame(game, "upset", self._turning_point(game), reason)

    def comeback(self) -> list[NotableGame]:
        return self._from_evaluations["comeback"]

    def surprise(self) -> list[NotableGame]:
        return self._from_evaluations["surprise"]

    def stage(self) -> Iterator[NotableGame]:
        """Yield a game of median length from each stage of time, if possible within that stage."""
        timeline, lengths = self._corpus.timeline, self._corpus.games.lengths
        stages = np.linspace(0, len(timeline.labels) - 1, min(_STAGES, len(timeline.labels)))
        for stage in stages.round().astype(int).tolist():
            players = (timeline.periods == stage).sum(axis=1) * (lengths > 0)
            if players.any():
                games = np.flatnonzero(players == players.max())
                by_length = games[np.argsort(lengths[games], kind="stable")]
                game = int(self._ids[by_length[len(games) // 2]])
                when = time_label(timeline.labels[stage], timeline.by)
                reason = f"a game of typical length from {timeline.by} {when}."
                yield NotableGame(game, "stage", self._turning_point(game), reason)

    def _move_name(self, record: GameRecord, move: int) -> str:
        return f"move {move}"

    def _fewest_moves(self) -> float:
        """Return the length under which a won game is too short to be notable."""
        return max(2, self._corpus.game.typical_moves / 4)

    @cached_property
    def _from_evaluations(self) -> dict[str, list[NotableGame]]:
        """The comebacks and the surprises, from one pass over the games."""
        found: dict[str, list[tuple[key_moves.KeyMove, int]]] = {"comeback": [], "surprise": []}
        for game, record in self._records(self._won.filter("has_notes")["id"].to_list()):
            if record.notes is None:  # Neither side searched, as between two engines.
                continue
            if self._is_counted[np.searchsorted(self._ids, game), int(record.winner == "W")]:
                name = partial(self._move_name, record)
                if key_move := key_moves.comeback(record, name):
                    found["comeback"].append((key_move, game))
                if key_move := key_moves.surprise(record, self._corpus.game.pass_move, name):
                    found["surprise"].append((key_move, game))
        return {
            kind: [
                NotableGame(game, kind, key_move.move, key_move.reason)
                for key_move, game in sorted(games)[: self._top]
            ]
            for kind, games in found.items()
        }

    def _turning_point(self, game: int) -> int:
        ((_, record),) = self._records([game])
        return key_moves.turning_point(record, self._corpus.game.pass_move)
