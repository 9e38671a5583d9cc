import io
import random
import shlex

import chess
import chess.engine
import pytest
import torch
from chess.engine import Limit

from goleague.league.players.notation import PlayerDefaults, parse_player
from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.games.chess.game import Chess
from goleague.selfplay.games.chess.protocol.greeting import greeting
from goleague.selfplay.games.chess.protocol.uci_position import read_position
from goleague.selfplay.games.chess.uci_server import serve
from goleague.selfplay.players.uci.controller import Controller
from goleague.selfplay.players.uci.go_command import GoCommand
from goleague.selfplay.players.uci.thinking import seconds_for
from goleague.selfplay.search.params import SearchParams
from support import program, shared
from support.leagues import LEAGUE, assert_refused, league, save_network

MATE_IN_TWO = "7k/8/5K2/8/8/8/8/R7 w - - 0 1"
MATE_IN_ONE = "6k1/5ppp/8/8/8/8/8/R3K3 w Q - 0 1"


def maia():
    return shared("chess", "networks", "maia-1900.pb.gz")


@pytest.fixture(scope="module")
def engine():
    command = [*LEAGUE, "uci", str(maia()), "--seed", "1", "--device", "cpu"]
    with chess.engine.SimpleEngine.popen_uci(command, timeout=600) as engine:
        engine.ping()
        yield engine
        engine.quit()
        assert engine.returncode.result(600) == 0


def talk(*commands, player="rollout@visits=20"):
    """Return the lines that answer commands which are all piped in at once."""
    source = io.BytesIO(b"\r\n".join(it.encode(errors="surrogateescape") for it in commands))
    controller = Controller(source, sink := io.BytesIO(), greeting("mine"))
    serve(
        parse_player(player, Chess(), PlayerDefaults())[1],
        torch.device("cpu"),
        False,
        1,
        controller,
    )
    return sink.getvalue().decode().splitlines()


def best_moves(lines):
    return [line.split()[1] for line in lines if line.startswith("bestmove")]


def test_it_plays_a_whole_game_against_stockfish_under_a_clock(engine):
    assert engine.id["name"] == "league maia-1900"
    board, clock = chess.Board(), Limit(white_clock=0.5, black_clock=0.5, white_inc=0, black_inc=0)
    with chess.engine.SimpleEngine.popen_uci(program("stockfish"), timeout=600) as stockfish:
        while not board.is_game_over(claim_draw=True):
            if board.turn == chess.WHITE:
                move = engine.play(board, clock, game=1).move
            else:
                move = stockfish.play(board, Limit(nodes=2000)).move
            assert move in board.legal_moves
            board.push(move)


def test_an_analysis_has_ranked_lines_with_scores(engine):
    board = chess.Board("rnb1kbnr/pppp1ppp/8/4p1q1/4P3/3P4/PPP2PPP/RNBQKBNR w KQkq - 1 3")
    lines = engine.analyse(board, Limit(nodes=100), multipv=3, options={"UCI_ShowWDL": True})
    assert [line["multipv"] for line in lines] == [1, 2, 3][: len(lines)]
    assert (lines[0]["pv"][0].uci(), lines[0]["nodes"]) == ("c1g5", 100)
    assert lines[0]["score"].white().score() > 150
    assert lines[0]["wdl"].white().wins > 600
    assert lines[0]["wdl"].white().total() == 1000
    lines = engine.analyse(chess.Board(), Limit(depth=7), multipv=3)
    assert len({line["pv"][0] for line in lines}) == 3
    assert (lines[0]["depth"], lines[0]["nodes"]) == (7, 128)


def test_mates_are_counted_in_moves(engine):
    board = chess.Board(MATE_IN_TWO)
    found = engine.analyse(board, Limit(mate=2))
    assert found["score"].relative.mate() == 2
    board.push(found["pv"][0])
    assert engine.analyse(board, Limit(nodes=2000))["score"].relative.mate() == -1


def test_an_infinite_search_answers_isready_and_stops():
    lines = talk(f"position fen {MATE_IN_ONE}", "go infinite", "isready", "stop", "isready")
    assert [line.split()[0] for line in lines if not line.startswith("info")] == [
        *("readyok", "bestmove", "readyok")
    ]


def test_an_analysis_runs_until_it_is_stopped(engine):
    with engine.analysis(chess.Board()) as analysis:
        assert next(info for info in analysis if info.get("nodes", 0) > 50)["pv"]
    assert analysis.wait().move in chess.Board().legal_moves


def test_it_ponders(engine):
    board = chess.Board()
    for _ in range(3):
        played = engine.play(board, Limit(nodes=60), ponder=True, options={"UCI_AnalyseMode": True})
        board.push(played.move)
        assert played.ponder in board.legal_moves
        board.push(played.ponder)
    assert len(best_moves(talk("go ponder nodes 5", "ponderhit", "go ponder", "stop"))) == 2


def test_only_the_listed_moves_are_searched(engine):
    listed = [chess.Move.from_uci(it) for it in ("a1a2", "e1e2")]
    for nodes in (1, 50):
        move = engine.play(chess.Board(MATE_IN_ONE), Limit(nodes=nodes), root_moves=listed).move
        assert move in listed


def test_castling_is_written_as_the_gui_expects():
    position = "position fen 4k3/8/8/8/8/8/8/4K2R w K - 0 1", "go searchmoves e1h1 nodes 9"
    lines = talk(*position, "setoption name uci_chess960 value true", *position)
    assert best_moves(lines) == ["e1g1", "e1h1"]


def test_it_plays_on_where_a_draw_could_have_been_claimed():
    shuffle = " a1a2 g8h8 a2a1 h8g8"
    lines = talk(
        *(f"position fen {MATE_IN_ONE} moves{shuffle * 4}", "go nodes 300"),
        *(f"position fen {MATE_IN_ONE} moves{shuffle * 200}", "go nodes 300"),
        *(f"position fen {MATE_IN_ONE.replace('0 1', '120 99')}", "go nodes 300"),
        *("position fen k7/8/8/8/8/8/8/7K w - - 0 1", "go nodes 300"),
    )
    assert best_moves(lines)[:3] == ["a1a8"] * 3
    assert best_moves(lines)[3] in ("h1h2", "h1g1", "h1g2")


def test_a_game_of_any_length_is_followed():
    board, generator = chess.Board(), random.Random(3)
    while board.ply() < 900:
        quiet = [move for move in board.legal_moves if not board.is_capture(move)]
        board.push(generator.choice(quiet or list(board.legal_moves)))
        if not any(board.legal_moves):
            board.pop()
    state = read_position(["startpos", "moves", *(move.uci() for move in board.move_stack)])
    assert state.fen == board.fen(en_passant="fen")


def test_without_a_legal_move_it_says_none():
    mated, stalemated = "startpos moves f2f3 e7e5 g2g4 d8h4", "fen 7k/5Q2/6K1/8/8/8/8/8 b - - 0 1"
    assert talk(f"position {mated}", "go", f"position {stalemated}", "go infinite") == [
        *("info depth 0 score mate 0", "bestmove (none)"),
        *("info depth 0 score cp 0", "bestmove (none)"),
    ]


def test_a_runner_may_set_one_thread_and_no_more():
    lines = talk("uci", *(f"setoption name Threads value {n}" for n in (1, 2)), "isready")
    assert "option name Threads type spin default 1 min 1 max 1" in lines
    assert sum("setoption is ignored" in line for line in lines) == 1


def test_a_hopeless_player_never_resigns():
    commands = ["position fen qqqqk3/8/8/8/8/8/8/7K w - - 0 90", "go"] * 5
    moves = best_moves(talk(*commands, player="rollout@visits=20,resign=0.5"))
    assert len(moves) == 5
    assert set(moves) <= {"h1h2", "h1g1", "h1g2"}


@pytest.mark.parametrize("player", ["random", "rollout@visits=1", "rollout@visits=8,gumbel=4"])
def test_bad_lines_are_answered_and_never_move_for_another_position(player):
    lines = talk(
        *("", "hello", "\udcff\0", "x" * 10**6, "setoption", "setoption name MultiPV value 0"),
        *("stop", "ponderhit", "position", "position fen 8/8 w", "position startpos moves e2e5"),
        *("go", "joho position startpos moves e2e4", "go wtime x btime -5 nodes depth -1 mate 0"),
        *("go movetime 0 movestogo -1 searchmoves zz", "uci", "isready"),
        player=player,
    )
    assert "info string there is no position now, because e2e5 is illegal." in lines
    none, *replies = best_moves(lines)
    assert (none, len(replies)) == ("(none)", 2)
    assert all(reply[1] in "78" for reply in replies)
    assert {"uciok", "readyok"} <= set(lines)


@pytest.mark.parametrize(
    ("command", "colour", "seconds"),
    [
        ("wtime 20000 btime 40000 binc 1000", WHITE, 0.95),
        ("wtime 20000 btime 40000 binc 1000", BLACK, 2.95),
        ("wtime 1000 winc 5000", WHITE, 0.45),
        ("wtime 8000 movestogo 1", WHITE, 3.95),
        ("wtime 50", WHITE, 0),
        ("movetime 1000 wtime 900000", WHITE, 0.95),
        ("", WHITE, 3),
        ("nodes 5", WHITE, float("inf")),
    ],
)
def test_a_move_gets_a_safe_share_of_the_clock(command, colour, seconds):
    go = GoCommand.parse(shlex.split(command))
    assert seconds_for(go, SearchParams(), colour, overhead=0.05) == pytest.approx(seconds)


def test_each_protocol_refuses_the_other_games_players(tmp_path):
    go_network = save_network(tmp_path / "net.safetensors")
    assert_refused(league("uci", go_network, input="uci\n"), "plays go", "Use `league gtp`")
    assert_refused(league("gtp", maia(), input="name\n"), "plays chess", "Use `league uci`")


def test_an_engine_answers_for_itself_unless_its_options_would_be_lost():
    program("stockfish")
    assert "id name Stockfish" in league("uci", "stockfish", input="uci\nquit\n").stdout
    assert_refused(league("uci", "stockfish@skill=1", input=""), "is a UCI engine itself")
