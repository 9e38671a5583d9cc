import re
from pathlib import Path

import polars as pl
import pytest

from goleague.analysis.figures.experiments import experiment_figure
from goleague.league import games
from goleague.league.experiments import runner
from goleague.league.experiments.config import BUNDLED, read_experiment
from goleague.selfplay import LeagueError
from support.records import command, command_json

SMALL = """
title = "<b>Small</b>"
size = 5

[games.teacher]
player = "rollout@visits=10"
games = 200
seed = 1

[train.pupil]
recipe = "supervised"
source = "{teacher}"
blocks = 1
channels = 8
generation = 20
games = 120

[players]
pupil = "{pupil/*}@temperature=1"
classical = ["alphabeta@depth=1", "rollout@visits=10"]

[rate]
visits = 2
games = 80
"""


def test_an_experiment_plays_trains_rates_draws_and_resumes():
    Path("small.toml").write_text(SMALL)
    arguments = ["experiment", "small.toml", "--scale", 0.5, "--workers", 1]
    points = pl.DataFrame(command_json(*arguments)["points"])
    assert points["series"].to_list() == ["pupil"] * 3 + ["classical"] * 2
    assert points["cpu_hours"].drop_nulls().is_sorted()
    assert (points["games"].sum(), (points["seconds"] > 0).all()) == (80, True)
    folder = Path("data/games/small-experiment")
    assert "<b>Small" not in (folder / "figure.html").read_text()
    assert "classical 2" in command(*arguments)
    assert [len(games(folder / name)) for name in ("teacher", "league")] == [100, 40]

    untrained = points.with_columns(cpu_hours=None)
    kinds = [points, untrained, untrained.with_columns(series="name")]
    titles = [experiment_figure(kind, "").layout.xaxis.title.text.split()[0] for kind in kinds]
    assert titles == ["CPU", "seconds", "Elo"]


def test_seeds_repeat_the_training_and_compare_the_methods():
    second = 'classical = ["random"]\nsampling = "{pupil/*}@temperature=2,final_temperature=2"'
    Path("small.toml").write_text(re.sub("classical = .*", second, SMALL))
    arguments = ["experiment", "small.toml", "--scale", 0.5, "--workers", 1]
    assert any("trained once" in note for note in command_json(*arguments)["warnings"])
    report = command_json(*arguments, "--seeds", 2)
    comparison, folder = report["comparison"], Path("data/games/small-experiment")
    assert {(it["name"], it["runs"]) for it in comparison["methods"]} == {
        ("pupil", 2),
        ("sampling", 2),
    }
    assert (comparison["axis"], comparison["games"]) == ("cpu_hours", 80)
    assert [it["name"] for it in comparison["baselines"]] == ["classical"]
    assert (folder / "figure.pdf").read_bytes().startswith(b"%PDF")
    assert command_json("compare", folder / "league")["methods"][0]["runs"] == 2
    with pytest.raises(LeagueError, match="Leave out --seeds"):
        command("experiment", "thinking", "--seeds", 2)


@pytest.mark.parametrize(("player", "is_checked"), [("{bundled}", False), ("own.pt@fpu=0", True)])
def test_only_networks_from_outside_are_checked(player, is_checked, monkeypatch):
    def stop(_points, settings, *_):
        raise LeagueError(f"check is {settings.check}")

    monkeypatch.setattr(runner, "_play_league", stop)
    Path("own.pt").touch()
    Path("two.toml").write_text(f'[players]\na = "{player}"\nb = "random"\n[rate]\ngames = 2\n')
    with pytest.raises(LeagueError, match=f"check is {is_checked}"):
        command("experiment", "two.toml")


@pytest.mark.parametrize("name", BUNDLED)
def test_the_bundled_files_are_sound_and_scale(name):
    assert read_experiment(name, 2).rate["games"] == 2 * read_experiment(name, 1).rate["games"]


@pytest.mark.parametrize(
    ("old", "new", "phrase"),
    [
        ("[rate]", "[rat]", "Did you mean rate"),
        ("{teacher}", "{pupil}", "not an earlier step"),
        ("{pupil/*}", "{teacher}", "not an earlier step"),
        ("train.pupil", 'train."../up"', "cannot name a step"),
        ("blocks = 1", "block = 1", "Did you mean blocks"),
        ("games = 80", 'games = "many"', "games must be a whole number"),
        ('player = "rollout@visits=10"', "", "player must be text"),
        ("seed = 1", "precision = 50", "no use for the setting precision"),
        ("seed = 1", 'schedule = "offset"', "no use for the setting schedule"),
        ("size = 5", "size = 50", "size must be from"),
        ("size = 5", "size =", "not valid TOML"),
    ],
)
def test_a_mistake_is_refused_before_any_work(old, new, phrase):
    Path("bad.toml").write_text(SMALL.replace(old, new))
    with pytest.raises(LeagueError, match=f"bad.toml.*{phrase}"):
        read_experiment("bad.toml", 1)
