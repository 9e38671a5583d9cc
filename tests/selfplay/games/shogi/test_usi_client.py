import math
import shlex
import sys
from contextlib import closing
from itertools import islice
from pathlib import Path

import pytest
import torch

from goleague.league.players.notation import PlayerDefaults, game_named_by, parse_player
from goleague.selfplay.arena.requests import GameRequest
from goleague.selfplay.core.adjudication import Adjudication
from goleague.selfplay.core.clock import TimeControl
from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.games.shogi.game import Shogi
from goleague.selfplay.players.engine import BadOption
from goleague.selfplay.players.player_check import check_player
from goleague.selfplay.players.specs import RandomPlayer
from goleague.selfplay.players.uci.dialect import USI
from goleague.selfplay.players.uci.search_report import SearchReport
from goleague.selfplay.search.capacity import Capacity
from support import ROOT, library, program, shared
from support.arenas import play_all, play_requests

cshogi = library("cshogi")
GAME, RANDOM, CPU = Shogi(), RandomPlayer(), torch.device("cpu")
ONE_AT_A_TIME = Capacity(1, 1, 1)
MATE_IN_ONE = "4k4/9/4P4/9/9/9/9/9/4K4 b G2r2b3g4s4n4l17p 1"
MATE_IN_THREE = "3sks3/9/4S4/9/9/8B/9/9/4K4 b S 1"


def users(command, options="", **defaults):
    text = f"mine@{options}" if options else "mine"
    return parse_player(text, GAME, PlayerDefaults(engines={"mine": command}, **defaults))[1]


def mock(*answers, like=None, options="nodes=5", **defaults):
    """It greets as the engine of a transcript does."""
    greeting = ["id name Mock", "usiok"]
    if like:
        lines = shared("shogi", "engines", f"{like}.txt").read_text().splitlines()
        greeting = [line[2:] for line in lines[: lines.index("< usiok") + 1] if line[0] == "<"]
    Path("usi.txt").write_text("\n".join(greeting))
    script = ROOT / "tests/support/mock_uci_engine.py"
    words = [sys.executable, "-I", "-S", str(script), str(Path("sent.log").absolute()), *answers]
    return users(shlex.join(words), options, **defaults)


def preset(text):
    program("gpsusi" if text.startswith("gps") else text.partition("@")[0])
    return parse_player(text, GAME, PlayerDefaults())[1]


def sent(first_word=""):
    lines = Path("sent.log").read_text().splitlines()
    return [line for line in lines if line.startswith(first_word)]


def settings_sent():
    return dict(it.removeprefix("setoption name ").split(" value ") for it in sent("setoption"))


def moves(text):
    return list(map(GAME.parse_move, text.split()))


def test_an_engine_is_asked_whether_it_is_ready_only_between_games():
    with closing(GAME.engine_client(mock("bestmove 3c3d", "bestmove P*5e"))) as engine:
        assert engine.choose(moves("7g7f")) == GAME.parse_move("3c3d")
        assert engine.choose(moves("7g7f 3c3d 8h2b+")) == GAME.parse_move("P*5e")
        engine.end_game(0)
        engine.new_game(1, MATE_IN_ONE)
        engine.choose([])
    assert sent() == [
        *("usi", "isready", "isready", "usinewgame"),
        *("position startpos moves 7g7f", "go nodes 5"),
        *("position startpos moves 7g7f 3c3d 8h2b+", "go nodes 5", "gameover lose"),
        *("isready", "usinewgame", f"position sfen {MATE_IN_ONE}", "go nodes 5"),
    ]


def test_yaneuraou_gets_the_settings_of_a_fair_match():
    player = mock("bestmove resign", like="yaneuraou")
    cap = Adjudication(max_moves=100)
    play_requests(GAME, [GameRequest(0, player, RANDOM, 1, start=MATE_IN_ONE, adjudication=cap)])
    assert settings_sent() == {
        **{"Threads": "1", "USI_Hash": "16", "USI_Ponder": "false", "USI_OwnBook": "false"},
        **{"BookFile": "no_book", "EnteringKingRule": "CSARule27", "MaxMovesToDraw": "200"},
        **{"MinimumThinkingTime": "1", "NetworkDelay": "0", "NetworkDelay2": "0"},
        "RoundUpToFullSecond": "false",
    }


def test_the_users_settings_replace_the_fair_ones():
    options = "nodes=5,hash=64,threads=2,option.MaxMovesToDraw=320"
    check_player(mock("bestmove resign", like="yaneuraou", options=options), GAME, CPU, False)
    chosen = {"USI_Hash": "64", "Threads": "2", "MaxMovesToDraw": "320"}
    assert settings_sent().items() > chosen.items()
    assert len(sent("setoption")) == len(settings_sent())


@pytest.mark.parametrize(
    ("like", "options", "expected"),
    [
        ("yaneuraou", "seconds=0.3", "btime 0 wtime 0 byoyomi 300"),
        ("yaneuraou", "byoyomi=2", "btime 200000 wtime 0 byoyomi 2000"),
        ("yaneuraou", "tc=600,byoyomi=10", "btime 200000 wtime 600000 byoyomi 10000"),
        ("yaneuraou", "tc=600+5", "btime 200000 wtime 600000 binc 1000 winc 5000"),
        ("fairy-stockfish", "tc=600+5", "btime 600000 wtime 600000 binc 5000 winc 5000"),
        ("fairy-stockfish", "seconds=0.3,nodes=9", "movetime 300 nodes 9"),
        ("gpsusi", "tc=600+5", "btime 200000 wtime 600000 byoyomi 5000"),
        ("gpsusi", "depth=4", "btime 0 wtime 0 byoyomi 30000"),
    ],
)
def test_each_engine_is_sent_the_limits_that_it_understands(like, options, expected):
    player = mock("bestmove 3c3d", like=like, options=options)
    with closing(GAME.engine_client(player)) as engine:
        engine.choose(moves("7g7f"), None, TimeControl(200, 1).start())
    assert sent("go") == [f"go {expected}"]


def test_gps_shogi_is_never_sent_nodes():
    with pytest.raises(BadOption, match="takes no nodes"):
        check_player(mock("crash", like="gpsusi"), GAME, CPU, False)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("score cp 600 pv 7g7f", {"lead": 6, "win": 1 / (1 + math.exp(-1)), "mate": 0}),
        ("score cp -290 nodes 112 pv resign", {"lead": -2.9, "visits": 112}),
        ("score mate 3 pv 1f5b+", {"mate": 3, "win": 1}),
        ("score mate -2", {"mate": -2, "win": 0}),
        ("score mate + pv 1f5b+ 6a5b S*6b", {"mate": 3, "win": 1}),
        ("score mate -", {"mate": -2, "win": 0}),
        ("score cp 1148897 nodes 4 pv G*5b", {"mate": 1, "win": 1, "lead": math.nan}),
        ("score cp -1148897 pv resign", {"mate": -2, "win": 0}),
    ],
)
def test_scores_are_on_shogis_scale_and_mates_count_plies(line, expected):
    (report := SearchReport(USI, GAME.pawn_scale)).read(f"info {line}")
    found = {name: report.note(0.5)[name] for name in expected}
    assert found == pytest.approx(expected, abs=0.001, nan_ok=True)


@pytest.mark.parametrize(
    ("answer", "winner", "ending", "cause"),
    [
        ("bestmove resign", "W", "resignation", ""),
        ("bestmove win", "W", "forfeit", "27-point rule"),
        ("bestmove P*5e", "W", "forfeit", "P*5e, which is illegal"),
        ("bestmove e2e4", None, "void", "'e2e4' is not a move"),
        ("crash", None, "void", "exited with status 1"),
    ],
)
def test_an_answer_that_is_no_legal_move_ends_the_game(answer, winner, ending, cause):
    (result,) = play_all(GAME, [(mock(answer), RANDOM)])
    assert (result.winner, result.ending) == (winner, ending)
    assert cause in (result.cause or "")


def test_an_engine_that_hangs_in_byoyomi_loses_on_time():
    (result,) = play_all(GAME, [(RANDOM, mock("hang", options="byoyomi=0.05", time_margin=0.05))])
    assert (result.winner, result.ending) == ("B", "time")


def test_a_chess_engine_is_refused_at_once():
    with pytest.raises(PlayerError, match="does not know the command 'usi'"):
        check_player(users(program("stockfish")), GAME, CPU, False)


@pytest.mark.parametrize("command", ["./fairy-stockfish_x86-64", "gpsusi -N 1", "YaneuraOu-by-gcc"])
def test_a_known_program_selects_shogi(command):
    assert game_named_by([], [command]) == "shogi"


def test_fairy_stockfish_mates_as_cshogi_sees_it():
    fairy = preset("fairy-stockfish@nodes=200")
    results = play_all(GAME, [(fairy, RANDOM), (RANDOM, fairy)], ONE_AT_A_TIME)
    for result, winner in zip(results, "BW", strict=True):
        assert (result.winner, result.ending, result.notes["mate"][-1]) == (winner, "checkmate", 1)
        board = cshogi.Board()
        for move in result.moves.tolist():
            assert board.is_legal(board.move_from_usi(GAME.format_move(move)))
            board.push_usi(GAME.format_move(move))
        assert board.is_game_over()


def test_fairy_stockfish_counts_a_mate_in_plies():
    with closing(GAME.engine_client(preset("fairy-stockfish@depth=6"))) as engine:
        engine.new_game(0, MATE_IN_THREE)
        engine.choose([])
        assert engine.note["mate"] == 3


def test_fairy_stockfish_is_weaker_at_its_lowest_skill():
    pair = preset("fairy-stockfish@nodes=1000"), preset("fairy-stockfish@skill=-20,nodes=1000")
    assert [result.winner for result in play_all(GAME, [pair, pair[::-1]])] == ["B", "W"]


def test_a_lost_game_is_adjudicated_by_its_scores():
    pair, rule = (preset("fairy-stockfish@nodes=200"),) * 2, "movecount=2,score=600"
    start, rules = GAME.named_book("ten-piece")[0], Adjudication.parse(None, rule, None)
    (result,) = play_requests(GAME, [GameRequest(0, *pair, 1, start=start, adjudication=rules)])
    assert (result.winner, result.ending, len(result.moves)) == ("B", "adjudication", 3)


def test_gps_shogi_plays_game_after_game_without_its_book():
    with closing(GAME.engine_client(preset("gpsshogi@depth=4"))) as engine:
        assert engine.choose([]) in GAME.new_state().legal_moves()
        assert engine.note["visits"]
        engine.end_game(0.5)
        engine.new_game(1, MATE_IN_ONE)
        assert engine.choose([], TimeControl(10, 1).start()) == GAME.parse_move("G*5b")
        assert engine.note["mate"] == 1


@pytest.mark.parametrize("start", [None, *GAME.named_book("two-piece")])
def test_varied_openings_differ_and_give_nothing_away(start):
    boards = []
    for line in islice(GAME.varied_openings((), 1, start), 60):
        board = cshogi.Board(start) if start else cshogi.Board()
        for move in line:
            assert (
                cshogi.move_from_piece_type(board.push_usi(GAME.format_move(move))) != cshogi.KING
            )
        assert not board.is_check()
        assert not any(map(any, board.pieces_in_hand))
        boards.append(board.sfen())
    assert len(set(boards)) == 60
