"""Standard algebraic notation, against python-chess."""

import random

import chess
import pytest

from goleague.selfplay.games.chess.game import Chess
from goleague.selfplay.games.chess.records.san import movetext, parse_line, san_of

THREE_QUEENS = "6k1/8/8/8/Q2Q4/8/8/Q3K3 w - - 0 1"
PROMOTION = "1n5k/P7/8/8/8/8/8/K7 w - - 0 1"


def uci(text, start=None):
    return " ".join(map(Chess().format_move, parse_line(text, start)))


@pytest.mark.parametrize("seed", range(30))
def test_random_games_are_written_and_read_as_python_chess_does(seed):
    rng = random.Random(seed)
    board = chess.Board.from_chess960_pos(rng.randrange(960)) if seed % 2 else chess.Board()
    start, sans, longs, ucis = board.fen(), [], [], []
    while len(sans) < 200 and (legal := list(board.legal_moves)):
        move = rng.choice([move for move in legal if board.is_castling(move)] or legal)
        sans.append(board.san(move))
        longs.append(board.lan(move))
        ucis.append(board.uci(move, chess960=True))
        board.push(move)
    moves = parse_line(" ".join(ucis), start)
    assert san_of(moves, start) == sans
    assert parse_line(movetext(moves, start), start) == parse_line(" ".join(longs), start) == moves


@pytest.mark.parametrize(
    ("text", "start", "moves"),
    [
        ("1.e4 c5 2.nf3", None, "e2e4 c7c5 g1f3"),
        ("e2e4, e7e5; ♘f3!? {good} $1 1-0", None, "e2e4 e7e5 g1f3"),
        ("e4 a6 e5 d5 exd6 e.p. Qd8xd6", None, "e2e4 a7a6 e4e5 d7d5 e5d6 d8d6"),
        ("Qa4d1", THREE_QUEENS, "a4d1"),
        *((word, PROMOTION, "a7b8b") for word in ("axb8=B", "ab8B", "a7b8b", "a7xb8(B)", "axb8♗")),
    ],
)
def test_a_line_may_be_typed_in_many_ways(text, start, moves):
    assert uci(text, start) == moves


@pytest.mark.parametrize(
    ("text", "start", "cause"),
    [
        ("e4 e4", None, r"1\.\.\. e4 is illegal"),
        ("e4 d5 d5", None, "illegal"),
        ("?f3", None, "not a move"),
        ("Sf3", None, "not a move"),
        ("\N{CYRILLIC CAPITAL LETTER KA}f3", None, "not a move"),
        ("Qad1", THREE_QUEENS, "more than one piece"),
        ("a8", PROMOTION, "illegal"),
        ("O-O", None, "illegal"),
    ],
)
def test_a_bad_move_is_named(text, start, cause):
    with pytest.raises(ValueError, match=cause):
        parse_line(text, start)


def test_numbers_go_on_from_the_start():
    start = "4k3/8/8/8/8/8/4P3/4K3 b - - 0 34"
    moves = parse_line("Kd7 e4 Ke6", start)
    assert movetext(moves, start) == "34... Kd7 35. e4 Ke6"
    assert movetext(moves, start, first=2) == "35... Ke6"
    with pytest.raises(ValueError, match="illegal"):
        san_of(moves)
