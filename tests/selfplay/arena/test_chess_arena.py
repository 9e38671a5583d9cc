"""Starts, clocks, adjudication and the sharing of cores."""

import sys
from dataclasses import replace
from itertools import islice

import chess
import chess.engine
import numpy as np
import pytest
import torch

from goleague.selfplay import LeagueError
from goleague.selfplay.arena.arbiter import Arbiter
from goleague.selfplay.arena.arena import Arena
from goleague.selfplay.arena.engine_turns import EngineTurns
from goleague.selfplay.arena.requests import GameRequest
from goleague.selfplay.core.adjudication import Adjudication, DrawRule, ResignRule
from goleague.selfplay.core.clock import TimeControl
from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.notes import blank_notes
from goleague.selfplay.games.chess.game import Chess
from goleague.selfplay.games.chess.protocol.uci_client import UciClient
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.players.options import hash_file
from goleague.selfplay.players.specs import (
    EngineBudget,
    EnginePlayer,
    NetworkPlayer,
    RandomPlayer,
    RolloutPlayer,
)
from goleague.selfplay.search.capacity import Capacity
from goleague.selfplay.search.params import SearchParams
from goleague.selfplay.search.slots import CpuSlots
from support import program, shared
from support.arenas import play_in, play_requests

CHESS, RANDOM = Chess(), RandomPlayer()
ROLLOUT = RolloutPlayer(SearchParams(visits=8, resign=0))
QUEEN_UP = "4k3/8/8/8/8/8/8/3QK3 {} - - 0 1"
NEVER_MOVES = """
import sys
for line in sys.stdin:
    print({"uci": "uciok", "isready": "readyok"}.get(line.strip(), ""), flush=True)
"""


def stockfish(**budget):
    return EnginePlayer((str(program("stockfish")),), "sf", 60, budget=EngineBudget(**budget))


def follow(line, request, **columns):
    """Return an arbiter's result for these moves and notes, and the length of the game."""
    moves = CHESS.parse_opening(line)
    notes, arbiter = blank_notes(len(moves)), Arbiter(CHESS, request)
    for name, values in columns.items():
        notes[name] = values
    result = arbiter.follow(np.array(moves), notes)
    return result and (result.winner, result.ending, arbiter.plies)


def between_engines(**rules):
    engine = EnginePlayer(("engine",), "engine", 60)
    return GameRequest(0, engine, engine, 0, adjudication=Adjudication(**rules))


def test_black_may_move_first_and_an_engine_notes_its_mate():
    start = "3qk3/8/8/8/8/8/8/4K3 b - - 0 1"
    (game,) = play_requests(CHESS, [GameRequest(0, stockfish(nodes=5000), RANDOM, 1, start=start)])
    board = chess.Board(start)
    for move in game.moves:
        board.push_uci(CHESS.format_move(move))
    assert board.is_checkmate()
    assert (game.winner, game.start, game.notes["mate"][-1]) == ("B", start, 1)
    assert (game.notes["visits"][::2] > 0).all()
    assert not game.notes["visits"][1::2].any()


def test_the_same_moves_from_another_start_are_another_game():
    starts = [f"k7/8/1K6/8/8/8/{pawn}/7R w - - 0 1" for pawn in ("P7", "1P6")]
    sf = stockfish(nodes=1000)
    one, other = play_requests(
        CHESS, [GameRequest(n, sf, sf, 1, start=start) for n, start in enumerate(starts)]
    )
    assert one.moves.tolist() == other.moves.tolist()
    assert one.fingerprint != other.fingerprint


@pytest.mark.parametrize(("side", "winner"), [("b", "W"), ("w", "draw")])
def test_an_engine_that_never_moves_loses_on_time_unless_it_cannot_be_mated(side, winner):
    budget, command = EngineBudget(clock=TimeControl(0.01)), (sys.executable, "-c", NEVER_MOVES)
    silent = EnginePlayer(command, "silent", 60, budget=budget, time_margin=0)
    request = GameRequest(0, silent, silent, 1, start=QUEEN_UP.format(side), time_margin=0)
    (game,) = play_requests(CHESS, [request])
    assert (game.winner, game.ending, game.at_fault) == (winner, "time", None)


def test_a_clock_gains_its_increment_and_may_be_overdrawn_within_the_margin():
    clocked = RolloutPlayer(SearchParams(clock=2, increment=1))
    request, line = GameRequest(0, ROLLOUT, clocked, 0, time_margin=0.5), "e4 e5 d4 d5 c4"
    assert not follow(line, request, seconds=[2.25, 99, 1, 99, 1.25])
    assert follow(line, request, seconds=[2.25, 99, 1, 99, 1.5]) == ("B", "time", 4)


def test_a_clocked_network_has_run_once_before_its_clock_starts(monkeypatch):
    calls, call = [], Backend.__call__
    monkeypatch.setattr(Backend, "__call__", lambda *it: calls.append(None) or call(*it))
    weights = hash_file(shared("chess", "networks", "meangirl-8.pb.gz"))
    player = NetworkPlayer(weights, SearchParams(clock=1))
    with Arena(CHESS, Capacity(2, 2, 8), torch.device("cpu")) as arena:
        arena.start(GameRequest(0, player, player, 0))
        assert len(calls) == 1


def test_who_can_win_on_time_agrees_with_python_chess():
    generator, checked = np.random.default_rng(0), 0
    while checked < 300:
        pieces = "Kk" + "".join(generator.choice(list("NBnbNBnbqQrRpP"), generator.integers(1, 4)))
        board = chess.Board(None)
        for square, piece in zip(generator.permutation(64).tolist(), pieces, strict=False):
            board.set_piece_at(square, chess.Piece.from_symbol(piece))
        if board.is_valid():
            state, checked = CHESS.state_at(board.fen()), checked + 1
            expected = [not board.has_insufficient_material(it) for it in (False, True)]
            assert [state.can_win(BLACK), state.can_win(WHITE)] == expected, board.fen()


def test_resignation_needs_bad_scores_in_a_row_and_perhaps_the_opponent():
    line, leads = "e4 e5 d4 d5 c4 c5 b4 b5", [0, -7, 1, -5, 2, -6, 9, -6]
    alone, agreed = (between_engines(resign=ResignRule(2, 600, it)) for it in (False, True))
    assert follow(line, alone, lead=leads) == ("W", "adjudication", 8)
    assert not follow(line, agreed, lead=leads)
    assert follow(line, agreed, lead=leads, mate=[0, 0, 0, 0, 5, 0, 3, 0]) == (
        "W",
        "adjudication",
        8,
    )
    assert not follow(line, alone)


def test_resignation_ends_every_game_of_a_fastchess_match_where_that_did():
    games = CHESS.records().parse(shared("chess", "engines", "fastchess-match.pgn").read_bytes())
    request, adjudicated = between_engines(resign=ResignRule(movecount=4, score=650)), 0
    for game in games:
        arbiter = Arbiter(CHESS, request)
        result = arbiter.follow(game.moves, game.notes)
        assert arbiter.plies == len(game.moves)
        assert (result and result.winner) == (
            game.winner if game.ending == "adjudication" else None
        )
        adjudicated += bool(result)
    assert adjudicated == 9


def test_our_own_players_are_judged_by_their_expected_score():
    request = replace(between_engines(resign=ResignRule(1, 400)), black=ROLLOUT, white=ROLLOUT)
    assert follow("e4 e5 d4", request, win=[0.1, 0.5, 0.09]) == ("B", "adjudication", 3)


def test_a_draw_needs_level_scores_since_the_last_progress_and_a_late_enough_move():
    line = "Nf3 Nf6 Nc3 e6 Ng5 Nc6 Nb5 Ng4"
    early, late = (between_engines(draw=DrawRule(number, 2, 10)) for number in (0, 4))
    assert follow(line, early, lead=0.1) == ("draw", "adjudication", 7)
    assert follow(line, late, lead=-0.1) == ("draw", "adjudication", 8)
    assert not follow(line, early, lead=0.11)


def test_the_board_decides_a_game_that_ends_at_the_cap():
    assert not follow("f3 e5 g4 Qh4", between_engines(max_moves=2))
    assert follow("f3 e5 g4 Qg5 a3", between_engines(max_moves=2)) == ("draw", "move cap", 4)


def test_a_game_of_our_own_is_cut_back_to_where_it_was_adjudicated():
    opening = CHESS.parse_opening("e4")
    whole = GameRequest(0, ROLLOUT, ROLLOUT, 1, opening)
    capped = replace(whole, id=1, adjudication=Adjudication(max_moves=5))
    game, cut = play_requests(CHESS, [whole, capped])
    assert (cut.ending, len(cut.notes)) == ("move cap", 11)
    assert cut.moves.tolist() == game.moves[:11].tolist()


@pytest.mark.parametrize("text", ["", "score", "score=x", "depth=3", "movecount=0", "score=true"])
def test_a_bad_rule_is_refused_with_its_flag(text):
    with pytest.raises(LeagueError, match="--adjudicate-resign"):
        Adjudication.parse(None, text, None)


def test_rules_are_read_as_fastchess_writes_them():
    rules = Adjudication.parse("movenumber=30 movecount=4", "Score = 900, twosided=true", 0)
    assert rules == Adjudication(DrawRule(30, 4, 10), ResignRule(3, 900, True))
    assert not Adjudication.parse("none", None, 0)


def test_engines_get_cores_in_turn():
    turns = EngineTurns(cores=2)
    for row, threads in enumerate([1, 1, 4, 1]):
        turns.add(row, threads)
    assert list(turns.begin(is_limited=True)) == [0, 1]
    turns.end(0)
    assert (list(turns.begin(is_limited=True)), turns.has_free_core) == ([], True)
    turns.end(1)
    assert (list(turns.begin(is_limited=True)), turns.has_free_core) == ([2], False)
    assert list(turns.begin(is_limited=False)) == [3]


def test_on_one_core_nobody_thinks_beside_a_timed_engine(monkeypatch):
    thinking, most = [], []

    def counted(method):
        def call(*arguments):
            thinking.append(None)
            most.append(len(thinking))
            try:
                return method(*arguments)
            finally:
                thinking.pop()

        return call

    monkeypatch.setattr(UciClient, "choose", counted(UciClient.choose))
    monkeypatch.setattr(CpuSlots, "step", counted(CpuSlots.step))
    timed, rules = stockfish(seconds=0.005), Adjudication(max_moves=4)
    pairs = [(timed, ROLLOUT), (timed, stockfish(nodes=100)), (ROLLOUT, timed)]
    requests = [GameRequest(n, *pair, n, adjudication=rules) for n, pair in enumerate(pairs)]
    with Arena(CHESS, Capacity(4, 4, 8), torch.device("cpu"), cores=1) as arena:
        assert all(game.winner for game in play_in(arena, requests))
    assert max(most) == 1


def test_varied_openings_are_short_different_and_undecided():
    openings = list(islice(CHESS.varied_openings((), seed=0), 400))
    assert len(set(openings)) == 400
    assert set(map(len, openings)) == {2, 4}
    with chess.engine.SimpleEngine.popen_uci(str(program("stockfish"))) as engine:
        for opening in openings[::10]:
            board = chess.Board()
            for move in opening:
                board.push_uci(CHESS.format_move(move))
            score = engine.analyse(board, chess.engine.Limit(nodes=5000))["score"]
            assert abs(score.white().score(mate_score=9999)) < 250
