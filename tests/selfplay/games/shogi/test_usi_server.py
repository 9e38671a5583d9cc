import io
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from goleague.league.players.notation import PlayerDefaults, parse_player
from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.games.shogi.game import Shogi
from goleague.selfplay.games.shogi.protocol.greeting import greeting
from goleague.selfplay.games.shogi.usi_server import serve
from goleague.selfplay.players.uci.controller import Controller
from goleague.selfplay.players.uci.dialect import USI
from goleague.selfplay.players.uci.go_command import GoCommand
from goleague.selfplay.players.uci.thinking import seconds_for
from goleague.selfplay.search.params import SearchParams
from support import library, program
from support.leagues import LEAGUE, assert_refused, league

cshogi = library("cshogi")
MATE_IN_ONE = "4k4/9/4P4/9/9/9/9/9/4K4 b G 1"
MATED = "4k4/4G4/4P4/9/9/9/9/9/4K4 w - 1"
DECLARATION = "RBGGKGGBR/SS5SS/9/9/9/9/9/9/4k4 b 4n4l18p 1"


def talk(*commands, player="rollout@visits=4"):
    """Return the lines that answer commands which are all piped in at once."""
    source = io.BytesIO("\n".join(commands).encode())
    controller = Controller(source, sink := io.BytesIO(), greeting("将棋 1"), USI)
    served = parse_player(player, Shogi(), PlayerDefaults())[1]
    serve(served, torch.device("cpu"), False, 1, controller)
    return sink.getvalue().decode("ascii").splitlines()


def best_moves(lines):
    return [line.split()[1] for line in lines if line.startswith("bestmove")]


def test_it_takes_what_every_gui_sends_without_a_complaint():
    options = "setoption name USI_Hash value 256", "setoption name USI_Ponder value true"
    lines = talk("usi", *options, "isready", "usinewgame", "gameover win", "quit")
    assert (lines[0], lines[-2:]) == ("id name league ?? 1", ["usiok", "readyok"])


def test_it_declares_and_resigns():
    positions = f"sfen {DECLARATION}", f"sfen {MATED}", "startpos moves 7g7e"
    lines = talk(*(f"position {it}\ngo btime 0 wtime 0 byoyomi 100" for it in positions))
    assert best_moves(lines) == ["win", "resign", "resign"]
    assert "info string there is no position now, because 7g7e is illegal." in lines


def test_it_reports_a_mate_in_plies():
    lines = talk(f"position sfen {MATE_IN_ONE}", "go nodes 500")
    assert best_moves(lines) == ["G*5b"]
    assert " score mate 1 " in lines[-2]


@pytest.mark.parametrize("end", ["stop", "ponderhit", "gameover lose"])
def test_pondering_ends_with_one_move(end):
    lines = talk("position startpos moves 7g7f", "go ponder byoyomi 100", "isready", end, "isready")
    answers = [line.split()[0] for line in lines if not line.startswith("info")]
    assert (answers[0], sorted(answers[1:])) == ("readyok", ["bestmove", "readyok"])


def test_it_says_that_it_solves_no_mating_problems():
    assert talk("go mate infinite", "stop", player="random") == ["checkmate notimplemented"]


def test_it_plays_on_after_repetitions_and_past_the_move_cap():
    (move,) = best_moves(talk(f"position startpos moves {'2h3h 8b7b 3h2h 7b8b ' * 150}", "go"))
    assert move in map(cshogi.move_to_usi, cshogi.Board().legal_moves)


@pytest.mark.parametrize(
    ("command", "colour", "seconds"),
    [
        ("byoyomi 1000", BLACK, 0.95),
        ("btime 0 wtime 0 byoyomi 60", WHITE, 0.03),
        ("btime 20000 wtime 0 byoyomi 1000", BLACK, 1.95),
        ("btime 20000 wtime 0 byoyomi 1000", WHITE, 0.95),
        ("btime 20000 wtime 200 binc 500 winc 0", BLACK, 1.45),
        ("btime 20000 wtime 200 byoyomi 0", WHITE, 0.005),
    ],
)
def test_a_move_gets_its_byoyomi_and_a_share_of_its_own_clock(command, colour, seconds):
    go = GoCommand.parse(command.split())
    assert seconds_for(go, SearchParams(), colour, overhead=0.05) == pytest.approx(seconds)


def test_it_plays_a_match_under_cshogis_runner():
    script = Path("league-usi").absolute()
    script.write_text(f"#!/bin/sh\nexec {shlex.join(LEAGUE)} usi rollout --visits 2 --seed 1\n")
    script.chmod(0o755)
    runner = [sys.executable, "-m", "cshogi.cli", str(script), program("fairy-stockfish")]
    flags = "--games", "2", "--byoyomi", "40", "--keep-process", "--csa", "."
    subprocess.run([*runner, *flags], check=True, capture_output=True, timeout=600)
    endings = [path.read_text().split()[-1] for path in Path().glob("*.csa")]
    assert endings == ["%TORYO"] * 2


def test_a_chess_player_is_sent_to_its_own_command():
    assert_refused(league("usi", "stockfish", input=""), "league uci")
