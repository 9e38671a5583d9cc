"""Read a league, also while a run writes to it."""

import json
import os
import sqlite3
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from goleague.league.store.connections import connect_for_reading
from goleague.league.store.costs import COST_COLUMNS, PLAYER_COSTS, WATTS, mean_costs_sql
from goleague.league.store.database import Database, as_dicts
from goleague.league.store.locations import find_league, known_leagues, record_of_run
from goleague.league.store.notes import restored_notes
from goleague.league.store.rows import alternating, rules_in, time_control_in, to_record
from goleague.league.store.schema import (
    EDITS,
    FILE,
    HANDICAP,
    IMPORTED,
    MOVE,
    OPENING_KIND_SQL,
    PLAYED,
    RULE_COLUMNS,
    SELF_PLAY,
    SUPERSEDED,
    explaining_sqlite_errors,
    prepare_for_reading,
    restored_path,
    version_of,
)
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.game_record import GameRecord

_PAGE = 500  # This many games are read at once, since a read can block the writer.
_NAMED = "FROM games g JOIN players b ON b.id = g.black JOIN players w ON w.id = g.white"

_NAMES = "nullif(b.name, '') AS black, nullif(w.name, '') AS white"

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
    "settled_by": pl.String,
    "dead": pl.String,
    "varied_moves": pl.Int64,
}
_CATALOGUE = _GAMES | {
    "origin": pl.String,
    "has_setup": pl.Int8,
    "has_notes": pl.Int8,
    "fingerprint": pl.Int64,
    "start": pl.String,
}
_PROVENANCE = {
    **dict.fromkeys(["id", "black_id", "white_id"], pl.Int64),
    **dict.fromkeys(["finished_at", "ko"], pl.String),
    **dict.fromkeys(["suicide", "has_setup"], pl.Int64),
    # Numbers are in hexadecimal, which no spreadsheet rounds.
    **dict.fromkeys(["at_fault", "seed", "fingerprint", "digest"], pl.String),
}
_RESULTS = {
    "black": pl.String,
    "white": pl.String,
    "score": pl.Float64,
    "games": pl.Int64,
    "distinct": pl.Int64,
    "opening_kind": pl.Int64,
    "draws": pl.Int64,
}


class Reader(Database):
    """The queries that ratings, analyses and exports make of a league."""

    def players(self) -> pl.DataFrame:
        """Return the players to rate, in the order of joining, with checkpoints first."""
        query = f"SELECT {', '.join(_PLAYERS)} FROM players WHERE role != '{SELF_PLAY}'"
        order = f"role != 'checkpoint', role = '{SUPERSEDED}', coalesce(seniority, id), id"
        players = self._frame(f"{query} ORDER BY {order}", _PLAYERS)
        return players.filter(~pl.col("name").is_in(self.only_in_handicap_games()))

    def hidden(self) -> list[str]:
        """Return the names of the players that the user has hidden."""
        rows = self._connection.execute("SELECT name FROM players WHERE is_hidden ORDER BY id")
        return [name for (name,) in rows]

    def default_names(self) -> dict[str, str]:
        """Return the name that each renamed player had, by its present name."""
        query = "SELECT name, default_name FROM players WHERE default_name IS NOT NULL"
        return dict(self._connection.execute(query))

    def game_counts(self) -> dict[int, int]:
        """Count each player's stored games of every kind, by its id."""
        query = (
            "SELECT player, count(*) FROM (SELECT black AS player FROM games"
            " UNION ALL SELECT white FROM games WHERE white != black) GROUP BY player"
        )
        return dict(self._connection.execute(query))

    def games_by_source(self) -> dict[str, int]:
        return dict(self._connection.execute("SELECT source, count(*) FROM games GROUP BY source"))

    def costs(self, ids: tuple[int, int] | None = None, source: str = PLAYED) -> pl.DataFrame:
        """Return by `name` what the moves cost: in a source's games, or in two players' of them."""
        pair = " AND black IN (?3, ?4) AND white IN (?3, ?4)" if ids else ""
        query, schema = mean_costs_sql(f"source = ?2{pair}"), {"name": pl.String} | PLAYER_COSTS
        return self._frame(query, schema, self.setting(WATTS), source, *ids or ())

    def player_runs(self) -> pl.DataFrame:
        """Return every player's `name`, `role`, `run` and `steps`."""
        schema = {name: _PLAYERS[name] for name in ("name", "role", "run", "steps")}
        return self._frame(f"SELECT {', '.join(schema)} FROM players", schema)

    def targets(self) -> list[str]:
        """Return the names of the players that the last run set out to rate."""
        query = f"SELECT id, name FROM players WHERE role != '{SUPERSEDED}' AND is_hidden IS NULL"
        names = dict(self._connection.execute(query))
        return [names[player] for player in self.setting("focus") or () if player in names]

    def rules(self) -> set[Game]:
        """Return the sets of rules under which the league played its rated games."""
        columns = ", ".join(RULE_COLUMNS)
        query = f"SELECT DISTINCT {columns}, info FROM games WHERE source = '{PLAYED}'"
        return set(map(self.rules_of, as_dicts(self._connection.execute(query))))

    def descriptions(self) -> dict[str, dict[str, Any]]:
        """Return by name the facts of each player's identity, and its file's `path`."""
        rows = self._connection.execute("SELECT name, identity, path FROM players")
        return {
            name: json.loads(identity) | {"path": path and restored_path(path, self.folder)}
            for name, identity, path in rows
        }

    def results(self) -> pl.DataFrame:
        """Sum up the league's own rated games, by ordered pair and `opening_kind`.

        `score` is Black's mean. The others count the `games`, the `distinct` ones and the `draws`.
        """
        return self._frame(
            "SELECT b.name, w.name, avg(CASE winner WHEN 'B' THEN 1 WHEN 'W' THEN 0 ELSE 0.5 END),"
            f" count(*), count(DISTINCT fingerprint), {OPENING_KIND_SQL} AS opening_kind,"
            f" sum(winner = 'draw') {_NAMED}"
            f" WHERE winner IS NOT NULL AND source = '{PLAYED}'"
            " GROUP BY g.black, g.white, opening_kind",
            _RESULTS,
        )

    def unscored(self, ids: Collection[int] = ()) -> int:
        """Count the games that are void as their winner is unclear: all, or those among `ids`."""
        query = (
            "SELECT black, white FROM games"
            f" WHERE winner IS NULL AND source = '{PLAYED}' AND at_fault IS NULL"
        )
        return sum(not ids or {*pair} <= {*ids} for pair in self._connection.execute(query))

    def faults(self, ids: tuple[int, int] | None = None) -> list[tuple[str, str, int, str]]:
        """Return the name, ending, count and last cause of each player's voids and forfeits.

        With `ids`, only the games between those two players count.
        """
        between = "AND black IN (?1, ?2) AND white IN (?1, ?2)" if ids else ""
        query = (
            "SELECT name, ending, count(*), cause, max(games.id) FROM games"
            f" JOIN players ON players.id = at_fault WHERE source != '{HANDICAP}' {between}"
            " GROUP BY at_fault, ending"
        )
        return [row[:-1] for row in self._connection.execute(query, ids or ())]

    def games(self) -> pl.DataFrame:
        """Return a row for each game. The `source` of an imported game is its file."""
        columns = [*_GAMES, "start"] if self.game.start_notation else _GAMES
        return (
            self.catalogue().with_columns(source=pl.coalesce("origin", "source")).select(*columns)
        )

    def catalogue(self, only_imported: bool = False) -> pl.DataFrame:
        """Return a row for each game with all that analyses need, except moves and notes."""
        query = (
            f"SELECT g.id, {_NAMES}, winner, size, komi, handicap, move_count, source, ending,"
            " margin, cause, round, book_moves, coalesce(date, substr(finished_at, 1, 10)),"
            f" CASE WHEN margin IS NOT NULL AND source != '{IMPORTED}'"
            " THEN coalesce(settled_by, 'board') END, dead, varied_moves, origin,"
            f" setup IS NOT NULL, notes IS NOT NULL, fingerprint, start {_NAMED}"
        )
        # The index of digests finds the imported games without reading the others.
        cursor = self._connection.execute(query + " WHERE digest > ''" * only_imported)
        pages = iter(lambda: cursor.fetchmany(20_000), [])
        frames = [pl.DataFrame(page, _CATALOGUE, orient="row") for page in pages]
        table = pl.concat([pl.DataFrame(schema=_CATALOGUE), *frames], rechunk=True)
        return table.with_columns(pl.col("has_setup", "has_notes").cast(pl.Boolean)).sort("id")

    def boards(self, ids: Collection[int]) -> Iterator[tuple[bytes, bytes, bytes | None]]:
        """Yield the `moves`, `colours` and `setup` of these games, by id, up to any first edit."""
        query = (
            f"SELECT moves, colours, setup, CASE WHEN instr(info, '{EDITS}')"
            f" THEN json_extract(info, '$.{EDITS}[0][0]') END FROM games g"
        )
        game = self.game
        for cursor in self._pages(query, ids):
            for moves, colours, setup, end in cursor.fetchall():
                colours = colours or alternating(game, len(moves) // MOVE.itemsize)
                yield moves[: end and MOVE.itemsize * end], colours[:end], setup

    def sizes(self) -> list[int]:
        """Return the sizes of the boards, the commonest first."""
        query = "SELECT size FROM games GROUP BY size ORDER BY count(*) DESC, size DESC"
        return [size for (size,) in self._connection.execute(query)]

    def has_imported(self) -> bool:
        query = "SELECT 1 FROM players WHERE json_extract(identity, '$.kind') = 'imported'"
        return self._connection.execute(query).fetchone() is not None

    def training(self) -> pl.DataFrame:
        """Return the logs of training runs, with each row's `run`."""
        rows = [{"run": run} | figures for run, figures in self.training_rows()]
        return pl.DataFrame(rows, infer_schema_length=None)

    def training_rows(self) -> list[tuple[str, dict[str, Any]]]:
        if not self._connection.execute("PRAGMA table_info(training)").fetchone():
            return []
        rows = self._connection.execute("SELECT run, figures FROM training ORDER BY run, steps")
        return [(run, json.loads(figures)) for run, figures in rows]

    def by_opening(self, ids: tuple[int, int]) -> Iterator[tuple[int, int, bytes, str, str | None]]:
        """Yield the games of two players that began from a book.

        Each has its round, the first player's side (0 is Black), its opening, winner and start.
        """
        query = (
            "SELECT round, ?, substr(moves, 1, 2 * (book_moves - varied_moves)), winner, start"
            " FROM games WHERE black = ? AND white = ? AND round IS NOT NULL"
            " AND (book_moves > varied_moves OR start IS NOT NULL)"
        )
        for values in ((0, *ids), (1, *ids[::-1])):
            yield from self._connection.execute(query, values).fetchall()

    def endings(self, ids: tuple[int, int]) -> Iterator[tuple[int, int, str]]:
        """Yield the round, the first player's side and the ending of two players' rated games."""
        query = (
            "SELECT round, ?, ending FROM games WHERE black = ? AND white = ? AND round IS NOT NULL"
        )
        for values in ((0, *ids), (1, *ids[::-1])):
            yield from self._connection.execute(query, values).fetchall()

    def whole_games(self, ids: Collection[int] | None = None) -> Iterator[dict[str, Any]]:
        """Yield every column of these games, or of all, with players' names and arrays of moves."""
        wanted = range(1, self.last_game() + 1) if ids is None else ids
        for cursor in self._pages(f"SELECT g.*, {_NAMES} {_NAMED}", wanted):
            for row in as_dicts(cursor):
                row["moves"] = np.frombuffer(row["moves"], MOVE)
                row["notes"] = restored_notes(row["notes"], row["move_count"])
                yield row

    def record(self, row: Mapping[str, Any]) -> GameRecord:
        """Return the record of one row of `whole_games`."""
        return to_record(row, self.game, self._time_controls)

    @cached_property
    def _time_controls(self) -> dict[str, str]:
        rows = self._connection.execute("SELECT name, identity FROM players")
        return {name: control for name, facts in rows if (control := time_control_in(facts))}

    def rules_of(self, row: Mapping[str, Any]) -> Game:
        """Return the rules of one row of `whole_games`, which must not be an imported game."""
        return rules_in(row, self.game)

    def rows_of_games(self) -> Iterator[dict[str, Any]]:
        """Yield every column of every game, as it is stored."""
        for cursor in self._pages("SELECT * FROM games g", range(1, self.last_game() + 1)):
            yield from as_dicts(cursor)

    def provenance(self) -> pl.DataFrame:
        """Return by `id` what tells each game from any other: its players, rules, seed and moves.

        A league of any game but the default has a last column `game_details`, of JSON.
        """
        table = self._frame(
            "SELECT id, black, white, finished_at, ko, suicide, setup IS NOT NULL,"
            " CASE at_fault WHEN black THEN 'B' WHEN white THEN 'W' END,"
            " CASE WHEN seed IS NOT NULL THEN printf('0x%x', seed) END,"
            " printf('0x%x', fingerprint), '0x' || nullif(lower(hex(digest)), '') FROM games",
            _PROVENANCE,
        )
        if not (game := self.game_id.to_store()):
            return table
        rules = "CASE WHEN digest IS NULL THEN info END"
        query = f"SELECT id, json_patch(?, coalesce({rules}, '{{}}')) FROM games"
        details = self._frame(query, {"id": pl.Int64, "game_details": pl.String}, json.dumps(game))
        return table.join(details, "id", maintain_order="left")

    def costs_of_games(self) -> pl.DataFrame:
        """Return by `id` the columns that say what each game cost."""
        query = f"SELECT id, {', '.join(COST_COLUMNS)} FROM games"
        table = self._frame(query, {"id": pl.Int64} | COST_COLUMNS)
        return table.with_columns(pl.col(WATTS).fill_null(pl.lit(self.setting(WATTS), pl.Float64)))

    def _pages(self, query: str, ids: Collection[int]) -> Iterator[sqlite3.Cursor]:
        ordered = sorted(ids)
        for first in range(0, len(ordered), _PAGE):
            page = ordered[first : first + _PAGE]
            marks = ", ".join("?" * len(page))
            yield self._connection.execute(f"{query} WHERE g.id IN ({marks}) ORDER BY g.id", page)

    def _frame(self, query: str, schema: dict[str, Any], *values: Any) -> pl.DataFrame:
        rows = self._connection.execute(query, values).fetchall()
        return pl.DataFrame(rows, schema, orient="row")


@contextmanager
def read_league(league: str | os.PathLike[str]) -> Iterator[Reader]:
    if not (folder := find_league(league)):
        known = sorted(map(str, known_leagues()))
        advice = (
            f"Leagues here: {', '.join(known)}."
            if known
            else "`league run` or `league import` makes one."
        )
        if record := record_of_run(league):
            advice = (
                f"It is a training run. Give {record} for its self-play, or rate its checkpoints "
                f"with `league run --pool {league}`."
            )
        raise LeagueError(f"{league} is not a league: there is no {Path(league, FILE)}. {advice}")
    path = folder / FILE
    with explaining_sqlite_errors(path), connect_for_reading(path) as connection:
        if not (version := version_of(connection, path)):
            raise no_games_yet(folder)
        prepare_for_reading(connection, version)
        yield Reader(connection, folder)


def no_games_yet(league: str | os.PathLike[str]) -> LeagueError:
    return LeagueError(f"{league} has no games yet. `league run` plays some.")
