"""The settings in results and reports, and the `league.toml` that repeats a run."""

import hashlib
import html
import json
import re
import shlex
import shutil
import sqlite3
import tomllib
from contextlib import closing
from dataclasses import fields, replace
from importlib.metadata import version
from pathlib import Path

import pytest
from typer.testing import CliRunner

from goleague import league
from goleague.league import Settings, match, rate, run
from goleague.league.cli import app
from goleague.league.queries.methods import methods
from goleague.league.store.reader import read_league
from goleague.league.store.recorded_commands import NOT_RECORDED
from goleague.selfplay import LeagueError
from goleague.selfplay.core.machine import cache_folder
from support import ROOT, program
from support.leagues import make_pool, mock_command, save_network
from support.records import command_json

AWKWARD = 'it\'s "my" \\ <b>é'
GNUGO = "--mode gtp --level 0 --seed {seed} --chinese-rules --capture-all-dead"
SMALL = Settings(baseline=["random", "rollout@visits=4"], size=5, games=4, workers=1, out="out")
LOADER = """
import safetensors.torch
from goleague.selfplay import AlphaGoZeroNet

def load(path):
    network = AlphaGoZeroNet(5, blocks=1, channels=8)
    network.load_state_dict(safetensors.torch.load_file(path))
    return network, "alphago-zero"
"""


def all_games(folder):
    with read_league(folder) as reader:
        keys = ("black", "white", "seed", "winner", "komi", "handicap", "book_moves")
        rows = reader.whole_games()
        return sorted((*(row[key] for key in keys), row["moves"].tobytes()) for row in rows)


def in_report(folder, part):
    page = league.report(folder).read_text()
    return html.unescape(re.search(rf'id="{part}">(.*?)</p', page, re.DOTALL)[1])


def obey(toml, *more):
    """Run the command in the file's first line."""
    first = Path(toml).read_text().splitlines()[0]
    done = CliRunner().invoke(app, [*shlex.split(first)[2:], "--workers", "1", *more])
    assert done.exit_code in (0, 3, 4), done.stderr


def change_settings(folder, statement):
    with closing(sqlite3.connect(Path(folder, "league.sqlite"))) as database, database:
        database.execute(statement)


@pytest.fixture
def home(tmp_path, monkeypatch):
    (folder := tmp_path / "lovelace" / "project").mkdir(parents=True)
    monkeypatch.setenv("LEAGUE_CACHE", str(cache_folder()))
    monkeypatch.setenv("HOME", str(folder.parent))
    monkeypatch.chdir(folder)
    return folder.parent


def test_the_json_has_the_settings_and_hashes_that_sha256sum_gives():
    make_pool(Path("pool"), count=2)
    flags = ["--visits", 3, "--seed", 5, "--search", "cpuct=2", "--games", 4, "--workers", 1]
    ran = command_json("run", "--pool", "pool", "--baseline", "random", "--out", "out", *flags)
    played = command_json("match", "pool/net0.safetensors", "random", *flags)
    assert ran["settings"] == command_json("rate", "out")["settings"]
    digest = hashlib.sha256(Path("pool/net0.safetensors").read_bytes()).hexdigest()
    for settings in ran["settings"], played["settings"]:
        assert (settings["version"], settings["seed"]) == (version("goleague"), 5)
        assert settings["rules"] == {"size": 5, "komi": 7.5, "ko": "positional", "suicide": False}
        search = settings["search"]
        assert (settings["visits"], search["cpuct"], search["noise"]) == (3, 2, 0)
        hashes = {player["name"]: player["hash"] for player in settings["players"]}
        assert (hashes["net0"], hashes["random"][:2]) == (digest, "0x")
    paragraph = in_report("out", "methods")
    for fact in ("4 games of Go", "komi 7.5", "3 visits", "cpuct=2", "seed 5", digest[:12]):
        assert fact in paragraph


def test_the_file_repeats_a_run_that_was_played_in_parts_with_defaults_filled_in():
    pool = make_pool(Path(AWKWARD), count=5)
    Path("book.sgf").write_text("(;SZ[5];B[cc](;W[bb];B[dd])(;W[bc]))")
    settings = Settings(
        pool=pool,
        every=2,
        baseline=["rollout@visits=4"],
        engine={AWKWARD: shlex.join(["env", f"NOTE={AWKWARD}", program("gnugo"), *GNUGO.split()])},
        book="book.sgf",
        out="out",
        workers=1,
    )
    first = {"visits": 2, "search": "temperature=1", "komi": 3, "schedule": "round-robin"}
    run(replace(settings, games=7, **first), quiet=True)
    run(replace(settings, games=20), quiet=True)
    league.report("out", toml="elsewhere/repeat.toml")
    obey("elsewhere/repeat.toml", "--out", "again")
    assert len(all_games("out")) == 20
    assert all_games("again") == all_games("out")
    assert "settings of the latest run" not in Path("elsewhere/repeat.toml").read_text()


def test_the_reports_own_file_repeats_a_run_with_a_loader_and_names_no_user(home):
    Path("mine.py").write_text(LOADER)
    for file in make_pool(home / "pool", count=2).iterdir():
        file.with_suffix(".weights").write_bytes(file.read_bytes())
    other = save_network(home / "project" / "other.safetensors", seed=9)
    settings = Settings(
        pool=home / "pool",
        pattern="*.weights",
        loader=f"{home}/project/mine.py:load",
        baseline=[f"{other}@visits=3"],
        opening=["C3"],
        check=False,
        float32=True,
    )
    run(replace(settings, visits=2, schedule="offset", games=6, workers=1, out="out"), quiet=True)
    Path("league.toml").write_text(in_report("out", "toml"))
    assert "lovelace" not in Path("report.html").read_text() + json.dumps(
        command_json("rate", "out")["settings"]
    )
    obey("league.toml")
    assert all_games("data/games/out-repeat") == all_games("out")


def test_the_file_repeats_a_match_at_a_handicap():
    settings = Settings(size=7, komi=3, games=6, workers=1, out="out")
    match("random", "rollout@visits=4", settings, handicap=2, gate=0.9, quiet=True)
    match("random", "rollout@visits=4", settings, handicap=2, quiet=True)
    assert "no suicide), random took Black and 2 handicap stones" in in_report("out", "methods")
    league.report("out", toml="repeat.toml")
    obey("repeat.toml", "--out", "again")
    assert all_games("again") == all_games("out")


def test_what_is_shared_has_no_engines_command():
    engines = {"mine": mock_command("none", 1, "--token=hunter2")}
    template = mock_command("none", 1, "hunter2") + " {checkpoint}"
    pool = make_pool(Path("pool"), count=1)
    run(replace(SMALL, pool=pool, engine=engines, engine_template=template), quiet=True)
    printed = command_json("report", "out", "--toml", "full.toml"), command_json("rate", "out")
    assert "hunter2" not in json.dumps(printed) + Path("report.html").read_text()
    assert tomllib.loads(printed[0]["toml"])["engine"] == {"mine": "<withheld>"}
    assert tomllib.loads(Path("full.toml").read_text())["engine"] == engines
    assert not Path("league.toml").exists()


def test_names_and_an_engines_last_words_leak_nothing_into_the_report(home):
    sides = [str(save_network(home / run / "best.safetensors", n)) for n, run in enumerate("ab")]
    settings = Settings(visits=2, games=2, workers=1, out="out")
    assert "lovelace" in match(*sides, settings, quiet=True).a
    match(
        "bad", "random", replace(settings, engine={"bad": mock_command("illegal", 2)}), quiet=True
    )
    assert "The last time, it played" in " ".join(rate("out").warnings)
    page = league.report("out").read_text()
    assert ("bad forfeited" in page, "~/a/best" in page) == (True, True)
    assert ("lovelace" in page, "The last time" in page) == (False, False)


def test_a_report_takes_games_in_which_nobody_searched():
    match("random", "random", Settings(size=5, games=2, workers=1, out="out"), quiet=True)
    assert "in matches with alternating colours" in in_report("out", "methods")


def test_a_settings_file_is_never_replaced_and_a_database_adds_no_key_to_it():
    run(SMALL, quiet=True)
    Path("league.toml").write_text("visits = 8")
    with pytest.raises(LeagueError, match="would be lost"):
        league.report("out", toml="league.toml")
    assert Path("league.toml").read_text() == "visits = 8"
    edits = """'$.options.RAY', 'auto', '$.arguments', json('["\\nloader = 1"]')"""
    change_settings(
        "out", f"UPDATE settings SET value = json_set(value, {edits}) WHERE key LIKE 'command/%'"
    )
    assert not tomllib.loads(methods("out").toml).keys() & {"ray", "RAY", "loader"}


def test_the_version_is_the_one_that_played_and_what_differs_is_not_claimed():
    run(replace(SMALL, seed=1), quiet=True)
    change_settings(
        "out", 'UPDATE settings SET value = replace(value, \'"version": "\', \'"version": "old-\')'
    )
    old = f"old-{version('goleague')}"
    assert run(replace(SMALL, seed=3), quiet=True).settings.version == old
    assert rate("out").settings.seed == 1
    run(replace(SMALL, seed=2, games=6, out="other"), quiet=True)
    league.merge(["out", "other"], "merged")
    league.merge("other", "merged")
    for settings in rate("merged").settings, rate(["out", "other"]).settings:
        assert (settings.version, settings.seed, settings.unrecorded_games) == (None, None, 0)
        assert [(it.games, it.options["seed"]) for it in settings.commands] == [(4, 1), (6, 2)]
    described = methods("merged")
    assert f"4 were played by league {old} with seed 1" in described.paragraph
    assert "settings of the latest run" in described.toml


def test_networks_at_two_budgets_have_no_common_visits():
    settings = replace(SMALL, pool=make_pool(Path("pool"), count=2), baseline=["none"])
    run(replace(settings, visits=2), quiet=True)
    played = run(replace(settings, visits=3, games=8), quiet=True).settings
    assert (played.visits, played.search["cpuct"]) == (None, 1)
    assert sorted(player.search["visits"] for player in played.players) == [2, 2, 3, 3]
    assert "2 or 3 visits a move" in methods("out").paragraph


@pytest.mark.parametrize("name", ["league-format-2", "league-format-3"])
def test_an_old_league_tells_what_it_stored_and_no_version(name):
    shutil.copytree(ROOT / "tests/compatibility/files" / name, "old")
    standings, described = rate("old"), methods("old")
    settings = standings.settings
    assert (settings.version, settings.unrecorded_games) == (None, standings.games)
    assert (settings.rules["size"], type(settings.seed)) == (5, int)
    assert "did not record its version" in described.paragraph
    assert "earlier release" in described.toml
    assert tomllib.loads(described.toml)["seed"] == settings.seed


def test_a_file_of_results_has_names_alone_and_an_export_has_hashes():
    Path("results.csv").write_text("black,white,result\nann,bob,B\nbob,ann,B\n")
    settings = rate("results.csv").settings
    assert [(it.name, it.hash) for it in settings.players] == [("ann", None), ("bob", None)]
    assert (settings.version, settings.rules, settings.seed) == (None, None, None)
    played = run(SMALL, quiet=True).settings
    league.export("out", "games.csv")
    exported = rate("games.csv").settings
    assert (exported.players, exported.rules) == (played.players, played.rules)
    assert (exported.version, exported.seed, exported.unrecorded_games) == (None, None, 4)
    assert rate(["out", "results.csv"]).settings.version is None


def test_the_settings_that_are_not_recorded_exist():
    assert set(NOT_RECORDED) <= {field.name for field in fields(Settings)}
