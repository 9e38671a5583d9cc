"""Settings, from Python and from a file."""

from dataclasses import fields
from inspect import signature
from pathlib import Path

import pytest

from goleague.league import Settings
from goleague.league.cli import play
from goleague.league.config import PlayOptions, read_toml
from goleague.selfplay import LeagueError
from support.records import command


def test_every_setting_is_a_flag():
    flags = set(signature(play.run).parameters) - {"context", "config", "as_json", "plot", "table"}
    assert flags == {field.name for field in fields(Settings)}


@pytest.mark.parametrize(
    "options",
    [
        {"size": 0},
        {"size": "9"},
        {"komi": 7.3},
        {"visits": 0},
        {"visits": 10**7},
        {"seconds": float("nan")},
        {"games": True},
        {"workers": 0},
        {"seed": -1},
        {"precision": float("inf")},
        {"every": 0},
        {"challenger": "net"},
        {"schedule": "swiss"},
        {"baseline": "random"},
        {"engine": {"a": 1}},
    ],
    ids=str,
)
def test_a_bad_setting_is_refused_by_name(options):
    with pytest.raises(LeagueError, match=f"{next(iter(options))} must be"):
        Settings(**options)


def test_a_settings_file_is_read_as_notepad_saves_it():
    Path("sub").mkdir()
    text = 'pool = "nets"\r\nno-resign = true\r\nbaseline = "random"\r\n[engine]\r\nx = "x -é"\r\n'
    Path("sub/league.toml").write_bytes(text.encode("utf-16"))
    assert read_toml(Path("sub/league.toml")) == {
        "pool": Path("sub/nets"),
        "resign": False,
        "baseline": ["random"],
        "engine": {"x": "x -é"},
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("vists = 3", "Did you mean visits"),
        ("size = 'nine'", "whole number"),
        ("size", "line 1|TOML"),
    ],
)
def test_a_mistake_in_a_settings_file_is_named(text, cause):
    Path("league.toml").write_text(text)
    with pytest.raises(LeagueError, match=rf"league\.toml.*({cause})"):
        read_toml(Path("league.toml"))


def test_a_rule_is_checked_for_the_game_that_is_named():
    assert Settings(game="tictactoe", size=3).rules == {"size": 3}
    for options, cause in [
        ({"game": "tictactoe", "komi": 7}, "has no rule komi"),
        ({"game": "go", "size": 3}, "size must be from 5"),
        ({"game": "ludo"}, "no game 'ludo'"),
    ]:
        with pytest.raises(LeagueError, match=cause):
            Settings(**options)


def test_what_is_asked_overrides_what_is_stored_and_one_budget_replaces_the_other():
    stored = PlayOptions(visits=8, resign=True, schedule="offset", seed=5)
    asked = Settings(seconds=0.5, resign=False, seed=0).play_options
    assert stored.overridden_by(asked) == PlayOptions(
        seconds=0.5, resign=False, schedule="offset", seed=0
    )
    assert stored.overridden_by(Settings().play_options) == stored


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        ('book = "b"\nbook-moves = 2', "--opening D4", {"book": None, "book_moves": None}),
        ('opening = "D4"', "--book b", {"opening": None}),
        ('loader = "m:f"', "--engine-template {checkpoint}", {"loader": None}),
        ('engine-template = "{checkpoint}"', "--loader m:f", {"engine_template": None}),
        ('challenger = "a"', "--schedule offset", {"challenger": None, "schedule": "offset"}),
        ('challenger = "a"', "--schedule gauntlet", {"challenger": ["a"]}),
        ('schedule = "offset"', "--challenger a", {"schedule": None}),
        ("komi = 7", "--komi -3", {"komi": -3}),
        ("visits = 8\ngames = 4", "--seconds 1", {"visits": None, "seconds": 1, "games": 4}),
    ],
)
def test_a_flag_overrides_its_alternative_in_the_file(monkeypatch, text, flags, expected):
    Path("league.toml").write_text(text)
    asked = []
    monkeypatch.setattr(play.league, "run", asked.append)
    monkeypatch.setattr(play, "show_standings", lambda *_: None)
    command("run", "--json", *flags.split())
    assert {key: getattr(asked[0], key) for key in expected} == expected
