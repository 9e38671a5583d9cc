"""The rules of chess, against published counts and against python-chess."""

import json
import random

import chess
import numpy as np
import pytest

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.games.chess.game import Chess
from goleague.selfplay.games.chess.rules.fen import chess960_fen, is_chess960
from goleague.selfplay.games.chess.rules.notation import START_FEN, format_uci, parse_uci
from goleague.selfplay.games.chess.rules.perft import perft
from goleague.selfplay.games.chess.rules.policy import move_index, policy_targets, seen_by
from goleague.selfplay.games.chess.rules.state import positions_along
from support import shared

GAME = Chess()
ENDINGS = {"fifty": "fifty moves", "insufficient": "insufficient material", None: "unknown"}


def reference(name):
    return json.loads(shared("chess", name).read_text())


def after(moves, fen=None):
    state = GAME.state_at(fen)
    for text in moves.split():
        state.play(state.read_move(text))
    return state


def ending_of(board):
    rules = {
        "checkmate": board.is_checkmate(),
        "stalemate": board.is_stalemate(),
        "insufficient material": board.is_insufficient_material(),
        "repetition": board.is_repetition(3),
        "fifty moves": board.halfmove_clock >= 100,
        "move cap": len(board.move_stack) >= 512,
    }
    return next((name for name, applies in rules.items() if applies), "unknown")


@pytest.mark.parametrize("kind", ["standard", "chess960"])
def test_every_perft_count_is_exact(kind):
    for case in reference("perft.json")[kind]:
        counts = [perft(case["fen"], depth + 1) for depth in range(len(case["nodes"]))]
        assert counts == case["nodes"], case["fen"]


def test_every_ending_is_exact():
    for case in reference("endings.json")["cases"]:
        state = after(case["moves"], case["fen"])
        result = "*"
        if state.is_over:
            whites = state.outcome()[0] * (1 if state.to_play == WHITE else -1)
            result = {1: "1-0", 0: "1/2-1/2", -1: "0-1"}[whites]
        found = result, state.board["occurrences"], state.board["quiet_plies"]
        assert found == (case["result"], case["occurrences"], case["quiet_plies"]), case["name"]
        assert GAME.ending(state.position) == ENDINGS.get(case["ending"], case["ending"])


@pytest.mark.parametrize("is_960", [False, True])
def test_random_games_agree_with_python_chess_move_by_move(is_960):
    generator, endings, castlings = random.Random(1), set(), 0
    for _ in range(25):
        fen = chess960_fen(generator.randrange(960)) if is_960 else START_FEN
        state, board = GAME.state_at(fen), chess.Board(fen, chess960=is_960)
        while not state.is_over:
            ours = [state.onto_rook(m) if is_960 else m for m in state.legal_moves().tolist()]
            theirs = sorted(board.legal_moves, key=str)
            assert sorted(map(format_uci, ours)) == list(map(str, theirs))
            rare = [m for m in theirs if board.is_castling(m) or board.is_en_passant(m)]
            calm = [m for m in theirs if board.piece_type_at(m.from_square) < chess.ROOK]
            move = generator.choice(rare or (board.ply() < 40 and calm) or theirs)
            castlings += board.is_castling(move)
            state.play(state.read_move(move.uci()))
            board.push(move)
            assert (state.fen, state.is_check) == (board.fen(en_passant="fen"), board.is_check())
            assert GAME.ending(state.position) == ending_of(board)
        endings.add(ending_of(board))
    assert castlings > 10
    assert len(endings) >= 3


def test_the_960_starts_have_their_usual_numbers():
    book = GAME.named_book("chess960")
    assert book == [chess.Board.from_chess960_pos(number).fen() for number in range(960)]
    assert GAME.normal_start(book[518]) is None
    assert [is_chess960(GAME.state_at(book[n]).board) for n in (0, 518)] == [True, False]


def test_a_start_has_one_form_however_it_is_written():
    inner_rook = "rk2r2r/8/8/8/8/8/8/RK2R2R b Ea - 0 1"
    assert GAME.normal_start(inner_rook) == inner_rook.replace("Ea", "Eq")
    assert (
        GAME.normal_start(f" {START_FEN.replace('KQkq', 'HAha').removesuffix('0 1')}\r\n") is None
    )


@pytest.mark.parametrize(
    ("fen", "cause"),
    [
        ("", "4 to 6 fields"),
        ("8/8/8/8 w - -", "8 ranks"),
        ("k7/8/8/8/8/8/8/K7[Q] w - -", "not a piece"),
        ("k7/8/8/8/8/8/8/K7 x - -", "side to move"),
        ("k7/8/8/8/8/8/8/8 w - -", "White has 0 kings"),
        ("k6P/8/8/8/8/8/8/K7 w - -", "pawn is on"),
        ("k7/8/8/8/8/8/8/RK6 w - -", "just moved is in check"),
        ("k7/8/8/8/8/8/8/K7 w K -", "right to castle 'K'"),
        ("k7/8/8/8/8/8/8/K5RR w GH -", "two rooks"),
        ("k7/8/8/8/8/8/8/K7 w - e6", "en passant"),
        ("k7/8/8/8/8/8/8/K7 w - - -1 1", "numbers"),
        ("k7/8/8/8/8/8/1QQQQQ2/K1QQQQQ1 b - -", "more pieces"),
    ],
)
def test_a_bad_fen_is_refused_with_its_cause(fen, cause):
    with pytest.raises(ValueError, match=cause):
        GAME.normal_start(fen)


def test_a_record_may_go_on_after_a_draw_and_beyond_the_move_cap():
    moves = np.array(list(map(parse_uci, ["g1f3", "g8f6", "f3g1", "f6g8"])) * 200)
    assert positions_along(START_FEN, moves)["move_count"].tolist() == list(range(801))
    with pytest.raises(ValueError, match="g1f3 is illegal"):
        positions_along(START_FEN, moves[[0, 1, 0]])


def test_the_policy_is_seen_from_the_movers_side():
    def index(text, colour=WHITE):
        return divmod(move_index(parse_uci(text), colour), 64)

    assert index("e2e4") == index("e7e5", BLACK) == (1, 12)
    assert [index(text)[0] for text in ("g1f3", "e1g1", "a7a8q", "a7b8n", "b7a8r")] == [
        *(63, 15, 0, 70, 66)
    ]
    positions = np.array([GAME.random_state(plies, seed=plies).position for plies in range(200)])
    legal = GAME.legal_moves(positions)
    for row, column in zip(*np.nonzero(legal.is_move), strict=True):
        target = seen_by(positions["to_play"][row], int(legal.moves[row, column]) >> 3 & 63)
        assert policy_targets()[legal.indices[row, column]] == target


def test_the_random_player_gives_each_legal_move_the_same_chance():
    state = GAME.state_at("1r2k3/P7/8/8/8/8/8/4K2R w K - 0 1")
    moves, counts = np.unique([state.random_move() for _ in range(9200)], return_counts=True)
    assert moves.tolist() == state.legal_moves().tolist()
    assert counts == pytest.approx(9200 / 23, rel=0.2)
