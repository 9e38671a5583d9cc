"""Read a league, also while a run writes to it."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from goleague.league.settings import LEAGUES
from goleague.league.store.schema import (
    FILE,
    MOVE,
    NO_NOTE,
    NOTE,
    SELF_PLAY,
    explained,
    is_set_up,
    restored_path,
)
from goleague.selfplay.errors import LeagueError

_PAGE = 500  # Games in one read. Under the rollback journal, a read holds up the writer.
_NAMED = "FROM games g JOIN players b ON b.id = g.black JOIN players w ON w.id = g.white"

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

    def focus(self) -> list[str]:
        """Those whom the last run was to rate."""
        row = self._connection.execute("SELECT value FROM settings WHERE key = 'focus'").fetchone()
        names = dict(self._connection.execute("SELECT id, name FROM players"))
        return [names[player] for player in json.loads(row[0]) if player in names] if row else []

    def descriptions(self) -> dict[str, dict[str, Any]]:
        """By name, the facts of each player's identity, and its file's `path`."""
        rows = self._connection.execute("SELECT name, identity, path FROM players")
        return {
            name: json.loads(identity) | {"path": path and restored_path(path, self.folder)}
            for name, identity, path in rows
        }

    def results(self) -> pl.DataFrame:
        """Black's mean `score` for each ordered pair, with its `games` and the `distinct` ones."""
        return self._frame(
            "SELECT b.name, w.name, avg(CASE winner WHEN 'B' THEN 1 WHEN 'W' THEN 0 ELSE 0.5 END),"
            f" count(*), count(DISTINCT fingerprint) {_NAMED} WHERE winner IS NOT NULL"
            f" AND source != '{SELF_PLAY}' GROUP BY g.black, g.white",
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
        return self._frame(
            "SELECT g.id, b.name, w.name, winner, size, komi, handicap, move_count, source, ending,"
            f" margin, cause, round, book_moves {_NAMED} ORDER BY g.id",
            _GAMES,
        )

    def last_game(self) -> int:
        """Its id, or 0."""
        return int(self._connection.execute("SELECT max(id) FROM games").fetchone()[0] or 0)

    def whole_games(self) -> Iterator[dict[str, Any]]:
        """Every column of every game, with names for players and arrays for moves and notes."""
        query = f"SELECT g.*, b.name, w.name {_NAMED} WHERE g.id > ? ORDER BY g.id LIMIT {_PAGE}"
        last = 0
        while rows := (cursor := self._connection.execute(query, [last])).fetchall():
            columns = [column[0] for column in cursor.description[:-2]] + ["black", "white"]
            for row in rows:
                game = dict(zip(columns, row, strict=True))
                game["moves"] = np.frombuffer(game["moves"], MOVE)
                game["notes"] = np.frombuffer(game["notes"] or NO_NOTE * game["move_count"], NOTE)
                yield game
            last = rows[-1][0]

    def _frame(self, query: str, schema: dict[str, Any]) -> pl.DataFrame:
        return pl.DataFrame(self._connection.execute(query).fetchall(), schema, orient="row")


def locate(league: str | os.PathLike[str]) -> Path | None:
    """A league's folder, given that, its database, or its name under `data/games`."""
    path = Path(league).expanduser()
    if path.name == FILE and path.is_file():
        return path.parent
    places = [] if path.is_file() else [path, LEAGUES / path]
    return next((place for place in places if (place / FILE).is_file()), None)


@contextmanager
def read_league(league: str | os.PathLike[str]) -> Iterator[Reader]:
    if not (folder := locate(league)):
        known = sorted(str(file.parent) for file in LEAGUES.glob(f"*/{FILE}"))
        advice = f"Leagues here: {', '.join(known)}." if known else "`league run` makes one."
        raise LeagueError(f"{league} is not a league: there is no {Path(league, FILE)}. {advice}")
    path = folder / FILE
    # In WAL mode even a reader makes files, which a read-only folder forbids.
    at_rest = not os.access(folder, os.W_OK) and [path] == list(folder.glob(f"{FILE}*"))
    uri = f"{path.resolve().as_uri()}?{'immutable=1' if at_rest else 'mode=ro'}"
    with explained(path), closing(sqlite3.connect(uri, uri=True, timeout=30)) as connection:
        if not is_set_up(connection, path):
            raise LeagueError(f"{folder} has no games yet. `league run` plays some.")
        yield Reader(connection, folder)
