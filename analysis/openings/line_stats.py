"""The row that describes one line: its counts, results, dates, name and examples."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from goleague.analysis.corpus import BLACKS_POINTS
from goleague.analysis.go.keys import COLOUR_SHIFT, parse_line, to_key, to_vertices
from goleague.analysis.go.names import formations, name_of, named_joseki
from goleague.analysis.openings.frequency import DATES, FrequencyCounter, History
from goleague.analysis.openings.tree import OpeningTree, lines_in
from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game_record import Array
from goleague.selfplay.games.go.rules.coords import to_vertex

_EXAMPLES, _CONTINUATIONS = 3, 3
_COUNTS = ("length", "count", "games", "wins", "draws", "losses")


class Profile(NamedTuple):
    row: dict[str, Any]
    history: History


class LineStats:
    def __init__(
        self, tree: OpeningTree, adoption: float, reference: OpeningTree | None = None
    ) -> None:
        self._tree, self._adoption, self._reference = tree, adoption, reference
        self._historian, self._named = FrequencyCounter(tree), named_joseki(tree)
        table = tree.corpus.table
        self._points, self._ids = (
            table.select(BLACKS_POINTS).to_series().to_numpy(),
            table["id"].to_numpy(),
        )
        self._sources = table["origin"].fill_null(table["source"])

    def games(self) -> Array:
        """By period. A game between two periods is in both."""
        black, white = self._tree.corpus.timeline.periods[self._historian.rows_by_seat[::2] > 0].T
        periods = np.append(black, white[white != black])
        return np.bincount(periods[periods >= 0], minlength=len(self._tree.corpus.timeline.labels))

    def chances_among(self, seats: Array) -> float:
        return float(self._historian.rows_by_seat[seats].sum()) / 2

    def of_line(self, tokens: Array) -> Profile:
        tree, line = self._tree, self._tree.find(tokens)
        rows, seats = tree.occurrences(line)
        name, named_moves = name_of(tokens, self._named)
        further = tree.continuations(line).head(_CONTINUATIONS)
        side = None if tree.region.is_corner else int(tokens[-1] >> COLOUR_SHIFT != BLACK)
        turns, is_swapped = tree.rows.turns[rows, line.length - 1], tree.rows.is_swapped[rows]
        profile = self._profile(seats, side, is_swapped, turns)
        profile.row.update(
            self._against_reference(tokens),
            moves=to_key(tokens),
            vertices=to_vertices(tokens, tree.region.size),
            length=line.length,
            name=name,
            named_moves=named_moves,
            continuations=[
                {"move": to_key(tree.tokens(branch)[-1:]), "count": count}
                for branch, count in zip(lines_in(further), further["count"], strict=True)
            ],
        )
        return profile

    def of_known(self) -> list[Profile]:
        """The named joseki, or for the whole board Black's formations."""
        profiles, size = [self.of_line(t) for t in self._named.values()], self._tree.region.size
        for name, stones, seats in formations(self._tree):
            points = [to_vertex(move, size) for move in parse_line(stones, size)[0]]
            profiles.append(self._profile(seats, 0, np.zeros(len(seats), bool), turns=None))
            profiles[-1].row.update(
                moves=stones, vertices=f"Black at {' '.join(points)}", name=name
            )
            profiles[-1].row.update(length=len(points), named_moves=len(points), continuations=[])
        if not profiles:
            raise LeagueError(f"No line has a name on {size}×{size}. Leave out --known.")
        return profiles

    def table(self, profiles: list[Profile]) -> pl.DataFrame:
        schema: dict[str, Any] = {
            **dict.fromkeys(["moves", "vertices", "name"], pl.String),
            **dict.fromkeys(["named_moves", *_COUNTS], pl.Int64),
            **dict.fromkeys(["share", "score"], pl.Float64),
            **dict.fromkeys(DATES, self._tree.corpus.timeline.labels.dtype),
            "peak_share": pl.Float64,
            "continuations": pl.List(pl.Struct({"move": pl.String, "count": pl.Int64})),
            "examples": pl.List(
                pl.Struct({"game": pl.Int64, "source": pl.String, "move": pl.Int64})
            ),
        }
        if self._reference:
            schema |= {"status": pl.String, "reference_count": pl.Int64, "known_moves": pl.Int64}
        return pl.DataFrame([profile.row for profile in profiles], schema)

    def frequencies(self, profiles: list[Profile]) -> pl.DataFrame:
        blank = self._historian.history(np.zeros(0, np.int64), None)
        histories = {"": blank} | {profile.row["moves"]: profile.history for profile in profiles}
        frames = (
            h.frequency().select(pl.lit(k).alias("moves"), pl.all()) for k, h in histories.items()
        )
        return pl.concat(frames).filter(pl.col("moves") != "")

    def _profile(
        self, seats: Array, side: int | None, is_swapped: Array, turns: Array | None
    ) -> Profile:
        history, games = self._historian.history(seats, side), seats // 2
        points = np.abs(is_swapped - self._points[games])
        wins, draws, losses = (int((points == value).sum()) for value in (1, 0.5, 0))
        could = self._tree.is_counted & (
            side is None or np.arange(len(self._tree.periods)) % 2 == side
        )
        chances = self.chances_among(could) * (1 if side is None else 2)
        earliest = np.lexsort((games, self._tree.corpus.timeline.times.ravel()[seats]))
        earliest = earliest[np.sort(np.unique(games[earliest], return_index=True)[1])]
        row = history.dates(self._adoption) | {
            "first_seen": self._tree.corpus.timeline.earliest(seats),
            "count": len(seats),
            "games": len(earliest),
            "share": min(1.0, len(seats) / chances) if chances else 0.0,
            **{"wins": wins, "draws": draws, "losses": losses},
            "score": (wins + draws / 2) / decided if (decided := wins + draws + losses) else None,
            "examples": [
                {
                    "game": int(self._ids[games[index]]),
                    "source": self._sources[int(games[index])],
                    "move": None if turns is None else int(turns[index]) + 1,
                }
                for index in earliest[:_EXAMPLES]
            ],
        }
        return Profile(row, history)

    def _against_reference(self, tokens: Array) -> dict[str, Any]:
        """`known_moves` is how far the reference has the line."""
        if not self._reference:
            return {}
        starts = (self._reference.find(tokens[:length]) for length in range(1, len(tokens) + 1))
        counts = [line.end - line.start for line in starts]
        return {
            "status": "rediscovered" if counts[-1] else "novel",
            "reference_count": counts[-1],
            "known_moves": sum(map(bool, counts)),
        }
