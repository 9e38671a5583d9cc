"""Chess games into a league and out of it."""

import gzip
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from goleague.league import export, games, import_games, merge, rate
from goleague.league.store.reader import read_league
from goleague.league.store.writer import write_league
from goleague.league.training.dataset import game_of_source, read_dataset
from goleague.selfplay import LeagueError
from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.games.chess.game import Chess
from goleague.selfplay.games.chess.records.san import parse_line
from goleague.selfplay.games.go.game import Go
from support import shared
from support.records import command, command_json, store_played_game

START = "4k3/8/8/8/8/8/4P3/4K3 b - - 0 34"
GAME = '[White "a"]\n[Black "b"]\n[Result "1-0"]\n\n1. e4 c5 1-0\n\n'


def records_of(folder):
    with read_league(folder) as reader:
        return list(map(reader.record, reader.whole_games()))


def test_an_export_is_imported_as_the_same_games_and_only_once():
    done = import_games([shared("chess", "awkward"), shared("chess", "engines")], "first")
    assert (done.imported, done.duplicates, len(done.refused)) == (67, 0, 2)
    export("first", "all.pgn")
    assert import_games("all.pgn", "first").imported == 0
    import_games("all.pgn", "second")
    assert games("first").drop("source").equals(games("second").drop("source"))
    export("second", "again.pgn")
    assert Path("again.pgn").read_text() == Path("all.pgn").read_text()


def test_a_played_game_keeps_its_start_and_its_notes():
    store_played_game("played", Chess(), parse_line("Kd7 e4", START), START)
    merge("played", "merged")
    (record,) = records_of("merged")
    assert (record.start, record.colours.tolist()) == (START, [BLACK, WHITE])
    assert record.notes[["draw", "seconds", "depth"]].tolist() == [(0.75, 1.5, 9)] * 2
    export("merged", "game.pgn")
    text = Path("game.pgn").read_text()
    for tag in (f'FEN "{START}"', 'BlackTimeControl "10+0.1"', 'Termination "time forfeit"'):
        assert f"[{tag}]" in text
    assert "34... Kd7 {+0.25/9 1.500s, n=100}" in text
    assert import_games("game.pgn", "merged").duplicates == 1
    export("merged", "table.csv")
    assert START in Path("table.csv").read_text()


def test_a_league_of_format_5_is_read_as_it_is_and_upgraded_whole():
    def stored():
        with closing(sqlite3.connect("old/league.sqlite")) as connection:
            version = connection.execute("PRAGMA user_version").fetchone()[0]
            return version, connection.execute("SELECT * FROM games").fetchone()

    store_played_game("old", Go.with_rules(size=5), [1, 2, 3])
    table = games("old")
    with closing(sqlite3.connect("old/league.sqlite")) as connection:
        assert connection.execute("SELECT length(notes) FROM games").fetchone() == (30,)
        connection.executescript("""
            DROP INDEX results;
            ALTER TABLE games DROP start;
            CREATE INDEX results ON games (black, white, winner);
            PRAGMA user_version = 5;
        """)
    _, row = stored()
    assert games("old").equals(table)
    assert "start" not in table.columns
    assert stored() == (5, row)
    with write_league(Path("old")):
        pass
    assert stored() == (6, (*row, None))


@pytest.mark.parametrize("name", ["a.pgn", "a.pgn.gz", "a.zip", "folder", "a.txt"])
def test_pgn_selects_chess_and_is_refused_by_a_league_of_go(name):
    Path("folder").mkdir()
    Path("a.pgn").write_text(GAME)
    Path("a.txt").write_text(GAME)
    Path("a.pgn.gz").write_bytes(gzip.compress(GAME.encode()))
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.write("a.pgn")
    shutil.copy("a.zip", "folder")
    Path("go.sgf").write_text("(;SZ[9];B[ee])")
    assert import_games(name, "chess").imported == import_games("go.sgf", "go").imported == 1
    assert games(name).select("eco", "opening").row(0) == ("B20", "Sicilian Defense")
    with pytest.raises(LeagueError, match="PGN records of chess"):
        import_games(name, "go")
    with pytest.raises(LeagueError, match="SGF records of go"):
        import_games("go.sgf", "chess")


def test_a_cut_download_keeps_its_whole_games():
    data = shared("chess", "games", "tcec-17-superfinal.pgn.gz").read_bytes()
    Path("cut.pgn.gz").write_bytes(data[: len(data) // 2])
    done = command_json("import", "cut.pgn.gz", "--out", "league")
    assert 40 < done["imported"] < 60
    assert done["refused"][0]["source"] == f"cut.pgn.gz#{done['imported'] + 1}"
    assert all("cut short" in refusal["cause"] for refusal in done["refused"])


def test_a_list_of_results_counts_every_entry():
    entry = '[White "a"]\n[Black "b"]\n[Result "{}"]\n'
    Path("results.pgn").write_text("".join(map(entry.format, ["1-0", "1-0", "1-0", "0-1"])))
    assert import_games("results.pgn", "league").imported == 4
    assert import_games("results.pgn", "league").imported == 0
    direct, imported = (rate(it, anchor={"b": 0}).players for it in ("results.pgn", "league"))
    assert direct.sort("name")["elo"].to_list() == pytest.approx(imported.sort("name")["elo"])


def test_the_list_of_games_has_white_first_and_no_margin():
    Path("a.pgn").write_text(GAME)
    head, row = command("games", "a.pgn").splitlines()
    assert head.split() == [
        "Id",
        "White",
        "Black",
        "Winner",
        "Moves",
        "Ending",
        "ECO",
        "Opening",
        "Cause",
    ]
    assert row.split()[:7] == ["1", "a", "b", "W", "2", "unknown", "B20"]


def test_any_record_can_be_learnt_from():
    long = "1. " + "Nf3 Nf6 Ng1 Ng8 " * 150 + "e4 1-0\n"
    others = f'{long}\n[FEN "{START}"]\nKd7 e4 *\n\n1. e5 *\n'
    real = shared("chess", "games", "alphazero-stockfish.pgn").read_text()
    Path("games.pgn").write_text(f"{real}\n{others}")
    dataset = read_dataset("games.pgn", (), None)
    assert (game_of_source("games.pgn"), dataset.game) == ("chess", Chess())
    assert "e5 is illegal" in dataset.warnings[0]
    by_length = {len(game.moves): game for game in dataset.training + dataset.held_out}
    assert len(by_length[601].positions()) == 601
    assert by_length[2].winner is None
    assert by_length[2].positions()["to_play"].tolist() == [BLACK, WHITE]


def test_a_file_without_games_is_told_what_it_is():
    Path("book.epd").write_text("7k/8/8/8/8/8/R7/1R5K w - -\n")
    Path("notes.txt").write_text("a shopping list")
    assert import_games(["book.epd", "notes.txt"], "none").refused["cause"].to_list() == [
        "EPD holds openings, and no games. Give it to --book.",
        "it holds no game in CSA, KIF, PGN or SGF.",
    ]
