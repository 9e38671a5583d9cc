"""The store, imports, merges and exports with a game that is not Go, and in which White starts."""

import json
import sqlite3
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from goleague_tictactoe.game import TicTacToe

from goleague.league import export, games, import_games, merge, rate
from goleague.league.store.reader import read_league
from goleague.league.store.writer import write_league
from goleague.selfplay import LeagueError
from goleague.selfplay.arena.requests import GameRequest, GameResult
from goleague.selfplay.core.book import read_book
from goleague.selfplay.core.book_line import BookLine
from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.game import load_game
from goleague.selfplay.core.notes import blank_notes
from goleague.selfplay.games.go.game import Go

WHITE_WINS = "first\tann\tbob\tW\ta1 b1 a2 b2 a3\n"
BLACK_WINS = "second\tbob\tann\tB\ta1 b1 c3 b2 a2 b3\n"
SGF = "(;SZ[9]PB[ann]PW[bob]RE[B+R];B[ee];W[cc])"

VARIANT = """
from dataclasses import dataclass
from goleague_tictactoe.game import TicTacToe

@dataclass(frozen=True)
class Variant(TicTacToe):
    name = "variant"
    line: int = 3

    def __str__(self):
        return f"lines of {self.line}"
"""


def played(folder, game, seed=0):
    """Store five games between two players, one of them a draw, as a run would."""
    with write_league(Path(folder)) as store:
        ids = store.save_players(
            [{"name": n, "identity": json.dumps({"is": n})} for n in ("p", "q")]
        )
        for round_, winner in enumerate(["W", "W", "B", "draw", "W"]):
            moves = np.array([round_, 8, 7], np.uint16)
            facts = moves, round_, blank_notes(3), (0.0, 0.0), (None, None)
            result = GameResult(0, winner, "full board", None, *facts)
            pair = tuple(ids[::-1] if round_ % 2 else ids)
            store.add(pair, round_, game, GameRequest(0, None, None, seed), result)
        store.commit()


def query(folder, sql):
    with closing(sqlite3.connect(Path(folder, "league.sqlite"))) as connection:
        return connection.execute(sql).fetchall()


@pytest.fixture
def variant(monkeypatch):
    """Install a game that has a rule for which the store has no column."""
    Path("goleague_variant").mkdir()
    Path("goleague_variant/__init__.py").touch()
    Path("goleague_variant/game.py").write_text(VARIANT)
    monkeypatch.syspath_prepend(Path.cwd())
    yield load_game("variant")
    load_game.cache_clear()
    del sys.modules["goleague_variant"], sys.modules["goleague_variant.game"]


def test_colours_that_are_not_stored_alternate_from_the_games_first_side():
    played("league", TicTacToe())
    Path("a.ttt").write_text(WHITE_WINS)
    import_games("a.ttt", "league")
    assert query("league", "SELECT DISTINCT colours FROM games") == [(None,)]
    expected = [[WHITE, BLACK, WHITE], [WHITE, BLACK, WHITE, BLACK, WHITE]]
    with read_league("league") as reader:
        assert [
            reader.record(row).colours.tolist() for row in reader.whole_games([1, 6])
        ] == expected
        assert [list(colours) for _, colours, _ in reader.boards([1, 6])] == expected


def test_only_a_league_of_another_game_names_it():
    played("go", Go(9, 7))
    played("toy", TicTacToe())
    named = "SELECT * FROM settings WHERE key LIKE 'game%' ORDER BY key"
    assert query("go", named) == []
    assert query("toy", named) == [("game", '"tictactoe"'), ("game_version", "1")]
    for folder, game in (("go", Go(9, 7)), ("toy", TicTacToe())):
        with read_league(folder) as reader:
            assert (reader.game, reader.rules()) == (type(game), {game})


def test_a_league_may_change_its_game_only_while_it_is_empty(monkeypatch):
    with write_league(Path("go")) as store:
        store.set_game(TicTacToe)
    played("go", Go(9, 7))
    assert query("go", "SELECT * FROM settings WHERE key = 'game'") == []
    with pytest.raises(LeagueError, match="league of go, so it cannot hold games of tictactoe"):
        played("go", TicTacToe())
    played("toy", TicTacToe())
    monkeypatch.setattr(TicTacToe, "version", 2)
    with pytest.raises(LeagueError, match=r"version 1, so it cannot .* version 2"):
        played("toy", TicTacToe(), seed=1)
    assert len(games("go")) == len(games("toy")) == rate("toy").games == 5


def test_records_are_imported_from_archives_and_checked_by_the_games_own_rules():
    illegal, too_long = "x\ta\tb\tW\ta1 a1\n", WHITE_WINS.replace("a3", "a3 c3")
    with zipfile.ZipFile("games.zip", "w") as archive:
        archive.writestr("a.ttt", WHITE_WINS + illegal + too_long + "nonsense\n" + BLACK_WINS)
        archive.writestr("passed over.sgf", SGF)
    done = import_games("games.zip", "league", game="tictactoe")
    assert done.refused["source"].to_list() == [f"games.zip!a.ttt#{n}" for n in (2, 3, 4)]
    causes = ("move 2 is illegal", "move 6 comes after the end", "it is not five fields")
    assert all(map(str.startswith, done.refused["cause"], causes))
    assert rate("league").players.select("name", "score").rows() == [("ann", 1), ("bob", 0)]
    assert import_games("games.zip", "league").duplicates == done.imported == 2


def test_exported_records_are_recognised_by_their_league_and_new_to_another():
    played("league", TicTacToe())
    assert export("league", "all.ttt") == 5
    assert import_games("all.ttt", "league").duplicates == 5
    assert import_games("all.ttt", "other", game="tictactoe").imported == 5
    facts = ["black", "white", "winner", "size", "moves"]
    assert games("other")[facts].equals(games("league")[facts])


@pytest.mark.parametrize("table", ["a.csv", "a.parquet"])
def test_leagues_and_their_tables_merge(table):
    played("a", TicTacToe())
    played("b", TicTacToe(), seed=1)
    export("a", table)
    assert (merge(["a", "b", "a"], "both").added, rate([table, "a"]).games) == (10, 5)
    with read_league("both") as reader:
        assert (reader.game, reader.setting("size")) == (TicTacToe, 3)
    assert rate(table).players["elo"].equals(rate("a").players["elo"])
    assert rate([table, "b"]).players["elo"].equals(rate("both").players["elo"])


def test_games_are_never_mixed():
    played("toy", TicTacToe())
    Path("a.sgf").write_text(SGF)
    Path("a.ttt").write_text(WHITE_WINS)
    import_games("a.sgf", "go")  # It has no rules of its own that could differ.
    for name in ("toy", "go"):
        export(name, f"{name}.csv")
    tables = [pl.read_csv(f"{name}.csv", infer_schema=False) for name in ("toy", "go")]
    pl.concat(tables, how="diagonal").write_csv("joined.csv")
    attempts = [
        (lambda: import_games("a.sgf", "toy"), r"a\.sgf holds SGF records of go"),
        (lambda: import_games("a.ttt", "go", game="tictactoe"), "go is a league of go"),
        (lambda: merge("toy", "go"), "go has games of go, and toy of tictactoe"),
        (lambda: merge(["toy", "go"], "new"), "toy has games of tictactoe"),
        (lambda: rate(["toy.csv", "go"]), "cannot share one scale"),
        (lambda: rate(["toy", "go.csv"]), "cannot share one scale"),
        (lambda: rate("joined.csv"), "exports of different games"),
    ]
    for attempt, cause in attempts:
        with pytest.raises(LeagueError, match=cause):
            attempt()
    assert (len(games("toy")), len(games("go")), Path("new").exists()) == (5, 1, False)


def test_a_rule_without_a_column_is_kept_through_merges_and_exports(variant):
    played("two", variant(line=2))
    played("three", variant())
    merge("two", "copy")
    with read_league("copy") as reader:
        assert (reader.rules(), reader.setting("line")) == ({variant(line=2)}, 2)
    export("copy", "copy.csv")
    assert rate(["copy.csv", "two"]).games == 5
    with pytest.raises(LeagueError, match=r"lines of 2, .* lines of 3"):
        rate(["copy.csv", "three"])


def test_a_book_is_read_from_the_games_own_records():
    Path("book.ttt").write_text(WHITE_WINS + BLACK_WINS)
    assert read_book(Path(), TicTacToe(), 2).openings == [BookLine((6, 7))]
    assert read_book(Path(), TicTacToe(), 3).openings == [BookLine((6, 7, 3)), BookLine((6, 7, 2))]
    Path("book.ttt").write_text("nonsense")
    with pytest.raises(LeagueError, match=r"book\.ttt .*not five fields"):
        read_book(Path(), TicTacToe(), 2)
