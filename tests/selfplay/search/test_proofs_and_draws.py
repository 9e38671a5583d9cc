"""Proven mates, draws and clocks, in chess, with evaluators that know nothing."""

import chess
import numpy as np
import pytest

from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.scores import pawns_of, win_of
from goleague.selfplay.games.chess.game import Chess
from goleague.selfplay.search import pv
from goleague.selfplay.search.buffers import SIDE
from goleague.selfplay.search.params import SearchParams
from goleague.selfplay.search.position_search import search_positions
from goleague.selfplay.search.time_control import press_clock, seconds_for_move
from support.searches import Games

GAME = Chess()
MATE_IN_TWO = "k7/8/2K5/8/8/8/8/7R w - - 0 1"


class Even:
    """Gives every move the same logit, and every position an even value and one chance to draw."""

    def __init__(self, draw=0.0):
        self.draw = np.float32(draw)

    def encode(self, positions, symmetry):
        return (positions,)

    def __call__(self, inputs, game):
        zeros = np.zeros(len(inputs[0]), np.float32)
        return np.zeros((len(zeros), game.policy_size), np.float32), zeros, zeros, zeros + self.draw


def play(fen, search, count=1, draw=0.0, plies=np.inf, **buffers):
    games = Games(search, Even(draw), count, GAME.state_at(fen), game=GAME, **buffers)
    return games.until(plies)


def mates_within(board, plies):
    """Return by brute force whether the side to move mates within an odd number of plies."""

    def after(move, question):
        board.push(move)
        answer = question()
        board.pop()
        return answer

    def is_lost():
        if plies == 1 or board.is_game_over():
            return board.is_checkmate()
        return all(after(m, lambda: mates_within(board, plies - 2)) for m in [*board.legal_moves])

    return any(after(move, is_lost) for move in [*board.legal_moves])


@pytest.mark.parametrize("focus", [0, 2.5])
def test_a_proven_mate_is_played_out_whatever_the_temperature(focus):
    search = SearchParams(3000, focus=focus, temperature=10, final_temperature=10, resign=0)
    games = play(MATE_IN_TWO, search, count=4, policies=3)
    for row, slot in enumerate(games.slots):
        assert GAME.ending(slot["position"]) == "checkmate"
        assert slot["notes"]["mate"][:3].tolist() == [3, -2, 1]
        assert slot["notes"]["win"][:3].tolist() == [1, 0, 1]
        assert games.buffers.policies[row, 0].max() == games.buffers.policies[row, 0].sum() == 1


def test_proofs_are_true_and_no_mate_in_one_is_missed():
    states = [GAME.random_state(plies, seed) for seed in range(60) for plies in (60, 140, 512)]
    states += [GAME.state_at(MATE_IN_TWO), GAME.state_at(MATE_IN_TWO.replace("7R", "7Q"))]
    positions, proven = np.array([state.position for state in states]), set()
    trees = search_positions(GAME, positions, Even(), SearchParams(1500, fpu=0), batch=32)
    for state, (_, root) in zip(states, trees, strict=True):
        board, plies = chess.Board(state.fen), pv.mate_in(root)
        assert (plies == 1) == mates_within(board, 1)
        assert plies != 3 or mates_within(board, 3)
        proven.add(plies)
    assert {0, 1, 3} <= proven


def test_a_move_that_is_proven_to_lose_is_never_chosen():
    """One of the two moves allows a mate at once, and the temperature would pick any."""
    search = SearchParams(400, cpuct=10, temperature=10, final_temperature=10, trust=0)
    games = play("8/8/8/8/8/1k6/7r/1K6 w - - 0 1", search, count=20, plies=1)
    assert {GAME.format_move(moves[0]) for moves in games.moves} == {"b1c1"}


@pytest.mark.parametrize("fen", ["7k/8/8/8/8/8/P7/K6q w - - 0 1", "k6Q/p7/8/8/8/8/8/7K b - - 0 1"])
def test_notes_hold_the_chance_of_a_draw_only_if_it_is_predicted(fen):
    search = SearchParams(8, contempt=0.5)
    with_head, without = (play(fen, search, draw=d, plies=1).slots["notes"][0, 0] for d in (0.4, 0))
    assert (with_head["draw"], with_head["win"]) == pytest.approx((0.4, 0.5), abs=1e-4)
    assert np.isnan([without["draw"], without["lead"]]).all()


@pytest.mark.parametrize(
    ("fen", "capture"),
    [("7k/8/8/8/8/8/1p6/K7 w - - 0 1", "a1b2"), ("k7/1P6/8/8/8/8/8/7K b - - 0 1", "a8b7")],
)
def test_contempt_decides_whether_to_take_a_draw(fen, capture):
    def takes(contempt):
        search = SearchParams(12, contempt=contempt, score=0, temperature=0, final_temperature=0)
        return GAME.format_move(play(fen, search, plies=1).moves[0][0]) == capture

    assert (takes(-0.5), takes(0.5)) == (True, False)


def test_a_tree_is_reported_without_its_players_contempt():
    positions = np.array([GAME.new_state().position])
    ((nodes, root),) = search_positions(
        GAME, positions, Even(0.4), SearchParams(9, contempt=0.5), 1
    )
    child = pv.ranked_children(nodes, root)[0]
    assert [pv.win_and_lead(child)[0], pv.win_and_lead(child, 0.5)[0]] == pytest.approx([0.6, 0.5])


def clocked(**fields):
    player = np.zeros(1, SIDE).view(np.recarray)[0]
    for name, value in {"seconds": np.inf, "time_left": fields["clock"], **fields}.items():
        player[name] = value
    return player


@pytest.mark.parametrize(("increment", "period"), [(0, 0), (0.1, 0), (30, 0), (0, 40), (0, 1)])
def test_a_clock_never_runs_out_and_is_put_to_use(increment, period):
    player, used = clocked(clock=10, increment=increment, clock_moves=period), 0
    for _ in range(80):
        player.move_seconds = seconds = seconds_for_move(player, 20)
        assert 0 < seconds < player.time_left
        used += seconds
        press_clock(player)
    given = 10 + 80 * increment + (10 * (80 // period) if period else 0)
    assert player.time_left == pytest.approx(given - used)
    assert used > 0.6 * given


def test_a_move_gets_a_twentieth_of_the_clock_unless_it_is_forced():
    assert [seconds_for_move(clocked(clock=10), moves) for moves in (20, 1)] == [0.5, 0]
    with pytest.raises(LeagueError, match="needs a clock"):
        SearchParams(increment=1)


def test_scores_in_pawns_and_expected_scores_convert_both_ways():
    assert win_of([0, 4, -1000]) == pytest.approx([0.5, 10 / 11, 0])
    assert pawns_of(win_of([-3, 0.13, 50])) == pytest.approx([-3, 0.13, 16], abs=1e-3)
