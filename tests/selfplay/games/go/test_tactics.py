"""Ladders and playouts."""

import numpy as np
from numba import njit

from goleague.selfplay.core.jit import blank
from goleague.selfplay.core.rng import GENERATOR
from goleague.selfplay.games.go.features.katago import KataGoEncoder
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.board import BOARD
from goleague.selfplay.games.go.rules.playout import play_out
from goleague.selfplay.games.go.rules.state import GoState, unpad
from support.boards import diagram, vertices

LADDER = """
. . . . . . .
. . . . . ? .
. . . . . . .
. X . . . . .
. X O . . . .
. . X X . . .
. . . . . . .
"""


def ladders(state):
    """Return the stones that die in a ladder, and the mover's moves that start one."""
    planes = KataGoEncoder()(np.array([state.position]), np.zeros(1, np.uint8))[0][0]
    return vertices(planes[14]), vertices(planes[17])


def test_a_ladder_across_the_board_works_until_a_stone_breaks_it():
    doomed, starts = ladders(diagram(LADDER.replace("?", ".")))
    assert doomed == {"C3"}
    assert starts == {"C4", "D3"}
    assert ladders(diagram(LADDER.replace("?", "O"))) == (set(), set())


def test_only_the_attacker_starts_a_ladder():
    assert ladders(diagram(LADDER.replace("?", "."), to_play="O")) == ({"C3"}, set())


def test_playouts_end_settled_and_are_counted_rightly():
    compiled = njit(lambda board, position, rng: play_out(board, position, rng))
    board, generator, margins = blank(BOARD), blank(GENERATOR), []
    for _ in range(100):
        margins.append(compiled(board, GoState(Go(7, 0.5)).position, generator))
        stones = np.pad(unpad(board["stones"], 7), 1, constant_values=3)
        owners = stones.copy()
        for row, column in np.argwhere(stones == 0):
            around = {*stones[[row - 1, row + 1], column], *stones[row, [column - 1, column + 1]]}
            (owners[row, column],) = around - {3}
        assert margins[-1] == (owners == 1).sum() - (owners == 2).sum() - 0.5
    assert 30 < sum(margin > 0 for margin in margins) < 70


def test_the_random_player_fills_no_eye_and_is_uniform():
    state = diagram(". X . X .\nX X X X X\nX X X X X\nX X X X X\nX X . . .")
    counts = np.bincount([state.random_move() for _ in range(900)], minlength=26)
    assert np.flatnonzero(counts).tolist() == [22, 23, 24]
    assert counts[22:25].min() > 250
