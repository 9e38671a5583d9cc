import shlex
from contextlib import closing

import psutil
import pytest
import torch

from goleague.selfplay.arena.arena import Arena
from goleague.selfplay.arena.requests import GameRequest
from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.protocol.gtp_client import GtpClient
from goleague.selfplay.players.player_check import check_player
from goleague.selfplay.players.searcher import RESIGN
from goleague.selfplay.players.specs import EnginePlayer, RandomPlayer
from goleague.selfplay.search.capacity import Capacity
from support import program
from support.arenas import play_all
from support.leagues import is_running, mock_command, wait_until

GAME, RANDOM, CPU = Go(9, 7), RandomPlayer(), torch.device("cpu")


def engine(command, timeout=30):
    return EnginePlayer(tuple(shlex.split(command)), command, timeout)


def mocks_alive(tag):
    return [
        p
        for p in psutil.process_iter(["cmdline"])
        if tag in (p.info["cmdline"] or ()) and is_running(p)
    ]


@pytest.mark.parametrize(
    ("behaviour", "cause"),
    [
        ("crash", "exited with status 1 during 'genmove w'. Its stderr ends: segmentation"),
        ("hang", "did not answer 'genmove w' within 2 s"),
        ("flood", "flooded stderr"),
        ("babble", "'thinking hard..."),
        ("nonsense", "'Z99' is not a point"),
    ],
)
def test_a_failure_voids_the_game_and_keeps_its_cause(behaviour, cause, tmp_path):
    mock = engine(mock_command(behaviour, 2, tmp_path), timeout=2 if behaviour == "hang" else 30)
    first, second = play_all(GAME, [(RANDOM, mock)] * 2, Capacity(1, 1, 1))
    assert (first.winner, first.ending, first.at_fault) == (None, "void", 1)
    assert cause in first.cause
    assert len(first.moves) == len(second.moves) == 3  # The second game got a new process.
    wait_until(lambda: not mocks_alive(str(tmp_path)))


def test_an_illegal_move_forfeits():
    (result,) = play_all(GAME, [(engine(mock_command("illegal", 2)), RANDOM)])
    assert (result.winner, result.ending, result.at_fault) == ("W", "forfeit", 0)
    assert "illegal" in result.cause


@pytest.mark.parametrize(
    ("behaviour", "ending"), [("resign", "resignation"), ("pass", "passes"), ("chatty", "passes")]
)
def test_odd_but_proper_engines_just_lose(behaviour, ending):
    (result,) = play_all(GAME, [(RANDOM, engine(mock_command(behaviour)))])
    assert (result.winner, result.ending) == ("B", ending)


def test_a_slow_engine_delays_no_other_game(tmp_path):
    with Arena(GAME, Capacity(4, 4, 1), CPU) as arena:
        arena.start(GameRequest(0, engine(mock_command("hang", 1, tmp_path), 600), RANDOM, 0))
        wait_until(lambda: not arena.step() and len(mocks_alive(str(tmp_path))) == 2)
        arena.start(GameRequest(1, RANDOM, RANDOM, 0))
        assert wait_until(arena.step)[0].id == 1
    wait_until(lambda: not mocks_alive(str(tmp_path)))


def test_an_engine_that_leaves_dead_stones_wins_all_the_same():
    gnugo = engine(f"{program('gnugo')} --mode gtp --level 0 --chinese-rules --positional-superko")
    for result in play_all(Go(7, 0.5), [(gnugo, RANDOM)] * 4):
        assert (result.winner, result.settled_by) == ("B", "playouts")
        assert result.margin > 20


def test_the_player_check_learns_an_engines_version():
    gnugo = engine(f"{program('gnugo')} --mode gtp --level 0")
    assert check_player(gnugo, GAME, CPU, False).version.startswith("GNU Go 3.")


@pytest.mark.parametrize(
    ("command", "cause"),
    [("true", "exited with status 0"), ("cat", "not GTP"), ("/", "cannot be started")],
)
def test_the_player_check_finds_a_program_that_is_no_engine(command, cause):
    with pytest.raises(PlayerError, match=cause):
        check_player(engine(command), GAME, CPU, False)


@pytest.mark.parametrize(("name", "gets_a_clock"), [("Pachi", False), ("Leela Zero", True)])
def test_a_clock_is_sent_only_to_take_leela_zeros_own_away(name, gets_a_clock, monkeypatch):
    monkeypatch.setenv("MOCK_NAME", name)
    with closing(GtpClient(engine(mock_command("pass")), GAME)) as process:
        assert (process.choose([]) == RESIGN) == gets_a_clock


def test_a_pass_is_never_taken_back(monkeypatch):
    """Asked to clean up, Leela Zero fills its own seki."""
    monkeypatch.setenv("MOCK_COMMANDS", "undo\nkgs-genmove_cleanup")
    with closing(GtpClient(engine(mock_command("pass")), GAME)) as passer:
        assert passer.choose([]) == 81
