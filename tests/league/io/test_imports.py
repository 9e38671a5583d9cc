"""Importing SGF from files, folders and archives, and what a league then does with it."""

import gzip
import io
import shutil
import sqlite3
import subprocess
import tarfile
import zipfile
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
from sgfmill import sgf, sgf_grammar, sgf_moves

from goleague.league import Selection, export, games, import_games, rate, style, train
from goleague.league.store.writer import write_league
from goleague.league.training.dataset import read_dataset
from goleague.selfplay import LeagueError
from goleague.selfplay.core import record_files
from support import ROOT, program, shared
from support.leagues import assert_refused, league
from support.records import command, command_json, random_moves, record, save


def game(name):
    return f"(;SZ[9]PB[{name}]PW[w];B[ee];W[cc])".encode()


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def test_folders_collections_and_archives_are_read_in_place():
    Path("in/deep").mkdir(parents=True)
    Path("in/a.SGF").write_bytes(game("a"))
    Path("in/deep/b.sgfs").write_bytes(game("b") + b"\n" + game("c"))
    Path("in/d.sgf.gz").write_bytes(gzip.compress(game("d")))
    Path("in/notes.txt").write_text("not a game")
    members = {"../e.sgf": game("e"), "__MACOSX/._e.sgf": b"\0", "bad.sgf": b"(;B[aa];W[aa])"}
    Path("inner.zip").write_bytes(zipped(members))
    with tarfile.open("in/outer.tgz", "w:gz") as archive:
        archive.add("inner.zip")
    done = command_json("import", "in", "--out", "league")
    assert (done["imported"], done["duplicates"]) == (5, 0)
    (refusal,) = done["refused"]
    assert refusal["source"] == "in/outer.tgz!inner.zip!bad.sgf"
    assert refusal["cause"].startswith("move 2 is on an occupied point")
    sources = dict(games("league").select("black", "source").iter_rows())
    assert (sources["c"], sources["a"]) == ("in/deep/b.sgfs#2", "in/a.SGF")
    assert not list(Path().rglob("e.sgf"))
    assert "Imported: 0. Duplicates: 5. Refused: 1." in command("import", "in", "--out", "league")


def test_one_record_counts_once_however_it_is_saved_and_another_with_its_moves_is_kept():
    Path("a.sgf").write_text("(;SZ[9]PB[é]DT[2020-01-01];B[ee];W[cc])")
    Path("b.sgf").write_text("(;DT[2020-01-01]\r\nPB[é]SZ[9]AP[x]\r\n;B[ee]\r\n;W[cc])", "utf-16")
    Path("c.sgf").write_text("(;SZ[9]PB[é]DT[2020-01-02];B[ee];W[cc])")
    done = import_games(["a.sgf", "b.sgf", "c.sgf"], "league")
    assert (done.imported, done.duplicates) == (2, 1)
    assert games("league").select("komi", "winner", "white").row(0) == (None, None, None)


def test_limits_on_archives(monkeypatch):
    Path("swollen.zip").write_bytes(zipped({"a.sgf": b" " * (33 << 20)}))
    Path("swollen.sgf.gz").write_bytes(gzip.compress(b" " * (33 << 20)))
    nested = zipped({"a.sgf": game("a")})
    for _ in range(3):
        nested = zipped({"in.zip": nested})
    Path("nested.zip").write_bytes(nested)
    causes = import_games(".", "league").refused["cause"]
    assert "inside 3 archives" in causes[0]
    assert causes[1:].str.contains("300 times its size").to_list() == [True, True]
    monkeypatch.setattr(record_files, "MAX_BYTES", 10)
    Path("large.sgf").write_bytes(game("a"))
    assert "limit of 1 GB" in import_games("large.sgf", "league").refused["cause"][0]


def test_an_import_of_nothing_fails_and_leaves_nothing():
    Path("cut.sgf").write_text("(;B[aa];W[")
    assert_refused(league("import", "cut.sgf", "--out", "new"), "cut.sgf", "cut short")
    with pytest.raises(LeagueError, match=r"absent\.sgf does not exist"):
        import_games(["cut.sgf", "absent.sgf"], "new")
    assert not Path("new").exists()


def test_handicap_other_boards_and_unknown_results_stay_out_of_the_fit():
    def games_of(count, winner, **facts):
        names = [{"black": "a", "white": "b"}, {"black": "b", "white": "a"}]
        return [
            record([n], winner=winner and "BW"[(n + (winner == "b")) % 2], **names[n % 2], **facts)
            for n in range(count)
        ]

    even = games_of(8, "a", komi=6.5) + games_of(2, "b", komi=7.5)
    save("even.sgf", *even)
    others = games_of(6, "b", handicap=4) + games_of(4, "b", size=9) + games_of(3, None)
    save("mixed.sgf", *even, *others, *games_of(2, "b", komi=0.5))
    import_games("mixed.sgf", "league")
    for source in ("mixed.sgf", "league"):
        standings = rate(source)
        assert (standings.games, standings.unknown) == (10, 3)
        assert standings.players["elo"].equals(rate("even.sgf").players["elo"])
        assert "6 with handicap" in standings.warnings[0]
    assert command_json("rate", "league", "--size", 9)["players"][0]["name"] == "b"


def test_time_is_steps_else_the_date_else_the_folder_else_the_order():
    names = [f"kata1-b6c96-s{steps}-d{steps // 10}" for steps in (900, 10_000)]
    save("steps.sgf", *(record("D4", black=n, white=n, date=2020) for n in names))
    save("dates.sgf", *(record("D4", date=f"{year}-05-01") for year in (2003, 2001, 2002)))
    for folder in ("gen10", "gen2"):
        save(f"folders/{folder}/a.sgf", record("D4"))
    save("order/10.sgf", record("D4 D5"))
    save("order/9.sgf", record("D4"))
    found = {name: style(name) for name in ("steps.sgf", "dates.sgf", "folders", "order")}
    assert [(s.by, s.periods["period"].to_list()) for s in found.values()] == [
        ("steps", [900, 10_000]),
        ("year", [2001, 2002, 2003]),
        ("folder", ["gen2", "gen10"]),
        ("order", [1, 2]),
    ]
    assert found["order"].periods["length"].to_list() == [1, 2]
    assert style("dates.sgf", Selection(since=2002, until="2002-06")).games == 1
    for time in ("soon", "2002-13", "2002-02-30"):
        with pytest.raises(LeagueError, match=f"'{time}' is not a time"):
            style("dates.sgf", Selection(since=time))


def test_an_export_of_wild_games_loads_elsewhere_and_imports_again_unchanged():
    count = import_games(shared("sgf", "wild"), "first").imported
    export("first", "first.sgf")
    assert import_games("first.sgf", "first").duplicates == count
    assert import_games("first.sgf", "second").imported == count
    export("second", "second.sgf")
    assert Path("first.sgf").read_bytes() == Path("second.sgf").read_bytes()
    assert games("first").drop("source").equals(games("second").drop("source"))
    trees = sgf_grammar.parse_sgf_collection(Path("first.sgf").read_bytes())
    played = (sgf_moves.get_setup_and_moves(sgf.Sgf_game.from_coarse_game_tree(t)) for t in trees)
    assert [len(moves) for _, moves in played] == games("first")["moves"].to_list()
    export("first", "folder")
    script = "".join(f"loadsgf {path}\n" for path in ["first.sgf", *Path("folder").iterdir()])
    answers = subprocess.check_output([program("gnugo"), "--mode", "gtp"], input=script, text=True)
    assert answers.count("= ") == count + 1


def test_a_league_of_format_1_is_read_as_it_is_and_upgraded_whole_by_a_write():
    def contents():
        with closing(sqlite3.connect("old/league.sqlite")) as connection:
            rows = connection.execute("SELECT * FROM games WHERE id % 97 = 0").fetchall()
            return connection.execute("PRAGMA user_version").fetchone()[0], rows

    shutil.copytree(ROOT / "data/games/reference", "old")
    table, ratings, (version, rows) = games("old"), rate("old").players, contents()
    assert version == 1
    export("old", "own.sgf", Selection(player="series/step-0000238"), opening="E5")
    Path("new.sgf").write_bytes(game("newcomer"))
    done = import_games(["own.sgf", "new.sgf"], "old")
    assert (done.imported, done.duplicates > 0) == (1, True)  # It knows its own games.
    assert contents() == (6, [(*row, *[None] * 8, 0, *[None] * 18) for row in rows])
    assert games("old")[:-1].equals(table)
    assert rate("old").players.equals(ratings)


def test_supervised_learning_takes_imported_games_with_all_their_oddities():
    facts = [{"winner": "B", "komi": 6.3}, {}, {"winner": "W", "ending": "time"}]
    save("games.sgf", *(record(random_moves(5, n, 12), 5, **facts[n % 3]) for n in range(90)))
    Path("odd.sgf").write_text("(;SZ[5]HA[2]AB[bb][dd]RE[W+R];W[cc];W[cb];B[])(;SZ[9];B[ee])")
    import_games(["games.sgf", "odd.sgf"], "league")
    dataset = read_dataset("league", [], None)
    examples = dataset.training + dataset.held_out
    assert (len(examples), sum(example.winner is None for example in examples)) == (91, 60)
    assert not any(example.is_scored for example in examples)
    shape = {"blocks": 1, "channels": 8, "generation": 91, "seed": 1, "quiet": True}
    history = train("run", recipe="supervised", source="league", games=91, **shape).history
    assert history.select(pl.col("policy_loss", "value_loss").is_finite().all()).row(0) == (1, 1)


def test_an_import_finds_a_league_by_its_short_name_and_keeps_its_players_apart():
    Path("pool").mkdir()
    with write_league(Path("data/games/pool")) as store:
        store.save_players([{"name": "w", "identity": '{"kind": "random"}'}])
    Path("a.sgf").write_bytes(game("a") + b"(;B[zz])")
    assert import_games("a.sgf", "pool").league == Path("data/games/pool")
    assert not list(Path("pool").iterdir())
    assert games("pool")["white"][0].startswith("w~")
    export("pool", "again.sgf")
    assert import_games("again.sgf", "pool").duplicates == 1
    assert "Left out: 1" in command_json("export", "a.sgf", "--out", "b.sgf")["warnings"][0]
