"""Settings and the PLAYER notation."""

from dataclasses import fields
from inspect import signature
from pathlib import Path

import pytest

from goleague.league import Settings
from goleague.league.cli import play
from goleague.league.config import read_toml
from goleague.league.players.notation import PlayerDefaults, parse_command, parse_player
from goleague.selfplay import LeagueError
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.search.params import SearchParams

GO, DEFAULTS = Go(9, 7), PlayerDefaults(SearchParams(visits=8, noise=0.1))


def test_every_setting_is_a_flag():
    flags = set(signature(play.run).parameters) - {"context", "config", "as_json"}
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


def test_options_follow_the_at_sign_and_paths_may_hold_one():
    Path("me@lab").mkdir()
    Path("me@lab/a@b.pt").touch()
    name, player = parse_player("me@lab/a@b.pt@seconds=0.5,cpuct=2", GO, DEFAULTS)
    assert name == "a@b@seconds=0.5,cpuct=2"
    assert player.search == SearchParams(seconds=0.5, cpuct=2, noise=0.1)
    assert parse_player("me@lab/a@b.pt", GO, DEFAULTS)[1].search == DEFAULTS.search
    assert parse_player("rollout", GO, DEFAULTS)[1].search.visits == 1000


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("pachi", "not a file"),
        ("random@visits=3", "It has none"),
        ("rollout@100", "KEY=VALUE"),
        ("rollout@visits=many", "whole number"),
        ("rollout@visits=0", "from 1 to 100,000"),
        ("gnugo@level=11", "from 0 to 10"),
        ("katago", "needs a network"),
        ("katago@model=absent.bin", "absent.bin cannot be read"),
    ],
)
def test_a_bad_player_is_named(text, cause):
    with pytest.raises(LeagueError, match=f"{text}.*{cause}"):
        parse_player(text, GO, DEFAULTS)


def test_a_command_is_split_but_never_given_to_a_shell():
    assert parse_command("env 'a b' $HOME ; ls")[1:] == ("a b", "$HOME", ";", "ls")
    for text, cause in [("env 'a", "unclosed quote"), ("no-such-engine", "not found")]:
        with pytest.raises(LeagueError, match=cause):
            parse_command(text)
