"""The rules of shogi, against published counts and against cshogi."""

import json
import random
from collections import Counter

import numpy as np
import pytest

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.jit import kernel
from goleague.selfplay.games.shogi.game import Shogi
from goleague.selfplay.games.shogi.rules.handicaps import HANDICAPS
from goleague.selfplay.games.shogi.rules.moves import is_legal
from goleague.selfplay.games.shogi.rules.notation import START_SFEN, format_usi, parse_usi
from goleague.selfplay.games.shogi.rules.perft import perft
from goleague.selfplay.games.shogi.rules.policy import move_index, policy_targets, seen_by
from goleague.selfplay.games.shogi.rules.state import positions_along
from support import library, shared

cshogi = library("cshogi")
GAME = Shogi()
ENDINGS = {"checkmate": "no legal move", "unknown": None}
SIDES = {BLACK: "sente", WHITE: "gote"}


def reference(name):
    return json.loads(shared("shogi", name).read_text())


def after(moves, sfen=None):
    state = GAME.state_at(sfen)
    state.replay(np.array(GAME.parse_opening(moves)))
    return state


def winner_of(state):
    if not state.is_over:
        return "*"
    value, _ = state.outcome()
    return SIDES[state.to_play if value > 0 else BLACK + WHITE - state.to_play] if value else "draw"


@kernel
def mark_legal(board, flags):
    for move in range(len(flags)):
        flags[move] = is_legal(board, move)


def test_every_published_count_is_exact():
    for case in reference("perft.json")["positions"]:
        counts = [perft(case["sfen"], depth) for depth in range(1, len(case["nodes"]) + 1)]
        assert counts == case["nodes"], case["name"]


def test_every_published_ending_is_exact():
    for case in reference("endings.json")["cases"]:
        state = after(case["moves"], case["sfen"])
        ending = GAME.ending(state.position)
        found = {
            "occurrences": state.board["occurrences"],
            "legal_moves": len(state.legal_moves()),
            "ending": ENDINGS.get(ending, ending),
            "winner": winner_of(state),
        }
        assert found == {key: case[key] for key in found}, case["name"]


def test_a_side_that_can_declare_has_won():
    for case in reference("endings.json")["declarations"]:
        state = GAME.state_at(case["sfen"])
        assert state.can_declare == state.is_over == case["can_declare"], case["name"]
        assert winner_of(state) == (SIDES[state.to_play] if case["can_declare"] else "*")


@pytest.mark.parametrize("seed", range(12))
def test_random_games_agree_with_cshogi_move_by_move(seed):
    generator = random.Random(seed)
    start = generator.choice(list(HANDICAPS.values())) if seed % 3 == 2 else START_SFEN
    state, board = GAME.state_at(start), cshogi.Board(start)
    seen, flags = Counter(), np.zeros(2**16, bool)
    while True:
        moves = state.legal_moves().tolist()
        seen[key := board.sfen().rpartition(" ")[0]] += 1
        assert sorted(map(format_usi, moves)) == sorted(map(cshogi.move_to_usi, board.legal_moves))
        mark_legal(state.board, flags)
        assert np.flatnonzero(flags).tolist() == moves
        assert (state.sfen, state.is_check) == (board.sfen(), board.is_check())
        assert (state.can_declare, state.board["occurrences"]) == (board.is_nyugyoku(), seen[key])
        assert GAME.state_at(state.sfen).board["key"] == state.board["key"]
        if state.is_over:
            break
        state.play(move := generator.choice(moves))
        board.push_usi(format_usi(move))
    assert not moves or len(state.moves) == 512 or state.can_declare


def test_each_legal_move_has_a_logit_of_its_own_that_ends_on_its_target():
    busiest = GAME.state_at(reference("perft.json")["positions"][2]["sfen"])
    for state in [busiest, *(GAME.random_state(40 + seed, seed) for seed in range(30))]:
        moves = state.legal_moves().tolist()
        logits = [move_index(move, state.to_play) for move in moves]
        assert len(set(logits)) == len(moves) and max(logits) < GAME.policy_size == 11_259
        targets = [seen_by(state.to_play, move >> 1 & 127) for move in moves]
        assert policy_targets()[logits].tolist() == targets


@pytest.mark.parametrize(
    ("sentes", "gotes", "plane", "square"),
    [
        ("7g7f", "3c3d", 0, 56),
        ("2h5h", "8b5b", 50, 70),
        ("8h2b+", "2b8h+", 66 + 13, 64),
        ("8i7g", "2a3c", 65, 73),
        ("G*5b", "G*5h", 138, 13),
    ],
)
def test_the_policy_is_seen_from_the_movers_side(sentes, gotes, plane, square):
    assert move_index(parse_usi(sentes), BLACK) == plane * 81 + square
    assert move_index(parse_usi(gotes), WHITE) == plane * 81 + square


def test_the_random_player_favours_no_move():
    state = GAME.state_at("4k4/9/9/4P4/9/9/9/9/4K4 b - 1")
    counts = Counter(state.random_move() for _ in range(2100))
    assert sorted(counts) == state.legal_moves().tolist() and len(counts) == 7
    assert min(counts.values()) > 240 and max(counts.values()) < 360


def test_a_game_is_drawn_at_the_move_cap_but_a_record_may_be_longer():
    states = (GAME.random_state(512, seed) for seed in range(100))
    longest = next(state for state in states if len(state.moves) == 511)
    longest.play(longest.random_move())
    assert (GAME.ending(longest.position), winner_of(longest)) == ("move cap", "draw")
    moves = np.array(GAME.parse_opening("2h3h 8b7b 3h2h 7b8b " * 150))
    assert positions_along(START_SFEN, moves)["move_count"].tolist() == list(range(601))


def test_material_counts_promotions_and_hands():
    positions = np.array([after("7g7f 3c3d 8h2b+").position, GAME.new_state().position])
    assert GAME.material(positions).tolist() == [-(8 + 8 + 2), 0]


def test_gote_moves_first_in_a_handicap_game():
    (sfen,) = GAME.named_book("two-piece")
    assert sfen == "lnsgkgsnl/9/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL w - 1"
    assert {GAME.first_mover(GAME.normal_start(sfen)) for sfen in HANDICAPS.values()} == {WHITE}


@pytest.mark.parametrize("text", ["startpos", f" sfen {START_SFEN}\n", START_SFEN[:-2]])
def test_the_usual_start_has_no_text_however_it_is_written(text):
    assert GAME.normal_start(text) is None


@pytest.mark.parametrize(
    ("sfen", "reason"),
    [
        ("4k4/9/4K4 b - 1", "9 ranks, not 3"),
        ("4k5/9/9/9/9/9/9/9/4K4 b - 1", "rank a must have 9 squares"),
        ("4k4/9/9/4+G4/9/9/9/9/4K4 b - 1", "'\\+G' on rank d is no piece"),
        ("4k4/9/9/9/9/9/9/9/4K4 x - 1", "must be b or w"),
        ("4k4/9/9/9/9/9/9/9/4K4 b K 1", "the hands must be"),
        ("4k4/9/9/9/9/9/9/9/4K4 b 2Rr 1", "3 rooks, and a set has 2"),
        ("4k4/9/9/9/9/9/9/9/3KK4 b - 1", "sente has more than one king"),
        ("9/9/9/9/9/9/9/9/9 b - 1", "neither side has a king"),
        ("4k4/N8/9/9/9/9/9/9/4K4 b - 1", "on 9b could never move"),
        ("4k4/p8/p8/9/9/9/9/9/4K4 b - 1", "gote has two pawns on file 9"),
        ("4k4/4G4/9/9/9/9/9/9/4K4 b - 1", "gote is in check, but is not to move"),
        ("rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1", "an SFEN has the board"),
    ],
)
def test_a_bad_sfen_is_refused_with_its_reason(sfen, reason):
    with pytest.raises(ValueError, match=reason):
        GAME.state_at(sfen)
