"""Shogi's moves as English-speaking players write them."""

from collections import Counter

import numpy as np
import pytest

from goleague.selfplay.games.shogi.game import Shogi
from goleague.selfplay.games.shogi.records.western import parse_line, ply_number, western_of
from support import library

cshogi = library("cshogi")
GAME = Shogi()
NAMES = dict(enumerate([*"PLNSBRGK", *(f"+{letter}" for letter in "PLNSBR")], start=1))


def expected_text(board, move):
    """Spell a move from cshogi's list of the legal ones."""
    usi, legal = cshogi.move_to_usi(move), list(board.legal_moves)
    if "*" in usi:
        return usi
    kind, target = board.piece_type(cshogi.move_from(move)), cshogi.move_to(move)
    others = [it for it in legal if cshogi.move_to(it) == target and not cshogi.move_is_drop(it)]
    origins = Counter(
        cshogi.move_from(it) for it in others if board.piece_type(cshogi.move_from(it)) == kind
    )
    ending = usi[4:] or "=" * (origins[cshogi.move_from(move)] == 2)
    way = "x" if board.piece(target) else "-"
    return f"{NAMES[kind]}{usi[:2] * (len(origins) > 1)}{way}{usi[2:4]}{ending}"


@pytest.mark.parametrize("seed", range(4))
def test_random_games_are_spelt_as_cshogi_implies_and_read_back(seed):
    board, generator, moves, texts = cshogi.Board(), np.random.default_rng(seed), [], []
    while len(moves) < 300 and (legal := sorted(board.legal_moves)):
        move = legal[generator.integers(len(legal))]
        texts.append(expected_text(board, move))
        moves.append(GAME.parse_move(cshogi.move_to_usi(move)))
        board.push(move)
    assert western_of(moves) == texts
    assert parse_line(" ".join(texts)) == tuple(moves)


@pytest.mark.parametrize(
    "text",
    [
        "P-7f P-3d Bx2b+ Sx2b B*4e G6a-5b",
        "1. P-7f P-3d 2. Bx2b+! Sx2b 3. B*4e G6a-5b",
        "1.▲P76 2.△P34 3.▲Bx22+ 4.△Sx22 5.▲B'45 6.△G61-52",
        "7g7f, p-3d, B8hx2b+, 3a2b, b*4e, 6a5b",
    ],
)
def test_a_line_is_read_as_people_type_it(text):
    assert GAME.parse_opening(text) == GAME.parse_opening("7g7f 3c3d 8h2b+ 3a2b B*4e 6a5b")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("G-5h", r"1\. G-5h could be the move of the piece on 6i or 4i"),
        ("P-7f P-7f", r"2\. P-7f is illegal"),
        ("P-7f+", "is illegal"),
        ("K*5e", "is illegal"),
        ("+G-5h", "is illegal"),
        ("P-7f Nf3", "'Nf3' is not a move such as P-7f"),
    ],
)
def test_a_bad_move_is_named_with_its_fault(text, cause):
    with pytest.raises(ValueError, match=cause):
        GAME.parse_opening(text)


def test_a_pinned_piece_is_no_rival_and_numbers_follow_the_sfen():
    start = "4k4/4g4/5g3/9/9/9/9/9/K3R4 w - 40"
    move = GAME.read_move(GAME.state_at(start), "G-4b")
    assert (GAME.format_move(move), western_of([move], start)) == ("4c4b", ["G-4b"])
    assert ply_number(1, start) == "41."
