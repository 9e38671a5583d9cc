"""Settings, the PLAYER notation and files of results."""

from dataclasses import fields
from inspect import signature
from pathlib import Path

import pytest

from goleague.league import Settings, rate
from goleague.league.cli import play
from goleague.league.notation import Context, parse_command, parse_player
from goleague.league.settings import SCHEDULE_NAMES, read_toml
from goleague.ratings.schedules import SCHEDULES
from goleague.selfplay import LeagueError
from goleague.selfplay.go.rules import Rules
from goleague.selfplay.search.settings import Search

CONTEXT = Context(Rules(9, 7), Search(visits=8, noise=0.1), None, 60)


def test_every_setting_is_a_flag_and_every_schedule_a_setting():
    flags = set(signature(play.run).parameters) - {"context", "config", "as_json"}
    assert flags == {field.name for field in fields(Settings)}
    assert set(SCHEDULE_NAMES) == set(SCHEDULES)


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
    name, player = parse_player("me@lab/a@b.pt@seconds=0.5,cpuct=2", CONTEXT)
    assert name == "a@b@seconds=0.5,cpuct=2"
    assert player.search == Search(seconds=0.5, cpuct=2, noise=0.1)
    assert parse_player("me@lab/a@b.pt", CONTEXT)[1].search == CONTEXT.search
    assert parse_player("rollout", CONTEXT)[1].search.visits == 1000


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
        parse_player(text, CONTEXT)


def test_a_command_is_split_but_never_given_to_a_shell():
    assert parse_command("env 'a b' $HOME ; ls")[1:] == ("a b", "$HOME", ";", "ls")
    for text, cause in [("env 'a", "unclosed quote"), ("no-such-engine", "not found")]:
        with pytest.raises(LeagueError, match=cause):
            parse_command(text)


CLEAN = "black,white,result\nré,b,B\nb,ré,B\nré,b,W\nb,ré,D\nb,ré,W\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", " ; ").encode("cp1252"),
        ("Club night\n\n" + CLEAN.replace("black", "Black").replace("\n", "\n,,\n")).encode(),
        CLEAN.replace(",B", ",b+r").replace(",W", ",W+3.5").replace(",D", ",Jigo").encode(),
    ],
)
def test_results_read_the_same_however_they_were_saved(content):
    Path("clean.csv").write_text(CLEAN)
    Path("saved.csv").write_bytes(content)
    assert rate("saved.csv").players.equals(rate("clean.csv").players)


def test_an_unknown_result_is_left_out_and_never_a_draw():
    Path("a.csv").write_text(CLEAN + "ré,b,?\nré,b,Void\nb,b,B\n")
    standings = rate("a.csv")
    assert standings.games == 5
    assert "2 of the rows, the first on line 7" in standings.warnings[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header row"),
        ("black,white,result\n", "no game"),
        (CLEAN + "a,b,1-0", "line 7.*more than one"),
        (CLEAN + ",b,B", "line 7 lacks a player"),
        (CLEAN + "Lee, S,b,B", "line 7 does not fit"),
        (CLEAN + '"a,b,B\na,b,B\n', "does not fit"),
    ],
)
def test_a_bad_file_of_results_is_named(text, cause):
    Path("a.csv").write_text(text)
    with pytest.raises(LeagueError, match=rf"a\.csv.*{cause}"):
        rate("a.csv")


def test_a_player_called_b_is_not_taken_for_black():
    def scores(rows):
        Path("a.csv").write_text("black,white,winner\n" + rows.replace(" ", "\n"))
        return dict(rate("a.csv").players.select("name", "score").iter_rows())

    assert scores("B,A,A A,B,B A,B,B B,A,B")["B"] == 0.75
    assert scores("B,A,W A,B,B A,B,B B,A,B")["B"] == 0.25
    with pytest.raises(LeagueError, match=r"line 4.*more than one"):
        scores("B,A,A B,A,W A,B,B")
