import numpy as np
import pytest
import torch
from sgfmill import boards

from goleague.selfplay import AlphaGoZeroNet
from goleague.selfplay.games.go.features.alphago import AlphaGoEncoder
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.coords import symmetries
from goleague.selfplay.games.go.rules.state import GoState, legal_mask
from goleague.selfplay.networks import autotune
from goleague.selfplay.networks.inference import KERNELS, Backend
from support.boards import diagram, vertices, wander


def planes_of(state, symmetry=0):
    return AlphaGoEncoder()(np.array([state.position]), np.array([symmetry], np.uint8))[0][0]


def chain_at(board, point):
    """Return how many stones and liberties the chain on a point has."""
    stones, liberties, pending = set(), set(), [point]
    while pending:
        row, column = at = pending.pop()
        if at in board.board_points and at not in stones:
            if board.get(*at) is None:
                liberties.add(at)
            elif board.get(*at) == board.get(*point):
                stones.add(at)
                pending += [
                    (row + 1, column),
                    (row - 1, column),
                    (row, column + 1),
                    (row, column - 1),
                ]
    return len(stones), len(liberties)


def expected(state, board):
    """Return the 44 planes before the ladders, computed from sgfmill's board."""
    size, mover = state.rules.size, ".bw"[state.to_play]
    planes, legal = np.zeros((44, size, size), np.uint8), legal_mask(state.position)
    for move in range(size * size):
        point = divmod(move, size)
        stone = board.get(*point)
        ones = [3, 2 if stone is None else int(stone != mover)]
        if stone:
            ones += [
                4 + min(state.moves[::-1].index(move), 7),
                11 + min(chain_at(board, point)[1], 8),
            ]
        elif legal[move]:
            (after := board.copy()).play(*point, mover)
            taken = len(board.list_occupied_points()) + 1 - len(after.list_occupied_points())
            stones, liberties = chain_at(after, point)
            ones += [20 + min(taken, 7), 35 + min(liberties, 8)]
            ones += [27 + min(stones, 8)] * (liberties == 1)
        planes[ones, *point] = 1
    return planes


@pytest.mark.parametrize("size", [5, 7])
def test_counts_match_sgfmills_in_random_games(size):
    board, seen = boards.Board(size), np.zeros(49, bool)
    for state in wander(Go(size, 0.5), seed=size):
        if state.moves[-1] < size * size:
            board.play(*divmod(state.moves[-1], size), ".wb"[state.to_play])
        planes = planes_of(state)
        np.testing.assert_array_equal(planes[:44], expected(state, board))
        assert (planes[48] == (state.to_play == 1)).all()
        seen |= planes.any(axis=(1, 2))
    assert seen.sum() > 40
    assert not seen[47]


LADDER = """
    . . . . . . .
    . . X . . . .
    . X O {} . . .
    . X . . . . .
    . . . . . . .
    . . . . . . .
    . . . . . . .
"""


def test_a_ladder_that_works_and_one_that_is_broken():
    before, in_atari = LADDER.format("."), LADDER.format("X")
    assert vertices(planes_of(diagram(before))[44]) == {"D5"}
    assert not planes_of(diagram(in_atari, "O"))[45].any()
    breaker = (". . . . . . .\n    . . . . . . .\n", ". . . . . . .\n    . O O O O O .\n")
    assert not planes_of(diagram(before.replace(*breaker)))[44].any()
    assert vertices(planes_of(diagram(in_atari.replace(*breaker), "O"))[45]) == {"C4"}


def test_eyes_and_suicides_are_not_sensible():
    state = diagram(". X . O .\nX X . O O\n. . . . .\n. . . . .\n. . . . .")
    planes = planes_of(state)
    assert vertices(planes[2]) - vertices(planes[46]) == {"A5", "E5"}


def test_a_symmetry_turns_the_planes():
    state = next(state for state in wander(Go(9, 7), seed=1) if len(state.moves) == 50)
    for symmetry, image in enumerate(symmetries(9)):
        turned = GoState(state.rules)
        turned.replay(image[state.moves])
        np.testing.assert_array_equal(planes_of(state, symmetry), planes_of(turned))


def test_the_policy_gets_48_planes_and_the_value_49():
    network = AlphaGoZeroNet(5, 1, 8, architecture="sep-conv", inputs="alphago").eval()
    assert [tower.stem.conv.in_channels for tower in network.trunk] == [48, 49]
    inputs, cpu = (planes_of(GoState(Go(5, 0)))[None],), torch.device("cpu")
    for method in KERNELS:
        assert autotune.agree(
            Backend(network, cpu, method, Go(5, 7))(inputs, Go(5, 7)),
            Backend(network, cpu)(inputs, Go(5, 7)),
        )
