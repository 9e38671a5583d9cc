"""Dead stones, seki, and doubt."""

import numpy as np
import pytest

from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.coords import to_vertex
from goleague.selfplay.games.go.rules.dead_stones import count_by_playouts, count_without
from goleague.selfplay.games.go.rules.state import GoState
from support.boards import diagram, play, wander

INNER_SEKI = """
    O X . O X . .
    O X . O X . .
    O X X O X . .
    O O O X X . .
    . O O X . . .
    O O O X . . .
    . O O X . . .
"""
SEKI_IN_AN_EYE = """
    . X X X . O X
    O O O O O O X
    X X X X X X X
    . . . . . . .
    . . . . . . .
    . . . . . . .
    . . . . . . .
"""
SEKI_WITH_A_FALSE_EYE = """
    . X O O . O .
    . X X O O X X
    . . X X O O .
    . . . X X O O
    . . . . X X X
    . . . . . . .
    . . . . . . .
"""
FILLED_EYE = """
    . X . O X . .
    O O O O X . .
    X X X X X . .
    . . . . . . .
    . . . . . . .
    . . . . . . .
    . . . . . . .
"""
TO_WHOEVER_PLAYS = """
    . . . O X . .
    O O O O X . .
    X X X X X . .
    . . . . . . .
    . . . . . . .
    . . . . . . .
    . . . . . . .
"""


def dead_in(count, size=7):
    return {to_vertex(move, size) for move in count.dead}


@pytest.mark.parametrize("seed", range(6))
def test_with_nothing_called_dead_the_count_is_that_of_the_board_as_it_stands(seed):
    game = Go(5 + seed, 0.5, suicide=seed % 2 == 0)
    for state in wander(game, seed):
        assert count_without(state, np.zeros(game.size**2, bool)).margin == state.margin()


@pytest.mark.parametrize("board", [INNER_SEKI, SEKI_IN_AN_EYE, SEKI_WITH_A_FALSE_EYE])
def test_both_sides_of_a_seki_live(board):
    count = count_by_playouts(state := diagram(board, komi=0.5))
    assert (count.dead, count.margin, count.is_sure) == ((), state.margin(), True)


def test_a_group_with_one_eye_is_dead():
    count = count_by_playouts(diagram(FILLED_EYE))
    assert (dead_in(count), count.margin) == ({"A6", "B6", "C6", "D6", "D7"}, 49)


def test_a_group_that_could_live_or_die_is_a_doubt_only_if_the_winner_depends_on_it():
    assert not count_by_playouts(diagram(TO_WHOEVER_PLAYS, komi=40.5)).is_sure
    assert count_by_playouts(diagram(TO_WHOEVER_PLAYS, komi=0.5)).is_sure


def test_an_unfinished_board_is_counted_as_it_stands_unless_that_is_disputed():
    state = play(GoState(Go(5, 0.5)), "A1 B1 C1 D1 E1 pass pass")
    assert count_by_playouts(state).is_sure
    assert not count_by_playouts(state, claims=[1, -1]).is_sure


def test_stones_that_nobody_surrounds_are_alive():
    count = count_by_playouts(play(GoState(Go(5, 7.5)), "A1 pass E5 pass pass"))
    assert count == (17.5, (), True)
