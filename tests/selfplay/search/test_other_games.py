"""The search and the arena assume nothing of Go. Tic-tac-toe differs wherever they might."""

from dataclasses import dataclass

import numpy as np
import pytest
from goleague_tictactoe.features import MarksEncoder
from goleague_tictactoe.game import TicTacToe

from goleague.selfplay.core.game import SearchConstants
from goleague.selfplay.players.specs import RandomPlayer, RolloutPlayer
from goleague.selfplay.search.allocation import allocate_buffers
from goleague.selfplay.search.capacity import plan_capacity
from goleague.selfplay.search.params import SearchParams
from support.arenas import play_all
from support.searches import Games

GAME = TicTacToe()


def with_constants(**changes):
    @dataclass(frozen=True)
    class Variant(TicTacToe):
        search_constants = SearchConstants(**GAME.search_constants._asdict() | changes)

    return Variant()


class Constant:
    """Gives every position the same logits, and the same value for White."""

    def __init__(self, logits=0.0, white_value=0.0):
        self.logits, self.white_value = np.zeros(18, np.float32) + np.float32(logits), white_value
        self.symmetries = set()

    def encode(self, positions, symmetry):
        self.symmetries |= set(symmetry.tolist())
        return MarksEncoder()(positions, symmetry)

    def __call__(self, inputs, game):
        signs = 1 - 2 * (inputs[0][:, 2, 0, 0] % 2).astype(np.float32)
        logits = np.tile(self.logits, (len(signs), 1))
        return logits, self.white_value * signs, 0 * signs, 0 * signs


def after(moves):
    (state := GAME.new_state()).replay(np.array(GAME.parse_opening(moves)))
    return state


def test_memory_grows_with_the_legal_moves_and_not_with_the_policy():
    @dataclass(frozen=True)
    class Wide(TicTacToe):
        policy_size = 4672

    def nbytes(game):
        return sum(array.nbytes for array in allocate_buffers(game, 2, 800, policies=9))

    assert nbytes(Wide()) == nbytes(GAME)
    assert plan_capacity(Wide(), 50_000, on_gpu=False) == plan_capacity(GAME, 50_000, on_gpu=False)


def test_priors_are_the_softmax_of_the_legal_moves_own_logits():
    """No move is always legal: Black's last logit, which in Go is the pass, is huge and illegal."""
    logits = [*[0] * 9, 200, np.log(3), 200, 0, 0, 0, 200, 0, 200]
    start = after("a3 c3 a1 c1 b2")
    games = Games(SearchParams(2), Constant(logits), 20, start, cache_bytes=0, game=GAME)
    games.batcher.step()
    assert (games.buffers.nodes["legal"][:, 0, 0] == 4).all()
    assert (games.buffers.moves[:, 0, 0, :4] == [1, 3, 5, 7]).all()
    assert games.buffers.priors[:, 0, 0, :4] == pytest.approx(np.tile([3, 1, 1, 1], (20, 1)) / 6)


def test_networks_see_only_the_games_own_symmetries():
    Games(SearchParams(8), evaluator := Constant(), 20, game=GAME).until()
    assert evaluator.symmetries == {0, 1}


@pytest.mark.parametrize("alpha", [0.1, 2.0])
def test_root_noise_has_the_games_alpha(alpha):
    game, search = with_constants(dirichlet_alpha=alpha), SearchParams(100, noise=1)
    games = Games(search, Constant(), 600, batch=600, cache_bytes=0, game=game)
    games.batcher.step()
    games.batcher.step()
    noise = games.buffers.priors[:, 1, 0].copy()
    noise[noise < 0] = games.buffers.nodes["prior"][:, 1, 1]  # The one child so far.
    assert noise.var() == pytest.approx(1 / 9 * 8 / 9 / (9 * alpha + 1), rel=0.1)


@pytest.mark.parametrize(("half_life", "share"), [(1000, 0.5), (1, 49 / 56)])
def test_the_temperature_falls_with_the_games_half_life(half_life, share):
    centre = Constant(np.log(7) * (np.arange(18) == 13))
    search = SearchParams(1, temperature=1, final_temperature=0)
    game = with_constants(temperature_half_life=half_life)
    games = Games(search, centre, 600, after("a1"), batch=600, game=game).until(2)
    assert np.mean([moves[1] == 4 for moves in games.moves]) == pytest.approx(share, abs=0.06)


@pytest.mark.parametrize(("first", "moves"), [(0, 4), (5, 6)])
def test_nobody_resigns_before_the_games_first_resignation(first, moves):
    no_lines = np.zeros(18)
    no_lines[[4, 1, 3]], no_lines[[9, 11, 15, 17]] = [60, 30, 30], 30
    game = with_constants(first_resignation=first)
    games = Games(SearchParams(1), Constant(no_lines, -1.0), 40, game=game).until()
    lengths = [len(played) for played in games.moves]
    assert min(np.array(lengths)[games.slots["resigned"]]) == moves


def test_white_moves_first_and_wins_without_a_margin():
    strong = RolloutPlayer(SearchParams(200, cpuct=2))
    results = play_all(GAME, [(RandomPlayer(), strong)] * 20)
    assert all(result.notes["visits"][0] == 200 and result.margin is None for result in results)
    won = [result for result in results if result.winner == "W"]
    assert len(won) >= 18
    assert all(len(result.moves) % 2 == 1 for result in won)
