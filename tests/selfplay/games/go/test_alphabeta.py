import subprocess
import sys

import numpy as np
import pytest

from goleague.selfplay.core.jit import blank
from goleague.selfplay.games.go.classical.alphabeta import AlphaBeta
from goleague.selfplay.games.go.classical.evaluation import TALLY, tally_each, weights_of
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


def terms_of(game):
    terms = np.empty((1, len(TERMS)))
    tally_each(blank(TALLY), np.array([game.position]), terms)
    return terms[0]


def searched(game, depth):
    searcher = AlphaBeta(player(depth), seed=1)
    searcher.begin(game.position)
    while searcher.think():
        pass
    return searcher


def minimax(game, depth, move):
    """The worth of a move, with no pruning."""
    after = game.resumed(game.to_play)
    after.play(move)
    if depth == 1:
        return -terms_of(after) @ weights_of(EVALUATION)
    return -max(minimax(after, depth - 1, reply) for reply in sensible(after))


def sensible(game):
    board = game.position.view(np.recarray).board
    points = np.flatnonzero(legal_mask(game.position)[:-1]).tolist()
    return [*(m for m in points if not is_eye(board, point_of(board, m), game.to_play)), 25]


def test_the_terms_of_a_known_board():
    game = diagram(". X O . .\nX X O . .\nO . . . .\n. . . . .\n. . . X O", komi=2.5)
    assert dict(zip(TERMS, terms_of(game), strict=True)) == {
        **{"turn": 1, "komi": -2.5, "stones": 0, "influence": -5, "liberties": -2, "chains": -1},
        **{"eyes": 1, "first line": 0, "second line": 0},
        **{"own stones in atari": 0, "other stones in atari": 1},
        **{"own chains in atari": 0, "other chains in atari": 1},
        **{"own stones with two liberties": 4, "other stones with two liberties": 1},
    }


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("depth", [1, 2, 3])
def test_pruning_finds_what_plain_minimax_finds(seed, depth):
    game = GoState(Go(5, 30, "simple"), seed=seed)
    for _ in range(18):
        game.play(game.random_move())
    searcher = searched(game, depth)
    values = {move: minimax(game, depth, move) for move in sensible(game)[:-1]}
    assert searcher._state["value"] == pytest.approx(values[searcher.decide()], abs=1e-4)
    assert values[searcher.decide()] > max(values.values()) - 0.05  # Its whims are smaller.


def test_it_answers_a_pass_with_a_pass_only_if_that_wins():
    for komi, passes in ((0.5, True), (30, False)):
        game = play(GoState(Go(5, komi)), "C3 pass")
        assert (searched(game, 2).decide() == 25) == passes


def test_deeper_is_stronger_and_games_differ():
    rules = Go(7, 8.5)
    assert score(rules, player(1), RandomPlayer(), 20) > 0.9
    assert score(rules, player(3), player(1), 30) > 0.6
    results = play_all(rules, [(player(1), player(seconds=0.001))] * 8)
    assert len({result.fingerprint for result in results}) == 8
    assert all(min(result.seconds) > 0 and result.winner for result in results)


def test_kernels_are_compiled_before_any_move_is_timed():
    script = """
from goleague.selfplay.classical import alphabeta as ab, models, rollouts
from goleague.selfplay.players.kinds import AlphaBetaPlayer, Mix
from goleague.selfplay.search.mixing import Mixer
ab.AlphaBeta(AlphaBetaPlayer(models.bundled("evaluation"), 1, None), seed=0)
Mixer(Mix(models.bundled("patterns"), 1, "patterns"), None)
for kernel in (ab._begin, ab._search, ab._as_move, rollouts.roll_out, rollouts.write_logits):
    assert kernel.signatures, kernel
"""
    subprocess.run([sys.executable, "-c", script], check=True)
