"""The games worth looking at, each with a reason and a move to look at first."""

import heapq
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
import polars as pl

from goleague.analysis.corpus import IS_PLAYED_OUT, Corpus
from goleague.analysis.lines import ranking
from goleague.analysis.lines.keys import to_vertices
from goleague.analysis.lines.names import name_of, named_joseki
from goleague.analysis.lines.tree import grow_tree, lines_in
from goleague.analysis.records import COLOUR_NAMES, Array, GameRecord
from goleague.analysis.review import UNEXPECTED
from goleague.analysis.sgf.comments import chance
from goleague.analysis.timeline import NOT_COUNTED
from goleague.ratings.units import ELO
from goleague.selfplay.go.rules import BLACK, WHITE

KINDS = ("upset", "comeback", "close", "ko", "capture", "joseki", "stage", "surprise")

_UPSET_ELO = 100
_LOST, _WON, _GAIN = 0.2, 0.8, 0.05
_CLOSE_POINTS, _KO_CAPTURES, _STONES = 3.0, 3, 5
_STAGES = 20
_COLOURS = {"B": BLACK, "W": WHITE}


class Pick(NamedTuple):
    game: int
    """Its id."""
    kind: str
    move: int
    """Counted from 1."""
    reason: str


class Scout:
    """Each method named in KINDS gives its picks, the best first.

    `records` gives the id and record of each of some games, and `evaluated` are the ids of those
    that have notes. `gaps` is Black's Elo less White's for each game, or NaN.
    """

    def __init__(
        self,
        corpus: Corpus,
        records: Callable[[Collection[int]], Iterable[tuple[int, GameRecord]]],
        evaluated: Collection[int],
        gaps: Array,
        top: int,
    ) -> None:
        self._corpus, self._records, self._evaluated, self._top = corpus, records, evaluated, top
        self._ids = corpus.table["id"].to_numpy()
        self._table = corpus.table.with_columns(gap=pl.Series(gaps, nan_to_null=True))
        is_whole = pl.col("moves") >= corpus.size**2 // 4
        self._won = self._table.filter(pl.col("winner").is_in(["B", "W"]), IS_PLAYED_OUT, is_whole)

    def picks(self, kinds: Iterable[str]) -> list[Pick]:
        return [pick for kind in kinds for pick in getattr(self, kind)()]

    def upset(self) -> Iterator[Pick]:
        deficit = pl.when(winner="B").then(-pl.col("gap")).otherwise("gap")
        games = self._won.with_columns(gap=deficit).filter(pl.col("gap") >= _UPSET_ELO)
        for game in (
            games.sort("gap", descending=True, maintain_order=True).head(self._top).rows(named=True)
        ):
            reason = (
                f"{COLOUR_NAMES[_COLOURS[game['winner']]]} is rated {game['gap']:,.0f} Elo lower, "
                f"has a chance of {chance(1 / (1 + np.exp(game['gap'] / ELO)))}, and wins."
            )
            yield Pick(game["id"], "upset", self._turning_point(game["id"]), reason)

    def comeback(self) -> Iterator[Pick]:
        return self._best(self._from_notes["comeback"])

    def surprise(self) -> Iterator[Pick]:
        return self._best(self._from_notes["surprise"])

    def close(self) -> Iterator[Pick]:
        """Among equals, the latest."""
        games = self._won.with_columns(pl.col("margin").abs()).filter(
            pl.col("margin") <= _CLOSE_POINTS
        )
        games = games.sort("margin", "id", descending=[False, True]).head(self._top)
        for game, winner, margin in games.select("id", "winner", "margin").iter_rows():
            points = f"{margin:g} point{'s' * (margin != 1)}"
            reason = f"{COLOUR_NAMES[_COLOURS[winner]]} wins by {points}."
            yield Pick(game, "close", self._turning_point(game), reason)

    def ko(self) -> Iterator[Pick]:
        for game, move, count in self._greatest("ko", _KO_CAPTURES):
            yield Pick(game, "ko", move, f"one ko is taken {count} times, the last at move {move}.")

    def capture(self) -> Iterator[Pick]:
        for game, move, count in self._greatest("captures", _STONES):
            yield Pick(game, "capture", move, f"move {move} captures {count} stones.")

    def joseki(self) -> Iterator[Pick]:
        tree = grow_tree(self._corpus, in_corners=True)
        pool, named = ranking.candidates(tree, tree.root, None), named_joseki(tree)
        times = self._corpus.timeline.times.ravel()
        for line in lines_in(ranking.most_interesting(tree, pool, self._top)):
            rows, seats = tree.occurrences(line)
            first, tokens = np.lexsort((seats, times[seats]))[0], tree.tokens(line)
            name, move = (
                name_of(tokens, named)[0],
                int(tree.rows.turns[rows[first], line.length - 1]),
            )
            reason = (
                f"the first of {len(rows):,} times that {to_vertices(tokens, self._corpus.size)}"
                f"{f' ({name})' if name else ''} is played, turned or mirrored."
            )
            yield Pick(int(self._ids[seats[first] // 2]), "joseki", move + 1, reason)

    def stage(self) -> Iterator[Pick]:
        """Of median length, and if there is one, with both players from that stage."""
        timeline, lengths = self._corpus.timeline, self._corpus.games.lengths
        stages = np.linspace(0, len(timeline.labels) - 1, min(_STAGES, len(timeline.labels)))
        for stage in stages.round().astype(int).tolist():
            seats = (timeline.periods == stage).sum(axis=1) * (lengths > 0)
            if seats.any():
                games = np.flatnonzero(seats == seats.max())
                game = int(
                    self._ids[games[np.argsort(lengths[games], kind="stable")[len(games) // 2]]]
                )
                reason = f"a game of typical length at {timeline.by} {timeline.labels[stage]}."
                yield Pick(game, "stage", self._turning_point(game), reason)

    def _best(self, found: list[tuple[float, Pick]]) -> Iterator[Pick]:
        return (pick for _, pick in heapq.nsmallest(self._top, found))

    @cached_property
    def _from_notes(self) -> Mapping[str, list[tuple[float, Pick]]]:
        found: dict[str, list[tuple[float, Pick]]] = {"comeback": [], "surprise": []}
        for game, record in self._records(set(self._won["id"]) & set(self._evaluated)):
            periods = self._corpus.timeline.periods[np.searchsorted(self._ids, game)]
            if periods[int(record.winner == "W")] != NOT_COUNTED:
                wins = _winners_chances(record)
                found["comeback"] += _comeback(game, record, wins)
                found["surprise"] += _surprise(game, record, wins)
        return found

    @cached_property
    def _events(self) -> pl.DataFrame:
        """Beginners fill the board and capture it over and over, so only early fights count."""
        from goleague.selfplay.go.replay import replay

        parts = []
        for first, games in self._corpus.games.parts():
            events, game = (
                replay(games)[0],
                np.repeat(np.arange(len(games.setup_of)), games.lengths),
            )
            turn = np.arange(len(game)) - games.starts[game]
            is_counted = (
                self._corpus.timeline.periods[first + game, games.colours - BLACK] != NOT_COUNTED
            )
            began = turn - 3 * (events["ko"] - 1).clip(min=0)  # A threat and an answer lie between.
            kept = is_counted & (began < games.size**2) & (events["captures"] > 0)
            columns = {"game": self._ids[first + game], "move": turn + 1}
            columns |= {name: events[name] for name in ("ko", "captures")}
            parts.append(pl.DataFrame({name: values[kept] for name, values in columns.items()}))
        return pl.concat(parts)

    def _greatest(self, event: str, least: int) -> Iterator[tuple[int, int, int]]:
        events = self._events.select("game", "move", event).filter(pl.col(event) >= least)
        ranked = events.sort(event, "game", descending=True, maintain_order=True)
        return islice(
            ranked.unique("game", keep="first", maintain_order=True).iter_rows(), self._top
        )

    def _turning_point(self, game: int) -> int:
        """The move from which the winner is always ahead; or else the last stone."""
        ((_, record),) = self._records([game])
        stones = np.flatnonzero(record.moves < record.size**2)
        last = int(stones[-1]) + 1 if len(stones) else len(record.moves)
        if record.notes is None or record.winner not in _COLOURS:
            return last
        behind = np.flatnonzero(_winners_chances(record) < 0.5)
        return min(int(behind[-1]) + 2, last) if len(behind) else last


def _winners_chances(record: GameRecord) -> Array:
    """As each move's player saw them."""
    assert record.notes is not None
    wins = record.notes["win"].astype(float)
    return np.where(record.colours == _COLOURS[str(record.winner)], wins, 1 - wins)


def _comeback(game: int, record: GameRecord, wins: Array) -> Iterator[tuple[float, Pick]]:
    """Both players must have thought so, one after the other."""
    agreed = np.nan_to_num(np.maximum(wins[:-1], wins[1:]), nan=1.0)
    if agreed[low := int(agreed.argmin())] < _LOST:
        ahead = np.flatnonzero(wins[low:] > 0.5)
        turn = low + int(ahead[0]) + 1 if len(ahead) else len(wins)
        reason = (
            f"at move {low + 2} both sides give {COLOUR_NAMES[_COLOURS[str(record.winner)]]} "
            f"{chance(max(agreed[low], UNEXPECTED))} or less, and the game turns at move {turn}."
        )
        yield agreed[low], Pick(game, "comeback", turn, reason)


def _surprise(game: int, record: GameRecord, wins: Array) -> Iterator[tuple[float, Pick]]:
    """The winner's search liked the move while the game was open, and both then came to agree."""
    notes = record.notes
    assert notes is not None
    is_unlikely = (notes["prior"] < UNEXPECTED) & (notes["visits"] > 1)
    is_winners = (record.colours == _COLOURS[str(record.winner)]) & (record.moves < record.size**2)
    turns = np.flatnonzero((is_unlikely & is_winners)[2:-4]) + 2
    for turn in turns[np.argsort(notes["prior"][turns], kind="stable")].tolist():
        before, after = wins[turn - 2 : turn], wins[turn + 1 : turn + 5]
        was, became = np.fmax.reduce(before), np.fmin.reduce(after)
        if was < _WON and wins[turn] >= was and became >= max(was + _GAIN, 0.5):
            prior = float(notes["prior"][turn])
            reason = (
                f"the policy gives move {turn + 1} only {chance(prior)}. Search chooses it, the "
                f"chance of winning rises from {was:.0%} to {became:.0%}, and the game is won."
            )
            yield prior, Pick(game, "surprise", turn + 1, reason)
            return
