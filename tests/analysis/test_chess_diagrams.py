"""A chess diagram shows what python-chess says is on the board, on a screen and in print."""

from xml.etree import ElementTree

import chess
import chess.pgn
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from goleague.analysis.chess.diagrams import game_diagrams, position_diagram
from goleague.analysis.printing.boards import draw_board
from goleague.analysis.printing.typesetter import Typesetter
from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.game_record import GameRecord
from goleague.selfplay.games.chess.game import Chess
from support import shared

CHESS, SVG = Chess(), "{http://www.w3.org/2000/svg}"


def record(line, start=None):
    return GameRecord.of(CHESS, list(map(CHESS.parse_move, line.split())), start=start)


def placed(diagram, bottom=WHITE):
    """Return each symbol's name with its square."""
    uses = ElementTree.fromstring(diagram.svg).iter(f"{SVG}use")
    found = [(it.get("href")[1:], 8 * (7 - int(it.get("y"))) + int(it.get("x"))) for it in uses]
    return {(name, square if bottom == WHITE else 63 - square) for name, square in found}


@pytest.mark.parametrize("bottom", [WHITE, BLACK])
def test_each_position_has_its_pieces_its_last_move_and_any_check(bottom):
    with shared("chess", "games", "alphazero-stockfish.pgn").open() as file:
        moves = list(chess.pgn.read_game(file).mainline_moves())
    board, checks = chess.Board(), 0
    _, *diagrams = game_diagrams(record(" ".join(move.uci() for move in moves)), bottom)
    for move, diagram in zip(moves, diagrams, strict=True):
        board.push(move)
        expected = {(piece.symbol(), square) for square, piece in board.piece_map().items()}
        expected |= {("moved", move.from_square), ("moved", move.to_square)}
        expected |= {("check", board.king(board.turn))} if board.is_check() else set()
        assert placed(diagram, bottom) == expected
        checks += board.is_check()
    assert checks


def test_two_clicks_play_any_legal_move_and_promote_to_a_queen():
    start = "4k3/1P6/8/8/8/8/8/4K2R w K - 0 1"
    steps = position_diagram(record("", start)).steps
    legal = {
        it.uci() for it in chess.Board(start).legal_moves if it.promotion in (None, chess.QUEEN)
    }
    assert set(map(CHESS.format_move, steps.values())) == legal
    assert CHESS.format_move(steps[(7, 4), (7, 6)]) == "e1g1"


def test_arrows_add_up_promotions_and_keep_their_numbers_apart():
    shares = {"b7b8q": 0.4, "b7b8n": 0.1, "h1f1": 0.3, "e1f1": 0.19, "h1h2": 0.01}
    heat = {CHESS.parse_move(move): share for move, share in shares.items()}
    diagram = position_diagram(record("", "4k3/1P6/8/8/8/8/8/4K2R w K - 0 1"), heat)
    groups = ElementTree.fromstring(diagram.svg).findall(f"{SVG}g")
    places = {text.text: float(disc.get("cx")) for disc, text in groups}
    assert places.keys() == {"50", "30", "19"}
    assert abs(places["30"] - places["19"]) > 0.38


def test_print_has_each_piece_in_its_colour_and_a_dark_square_on_a1():
    figure, diagram = Figure(figsize=(4, 4), dpi=100), position_diagram(record(""))
    draw_board(figure.add_axes((0, 0, 1, 1)), diagram, 4, Typesetter())
    (canvas := FigureCanvasAgg(figure)).draw()
    pixels = np.asarray(canvas.buffer_rgba())[..., :3].mean(axis=2)

    def brightness(x, y):
        column, row = (round(400 * (it - diagram.start) / diagram.width) for it in (x, y))
        return pixels[row, column]

    for column in range(8):
        assert all(brightness(column + 0.04, row + 0.23) < 100 for row in (0, 1))
        assert all(brightness(column, row + 0.34) > 240 for row in (6, 7))
    assert brightness(-0.45, 7.45) < brightness(7.45, 7.45)
