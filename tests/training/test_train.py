"""`league train` with real workers and a real record."""

import json
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import polars as pl
import psutil
import pytest

from goleague.league import Settings, games, rate, run, train
from goleague.league.store.writer import write_league
from goleague.league.training.teaching import read_syllabus
from goleague.selfplay import LeagueError
from support.leagues import (
    LEAGUE,
    assert_refused,
    is_running,
    league,
    league_json,
    make_pool,
    wait_until,
)

TINY = {"size": 5, "komi": 2.5, "blocks": 1, "channels": 8, "workers": 1}


def snapshot(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


def test_a_killed_run_resumes_and_is_rated_without_its_self_play():
    table = TINY | {"visits": 4, "generation": 4, "record": "both", "record-every": 2, "hours": 9}
    lines = [f"{key} = {json.dumps(value)}" for key, value in table.items()]
    Path("league.toml").write_text("\n".join(["visits = 2", "[train]", *lines]))
    with subprocess.Popen([*LEAGUE, "train"], stderr=subprocess.PIPE, text=True) as first:
        try:
            wait_until(lambda: len(list(Path("checkpoints").glob("step-*"))) > 2)
            with pytest.raises(LeagueError, match="Another run is training in checkpoints"):
                train("checkpoints")
            workers = psutil.Process(first.pid).children()
        finally:
            first.kill()
        assert "games 4, policy" in first.stderr.read()
    wait_until(lambda: not any(map(is_running, workers)))
    before = {file: file.read_bytes() for file in Path("checkpoints").glob("step-*")}

    total = 4 * len(before) + 6
    report = league_json("train", "--games", total)
    assert (report["games"], report["history"][-1]["checkpoint"]) == (
        total,
        Path(report["checkpoint"]).stem,
    )
    assert [row["games"] for row in report["history"]] == [*range(4, total, 4), total]
    assert before.items() <= snapshot("checkpoints").items()
    assert pl.read_csv("checkpoints/training.csv")["steps"][-1] == report["steps"]
    kept = games("both")
    assert kept["round"].to_list() == list(range(0, total, 2))
    players = [report["history"][game // 4]["player"] for game in kept["round"]]
    assert kept["black"].to_list() == [f"checkpoints/{name} (self-play)" for name in players]
    with closing(sqlite3.connect("both/league.sqlite")) as connection:
        rows = connection.execute("SELECT figures FROM training ORDER BY steps").fetchall()
    assert [json.loads(row)["value_loss"] for (row,) in rows] == [
        row["value_loss"] for row in report["history"]
    ]

    assert rate("both").players.is_empty()
    pool = {"pool": "checkpoints", "every": 1000, "baseline": ["none"], "komi": 2.5, "visits": 2}
    standings = run(Settings(out="both", games=4, workers=1, **pool), quiet=True)
    assert (standings.games, standings.players["games"].to_list()) == (4, [4, 4])
    assert standings.players["training_games"].max() == total
    assert len(games("both")) == len(kept) + 4


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    """A league, and a supervised run on it."""
    folder = tmp_path_factory.mktemp("taught")
    players = {"baseline": ["rollout@visits=8", "random"], "schedule": "round-robin"}
    run(
        Settings(out=folder / "source", size=5, games=120, workers=1, seed=1, **players), quiet=True
    )
    shape = {"blocks": 1, "channels": 8, "generation": 30, "seed": 1}
    result = train(folder / "run", recipe="supervised", source=folder / "source", games=60, **shape)
    return folder / "source", result


def test_supervised_learning_takes_the_leagues_board_and_holds_games_out(taught):
    source, result = taught
    assert (result.recipe, result.games, len(result.history)) == ("supervised", 60, 2)
    assert result.history["held_out_accuracy"].is_between(0.01, 0.9).all()
    everyone, one = read_syllabus(source, [], None), read_syllabus(source, ["random"], 5)
    assert len(everyone.lessons) + len(everyone.held_out) == 120
    learnt = {lesson.moves.tobytes() for lesson in everyone.lessons}
    assert not learnt & {lesson.moves.tobytes() for lesson in everyone.held_out}
    for lesson in one.lessons:  # Only the random player leaves no estimates.
        assert (lesson.is_taught == (lesson.wins != lesson.wins)).all()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"recipe": "fast"}, "holds another run, with recipe supervised, not fast"),
        ({"channels": 9}, "holds another run, with channels 8, not 9"),
        ({"seed": 2}, "holds another run, with seed 1, not 2"),
        ({"source": None}, "--source LEAGUE"),
    ],
)
def test_a_folder_that_holds_another_run_is_not_touched(change, cause, taught):
    source, result = taught
    before = snapshot(result.out)
    with pytest.raises(LeagueError, match=cause):
        train(result.out, **{"source": source, "games": 90} | change)
    assert snapshot(result.out) == before


def test_a_run_can_be_moved_and_extended_at_another_learning_rate(taught):
    source, result = taught
    shutil.copytree(result.out, "moved")
    assert train("moved", source=source, games=60, quiet=True).steps == result.steps
    more = train("moved", source=source, games=90, learning_rate=1e-4, quiet=True)
    assert more.history.head(2).equals(result.history)
    assert (more.games, more.history["learning_rate"][-1] <= 1e-4) == (90, True)


def test_a_league_does_not_mix_two_runs_of_one_name(taught):
    source, result = taught
    shutil.copytree(result.record, "record")
    asked = {"recipe": "supervised", "source": source, "games": 1, "channels": 4, "quiet": True}
    with pytest.raises(LeagueError, match="another run named run"):
        train("run", record="record", **asked)
    assert train("run", blocks=0, **asked).games == 1  # The refusal claimed nothing.


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"version": 2}', "version 2.*Upgrade"),
        ("{", "damaged"),
        ('{"version": 1, "settings": {"size": 5}}', "damaged"),
    ],
)
def test_unreadable_settings_of_a_run_are_refused(content, cause, taught):
    shutil.copytree(taught[1].out, "run")
    Path("run/.training/run.json").write_text(content)
    with pytest.raises(LeagueError, match=cause):
        train("run")


def test_other_peoples_checkpoints_are_not_touched():
    before = snapshot(make_pool(Path("mine"), 1))
    with pytest.raises(LeagueError, match=r"mine holds.*net0\.safetensors"):
        train("mine")
    with pytest.raises(LeagueError, match="is a file"):
        train("mine/net0.safetensors")
    assert snapshot("mine") == before


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"recipe": "quick"}, "recipe must be one of fast, alphago-zero"),
        ({"architecture": "dual"}, "architecture must be one of"),
        ({"chanels": 8}, "no setting 'chanels'. Did you mean channels"),
        ({"blocks": 1.5}, "blocks must be a whole number"),
        ({"pooling": "yes"}, "pooling must be true or false"),
        ({"learning_rate": float("nan")}, "learning_rate must be from"),
        ({"size": 4}, "size must be from 5"),
        ({"visits": 1}, "visits must be 2 or more"),
        ({"search": "resign=0.1"}, "false_resignations"),
        ({"search": "gumble=4"}, "'gumble=4' is not an option"),
        ({"window": 10, "generation": 20}, "window .10. must hold a generation"),
        ({"games": 0}, "games must be from 1"),
        ({"hours": "2"}, "hours must be a number"),
        ({"workers": 0}, "workers must be from 1"),
        ({"record_every": 0}, "record_every must be from 1"),
        ({"device": "cuda:99"}, "--device"),
        ({"teacher": ["a"]}, "fast has no use for teacher"),
        ({"source": "empty"}, "fast plays its own games"),
        ({"recipe": "supervised", "source": "empty", "gate": 0.5}, "no use for gate"),
        ({"recipe": "supervised", "source": "absent"}, "absent is not a league"),
        ({"recipe": "supervised", "source": "empty"}, "empty has 0 games"),
        ({"recipe": "supervised", "source": "empty", "teacher": ["a"]}, "'a' is no player"),
    ],
)
def test_bad_settings_are_refused_by_name_before_any_work(settings, cause):
    with write_league(Path("empty")):
        pass
    with pytest.raises(LeagueError, match=cause):
        train("run", **settings)
    assert not Path("run").exists()


def test_a_bad_settings_file_is_named():
    Path("league.toml").write_text("[train]\nlearning-rat = 1")
    assert_refused(league("train"), "league.toml", "Did you mean learning_rate?")
