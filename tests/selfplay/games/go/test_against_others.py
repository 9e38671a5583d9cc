"""Seeded random games, judged by sgfmill, GNU Go, KataGo and brute force."""

from contextlib import closing

import numpy as np
import pytest
from sgfmill import boards

from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.protocol import presets
from goleague.selfplay.games.go.protocol.gtp_process import GtpProcess
from goleague.selfplay.games.go.rules.coords import to_sgfmill, to_vertex
from goleague.selfplay.games.go.rules.ruleset import KO_RULES
from goleague.selfplay.games.go.rules.state import legal_mask
from support import B6, katago_network, program
from support.boards import last_move_as_gtp, wander
from support.katago import oracle


def stones_of(board):
    return np.array([[{None: 0, "b": 1, "w": 2}[p] for p in row] for row in board.board[::-1]])


@pytest.mark.parametrize("size", range(5, 20))
def test_captures_match_sgfmill(size):
    board = boards.Board(size)
    for state in wander(Go(size, 0, suicide=size % 2 == 0), seed=size):
        if point := to_sgfmill(state.moves[-1], size):
            board.play(*point, "wb"[len(state.moves) % 2])
        assert (stones_of(board) == state.stones).all()


@pytest.mark.parametrize("suicide", [False, True])
@pytest.mark.parametrize("ko", ["positional", "situational"])
def test_superko_matches_a_list_of_every_board(ko, suicide):
    bans = 0
    for seed in range(50):
        board = boards.Board(5)
        seen = {(str(board.board), "b")}
        for state in wander(Go(5, 0, ko, suicide), seed, reckless=0.05):
            last, mover = "wb" if len(state.moves) % 2 == 0 else "bw"
            if point := to_sgfmill(state.moves[-1], 5):
                board.play(*point, last)
            seen.add((str(board.board), mover))
            for move in np.flatnonzero(state.stones.ravel() == 0):
                trial, point = board.copy(), to_sgfmill(move, 5)
                trial.play(*point, mover)
                forbidden = trial.board == board.board or not (suicide or trial.get(*point))
                turns = "bw" if ko == "positional" else last
                repeats = any((str(trial.board), turn) in seen for turn in turns)
                bans += repeats and not forbidden
                assert legal_mask(state.position)[move] == (not forbidden and not repeats)
    assert bans > 5


@pytest.mark.parametrize("suicide", [False, True])
@pytest.mark.parametrize("ko", KO_RULES)
def test_legality_matches_gnu_go(ko, suicide):
    program("gnugo")
    for seed, size in enumerate([5, 5, 5, 6, 7, 9]):
        game = Go(size, 0, ko, suicide)
        command = [word.replace("{seed}", "1") for word in presets.gnugo(game, 10, 1).command]
        with closing(GtpProcess(command)) as gtp:
            gtp.ask(f"boardsize {size}", 10)
            for state in wander(game, seed):
                gtp.ask(last_move_as_gtp(state), 10)
                theirs = gtp.ask(f"all_legal {'bw'[len(state.moves) % 2]}", 10).split()
                ours = [
                    to_vertex(int(m), size) for m in np.flatnonzero(legal_mask(state.position)[:-1])
                ]
                assert set(ours) == set(theirs)


def test_scores_match_katago():
    differed_from_tromp_taylor = 0
    with oracle(katago_network(B6)) as katago:
        for seed in range(60):
            game = Go([5, 6, 7, 9, 13, 19][seed % 6], 6.5 + seed % 2 / 2, suicide=seed % 4 == 0)
            stop = np.random.default_rng(seed).uniform(0.9, 1.4) * game.size**2
            for state in wander(game, seed, reckless=0):
                if len(state.moves) > stop:
                    break
            while not state.is_over:
                state.play(game.size**2)
            katago.set_up(state)
            score = katago.ask("final_score")
            assert state.margin() == float(score.replace("B+", "").replace("W+", "-"))
            board = boards.Board(game.size)
            board.board = [[[None, "b", "w"][p] for p in row] for row in state.stones]
            differed_from_tromp_taylor += board.area_score() - game.komi != state.margin()
    assert differed_from_tromp_taylor > 3
