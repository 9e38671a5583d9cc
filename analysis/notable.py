"""The games worth looking at, each with a reason and a move to look at first."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import expit

from goleague.analysis import key_moves
from goleague.analysis.corpus import IS_PLAYED_OUT, Corpus
from goleague.analysis.go.keys import to_vertices
from goleague.analysis.go.names import name_of, named_joseki
from goleague.analysis.openings import ranking
from goleague.analysis.openings.tree import build_tree, lines_in
from goleague.analysis.timeline import NOT_COUNTED, time_label
from goleague.ratings.units import ELO
from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.game_record import Array, GameRecord, chance

KINDS = ("upset", "comeback", "close", "ko", "capture", "joseki", "stage", "surprise")

_UPSET_ELO = 100
_CLOSE, _KO_CAPTURES, _STONES = 3.0, 3, 5
_STAGES = 20
_SIDES = {"B": "Black", "W": "White"}


class Pick(NamedTuple):
    game: int
    """Its id."""
    kind: str
    move: int
    """Counted from 1."""
    reason: str


class NotableFinder:
    """Each method named in KINDS gives its picks, the best first.

    `records` gives the id and record of each of some games. `gaps` is Black's Elo less White's
    for each game, or NaN.
    """

    def __init__(
        self,
        corpus: Corpus,
        records: Callable[[Collection[int]], Iterable[tuple[int, GameRecord]]],
        gaps: Array,
        top: int,
    ) -> None:
        self._corpus, self._records, self._top = corpus, records, top
        self._ids = corpus.table["id"].to_numpy()
        is_new = corpus.table["fingerprint"].is_first_distinct()  # Records may repeat a game.
        self._is_counted = (corpus.timeline.periods != NOT_COUNTED) & is_new.to_numpy()[:, None]
        table = corpus.table.with_columns(gap=pl.Series(gaps, nan_to_null=True)).filter(is_new)
        is_whole = pl.col("moves") >= corpus.size**2 // 4
        self._won = table.filter(pl.col("winner").is_in(["B", "W"]), IS_PLAYED_OUT, is_whole)

    def picks(self, kinds: Iterable[str]) -> list[Pick]:
        return [pick for kind in kinds for pick in getattr(self, kind)()]

    def upset(self) -> Iterator[Pick]:
        deficit = pl.when(winner="B").then(-pl.col("gap")).otherwise("gap")
        games = self._won.select("id", "winner", gap=deficit).filter(pl.col("gap") >= _UPSET_ELO)
        games = games.sort("gap", descending=True, maintain_order=True)
        for game, winner, gap in games.head(self._top).iter_rows():
            odds = chance(expit(-gap / ELO))
            reason = (
                f"{_SIDES[winner]} is rated {gap:,.0f} Elo lower, has a chance of {odds}, and wins."
            )
            yield Pick(game, "upset", self._turning_point(game), reason)

    def comeback(self) -> list[Pick]:
        return self._from_notes["comeback"]

    def surprise(self) -> list[Pick]:
        return self._from_notes["surprise"]

    def close(self) -> Iterator[Pick]:
        """Among equals, the latest."""
        games = self._won.select("id", "winner", pl.col("margin").abs())
        games = games.sort("margin", "id", descending=[False, True])
        for game, winner, margin in games.filter(pl.col("margin") <= _CLOSE).head(self._top).rows():
            reason = f"{_SIDES[winner]} wins by {margin:g} point{'s' * (margin != 1)}."
            yield Pick(game, "close", self._turning_point(game), reason)

    def ko(self) -> Iterator[Pick]:
        for game, move, count in self._greatest("ko", _KO_CAPTURES):
            yield Pick(game, "ko", move, f"one ko is taken {count} times, the last at move {move}.")

    def capture(self) -> Iterator[Pick]:
        for game, move, count in self._greatest("captures", _STONES):
            yield Pick(game, "capture", move, f"move {move} captures {count} stones.")

    def joseki(self) -> Iterator[Pick]:
        tree = build_tree(self._corpus, in_corners=True)
        pool, named = ranking.candidates(tree, tree.root, None), named_joseki(tree)
        times = self._corpus.timeline.times.ravel()
        for line in lines_in(ranking.most_interesting(tree, pool, self._top)):
            rows, seats = tree.occurrences(line)
            first, tokens = np.lexsort((seats, times[seats]))[0], tree.tokens(line)
            name, _ = name_of(tokens, named)
            reason = (
                f"the first of {len(rows):,} times that {to_vertices(tokens, self._corpus.size)}"
                f"{f' ({name})' if name else ''} is played, turned or mirrored."
            )
            move = int(tree.rows.turns[rows[first], line.length - 1]) + 1
            yield Pick(int(self._ids[seats[first] // 2]), "joseki", move, reason)

    def stage(self) -> Iterator[Pick]:
        """Of median length, and if there is one, with both players from that stage."""
        timeline, lengths = self._corpus.timeline, self._corpus.games.lengths
        stages = np.linspace(0, len(timeline.labels) - 1, min(_STAGES, len(timeline.labels)))
        for stage in stages.round().astype(int).tolist():
            seats = (timeline.periods == stage).sum(axis=1) * (lengths > 0)
            if seats.any():
                games = np.flatnonzero(seats == seats.max())
                by_length = games[np.argsort(lengths[games], kind="stable")]
                game = int(self._ids[by_length[len(games) // 2]])
                when = time_label(timeline.labels[stage], timeline.by)
                reason = f"a game of typical length from {timeline.by} {when}."
                yield Pick(game, "stage", self._turning_point(game), reason)

    @cached_property
    def _from_notes(self) -> dict[str, list[Pick]]:
        """Both kinds, from one pass over the games."""
        finders = {"comeback": key_moves.comeback, "surprise": key_moves.surprise}
        found: dict[str, list[tuple[key_moves.Moment, int]]] = {kind: [] for kind in finders}
        for game, record in self._records(self._won.filter("has_notes")["id"].to_list()):
            if self._is_counted[np.searchsorted(self._ids, game), int(record.winner == "W")]:
                for kind, find in finders.items():
                    found[kind] += [(moment, game)] if (moment := find(record)) else []
        return {
            kind: [Pick(game, kind, it.move, it.reason) for it, game in sorted(each)[: self._top]]
            for kind, each in found.items()
        }

    @cached_property
    def _events(self) -> pl.DataFrame:
        """Beginners fill the board and capture it over and over, so only early fights count."""
        from goleague.selfplay.games.go.rules.replay import replay

        parts = []
        for first, games in self._corpus.games.parts():
            (events, _), (game, turn) = replay(games), games.places()
            began = turn - 3 * (events["ko"] - 1).clip(min=0)  # A threat and an answer lie between.
            kept = (began < games.size**2) & (events["captures"] > 0)
            kept &= self._is_counted[first + game, games.colours - BLACK]
            columns = {"game": self._ids[first + game], "move": turn + 1}
            columns |= {name: events[name] for name in ("ko", "captures")}
            parts.append(pl.DataFrame({name: values[kept] for name, values in columns.items()}))
        return pl.concat(parts)

    def _greatest(self, event: str, least: int) -> list[tuple[int, int, int]]:
        events = self._events.select("game", "move", event).filter(pl.col(event) >= least)
        ranked = events.sort(event, "game", descending=True, maintain_order=True)
        return ranked.filter(pl.col("game").is_first_distinct()).head(self._top).rows()

    def _turning_point(self, game: int) -> int:
        ((_, record),) = self._records([game])
        return key_moves.turning_point(record)
