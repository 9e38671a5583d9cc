"""The one writer of a league. A game counts only once it is committed."""

import json
import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from goleague.league.store.connections import journal_for_run
from goleague.league.store.costs import cost_columns
from goleague.league.store.database import COMMAND_KEY, Database, GameId
from goleague.league.store.lock import writers_lock
from goleague.league.store.notes import restored_notes, stored_notes
from goleague.league.store.repeats import CountedGame
from goleague.league.store.rows import handicap_columns, rule_columns, start_columns
from goleague.league.store.schema import (
    FILE,
    HANDICAP,
    MOVE,
    OPENING_KIND_SQL,
    PLAYED,
    SUPERSEDED,
    explaining_sqlite_errors,
    prepare_for_writing,
    version_of,
)
from goleague.selfplay.arena.requests import GameRequest, GameResult
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game

_IS_RATED = f"winner IS NOT NULL AND source = '{PLAYED}'"
# These are seconds to wait for a locked file. A commit during play gives up soon, and is retried.
_TIMEOUT, _COMMIT_TIMEOUT = 600, 0.25


class KnownPlayer(NamedTuple):
    """A player of a league, with the numbers of its finished and its void games."""

    identity: str
    name: str
    role: str
    games: int
    voids: int

    @property
    def was_tried(self) -> bool:
        return self.games + self.voids > 0


class Writer(Database):
    """The changes that runs, imports and merges make to a league."""

    def __init__(self, connection: sqlite3.Connection, folder: Path, flag: str) -> None:
        super().__init__(connection, folder)
        self._flag = flag
        self._waiting: list[dict[str, Any]] = []
        self.counted = self._count()
        """The number of rated games that are committed."""
        self.keeps_notes = True
        self.outlook: dict[str, Any] | None = None
        """What is left of the run. It is stored with the next games, for the dashboard."""
        self.command: dict[str, Any] | None = None
        """The settings of the command that plays. They are stored with a count of its games."""

    def set_game(self, game: type[Game] | GameId) -> None:
        """Make this a league of that game. Refuse if it holds games of another game or version."""
        if (wanted := GameId(game.name, game.version)) == self.game_id:
            return
        if self._waiting or self.last_game():
            raise LeagueError(
                f"{self.folder} is a league of {self.game_id.described_beside(wanted)}, so it "
                f"cannot hold games of {wanted.described_beside(self.game_id)}.",
                f"Give another {self._flag}.",
            )
        with self._transaction():
            self._connection.execute("DELETE FROM settings WHERE key IN ('game', 'game_version')")
            self._store_settings(wanted.to_store())
        self.game_id = wanted

    def players(self) -> list[KnownPlayer]:
        query = f"""
            WITH sides AS (
                SELECT black AS id, winner FROM games WHERE source != '{HANDICAP}'
                UNION ALL SELECT white, winner FROM games WHERE source != '{HANDICAP}'
            )
            SELECT identity, name, role, count(winner), count(sides.id) - count(winner)
            FROM players LEFT JOIN sides USING (id) GROUP BY id
        """
        return [KnownPlayer(*row) for row in self._connection.execute(query)]

    def names(self) -> dict[str, str]:
        """Return the players' names by identity."""
        return dict(self._connection.execute("SELECT identity, name FROM players"))

    def given_names(self) -> dict[str, str]:
        """Return by identity the names that the user has chosen."""
        query = "SELECT identity, name FROM players WHERE default_name IS NOT NULL"
        return dict(self._connection.execute(query))

    def hidden(self) -> dict[str, str]:
        """Return the hidden players' names by identity."""
        return dict(self._connection.execute("SELECT identity, name FROM players WHERE is_hidden"))

    def games_of_superseded(self, excluding: Collection[str]) -> int:
        """Count the rated games of superseded players, `excluding` those with these identities."""
        query = f"""
            WITH gone AS (
                SELECT id FROM players WHERE role = '{SUPERSEDED}'
                AND identity NOT IN (SELECT value FROM json_each(?))
            )
            SELECT count(*) FROM games WHERE {_IS_RATED} AND (black IN gone OR white IN gone)
        """
        return int(self._connection.execute(query, [json.dumps(list(excluding))]).fetchone()[0])

    def latest_games(self, player: int, count: int) -> list[tuple[int, Any, Any]]:
        """Return its side (0 is Black), the moves and the notes of a player's latest games.

        Games that did not begin from the usual position are left out.
        """
        query = (
            "SELECT white = :player, moves, notes FROM games WHERE :player IN (black, white)"
            f" AND notes IS NOT NULL AND start IS NULL AND {_IS_RATED}"
            " ORDER BY id DESC LIMIT :count"
        )
        rows = self._connection.execute(query, {"player": player, "count": count})
        games = [(side, np.frombuffer(moves, MOVE), notes) for side, moves, notes in rows]
        return [(side, moves, restored_notes(notes, len(moves))) for side, moves, notes in games]

    def change_players(self, changes: Mapping[int, Mapping[str, Any]]) -> None:
        """Set some columns of players, by id. Two players may swap their names."""
        with self._transaction():
            self._connection.executemany(
                "UPDATE players SET name = identity WHERE id = ?",
                [[player] for player, columns in changes.items() if "name" in columns],
            )
            for player, columns in changes.items():
                query = f"UPDATE players SET {_assignments(columns)} WHERE id = {player:d}"
                self._connection.execute(query, columns)

    def save_settings(self, settings: Mapping[str, Any]) -> None:
        with self._transaction():
            self._store_settings(settings)

    def delete_players_without_games(self, excluding: Collection[str] = ()) -> None:
        """Those with the identities in `excluding` are kept, as are the renamed and the hidden."""
        with self._transaction():
            self._connection.execute(
                "DELETE FROM players WHERE id NOT IN (SELECT black FROM games)"
                " AND id NOT IN (SELECT white FROM games)"
                " AND default_name IS NULL AND is_hidden IS NULL"
                " AND identity NOT IN (SELECT value FROM json_each(?))",
                [json.dumps(list(excluding))],
            )

    def save_players(self, players: list[dict[str, Any]]) -> list[int]:
        """Add or update players, and return their ids. A superseded one is restored."""
        ids = []
        with self._transaction():
            # Two players may swap names, and names must be unique at every step.
            self._connection.executemany(
                f"UPDATE players SET name = identity, role = replace(role, '{SUPERSEDED}',"
                " 'baseline') WHERE identity = :identity",
                players,
            )
            for player in players:
                updates = _assignments(player)
                query = (
                    f"{_insert('players', player)} ON CONFLICT (identity) DO UPDATE SET {updates}"
                )
                self._connection.execute(query, player)
                found = "SELECT id FROM players WHERE identity = :identity"
                ids.append(self._connection.execute(found, player).fetchone()[0])
        return ids

    def counted_games(self) -> Iterator[CountedGame]:
        """Yield every rated game, sorted by its players and its round."""
        columns = f"black, white, round, winner, fingerprint, {OPENING_KIND_SQL}"
        query = f"SELECT {columns} FROM games WHERE {_IS_RATED} ORDER BY 1, 2, 3"
        return map(CountedGame._make, self._connection.execute(query))

    def add(
        self,
        ids: tuple[int, int],
        round_: int,
        game: Game,
        request: GameRequest,
        result: GameResult,
        source: str = PLAYED,
    ) -> None:
        """Hold a game for the next commit."""
        self.set_game(type(game))
        self._waiting.append(
            {
                **rule_columns(game),
                "black": ids[0],
                "white": ids[1],
                "round": round_ if result.winner else None,
                "source": source,
                "seed": request.seed,
                "winner": result.winner,
                "ending": result.ending,
                "margin": result.margin,
                "at_fault": None if result.at_fault is None else ids[result.at_fault],
                "cause": result.cause and result.cause.encode(errors="replace").decode(),
                "black_seconds": result.seconds[0],
                "white_seconds": result.seconds[1],
                "black_arithmetic": result.arithmetic[0],
                "white_arithmetic": result.arithmetic[1],
                "finished_at": datetime.now(UTC).isoformat(timespec="seconds"),
                "fingerprint": result.fingerprint,
                "move_count": len(result.moves),
                "book_moves": len(request.opening),
                "varied_moves": request.varied_moves,
                "settled_by": result.settled_by,
                "dead": " ".join(map(game.format_move, result.dead)) or None,
                "moves": result.moves.astype(MOVE).tobytes(),
                "notes": stored_notes(result.notes, game) if self.keeps_notes else None,
                **start_columns(game, result.start, len(result.moves)),
                **cost_columns(result.costs),
            }
            | (handicap_columns(game, round_, len(result.moves)) if game.handicap else {})
        )

    def commit(self) -> bool:
        """Return False if another program has locked the file. The games then go on waiting."""
        if not self._waiting:
            return True
        try:
            with self._transaction(timeout=_COMMIT_TIMEOUT):
                _, counted = self._insert_games(self._waiting)
                self._store_settings({"outlook": self.outlook})
                command = self._store_command()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
                return False
            raise
        self.counted += counted
        self.command = command
        self._waiting.clear()
        return True

    def commit_blocking(self) -> None:
        """Commit, however long another program keeps the file locked."""
        while not self.commit():
            time.sleep(_COMMIT_TIMEOUT)

    def add_rows(self, rows: Sequence[Mapping[str, Any]]) -> int:
        """Commit whole rows of `games`, and return how many were new."""
        if not rows:
            return 0
        with self._transaction():
            added, counted = self._insert_games(rows)
        self.counted += counted
        return added

    def keys_of_games(self) -> Iterator[tuple[int, int, int | None, int, int]]:
        """Yield Black, White, round, seed and fingerprint of each game that was not imported."""
        columns = "black, white, round, seed, fingerprint"
        return self._connection.execute(f"SELECT {columns} FROM games WHERE digest IS NULL")

    def has_played(self, game: int, black: str | None, white: str | None, moves: bytes) -> bool:
        """Tell whether this league itself played a game with that id, players and moves."""
        query = (
            "SELECT 1 FROM games g JOIN players b ON b.id = black JOIN players w ON w.id = white"
            " WHERE g.id = ? AND b.name = ? AND w.name = ? AND moves = ? AND digest IS NULL"
        )
        return self._connection.execute(query, [game, black, white, moves]).fetchone() is not None

    def has_training(self, run: str) -> bool:
        query = "SELECT 1 FROM training WHERE run = ?"
        return self._connection.execute(query, [run]).fetchone() is not None

    def log_training(self, run: str, rows: Iterable[Mapping[str, Any]]) -> None:
        with self._transaction():
            values = [(run, row["steps"], json.dumps(row)) for row in rows]
            self._connection.executemany("REPLACE INTO training VALUES (?, ?, ?)", values)

    def _insert_games(self, rows: Sequence[Mapping[str, Any]]) -> tuple[int, int]:
        """Return how many of the rows were new, and how many of those are rated games."""
        last = self.last_game()
        columns, marks = ", ".join(rows[0]), ", ".join("?" * len(rows[0]))
        query = f"INSERT INTO games ({columns}) VALUES ({marks}) ON CONFLICT DO NOTHING"
        values = map(itemgetter(*rows[0]), rows)
        return self._connection.executemany(query, values).rowcount, self._count(after=last)

    def _store_command(self) -> dict[str, Any] | None:
        """Store the command's settings with the waiting games counted, and return them so."""
        if self.command is None:
            return None
        decided = sum(game["winner"] is not None for game in self._waiting)
        command = self.command | {"games": self.command["games"] + decided}
        self._store_settings({COMMAND_KEY + command["id"]: command})
        return command

    def _store_settings(self, settings: Mapping[str, Any]) -> None:
        pairs = [(key, json.dumps(value)) for key, value in settings.items()]
        self._connection.executemany("REPLACE INTO settings VALUES (?, ?)", pairs)

    def _count(self, after: int = 0) -> int:
        query = f"SELECT count(*) FROM games WHERE id > ? AND {_IS_RATED}"
        return int(self._connection.execute(query, [after]).fetchone()[0])

    @contextmanager
    def _transaction(self, timeout: float = _TIMEOUT) -> Iterator[None]:
        self._connection.execute(f"PRAGMA busy_timeout = {timeout * 1000:.0f}")
        with self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield


def _assignments(columns: Iterable[str]) -> str:
    return ", ".join(f"{column} = :{column}" for column in columns)


def _insert(table: str, row: Mapping[str, Any]) -> str:
    return f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join(f':{key}' for key in row)})"


@contextmanager
def write_league(folder: Path, flag: str = "--out") -> Iterator[Writer]:
    """Open or make a league, and lock out other writers. Errors advise changing the `flag`."""
    path = folder / FILE
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(writers_lock(folder))
        except BlockingIOError as error:
            raise LeagueError(
                f"Another run is playing in {folder}. Wait for it, stop it, or give another {flag}."
            ) from error
        except OSError as error:
            raise LeagueError(
                f"The folder {folder} cannot be used ({error.strerror}). Give another {flag}."
            ) from error
        stack.enter_context(explaining_sqlite_errors(path))
        connection = stack.enter_context(
            closing(sqlite3.connect(path, timeout=_TIMEOUT, isolation_level=None))
        )
        version = version_of(connection, path)
        stack.enter_context(journal_for_run(connection, folder))
        connection.execute("PRAGMA synchronous = FULL")
        prepare_for_writing(connection, version)
        yield Writer(connection, folder, flag)
