"""Read a league, also while a run writes to it."""

import json
import os
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from goleague.league.settings import LEAGUES
from goleague.league.store.connections import connect_for_reading
from goleague.league.store.schema import (
    EDITS,
    FILE,
    MOVE,
    NO_NOTE,
    NOTE,
    PLAYED,
    SELF_PLAY,
    explained,
    prepare_for_reading,
    restored_path,
    version_of,
)
from goleague.selfplay.errors import LeagueError

_PAGE = 500  # Games in one read. Under the rollback journal, a read holds up the writer.
_NAMED = "FROM games g JOIN players b ON b.id = g.black JOIN players w ON w.id = g.white"

_NAMES = "nullif(b.name, ''), nullif(w.name, '')"

_PLAYERS = {
    "name": pl.String,
    "role": pl.String,
    "run": pl.String,
    "steps": pl.Int64,
    "training_games": pl.Int64,
    "hours": pl.Float64,
    "time_source": pl.String,
    "modified": pl.Float64,
}
_GAMES = {
    "id": pl.Int64,
    "black": pl.String,
    "white": pl.String,
    "winner": pl.String,
    "size": pl.Int64,
    "komi": pl.Float64,
    "handicap": pl.Int64,
    "moves": pl.Int64,
    "source": pl.String,
    "ending": pl.String,
    "margin": pl.Float64,
    "cause": pl.String,
    "round": pl.Int64,
    "book_moves": pl.Int64,
    "date": pl.String,
}
_CATALOGUE = _GAMES | {
    "origin": pl.String,
    "has_setup": pl.Int8,
    "has_notes": pl.Int8,
    "fingerprint": pl.Int64,
}
_RESULTS = {
    "black": pl.String,
    "white": pl.String,
    "score": pl.Float64,
    "games": pl.Int64,
    "distinct": pl.Int64,
}


class Reader:
    def __init__(self, connection: sqlite3.Connection, folder: Path) -> None:
        self._connection, self.folder = connection, folder

    def players(self) -> pl.DataFrame:
        """Those to be rated: checkpoints first, each kind in the order of joining."""
        query = f"SELECT {', '.join(_PLAYERS)} FROM players WHERE role != '{SELF_PLAY}'"
        return self._frame(f"{query} ORDER BY role != 'checkpoint', id", _PLAYERS)

    def times(self) -> pl.DataFrame:
        """Everyone's `name`, `role`, `run` and `steps`."""
        schema = {name: _PLAYERS[name] for name in ("name", "role", "run", "steps")}
        return self._frame(f"SELECT {', '.join(schema)} FROM players", schema)

    def focus(self) -> list[str]:
        """Those whom the last run was to rate."""
        names = dict(self._connection.execute("SELECT id, name FROM players"))
        return [names[player] for player in self.setting("focus") or () if player in names]

    def setting(self, key: str) -> Any:
        """None if the league remembers no such thing."""
        row = self._connection.execute("SELECT value FROM settings WHERE key = ?", [key]).fetchone()
        return row and json.loads(row[0])

    def descriptions(self) -> dict[str, dict[str, Any]]:
        """By name, the facts of each player's identity, and its file's `path`."""
        rows = self._connection.execute("SELECT name, identity, path FROM players")
        return {
            name: json.loads(identity) | {"path": path and restored_path(path, self.folder)}
            for name, identity, path in rows
        }

    def results(self) -> pl.DataFrame:
        """Of the league's own play, by ordered pair: Black's `score`, `games` and `distinct`."""
        return self._frame(
            "SELECT b.name, w.name, avg(CASE winner WHEN 'B' THEN 1 WHEN 'W' THEN 0 ELSE 0.5 END),"
            f" count(*), count(DISTINCT fingerprint) {_NAMED} WHERE winner IS NOT NULL"
            f" AND source = '{PLAYED}' GROUP BY g.black, g.white",
            _RESULTS,
        )

    def repeats(self, ids: tuple[int, int], games: int) -> int:
        """Among the first `games` of two players, in which the first starts with Black."""
        query = (
            "SELECT count(*) - count(DISTINCT fingerprint) FROM games"
            " WHERE black = ? AND white = ? AND round < ?"
        )
        colours = (*ids, (games + 1) // 2), (*ids[::-1], games // 2)
        return sum(self._connection.execute(query, limits).fetchone()[0] for limits in colours)

    def faults(self) -> list[tuple[str, str, int, str]]:
        """Name, ending, count and latest cause of each player's void and forfeited games."""
        query = (
            "SELECT name, ending, count(*), cause, max(games.id) FROM games"
            " JOIN players ON players.id = at_fault GROUP BY at_fault, ending"
        )
        return [row[:-1] for row in self._connection.execute(query)]

    def games(self) -> pl.DataFrame:
        """An imported game's `source` is its file."""
        return self.catalogue().with_columns(source=pl.coalesce("origin", "source")).select(*_GAMES)

    def catalogue(self, only_imported: bool = False) -> pl.DataFrame:
        """All about each game but its moves and notes."""
        query = (
            f"SELECT g.id, {_NAMES}, winner, size, komi, handicap, move_count, source, ending,"
            " margin, cause, round, book_moves, coalesce(date, substr(finished_at, 1, 10)), origin,"
            f" setup IS NOT NULL, notes IS NOT NULL, fingerprint {_NAMED}"
        )
        # The index of digests finds the imported games without reading the others.
        cursor = self._connection.execute(query + " WHERE digest > ''" * only_imported)
        pages = iter(lambda: cursor.fetchmany(20_000), [])
        frames = [pl.DataFrame(page, _CATALOGUE, orient="row") for page in pages]
        table = pl.concat([pl.DataFrame(schema=_CATALOGUE), *frames], rechunk=True)
        return table.with_columns(pl.col("has_setup", "has_notes").cast(pl.Boolean)).sort("id")

    def boards(self, ids: Collection[int]) -> Iterator[tuple[bytes, bytes | None, bytes | None]]:
        """The `moves`, `colours` and `setup` of these games by id, as far as any first edit."""
        query = (
            f"SELECT moves, colours, setup, CASE WHEN instr(info, '{EDITS}')"
            f" THEN json_extract(info, '$.{EDITS}[0][0]') END FROM games g"
        )
        for cursor in self._pages(query, ids):
            for moves, colours, setup, end in cursor.fetchall():
                yield moves[: end and 2 * end], colours and colours[:end], setup

    def sizes(self) -> list[int]:
        """Of the boards, the commonest first."""
        query = "SELECT size FROM games GROUP BY size ORDER BY count(*) DESC, size DESC"
        return [size for (size,) in self._connection.execute(query)]

    def has_imported(self) -> bool:
        query = "SELECT 1 FROM players WHERE json_extract(identity, '$.kind') = 'imported'"
        return self._connection.execute(query).fetchone() is not None

    def training(self) -> pl.DataFrame:
        """The logs of training runs, with each row's `run`."""
        if not self._connection.execute("PRAGMA table_info(training)").fetchone():
            return pl.DataFrame()
        rows = self._connection.execute("SELECT run, figures FROM training ORDER BY run, steps")
        return pl.DataFrame(
            [{"run": run} | json.loads(row) for run, row in rows], infer_schema_length=None
        )

    def by_opening(self, ids: tuple[int, int], games: int) -> Iterator[tuple[bytes, int, str]]:
        """Of the games of `repeats`: book moves, the first's seat (0 is Black), and winner."""
        query = (
            "SELECT substr(moves, 1, 2 * book_moves), ?, winner FROM games"
            " WHERE black = ? AND white = ? AND round < ? AND book_moves > 0 ORDER BY round"
        )
        for limits in ((0, *ids, (games + 1) // 2), (1, *ids[::-1], games // 2)):
            yield from self._connection.execute(query, limits).fetchall()

    def last_game(self) -> int:
        """Its id, or 0."""
        return int(self._connection.execute("SELECT max(id) FROM games").fetchone()[0] or 0)

    def whole_games(self, ids: Collection[int] | None = None) -> Iterator[dict[str, Any]]:
        """Every column of these games or all, with names for players and arrays for the moves."""
        wanted = range(1, self.last_game() + 1) if ids is None else ids
        for cursor in self._pages(f"SELECT g.*, {_NAMES} {_NAMED}", wanted):
            columns = [column[0] for column in cursor.description[:-2]] + ["black", "white"]
            for row in cursor.fetchall():
                game = dict(zip(columns, row, strict=True))
                game["moves"] = np.frombuffer(game["moves"], MOVE)
                game["notes"] = np.frombuffer(game["notes"] or NO_NOTE * game["move_count"], NOTE)
                yield game

    def _pages(self, query: str, ids: Collection[int]) -> Iterator[sqlite3.Cursor]:
        ordered = sorted(ids)
        for first in range(0, len(ordered), _PAGE):
            page = ordered[first : first + _PAGE]
            marks = ", ".join("?" * len(page))
            yield self._connection.execute(f"{query} WHERE g.id IN ({marks}) ORDER BY g.id", page)

    def _frame(self, query: str, schema: dict[str, Any]) -> pl.DataFrame:
        return pl.DataFrame(self._connection.execute(query).fetchall(), schema, orient="row")


def locate(league: str | os.PathLike[str]) -> Path | None:
    """A league's folder, given that, its database, or its name under `data/games`."""
    path = Path(league).expanduser()
    if path.name == FILE and path.is_file():
        return path.parent
    places = [] if path.is_file() else [path, LEAGUES / path]
    return next((place for place in places if (place / FILE).is_file()), None)


def known_leagues() -> list[Path]:
    """Those under `data/games`, the last written first."""
    files = [file for file in LEAGUES.glob(f"*/{FILE}") if file.is_file()]
    return [file.parent for file in sorted(files, key=lambda file: -file.stat().st_mtime)]


def latest_league() -> Path:
    if not (known := known_leagues()):
        raise LeagueError(f"There is no league under {LEAGUES}. Name one, or try `league demo`.")
    return known[0]


@contextmanager
def read_league(league: str | os.PathLike[str]) -> Iterator[Reader]:
    if not (folder := locate(league)):
        known = sorted(map(str, known_leagues()))
        advice = (
            f"Leagues here: {', '.join(known)}."
            if known
            else "`league run` or `league import` makes one."
        )
        raise LeagueError(f"{league} is not a league: there is no {Path(league, FILE)}. {advice}")
    path = folder / FILE
    with explained(path), connect_for_reading(path) as connection:
        if not (version := version_of(connection, path)):
            raise LeagueError(f"{folder} has no games yet. `league run` plays some.")
        prepare_for_reading(connection, version)
        yield Reader(connection, folder)
