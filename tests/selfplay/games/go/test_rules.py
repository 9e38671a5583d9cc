import numpy as np
import pytest

from goleague.selfplay import LeagueError
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.coords import fingerprint, from_vertex, symmetries, to_vertex
from goleague.selfplay.games.go.rules.ruleset import KO_RULES
from goleague.selfplay.games.go.rules.state import GoState, legal_mask
from support.boards import diagram, is_legal, play, wander

KO = """
. X O . .
X O . O .
. X O . .
. . . . .
. . . . .
"""
CORNER = """
X . O . .
O O O . .
. . . . .
. . . X X
. . X X .
"""


@pytest.mark.parametrize("ko", KO_RULES)
def test_a_ko_may_be_retaken_only_after_a_threat(ko):
    state = play(diagram(KO, ko=ko), "C4")
    assert state.stones[1, 1] == 0
    assert not is_legal(state, "B4")
    assert is_legal(play(state, "E1 A1"), "B4")


@pytest.mark.parametrize(("ko", "legal"), [("positional", False), ("situational", True)])
def test_only_positional_superko_bars_a_board_with_the_other_side_to_play(ko, legal):
    state = diagram(". . O . .\nO O O . .\n. . . . .\n. . . . .\n. . . . .", ko=ko, suicide=True)
    play(state, "A5 pass")  # Suicide would bring back the first board, with White to play.
    assert is_legal(state, "B5") == legal


def test_suicide_of_a_chain_is_an_option_and_of_one_stone_is_not():
    assert not is_legal(diagram(CORNER), "B5")
    state = play(diagram(CORNER, suicide=True), "B5")
    assert state.stones[0, :2].tolist() == [0, 0]
    assert not is_legal(state, "E1")


def test_two_passes_end_the_game():
    state = play(GoState(Go(9, 6.5)), "E6 pass")
    assert not state.is_over
    assert play(state, "pass").is_over
    assert state.margin() == 74.5


def test_under_simple_ko_a_second_pass_on_one_board_ends_the_game():
    state = diagram(
        ". . O . .\nO O O . .\n. . . . .\n. . . . .\n. . . . .", "O", ko="simple", suicide=True
    )
    play(state, "pass A5 pass B5")
    assert not state.is_over
    assert play(state, "pass").is_over


def test_stones_in_pass_alive_territory_are_dead_and_others_are_not():
    alive = "O . X . X\nX X X X X\n. . . . .\nO O O O O\n. O . O ."
    assert diagram(alive).margin() == 10 - 10
    one_eye = alive.replace("O . X . X", "O . X X X")
    assert diagram(one_eye).margin() == 8 - 11


def test_an_illegal_move_changes_nothing():
    state = play(GoState(Go(5, 0)), "C3")
    with pytest.raises(ValueError, match="C3 is illegal"):
        play(state, "C3")
    assert state.moves == [12]


@pytest.mark.parametrize("symmetry", range(8))
def test_a_turned_game_is_the_same_game(symmetry):
    game, image = Go(7, 0.5), symmetries(7)[symmetry]
    turned = GoState(game)
    for state in wander(game, seed=symmetry):
        turned.play(int(image[state.moves[-1]]))
        assert (legal_mask(turned.position)[image] == legal_mask(state.position)).all()
    assert turned.margin() == state.margin()
    assert fingerprint(np.array(turned.moves), 7) == fingerprint(np.array(state.moves), 7)
    assert fingerprint(np.array(state.moves[1:]), 7) != fingerprint(np.array(state.moves), 7)


def test_the_eight_symmetries_differ():
    images = {to_vertex(int(move), 9) for move in symmetries(9)[:, from_vertex("B9", 9)]}
    assert images == {"B9", "B1", "H9", "H1", "A8", "A2", "J8", "J2"}


@pytest.mark.parametrize("vertex", ["I1", "K1", "A0", "A10", "", "A", "A1 ", "resign", "A¹"])
def test_vertices_off_the_board_are_refused(vertex):
    with pytest.raises(ValueError, match="not a point"):
        from_vertex(vertex, 9)


@pytest.mark.parametrize(
    "arguments", [(4, 7), (20, 7), (9, 7.25), (9, float("nan")), (9, 1e9), (9, 7, "japanese")]
)
def test_rules_out_of_range_are_refused(arguments):
    with pytest.raises(LeagueError, match="must be"):
        Go(*arguments)
