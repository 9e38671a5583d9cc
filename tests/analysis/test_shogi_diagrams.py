"""A shogi diagram shows what python-shogi says is on the board and in hand, and needs no font."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from goleague.analysis.printing.boards import draw_board
from goleague.analysis.printing.typesetter import Typesetter
from goleague.analysis.shogi.diagrams import game_diagrams, position_diagram
from goleague.analysis.shogi.pieces import TURNED
from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.game_record import GameRecord
from goleague.selfplay.games.shogi.game import Shogi
from support import library, shared

cshogi, shogi = library("cshogi"), library("shogi")
SHOGI = Shogi()
PROMOTIONS = "4k4/P8/9/1S7/9/9/9/9/4K4 b G2Pr 1"


def record(line, start=None):
    return GameRecord.of(SHOGI, list(map(SHOGI.parse_move, line.split())), start=start)


def read(diagram, bottom):
    """Return each symbol's name with its square, and the count of each symbol in a hand."""
    squares, hands = set(), {}
    for shape in map(ElementTree.fromstring, diagram.shapes):
        for use in shape.iter("use"):
            name, x, y = use.get("href")[1:], float(use.get("x")), float(use.get("y"))
            if 0 <= x <= 8:
                squares.add((name, 9 * y + x if bottom == BLACK else 80 - 9 * y - x))
            else:
                assert (x < 0) == name.endswith(TURNED)
                hands[name] = int(shape.findtext("text", "1"))
    return squares, hands


def printed(diagram, inches):
    figure = Figure(figsize=(inches, inches / diagram.aspect), dpi=1000 / inches)
    draw_board(axes := figure.add_axes((0, 0, 1, 1)), diagram, inches, Typesetter())
    (canvas := FigureCanvasAgg(figure)).draw()
    return np.asarray(canvas.buffer_rgba())[..., :3].astype(int), axes


@pytest.mark.parametrize("bottom", [BLACK, WHITE])
def test_each_position_has_its_pieces_its_hands_its_last_move_and_any_check(bottom):
    def symbol(piece):
        return piece.symbol() + TURNED * ((piece.color == shogi.BLACK) != (bottom == BLACK))

    games = json.loads(shared("shogi", "awkward", "expected.json").read_text("utf-8"))
    game = games["jkf-20081220kyoochi.kif"]
    board, checks = shogi.Board(game["start"]), 0
    _, *diagrams = game_diagrams(record(game["moves"], game["start"]), bottom)
    for text, diagram in zip(game["moves"].split(), diagrams, strict=True):
        move = board.push_usi(text)
        squares = {(symbol(board.piece_at(it)), it) for it in range(81) if board.piece_at(it)}
        squares |= {("moved", it) for it in (move.from_square, move.to_square) if it is not None}
        squares |= {("check", board.king_squares[board.turn])} if board.is_check() else set()
        hands = {
            symbol(shogi.Piece(kind, colour)): count
            for colour, hand in enumerate(board.pieces_in_hand)
            for kind, count in hand.items()
        }
        assert read(diagram, bottom) == (squares, hands)
        checks += board.is_check()
    assert checks


def test_clicks_reach_every_legal_move_and_only_a_free_promotion_is_a_choice():
    diagram = position_diagram(record("", PROMOTIONS))
    moves = {*diagram.steps.values()}.union(*(it.values() for it in diagram.choices.values()))
    legal = set(map(cshogi.move_to_usi, cshogi.Board(PROMOTIONS).legal_moves))
    assert set(map(SHOGI.format_move, moves)) == legal
    assert SHOGI.format_move(diagram.steps[(1, 0), (0, 0)]) == "9b9a+"
    assert len(diagram.choices) == 3
    choice = diagram.choices[(3, 1), (2, 1)]
    assert {it: SHOGI.format_move(move) for it, move in choice.items()} == {
        "+S": "8d8c+",
        "S": "8d8c",
    }


def test_a_drop_has_an_arrow_from_the_hand_and_a_promotion_shares_one():
    shares = {"G*5b": 0.45, "8d8c+": 0.3, "8d8c": 0.25}
    heat = {SHOGI.parse_move(move): share for move, share in shares.items()}
    diagram = position_diagram(record("", PROMOTIONS), heat)
    drop, _, *labels = map(ElementTree.fromstring, diagram.shapes[-4:])
    assert [label.findtext("text") for label in labels] == ["45", "55"]
    assert float(drop.get("d")[1:].split()[0]) > 9


def test_kanji_need_no_font_and_letters_stand_in_on_a_tiny_board():
    diagram = position_diagram(record("7g7f 3c3d 8h2b+"))
    assert diagram.svg.isascii()
    large, tiny = ({it.get_text() for it in printed(diagram, size)[1].texts} for size in (3, 0.8))
    assert large == set("123456789abcdefghi")
    assert tiny - large == {*"PLNSGKBR", "+B"}


def test_print_turns_gotes_pieces_and_draws_promoted_ones_in_red():
    diagram = position_diagram(record("", "4k4/9/9/9/1+r1+R1b1B1/9/9/9/4K4 b - 1"))
    pixels, _ = printed(diagram, 4)
    scale = 1000 / diagram.width

    def ink(column):
        x, y = round(scale * (column - diagram.start)), round(scale * (4 - diagram.top))
        square = pixels[y - 32 : y + 32, x - 26 : x + 26]
        is_ink = square[..., 1] < 70
        return is_ink, np.median(square[is_ink][:, 0]) > 150

    for gote, sente, is_promoted in ((1, 3, True), (5, 7, False)):
        (turned, is_red), (upright, also_red) = ink(gote), ink(sente)
        assert is_red == also_red == is_promoted
        assert (turned[::-1, ::-1] == upright).mean() > 0.85 > (turned == upright).mean()
