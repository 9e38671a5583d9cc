"""The league's file: commits, locks, readers beside a run, and exports."""

import json
import os
import resource
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from sgfmill import sgf, sgf_grammar

from goleague.league import export, games, rate
from goleague.league.store import connections
from goleague.league.store.schema import NOTE
from goleague.league.store.writer import write_league
from goleague.selfplay import LeagueError
from goleague.selfplay.arena.requests import GameRequest, GameResult
from goleague.selfplay.games.go.game import Go
from support import program

FOLDER = Path("a league? #1 100%")
NAMES = ["x'); DROP TABLE games; --", "碁 ]\\[;B[aa])"]


def result(winner="B", ending="passes", margin=2.5, **fault):
    notes = np.array([(0.625, 1.5, 0.25, 32), (np.nan, np.nan, np.nan, 0)] * 2, NOTE)
    moves = np.array([0, 80, 81, 81], np.uint16)
    return GameResult(
        0, winner, ending, margin, moves, 1, notes, (1.0, 2.0), ("float32", None), **fault
    )


def add_games(store, *results):
    ids = store.save_players(
        [{"name": n, "identity": json.dumps({"is": n}), "role": "baseline"} for n in NAMES]
    )
    for round_, outcome in enumerate(results, start=store.counted):
        store.add(tuple(ids), round_, Go(9, 6.5), GameRequest(0, None, None, 0), outcome)


def test_a_game_counts_once_and_only_when_committed():
    with write_league(FOLDER) as store:
        add_games(store, result())
        add_games(store, result())
        assert (store.counted, len(games(FOLDER))) == (0, 0)
        store.commit()
        assert (store.counted, len(games(FOLDER))) == (1, 1)


def test_a_second_writer_is_refused():
    with (
        write_league(FOLDER),
        pytest.raises(LeagueError, match="Another run"),
        write_league(FOLDER),
    ):
        pass


@pytest.mark.parametrize(
    ("disk", "mode"),
    [("ext4", "wal"), ("nfs4", "delete"), ("wekafs", "delete"), ("virtiofs", "delete")],
)
def test_a_reader_only_delays_a_commit(disk, mode, monkeypatch):
    mounts = [
        SimpleNamespace(mountpoint=m, fstype=t) for m, t in [("/", "xfs"), (str(Path.cwd()), disk)]
    ]
    monkeypatch.setattr(connections.psutil, "disk_partitions", lambda all: mounts)
    with (
        write_league(FOLDER) as store,
        closing(sqlite3.connect(FOLDER / "league.sqlite")) as reader,
    ):
        add_games(store, result())
        assert reader.execute("PRAGMA journal_mode").fetchone() == (mode,)
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM games").fetchall()
        assert store.commit() == (mode == "wal")
        reader.rollback()
        assert store.commit()
        assert store.counted == 1


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("PRAGMA user_version = 7", "version 7.*Upgrade"),
        ("PRAGMA application_id = 1", "another program"),
        (None, "damaged"),
    ],
)
def test_a_file_that_is_newer_foreign_or_damaged_is_left_alone(script, cause):
    with write_league(FOLDER):
        pass
    path = FOLDER / "league.sqlite"
    if script:
        with closing(sqlite3.connect(path)) as connection:
            connection.execute(script)
    else:
        path.write_bytes(b"not a database " * 100)
    before = path.read_bytes()
    with pytest.raises(LeagueError, match=cause):
        rate(FOLDER)
    with pytest.raises(LeagueError, match=cause), write_league(FOLDER):
        pass
    assert path.read_bytes() == before


def test_every_ending_exports_as_sgf_with_names_intact():
    with write_league(FOLDER) as store:
        add_games(
            store,
            result(),
            result("W", margin=-4.0),
            result("draw", margin=0.0),
            result("W", "resignation", None),
            result("B", "forfeit", None, at_fault=1, cause="it played A9]."),
            result(None, "void", None, at_fault=0, cause="it exited."),
        )
        store.commit()
    assert export(FOLDER, "new/games.sgf") == 6
    trees = sgf_grammar.parse_sgf_collection(Path("new/games.sgf").read_bytes())
    records = [sgf.Sgf_game.from_coarse_game_tree(tree) for tree in trees]
    assert [r.get_root().get("RE") for r in records] == ["B+2.5", "W+4", "0", "W+R", "B+F", "Void"]
    first = records[0]
    assert [first.get_player_name(colour) for colour in "bw"] == NAMES
    assert (first.get_size(), first.get_komi()) == (9, 6.5)
    nodes = first.get_main_sequence()[1:]
    assert [n.get_move() for n in nodes] == [("b", (8, 0)), ("w", (0, 8)), ("b", None), ("w", None)]
    assert nodes[0].get("C") == "Black wins 62.5%, lead +1.5. Prior 25.0%, 32 visits."
    assert not nodes[1].has_property("C")
    assert rate(FOLDER).games == 5


@pytest.mark.parametrize("name", ["games.csv", "games.TSV", "games.parquet"])
def test_exported_results_rate_as_the_league_does(name):
    with write_league(FOLDER) as store:
        void = result(None, "void", None, at_fault=0, cause='it said "no",\nand exited.')
        add_games(store, result(), result(), result("W"), result("draw"), void)
        store.commit()
    assert export(FOLDER, name) == 5
    ours, theirs = rate(FOLDER), rate(name)
    assert (theirs.games, theirs.unknown) == (ours.games, ours.unknown) == (4, 1)
    assert theirs.players.equals(ours.players.select(theirs.players.columns))


def test_the_best_checkpoint_may_be_one_that_has_left_the_pool():
    with write_league(FOLDER) as store:
        rows = [{"name": n, "identity": f'{{"is": "{n}"}}', "role": "checkpoint"} for n in "abc"]
        a, b, c = store.save_players(rows)
        store.save_settings({"focus": [b, c]})
        for round_, pair in product(range(40), [(a, b), (a, c), (b, c)]):
            winner = "W" if round_ % 5 == 0 else "B"
            game = replace(result(winner), fingerprint=round_)
            store.add(pair, round_, Go(9, 7), GameRequest(0, None, None, 0), game)
        store.commit()
    assert rate(FOLDER, colour_term=False).best == "a"


@contextmanager
def files_limited_to(size):
    """A write that would make a file larger fails, as it does on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("name", ["games.sgf", "games.csv", "games.parquet"])
def test_an_export_that_fails_halfway_leaves_the_old_file(name):
    with write_league(FOLDER) as store:
        add_games(store, *[result()] * 100)
        store.commit()
    path = Path("out", name)
    export(FOLDER, path)
    half = path.stat().st_size // 2
    path.write_text("precious")
    with pytest.raises(LeagueError, match="File too large"), files_limited_to(half):
        export(FOLDER, path)
    assert [(file, file.read_text()) for file in path.parent.iterdir()] == [(path, "precious")]


def test_a_refused_export_leaves_the_old_file():
    with write_league(FOLDER):
        pass
    Path("games.sgf").write_text("precious")
    with pytest.raises(LeagueError, match="no games yet"):
        export(FOLDER, "games.sgf")
    with pytest.raises(LeagueError, match=r"must end in \.sgf"):
        export(FOLDER, FOLDER / "league.sqlite")
    assert Path("games.sgf").read_text() == "precious"


READER = """
import sys
from goleague.league.store.reader import read_league
with read_league(sys.argv[1]) as reader:
    for line in sys.stdin:
        if line.strip():
            reader._connection.execute(line)
        print(reader.last_game(), flush=True)
"""


@contextmanager
def read_only_reader():
    """Start a reader that may not write to the folder. Yield a function that counts the games."""
    without_roots_rights = [program("setpriv"), "--bounding-set=-all"] if not os.geteuid() else []
    command = [*without_roots_rights, sys.executable, "-P", "-c", READER, FOLDER]
    with subprocess.Popen(command, stdin=-1, stdout=-1, text=True) as process:

        def count(statement=""):
            for path in (*FOLDER.iterdir(), FOLDER):
                path.chmod(0o555)
            print(statement, file=process.stdin, flush=True)
            answer = process.stdout.readline()
            for path in (FOLDER, *FOLDER.iterdir()):
                path.chmod(0o755)
            return int(answer)

        FOLDER.chmod(0o555)
        yield count


@pytest.mark.parametrize("is_local", [True, False])
def test_a_user_without_write_access_reads_a_running_league_with_locks(is_local, monkeypatch):
    monkeypatch.setattr(connections, "is_local", lambda folder: is_local)
    with write_league(FOLDER) as store:
        add_games(store, result())
        store.commit()
        with read_only_reader() as count:
            add_games(store, result())
            assert count("BEGIN") == 1
            assert (store.commit(), count()) == (is_local, 1)
            count("ROLLBACK")
            assert (store.commit(), count()) == (True, 2)


@pytest.mark.parametrize(("at_rest", "seen"), [(None, 2), ("wal", 1)])
def test_a_run_may_start_while_such_a_reader_reads(at_rest, seen):
    with write_league(FOLDER) as store:
        add_games(store, result())
        store.commit()
    if at_rest:  # As the last release left its leagues. The reader then has a copy.
        with closing(sqlite3.connect(FOLDER / "league.sqlite")) as connection:
            connection.execute(f"PRAGMA journal_mode = {at_rest}")
    with read_only_reader() as count:
        assert count() == 1
        with write_league(FOLDER) as store:
            add_games(store, result())
            store.commit()
            assert count() == seen


def test_a_league_whose_run_was_killed_in_a_commit_reads_as_it_was_before(monkeypatch):
    monkeypatch.setattr(connections, "is_local", lambda folder: False)
    with write_league(FOLDER) as store:
        add_games(store, result())
        store.commit()
        store._connection.executescript(
            "PRAGMA cache_size = 1; BEGIN; UPDATE games SET notes = zeroblob(1e6), winner = 'W';"
        )
        shutil.copytree(FOLDER, "killed")
        store._connection.rollback()
    assert Path("killed/league.sqlite-journal").exists()
    assert games("killed")["winner"].to_list() == ["B"]
