"""The tables, their version, and how to tell a file that is not ours."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from goleague.selfplay.core.errors import LeagueError

FILE = "league.sqlite"
VERSION = 6
"""Version 4 has the tables of version 3, and marks a league of another game than Go."""
PLAYED, IMPORTED = "league", "import"
"""These are values of a game's `source`. The second is also the `role` of its players."""
SELF_PLAY = "self-play"
"""The `source` of a training run's games and the `role` of their players. Ratings skip both."""
HANDICAP = "handicap"
"""The `source` of the games of `league match --handicap`. Ratings skip them."""
NUMBER = "number"
"""In the `info` of such a game, its place in its match. It has no `round`, as it is in no pair."""
SUPERSEDED = "superseded"
"""The `role` of a player whose file, loader or engine has changed since it played."""
EDITS = "edits"
"""In a game's `info`, the stones that are added or taken away between moves. All other keys are in
upper case."""
OPENING_KIND_SQL = "(book_moves > 0 OR start IS NOT NULL) + (varied_moves > 0)"
"""A game's `repeats.OpeningKind`, in SQL."""
RULE_COLUMNS = ("size", "komi", "ko", "suicide")
RULES = "rules"
"""In the `info` of a league's own game, the rules that are not among the RULE_COLUMNS."""
PLAY_SETTINGS = (
    *("visits", "seconds", "search", "resign", "schedule", "seed"),
    *("tc", "time_margin", "adjudicate_draw", "adjudicate_resign", "max_moves"),
)
"""The keys of the `settings` table that say, together with the rules, how play goes on."""
RUN_COLUMNS = ("role", "run", "steps", "training_games", "hours", "modified", "time_source")
"""The columns of `players` that give a checkpoint's place in its training run."""
USER_COLUMNS = ("default_name", "is_hidden")
"""The columns of `players` that `league players` sets."""
APPLICATION_ID = int.from_bytes(b"GoLg")

MOVE = np.dtype("<u2")
NOTE = np.dtype([("win", "<f2"), ("lead", "<f2"), ("prior", "<f2"), ("visits", "<u4")])
FULL_NOTE = np.dtype(
    [*NOTE.descr, ("draw", "<f2"), ("seconds", "<f4"), ("depth", "<i2"), ("mate", "<i2")]
)
"""Since version 6, in a game with draws. The size of a game's `notes` tells which of the two."""

_ADDED_IN_5 = {
    "players": [
        "default_name TEXT",  # The name that it had before the user renamed it.
        "is_hidden INTEGER",  # 1 or NULL.
    ],
    "games": [
        *(  # The fields of a `Cost`.
            f"{side}_{column}"
            for side in ("black", "white")
            for column in (
                *("turns INTEGER", "positions INTEGER", "search_seconds REAL", "cpu_seconds REAL"),
                *("gpu_seconds REAL", "machine_seconds REAL", "cpu_joules REAL", "gpu_joules REAL"),
            )
        ),
        "watts REAL",  # Of a merged game: the --watts of the league that played it.
    ],
}
_ADDED_IN_6 = {
    "games": ["start TEXT"],  # The first position, such as a FEN. NULL is the usual one.
}
_ADDITIONS = {5: _ADDED_IN_5, 6: _ADDED_IN_6}
"""The columns that each version adds at the ends of its tables."""
_TABLES_THAT_GREW = ("players", "games")
_RESULTS_INDEX = """
CREATE INDEX results
ON games (black, white, book_moves, varied_moves, winner, fingerprint, source, start);
"""
_GAMES = """
CREATE TABLE games (
    id INTEGER PRIMARY KEY,
    black INTEGER NOT NULL REFERENCES players,
    white INTEGER NOT NULL REFERENCES players,
    round INTEGER,  -- Two games with one round and swapped colours are a pair. NULL if void.
    source TEXT NOT NULL,
    size INTEGER NOT NULL,
    komi REAL,
    ko TEXT,
    suicide INTEGER,
    handicap INTEGER NOT NULL DEFAULT 0,
    seed INTEGER,
    winner TEXT,
    ending TEXT NOT NULL,
    margin REAL,
    at_fault INTEGER REFERENCES players,
    cause TEXT,
    black_seconds REAL,
    white_seconds REAL,
    black_arithmetic TEXT,
    white_arithmetic TEXT,
    finished_at TEXT,
    fingerprint INTEGER,
    move_count INTEGER NOT NULL,
    book_moves INTEGER NOT NULL DEFAULT 0,
    moves BLOB NOT NULL,
    notes BLOB,
    colours BLOB,  -- NULL where they alternate from the game's first side.
    setup BLOB,
    origin TEXT,  -- The file of an imported game.
    date TEXT,  -- The date of an imported game.
    info TEXT,  -- JSON of an imported game's other facts and edits, or of rules without a column.
    digest BLOB,  -- The hash by which an imported game is known when it is imported again.
    settled_by TEXT,  -- Who said which stones were dead. NULL is the board as it stood.
    dead TEXT,  -- Their GTP vertices, with spaces between.
    varied_moves INTEGER NOT NULL DEFAULT 0,  -- This many of the last book moves were random.
    UNIQUE (black, white, round)
);
CREATE UNIQUE INDEX digests ON games (digest) WHERE digest IS NOT NULL;
"""
_TRAINING = """
CREATE TABLE IF NOT EXISTS training (
    run TEXT NOT NULL,
    steps INTEGER NOT NULL,
    figures TEXT NOT NULL,  -- JSON of one checkpoint's losses and throughput.
    PRIMARY KEY (run, steps)
);
"""
_VERSION_3 = f"""
CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);  -- Values are JSON.
CREATE TABLE players (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,  -- One player with an empty name stands for all unnamed ones.
    identity TEXT NOT NULL UNIQUE,  -- JSON of everything that decides its play.
    role TEXT NOT NULL DEFAULT 'baseline',  -- 'checkpoint' once it has been in the pool.
    run TEXT,
    steps INTEGER,
    training_games INTEGER,
    hours REAL,
    modified REAL,
    time_source TEXT,
    path TEXT,
    loader TEXT,  -- The loader that last opened it. It is never run from here.
    seniority INTEGER  -- The id of the player whose place it took in the order of joining.
);
{_GAMES}
{_TRAINING}
PRAGMA application_id = {APPLICATION_ID};
"""

# What each older version lacks at the end of `games`.
_SINCE_2 = "NULL AS settled_by, NULL AS dead, 0 AS varied_moves"
_SINCE_1 = (
    "NULL AS colours, NULL AS setup, NULL AS origin, NULL AS date, NULL AS info, NULL AS digest,"
    f" {_SINCE_2}"
)
_MIGRATIONS = {
    # Version 1 demands the rules of every game, so its table has to be made anew.
    1: f"""
        ALTER TABLE games RENAME TO old_games;
        {_GAMES}
        INSERT INTO games SELECT *, {_SINCE_1} FROM old_games;
        DROP TABLE old_games;
    """,
    2: """
        ALTER TABLE games ADD settled_by TEXT;
        ALTER TABLE games ADD dead TEXT;
        ALTER TABLE games ADD varied_moves INTEGER NOT NULL DEFAULT 0;
    """,
}


def prepare_for_writing(connection: sqlite3.Connection, version: int) -> None:
    """Make the tables, or bring them to this version, whole or not at all."""
    if version == VERSION:
        return
    to_version_3 = "" if version else _VERSION_3
    if version in _MIGRATIONS:
        to_version_3 = f"""
            {_MIGRATIONS[version]}
            {_TRAINING}
            ALTER TABLE players ADD loader TEXT;
            ALTER TABLE players ADD seniority INTEGER;
        """
    additions = (
        f"ALTER TABLE {table} ADD {column};"
        for table in _TABLES_THAT_GREW
        for column in _added_since(version, table)
    )
    connection.executescript(f"""
        BEGIN IMMEDIATE;
        DROP INDEX IF EXISTS results;
        {to_version_3}
        {" ".join(additions)}
        {_RESULTS_INDEX}
        PRAGMA user_version = {VERSION};
        COMMIT;
    """)


def prepare_for_reading(connection: sqlite3.Connection, version: int) -> None:
    """Show an older file as one of this version, without changing it."""
    if version == VERSION:
        return
    lacking = {
        table: [f"NULL AS {column.split()[0]}" for column in _added_since(version, table)]
        for table in _TABLES_THAT_GREW
    }
    if version in _MIGRATIONS:
        lacking["games"].insert(0, _SINCE_1 if version == 1 else _SINCE_2)
        lacking["players"].insert(0, "NULL AS loader, NULL AS seniority")
    for table, columns in lacking.items():
        view = f"SELECT {', '.join(['*', *columns])} FROM main.{table}"
        connection.execute(f"CREATE TEMP VIEW {table} AS {view}")


def _added_since(version: int, table: str) -> list[str]:
    later = (added for number, added in _ADDITIONS.items() if number > version)
    return [column for added in later for column in added.get(table, ())]


def stored_path(path: Path, league: Path) -> str:
    """Return the path as text, relative to the league if both are under the working directory."""
    path, league = path.parent.resolve() / path.name, league.resolve()
    is_near = all(place.is_relative_to(Path.cwd()) for place in (path, league))
    text = os.path.relpath(path, league) if is_near else str(path)
    return text.encode(errors="replace").decode()


def restored_path(text: str, league: Path) -> str:
    return os.path.normpath(league.resolve() / text)


def version_of(connection: sqlite3.Connection, path: Path) -> int:
    """Return the format version, or 0 for an empty file. Refuse a newer or foreign file."""
    application, version, tables = connection.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) "
        "FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if tables and application != APPLICATION_ID:
        raise LeagueError(f"{path} is another program's database. Choose another folder.")
    if version > VERSION:
        raise LeagueError(
            f"{path} has format version {version}, and this release reads up to {VERSION}. "
            "Upgrade league."
        )
    return int(version) if tables else 0


@contextmanager
def explaining_sqlite_errors(path: Path) -> Iterator[None]:
    """Turn SQLite's errors into ones that say what to do."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            advice = (
                "Is the disk full? Every game that was counted is safe: free some space and "
                "repeat the command."
            )
        elif code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            advice = "It is damaged, or not a league. Restore a copy, or use another folder."
        else:
            advice = "Check that the folder is writable and that no other program holds the file."
        raise LeagueError(f"{path}: {error}. {advice}") from error
