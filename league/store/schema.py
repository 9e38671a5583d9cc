"""The tables, their version, and how to tell a file that is not ours."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from goleague.selfplay.errors import LeagueError

FILE = "league.sqlite"
VERSION = 1
SELF_PLAY = "self-play"
"""The `source` of a training run's games and the `role` of their players. Ratings skip both."""
APPLICATION_ID = int.from_bytes(b"GoLg")

MOVE = np.dtype("<u2")
NOTE = np.dtype([("win", "<f2"), ("lead", "<f2"), ("prior", "<f2"), ("visits", "<u4")])
NO_NOTE = np.array((np.nan, np.nan, np.nan, 0), NOTE).tobytes()

SCRIPT = f"""
BEGIN;
CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);  -- Values are JSON.
CREATE TABLE players (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    identity TEXT NOT NULL UNIQUE,  -- JSON of everything that decides its play.
    role TEXT NOT NULL DEFAULT 'baseline',  -- 'checkpoint' once it has been in the pool.
    run TEXT,
    steps INTEGER,
    training_games INTEGER,
    hours REAL,
    modified REAL,
    time_source TEXT,
    path TEXT
);
CREATE TABLE games (
    id INTEGER PRIMARY KEY,
    black INTEGER NOT NULL REFERENCES players,
    white INTEGER NOT NULL REFERENCES players,
    round INTEGER,  -- Two games with one round and swapped colours are a pair. NULL if void.
    source TEXT NOT NULL,
    size INTEGER NOT NULL,
    komi REAL NOT NULL,
    ko TEXT NOT NULL,
    suicide INTEGER NOT NULL,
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
    UNIQUE (black, white, round)
);
CREATE TABLE training (
    run TEXT NOT NULL,
    steps INTEGER NOT NULL,
    figures TEXT NOT NULL,  -- JSON of one checkpoint's losses and throughput.
    PRIMARY KEY (run, steps)
);
CREATE INDEX results ON games (black, white, winner, fingerprint, source);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
COMMIT;
"""


def stored_path(path: Path, league: Path) -> str:
    """From the league's folder if both are under the working directory, so that they can move."""
    path, league = path.parent.resolve() / path.name, league.resolve()
    is_near = all(place.is_relative_to(Path.cwd()) for place in (path, league))
    text = os.path.relpath(path, league) if is_near else str(path)
    return text.encode(errors="replace").decode()


def restored_path(text: str, league: Path) -> str:
    return os.path.normpath(league.resolve() / text)


def is_set_up(connection: sqlite3.Connection, path: Path) -> bool:
    """False for a file with nothing in it yet. Raises for one that we must not touch."""
    application, version, tables = connection.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) "
        "FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if tables and application != APPLICATION_ID:
        raise LeagueError(f"{path} is another program's database. Choose another folder.")
    if version > VERSION:
        raise LeagueError(
            f"{path} has format version {version}, and this league reads up to {VERSION}. "
            "Upgrade league."
        )
    return bool(tables)


@contextmanager
def explained(path: Path) -> Iterator[None]:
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
