import subprocess
import sys

import numpy as np
import pytest

from goleague.selfplay.core.jit import blank
from goleague.selfplay.games.go.classical.alphabeta import AlphaBeta
from goleague.selfplay.games.go.classical.evaluation import TERM_COUNTS, count_terms, weights_of
from goleague.selfplay.games.go.classical.models import TERMS, bundled
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.board import point_of
from goleague.selfplay.games.go.rules.playout import is_eye
from goleague.selfplay.games.go.rules.state import GoState, legal_mask
from goleague.selfplay.players.specs import AlphaBetaPlayer, RandomPlayer
from support.arenas import play_all, score
from support.boards import diagram, play

EVALUATION = bundled("evaluation")


def player(depth=None, seconds=None):
    return AlphaBetaPlayer(EVALUATION, depth, seconds)


def terms_of(state):
    terms = np.empty((1, len(TERMS)))
    count_terms(blank(TERM_COUNTS), np.array([state.position]), terms)
    return terms[0]


def searched(state, depth):
    searcher = AlphaBeta(player(depth), seed=1)
    searcher.begin(state.position)
    while searcher.think():
        pass
    return searcher


def minimax(state, depth, move):
    """Return the value of a move, searched with no pruning."""
    after = state.resumed(state.to_play)
    after.play(move)
    if depth == 1:
        return -terms_of(after) @ weights_of(EVALUATION)
    return -max(minimax(after, depth - 1, reply) for reply in sensible(after))


def sensible(state):
    board = state.position.view(np.recarray).board
    points = np.flatnonzero(legal_mask(state.position)[:-1]).tolist()
    return [*(m for m in points if not is_eye(board, point_of(board, m), state.to_play)), 25]


def test_the_terms_of_a_known_board():
    state = diagram(". X O . .\nX X O . .\nO . . . .\n. . . . .\n. . . X O", komi=2.5)
    assert dict(zip(TERMS, terms_of(state), strict=True)) == {
        **{"turn": 1, "komi": -2.5, "stones": 0, "influence": -5, "liberties": -2, "chains": -1},
        **{"eyes": 1, "first line": 0, "second line": 0},
        **{"own stones in atari": 0, "other stones in atari": 1},
        **{"own chains in atari": 0, "other chains in atari": 1},
        **{"own stones with two liberties": 4, "other stones with two liberties": 1},
    }


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("depth", [1, 2, 3])
def test_pruning_finds_what_plain_minimax_finds(seed, depth):
    state = GoState(Go(5, 30, "simple"), seed=seed)
    for _ in range(18):
        state.play(state.random_move())
    searcher = searched(state, depth)
    values = {move: minimax(state, depth, move) for move in sensible(state)[:-1]}
    assert searcher._state["value"] == pytest.approx(values[searcher.decide()], abs=1e-4)
    assert values[searcher.decide()] > max(values.values()) - 0.05  # Its noise is smaller.


def test_it_answers_a_pass_with_a_pass_only_if_that_wins():
    for komi, passes in ((0.5, True), (30, False)):
        state = play(GoState(Go(5, komi)), "C3 pass")
        assert (searched(state, 2).decide() == 25) == passes


def test_deeper_is_stronger_and_games_differ():
    game = Go(7, 8.5)
    assert score(game, player(1), RandomPlayer(), 20) > 0.9
    assert score(game, player(3), player(1), 30) > 0.6
    results = play_all(game, [(player(1), player(seconds=0.001))] * 8)
    assert len({result.fingerprint for result in results}) == 8
    assert all(min(result.seconds) > 0 and result.winner for result in results)


def test_kernels_are_compiled_before_any_move_is_timed():
    script = """
from goleague.selfplay.games.go.classical import alphabeta as ab, models, rollouts
from goleague.selfplay.games.go.classical.mixing import MixedEvaluator
from goleague.selfplay.players.specs import AlphaBetaPlayer, Mix
ab.AlphaBeta(AlphaBetaPlayer(models.bundled("evaluation"), 1, None), seed=0)
MixedEvaluator(Mix(models.bundled("patterns"), 1, "patterns"), None)
for kernel in (ab._begin, ab._search, ab._as_move, rollouts.roll_out, rollouts.write_logits):
    assert kernel.signatures, kernel
"""
    subprocess.run([sys.executable, "-c", script], check=True)
