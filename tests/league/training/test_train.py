"""`league train` with real workers and a real record."""

import io
import json
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import polars as pl
import psutil
import pytest
from rich.console import Console

from goleague.league import Settings, games, rate, run, train
from goleague.league.cli.train import print_training
from goleague.league.display.training import training_panel
from goleague.league.progress import TrainingProgress
from goleague.league.store.writer import write_league
from goleague.league.training.config import TrainingConfig
from goleague.league.training.dataset import read_dataset
from goleague.selfplay import LeagueError
from support.leagues import (
    LEAGUE,
    assert_refused,
    is_running,
    league,
    make_pool,
    wait_until,
)
from support.records import command_json

SETTINGS = """
size = 5
komi = 2.5
visits = 2

[train]
blocks = 1
channels = 8
no-pooling = true
workers = 1
visits = 4
generation = 4
record = "both"
record-every = 2
hours = 9
"""


def snapshot(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


def execute(league, statement):
    with closing(sqlite3.connect(Path(league, "league.sqlite"))) as connection, connection:
        return connection.execute(statement).fetchall()


def test_a_killed_run_resumes_and_is_rated_without_its_self_play():
    Path("league.toml").write_text(SETTINGS)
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

    Path("league.toml").unlink()
    total = 4 * len(before) + 6
    report = command_json("train", "--games", total, "--workers", 1)
    assert (report["games"], report["history"][-1]["checkpoint"]) == (
        total,
        Path(report["checkpoint"]).stem,
    )
    assert report["rules"] == {"size": 5, "komi": 2.5, "ko": "positional", "suicide": False}
    assert [row["games"] for row in report["history"]] == [*range(4, total, 4), total]
    assert before.items() <= snapshot("checkpoints").items()
    assert pl.read_csv("checkpoints/training.csv")["steps"][-1] == report["steps"]
    stored = games("both")
    assert stored["round"].to_list() == list(range(0, total, 2))
    players = [report["history"][game // 4]["player"] for game in stored["round"]]
    assert stored["black"].to_list() == [f"checkpoints/{name} (self-play)" for name in players]
    rows = execute("both", "SELECT figures FROM training ORDER BY steps")
    assert [json.loads(row)["value_loss"] for (row,) in rows] == [
        row["value_loss"] for row in report["history"]
    ]

    assert (rate("both").games, "only self-play" in rate("both").warnings[0]) == (0, True)
    pool = {"pool": "checkpoints", "every": 1000, "baseline": ["none"], "komi": 2.5, "visits": 2}
    standings = run(Settings(out="both", games=4, workers=1, **pool), quiet=True)
    assert (standings.games, standings.players["games"].to_list()) == (4, [4, 4])
    assert standings.players["training_games"].max() == total
    assert len(games("both")) == len(stored) + 4


@pytest.fixture(scope="module")
def supervised(tmp_path_factory):
    """A league, and a supervised run on it."""
    folder = tmp_path_factory.mktemp("supervised")
    players = {"baseline": ["rollout@visits=8", "random"], "schedule": "round-robin"}
    run(
        Settings(out=folder / "source", size=5, games=120, workers=1, seed=1, **players), quiet=True
    )
    shape = {"blocks": 1, "channels": 8, "generation": 30, "seed": 1}
    result = train(folder / "run", recipe="supervised", source=folder / "source", games=60, **shape)
    return folder / "source", result


def test_supervised_learning_takes_the_leagues_board_and_holds_games_out(supervised):
    source, result = supervised
    assert (result.recipe, result.games, len(result.history)) == ("supervised", 60, 2)
    assert result.history["held_out_accuracy"].is_between(0.01, 0.9).all()
    everyone, one = read_dataset(source, [], None), read_dataset(source, ["random"], 5)
    assert len(everyone.training) + len(everyone.held_out) == 120
    learnt = {played.moves.tobytes() for played in everyone.training}
    assert not learnt & {played.moves.tobytes() for played in everyone.held_out}
    for played in one.training:  # Only the random player leaves no estimates.
        assert (played.is_example == (played.wins != played.wins)).all()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"recipe": "fast"}, "holds another run, with recipe supervised, not fast"),
        ({"channels": 9}, "holds another run, with channels 8, not 9"),
        ({"seed": 2}, "holds another run, with seed 1, not 2"),
        ({"source": "other"}, "other does not have the games that this run has been learning"),
    ],
)
def test_a_folder_that_holds_another_run_is_not_touched(change, cause, supervised):
    source, result = supervised
    before = snapshot(result.out)
    shutil.copytree(source, "other")
    execute("other", "DELETE FROM games WHERE id < 9")
    with pytest.raises(LeagueError, match=cause):
        train(result.out, **{"source": source, "games": 90} | change)
    assert snapshot(result.out) == before


def test_a_run_can_be_moved_and_extended_at_another_learning_rate(supervised):
    _, result = supervised
    shutil.copytree(result.out, "moved")
    assert train("moved", quiet=True).steps == result.steps  # It knows its source and its total.
    more = train("moved", games=90, learning_rate=1e-4, quiet=True)
    assert more.history.head(2).equals(result.history)
    assert (more.games, more.history["learning_rate"][-1] <= 1e-4) == (90, True)


def test_a_resumed_run_keeps_to_its_games_when_their_league_grows(supervised):
    source, result = supervised
    shutil.copytree(source, "grown")
    columns = "black, white, source, size, komi, ko, suicide, winner, ending, move_count, moves"
    columns += ", notes, fingerprint"
    execute("grown", f"INSERT INTO games ({columns}) SELECT {columns} FROM games")
    shutil.copytree(result.out, "run")
    epochs = train("run", source="grown", games=90, quiet=True).history["epochs"]
    assert epochs[2] == pytest.approx(3 * epochs[0])


def test_the_rules_of_a_supervised_run_are_those_of_its_games(supervised):
    with pytest.raises(LeagueError, match=r"was played with komi 7\.5, not 0\.5"):
        train("run", recipe="supervised", source=supervised[0], komi=0.5)


def test_the_live_table_fits_a_terminal_late_in_a_long_run(supervised):
    rows = [
        row | {"games": 1_200_000, "games_per_second": 1234.5}
        for row in supervised[1].history.to_dicts()
    ]
    progress = TrainingProgress(rows, 0.5, {"policy": 1.234}, 0, 0, seconds=9, seconds_left=9)
    console = Console(width=80, file=io.StringIO())
    console.print(training_panel(progress))
    screen = console.file.getvalue()
    assert re.search(rf"{rows[-1]['checkpoint']} +1,200,000 .*% .* 1,234\.5\n", screen)
    assert "50%, policy loss 1.23, about 9 s left" in screen


def test_the_command_that_it_suggests_keeps_the_rules(capsys, supervised):
    rules = {"size": 9, "komi": -3.0, "ko": "simple", "suicide": True}
    print_training(replace(supervised[1], out=Path("my run"), rules=rules))
    assert "run --pool 'my run' --komi -3 --ko simple --suicide\n" in capsys.readouterr().out


def test_a_league_does_not_mix_two_runs_of_one_name(supervised):
    source, result = supervised
    shutil.copytree(result.record, "record")
    asked = {"recipe": "supervised", "source": source, "games": 1, "quiet": True}
    asked |= {"blocks": 1, "channels": 8, "generation": 30, "seed": 1}  # Just as the first.
    with pytest.raises(LeagueError, match="another run named run"):
        train("run", record="record", **asked)
    assert train("run", **asked).games == 1  # The refusal claimed nothing.


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"version": 2}', "version 2.*Upgrade"),
        ("{", "damaged"),
        ('{"version": 1, "settings": {"size": 5}}', "damaged"),
    ],
)
def test_unreadable_settings_of_a_run_are_refused(content, cause, supervised):
    shutil.copytree(supervised[1].out, "run")
    Path("run/.training/run.json").write_text(content)
    with pytest.raises(LeagueError, match=cause):
        train("run")


def test_a_run_from_before_a_search_option_goes_on_without_it():
    config = TrainingConfig.new({"search": "focus=1"})
    stored = config.to_flat()
    del stored["search"]["focus"]
    assert TrainingConfig.from_flat(stored).recipe.search == replace(config.recipe.search, focus=0)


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
        ({"gate_games": 10}, "no use without a gate"),
        ({"recipe": "supervised"}, "--source LEAGUE"),
        ({"teacher": ["a"]}, "fast has no use for teacher"),
        ({"source": "empty"}, "fast plays its own games"),
        ({"recipe": "supervised", "source": "empty", "gate": 0.5}, "no use for gate"),
        ({"recipe": "supervised", "source": "absent"}, "absent is not a league"),
        ({"recipe": "supervised", "source": "empty"}, "empty has 0 games"),
        ({"recipe": "supervised", "source": "empty", "teacher": ["a"]}, "'a' is not a player"),
    ],
)
def test_bad_settings_are_refused_by_name_before_any_work(settings, cause):
    with write_league(Path("empty")):
        pass
    with pytest.raises(LeagueError, match=cause):
        train("run", **settings)
    assert not Path("run").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[train]\nlearning-rat = 1", "Did you mean learning_rate?"),
        ("[training]\nsize = 5", "Did you mean train?"),
        ("[train]\nblocks = 1.5", "blocks must be a whole number"),
    ],
)
def test_a_bad_settings_file_is_named(text, cause):
    Path("league.toml").write_text(text)
    assert_refused(league("train"), "league.toml: ", cause)
