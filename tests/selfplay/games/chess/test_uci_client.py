import math
import shlex
import sys
from contextlib import closing
from pathlib import Path

import chess
import psutil
import pytest
import torch

from goleague.league.players.notation import PlayerDefaults, parse_player
from goleague.selfplay.arena.requests import GameRequest
from goleague.selfplay.core.clock import TimeControl
from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.games.chess.game import Chess
from goleague.selfplay.players.engine import BadOption
from goleague.selfplay.players.player_check import check_player
from goleague.selfplay.players.specs import RandomPlayer
from goleague.selfplay.players.uci.declared_options import declared_in
from goleague.selfplay.players.uci.search_report import SearchReport
from goleague.selfplay.search.capacity import Capacity
from support import ROOT, program, shared
from support.arenas import play_all, play_requests
from support.leagues import assert_refused, league, league_json, mock_command

GAME, RANDOM, CPU = Chess(), RandomPlayer(), torch.device("cpu")
CASTLING_960 = "1r2k2r/8/8/8/8/8/8/1R2K2R w KQkq - 0 1"


def users(command, options="", **defaults):
    text = f"mine@{options}" if options else "mine"
    return parse_player(text, GAME, PlayerDefaults(engines={"mine": command}, **defaults))[1]


def mock(*answers, options="nodes=5", **defaults):
    script = ROOT / "tests/support/mock_uci_engine.py"
    words = [sys.executable, "-I", "-S", str(script), str(Path("sent.log").absolute()), *answers]
    return users(shlex.join(words), options, **defaults)


def preset(text):
    program(text.partition("@")[0])
    return parse_player(text, GAME, PlayerDefaults())[1]


def sent():
    return [line for line in Path("sent.log").read_text().splitlines() if line != "isready"]


def moves(text):
    return list(map(GAME.parse_move, text.split()))


def transcript(engine):
    lines = shared("chess", "engines", f"{engine}.txt").read_text().splitlines()
    return [line[2:] for line in lines if line.startswith("< ")]


def test_an_engine_is_set_up_once_and_told_of_each_game():
    options = (
        'nodes=5,depth=2,hash=8,option.own style=wild,option.EvalFile="a,b=c",option.Clear Hash='
    )
    with closing(GAME.engine_client(mock("bestmove e7e5", options=options))) as engine:
        assert engine.version() == "Mock 1.0"
        assert engine.choose(moves("e2e4")) == GAME.parse_move("e7e5")
        engine.new_game(1, start := "4k3/4p3/8/8/8/8/8/4K3 b - - 0 9")
        engine.choose([])
    assert sent() == [
        "uci",
        *("setoption name OwnBook value false", "setoption name Ponder value false"),
        *("setoption name Hash value 8", "setoption name Own Style value Wild"),
        *("setoption name EvalFile value a,b=c", "setoption name Clear Hash"),
        *("ucinewgame", "position startpos moves e2e4", "go nodes 5 depth 2"),
        *("ucinewgame", f"position fen {start}", "go nodes 5 depth 2"),
    ]


def test_each_colour_is_sent_its_own_clock():
    ours, theirs = TimeControl.parse("40/600+0.5").start(), TimeControl(200).start()
    with closing(GAME.engine_client(mock("bestmove e7e5", options="tc=40/600+0.5"))) as engine:
        engine.choose(moves("e2e4"), ours.after(1), theirs)
        engine.choose(moves("e2e4"), ours)
    assert [line for line in sent() if line.startswith("go")] == [
        "go wtime 200000 btime 599500 binc 500 movestogo 39",
        "go wtime 600000 btime 600000 winc 500 binc 500 movestogo 40",
    ]


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("option.Hsah=8", "no option 'Hsah'. Did you mean Hash?"),
        ("hash=2", "Hash must be a whole number from 4 to 1024, not '2'"),
        ("option.Own Style=tame", "one of Very Solid, Wild"),
        ("option.Ponder=1", "one of true, false"),
        ("elo=1500", "no option 'UCI_LimitStrength'"),
    ],
)
def test_options_are_checked_against_the_greeting(option, cause):
    with pytest.raises(BadOption, match=cause):
        check_player(mock("bestmove e7e5", options=option), GAME, CPU, False)


def test_the_greetings_of_real_engines_are_read():
    stockfish, gnuchess, lc0 = (
        declared_in(transcript(it)) for it in ("stockfish", "gnuchess", "lc0")
    )
    assert (len(stockfish), len(gnuchess)) == (21, 20)
    assert stockfish["uci_elo"].bounds == (1350, 2850)
    assert stockfish["debug log file"].default == ""
    assert gnuchess["nullmove pruning"].choices == ("Always", "Fail High", "Never")
    assert lc0["taskworkers"].bounds == (-1, 128)


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (
            ["depth 5 score cp -10 nodes 442 pv e7e5", "depth 6 score cp 14 lowerbound nodes 999"],
            {"lead": -0.1, "depth": 5, "visits": 999, "mate": 0, "draw": math.nan},
        ),
        (["depth 3 score cp 47 wdl 87 912 1 nodes 71"], {"win": 0.543, "draw": 0.912}),
        (["score cp 400", "multipv 2 score cp -900", "string score cp 5"], {"win": 10 / 11}),
        (["depth 9 score mate 3"], {"mate": 5, "win": 1, "lead": math.nan}),
        (["depth 9 score mate -2"], {"mate": -4, "win": 0}),
        (
            ["score cp x nodes", f"nodes {10**15} depth 99999"],
            {"win": math.nan, "visits": 2**32 - 1},
        ),
    ],
)
def test_info_lines_become_a_note(lines, expected):
    report = SearchReport()
    for line in lines:
        report.read(f"info {line}")
    note = report.note(0.5)
    assert {name: note[name] for name in expected} == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("answer", "ending", "cause"),
    [
        (
            "crash",
            "void",
            "exited with status 1 during 'go nodes 5'. Its stderr ends: segmentation",
        ),
        ("hang", "void", "did not answer 'go nodes 5' within 2 s"),
        ("flood", "void", "flooded stdout"),
        ("flood a line", "void", "flooded stdout"),
        ("flood stderr", "void", "flooded stderr"),
        ("bestmove Nf3", "void", "'Nf3' is not a move"),
        ("bestmove", "void", "'' is not a move"),
        ("bestmove e2e5", "forfeit", "e2e5, which is illegal"),
        ("bestmove a1a1", "forfeit", "a1a1, which is illegal"),
        ("bestmove (none)", "forfeit", "(none), which is illegal"),
    ],
)
def test_a_fault_ends_one_game_and_keeps_its_cause(answer, ending, cause):
    before = set(psutil.Process().children())
    engine = mock("noise;bestmove g1f3 ponder x", answer, timeout=2 if answer == "hang" else 60)
    first, second = play_all(GAME, [(RANDOM, engine)] * 2, Capacity(1, 1, 1))
    assert (first.ending, first.at_fault) == (ending, 1)
    assert first.winner == ("B" if ending == "forfeit" else None)
    assert cause in first.cause
    assert len(first.moves) == len(second.moves) == 2  # The second game got a new process.
    new = set(psutil.Process().children()) - before
    assert not [child for child in new if "mock_uci_engine" in " ".join(child.cmdline())]


def test_an_engine_that_hangs_under_a_clock_loses_on_time():
    (result,) = play_all(GAME, [(RANDOM, mock("hang", options="tc=0.05", time_margin=0.05))])
    assert (result.winner, result.ending, result.at_fault) == ("B", "time", None)


@pytest.mark.parametrize(
    ("command", "cause"),
    [("true", "exited with status 0"), (mock_command("pass"), "as an engine for Go would")],
)
def test_the_check_finds_a_program_that_is_no_chess_engine(command, cause):
    with pytest.raises(PlayerError, match=cause):
        check_player(users(command), GAME, CPU, False)


def test_stockfish_mates_and_its_notes_say_so():
    stockfish = preset("stockfish@nodes=500")
    assert check_player(stockfish, GAME, CPU, False).version.startswith("Stockfish")
    pairs = [(RANDOM, stockfish), (stockfish, RANDOM)]
    for result, winner in zip(play_all(GAME, pairs, Capacity(1, 1, 1)), "WB", strict=True):
        assert (result.winner, result.ending) == (winner, "checkmate")
        assert (result.notes["mate"][-1], result.notes["win"][-1]) == (1, 1)
        assert 500 <= result.notes["visits"]["WB".index(winner)] < 700


def test_a_reused_stockfish_plays_as_a_new_one():
    pair = preset("stockfish@depth=2"), preset("stockfish@nodes=200")
    first, second = play_all(GAME, [pair] * 2, Capacity(1, 1, 1))
    assert first.moves.tolist() == second.moves.tolist()


def test_the_range_of_elo_is_stockfishs_own():
    with pytest.raises(BadOption, match=r"UCI_Elo must be a whole number from 13\d0 to"):
        check_player(preset("stockfish@elo=800"), GAME, CPU, False)


@pytest.mark.parametrize("castling", ["e1g1", "e1b1"])
def test_stockfish_follows_both_kinds_of_castling_in_chess960(castling):
    """It would drop a move that it did not understand, and answer for White."""
    stockfish = preset("stockfish@nodes=100")
    request = GameRequest(0, stockfish, stockfish, 1, tuple(moves(castling)), start=CASTLING_960)
    (result,) = play_requests(GAME, [request])
    assert result.at_fault is None
    assert len(result.moves) > 2


def test_an_engine_without_chess960_says_so():
    with closing(GAME.engine_client(mock("bestmove e1e2"))) as engine:
        engine.new_game(0, CASTLING_960)
        with pytest.raises(PlayerError, match="cannot play Chess960"):
            engine.choose([])


def test_gnu_chess_is_stopped_after_its_nodes_and_plays_without_its_book():
    with closing(GAME.engine_client(users(f"{program('gnuchess')} --uci", "nodes=50"))) as engine:
        move = GAME.format_move(engine.choose([]))
        assert chess.Move.from_uci(move) in chess.Board().legal_moves
        assert engine.note["visits"] > 50


def test_gnu_chess_plays_a_game():
    (result,) = play_all(GAME, [(preset("gnuchess@depth=2"), RANDOM)])
    assert (result.winner, result.ending) == ("B", "checkmate")


def test_a_mistyped_option_stops_a_league_that_could_do_without_the_engine():
    program("stockfish")
    others = "--baseline", "random", "--baseline", "stockfish@nodes=1", "--games", 2, "--workers", 1
    done = league("run", "--baseline", "stockfish@option.Hsh=3", *others)
    assert_refused(done, "cannot play", "Did you mean Hash?")


def test_a_template_gives_each_checkpoint_to_an_option():
    (pool := Path("pool")).mkdir()
    for step in "12":
        (pool / f"net{step}.nnue").write_text(step)
    template = f"{mock('bestmove resign').label} @option.EvalFile={{checkpoint}}"
    flags = "--game", "chess", "--baseline", "none", "--visits", 7, "--games", 2, "--workers", 1
    standings = league_json("run", "--pool", pool, "--engine-template", template, *flags)
    assert {player["name"] for player in standings["players"]} == {"net1", "net2"}
    assert {f"setoption name EvalFile value {it.absolute()}" for it in pool.iterdir()} < set(sent())
    assert {line for line in sent() if line.startswith("go")} == {"go nodes 7"}
