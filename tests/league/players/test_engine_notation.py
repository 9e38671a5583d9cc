"""Budgets and options of UCI engines and of clocks, in the PLAYER notation and in identities."""

import json
from pathlib import Path

import pytest

from goleague.league.config import PlayOptions
from goleague.league.players.cost_model import lacks_budget, with_visits
from goleague.league.players.engine_files import EngineFiles
from goleague.league.players.identity import assign_names, identify, shareable
from goleague.league.players.notation import (
    PlayerDefaults,
    game_named_by,
    parse_player,
    search_params,
    users_engine,
    with_budget,
)
from goleague.league.players.participant import Participant
from goleague.selfplay import LeagueError
from goleague.selfplay.core.clock import TimeControl
from goleague.selfplay.games.chess.game import Chess
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.players.engine import command_line
from goleague.selfplay.players.specs import EngineBudget, time_control_of
from support import program
from support.leagues import weights

BLITZ = TimeControl(10, 0.1)


@pytest.fixture(autouse=True)
def _with_stockfish():
    program("stockfish")


def player(text, command="env", **flags):
    defaults = PlayerDefaults(search_params(PlayOptions(**flags)), engines={"mine": command})
    return parse_player(text, Chess(), defaults)[1]


def identity(text, **flags):
    parsed = player(text, **flags)
    return identify(EngineFiles([parsed]).added_to(parsed), "Stockfish 1")


@pytest.mark.parametrize(
    ("text", "flags", "budget"),
    [
        ("stockfish", {"visits": 8}, EngineBudget(10_000)),
        ("stockfish@skill=3", {"tc": "10+0.1"}, EngineBudget(clock=BLITZ)),
        ("stockfish@depth=3", {"tc": "10+0.1"}, EngineBudget(depth=3)),
        ("stockfish@tc=40/60,nodes=9", {}, EngineBudget(9, clock=TimeControl(60, 0, 40))),
        ("mine", {"visits": 8}, EngineBudget(seconds=0.1)),
        ("mine", {"seconds": 2}, EngineBudget(seconds=2)),
        ("mine", {"command": "env -i @nodes=7"}, EngineBudget(7)),
        ("mine@depth=2", {"command": "env@nodes=7"}, EngineBudget(depth=2)),
    ],
)
def test_an_engine_has_its_own_budget_or_else_the_commands_time(text, flags, budget):
    assert player(text, **flags).budget == budget


def test_an_argument_keeps_its_own_options():
    assert player("mine", "env uci net@visits=8").command == ("env", "uci", "net@visits=8")


def test_our_own_players_take_clocks():
    Path("net.pt").touch()
    assert time_control_of(player("net.pt", tc="10+0.1")) == BLITZ
    assert time_control_of(player("net.pt@visits=5", tc="10+0.1")) is None
    assert player("net.pt@tc=40/60,cpuct=2", visits=8).search.budget == "a clock of 40/60+0 s"
    assert player("rollout", tc="10+0.1").search == player("rollout@tc=10+0.1").search
    assert player("rollout@tc=10+0.1").search.visits is None


def test_an_engine_that_plays_a_checkpoint_gets_the_leagues_visits():
    (path := Path("net.pb")).touch()
    engine = users_engine("env {checkpoint} {visits}", Chess(), PlayerDefaults(), weights(path))
    participant = Participant("net", engine)
    assert lacks_budget(participant)
    engine = with_visits(participant, 64).player
    assert engine.budget == EngineBudget(64)
    assert command_line(engine, 0) == ["env", str(path.absolute()), "64"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("stockfish@nodes=0", "nodes must be from 1"),
        ("stockfish@nodes=1k", "whole number"),
        ("stockfish@skill=21", "from 0 to 20"),
        ("stockfish@skill=2,elo=1500", "Leave one of them out"),
        ("stockfish@tc=1,seconds=1", "Leave one of them out"),
        ("stockfish@tc=blitz", "not a time control"),
        ("stockfish@Hash=5", "option.NAME"),
        ("stockfish@option.Hash=5\nquit", "on one line"),
        ("rollout@option.Hash=5", "is not an option"),
        ("gnugo", "it plays go"),
    ],
)
def test_a_bad_engine_is_refused(text, cause):
    with pytest.raises(LeagueError, match=cause):
        player(text)


def test_an_identity_has_budgets_and_options_in_one_form():
    assert identity("stockfish@skill=3,hash=8") == identity(
        "stockfish@option.hash=8,option.Skill Level=3,nodes=10000"
    )
    options = (
        "nodes=1",
        "nodes=2",
        "depth=1",
        "seconds=1",
        "tc=1",
        "tc=1+1",
        "skill=1",
        "elo=1500",
    )
    assert len({identity(f"stockfish@{it}") for it in options}) == len(options)


def test_a_file_that_an_option_names_is_in_the_identity_but_its_path_is_not_shared():
    text, identities = "stockfish@option.EvalFile=my.nnue,option.Debug Log File=my.txt", []
    for contents, log in ((b"old", b"a"), (b"old", b"b"), (b"new", b"b")):
        Path("my.nnue").write_bytes(contents)
        Path("my.txt").write_bytes(log)
        identities.append(identity(text))
    assert identities[0] == identities[1] != identities[2]
    assert "my.nnue" not in str(shareable(json.loads(identities[0])))


@pytest.mark.parametrize(
    ("new", "name"),
    [("stockfish@nodes=2000000", "x@nodes=2000000"), ("stockfish@tc=40/9+1", "x@tc=40/9+1")],
)
def test_a_name_that_is_taken_gets_the_new_budget(new, name):
    assert assign_names({identity(new): "x"}, {identity("stockfish"): "x"}) == {identity(new): name}


def test_a_name_shows_an_options_file_without_its_folder():
    text = "stockfish@option.EvalFile=/home/me/a.nnue,tc=40/60,option.SyzygyPath=/home/me/tb/"
    name, _ = parse_player(text, Chess(), PlayerDefaults())
    assert name == "stockfish@option.EvalFile=a.nnue,tc=40/60,option.SyzygyPath=tb"


def test_a_curve_varies_an_engines_nodes():
    assert (
        with_budget("stockfish@hash=8", "visits", 10**6, Chess) == "stockfish@hash=8,nodes=1000000"
    )
    assert with_budget("mine", "seconds", 0.5, Chess, ["mine"]) == "mine@seconds=0.5"
    with pytest.raises(LeagueError, match="has a budget"):
        with_budget("stockfish@tc=1", "visits", 5, Chess)
    with pytest.raises(LeagueError, match="no visits to vary"):
        with_budget("gnuchess", "visits", 5, Chess)


def test_a_preset_or_its_program_names_the_game():
    assert game_named_by(["random", "net.pt", "Stockfish@nodes=5"]) == "chess"
    assert game_named_by([], ["/opt/stockfish-17-avx2"]) == "chess"
    assert game_named_by(["gnugo@level=1"]) == "go"
    assert game_named_by(["rollout", "engine"], ["./mine"]) is None


def test_a_gtp_engine_takes_no_options():
    with pytest.raises(LeagueError, match="It has none"):
        parse_player("mine", Go(9, 7), PlayerDefaults(engines={"mine": "env @nodes=5"}))
