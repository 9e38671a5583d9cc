"""Games of shogi into a league and out of it."""

import shutil
import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from goleague.league import export, games, import_games, rate
from goleague.league.store.reader import read_league
from goleague.league.training.dataset import game_of_source, read_dataset
from goleague.selfplay import LeagueError
from goleague.selfplay.games.shogi.game import Shogi
from goleague.selfplay.games.shogi.rules.handicaps import HANDICAPS
from support import missing, shared
from support.records import command, command_json, store_played_game

GAME = "N+a\nN-b\nPI\n+\n+7776FU\n%TORYO\n"
COMPARED = ["black", "white", "winner", "ending", "moves", "start", "handicap"]


@pytest.mark.parametrize("out", ["a.csa", "a.kif", "a.KIFU", "folder", "a.kif.zip", "a.tar.gz"])
def test_an_export_is_imported_as_the_same_games_and_only_once(out):
    done = import_games(shared("shogi", "awkward"), "first")
    assert (done.imported, done.duplicates, len(done.refused)) == (29, 2, 1)
    assert export("first", out) == 29
    assert import_games(out, "first").imported == 0
    assert import_games(out, "second").imported == 29
    assert games("second")[COMPARED].equals(games("first")[COMPARED])


def test_the_ending_of_the_name_chooses_the_format():
    cshogi = import_module("cshogi") if find_spec("cshogi") else missing("cshogi")
    Path("two.csa").write_text(f"{GAME}/\n{GAME.replace('7776', '2726')}")
    import_games("two.csa", "two")
    export("two", "out.csa")
    assert [game.win for game in cshogi.Parser.parse_file("out.csa")] == [cshogi.BLACK_WIN] * 2
    assert "the folder out.kif, one to a file" in command("export", "two", "--out", "out.kif")
    assert "２六歩(27)" in Path("out.kif/game-2.kif").read_text("cp932")
    export("two", "one.kifu", opening="7g7f")
    assert "７六歩(77)" in Path("one.kifu").read_text("utf-8")
    export("two", "out.zip")
    for out, cause in [
        *(("out.kif", "has KIF or CSA files already"), ("one.kifu", "need a folder")),
        *(("out.zip", "would be lost"), ("out.pgn", "must end in .csa, .kif, .kifu, .csv")),
    ]:
        with pytest.raises(LeagueError, match=cause):
            export("two", out)


@pytest.mark.parametrize("out", ["own.csa", "own.kif"])
def test_a_league_knows_the_games_that_it_played(out):
    moves = list(map(Shogi().parse_move, ["5a4b", "7g7f", "3c3d"]))
    store_played_game("own", Shogi(), moves, HANDICAPS["two-piece"])
    export("own", out)
    assert import_games(out, "own").duplicates == 1
    import_games(out, "other")
    assert games("other")[COMPARED].equals(games("own")[COMPARED])
    with read_league("other") as reader:
        (record,) = map(reader.record, reader.whole_games())
    assert record.info["CLOCK+"] == "10+0.1"
    figures = record.notes[["lead", "visits", "seconds", "depth"]].tolist()
    assert figures == [(0.25, 100, 1.5, 9)] * 3


def test_imported_handicap_games_are_not_rated_as_even_ones():
    Path("games.csa").write_text(f"{GAME}/\nN+a\nN-b\nPI82HI22KA\n-\n-5142OU\n%TORYO\n")
    assert games("games.csa")["handicap"].to_list() == [0, 2]
    rated = rate("games.csa")
    assert rated.games == 1
    assert any("1 with a handicap" in warning for warning in rated.warnings)


def test_gos_uneven_games_are_still_said_to_have_stones():
    Path("go.sgf").write_text("".join(f"(;SZ[9]PB[a]PW[b]RE[W+R]{it})" for it in ("", "AB[cc]")))
    assert any("1 with handicap or set-up stones" in text for text in rate("go.sgf").warnings)


def test_a_file_selects_shogi_by_its_content_and_other_formats_are_named():
    shutil.copy(shared("shogi", "awkward", "jkf-8mai.kif"), "game.txt")
    assert command_json("import", "game.txt", "--out", "league")["imported"] == 1
    Path("game.ki2").write_text("▲７六歩")
    Path("book.sfen").write_text("startpos moves 7g7f\n")
    causes = import_games(["game.ki2", "book.sfen"], "new").refused["cause"].to_list()
    assert causes[0].startswith(".ki2 files are not read. Give CSA or KIF")
    assert causes[1] == "SFEN holds openings, and no games. Give it to --book."
    with pytest.raises(LeagueError, match="CSA or KIF records of shogi"):
        import_games("game.txt", "chess", game="chess")


def test_tournament_games_are_a_dataset():
    source = shared("shogi", "games", "wcsc28.tar.gz")
    dataset = read_dataset(source, [], None)
    assert game_of_source(source) == dataset.game.name == "shogi"
    assert len(dataset.training) + len(dataset.held_out) == 262
    assert all(np.all(game.is_example) for game in dataset.training)


def test_an_import_with_compiled_kernels_loads_no_solvers():
    Path("game.csa").write_text(GAME)
    import_games("game.csa", "warm")
    program = (
        "import sys; from goleague.league import import_games; import_games('game.csa', 'league');"
        "print([name for name in ('scipy.linalg', 'scipy.sparse', 'torch') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
