"""Notable games, style, `review`, `ask` and `accuracy` in shogi."""

from pathlib import Path

import numpy as np
import pytest

from goleague import league
from goleague.selfplay import LeagueError
from goleague.selfplay.games.shogi.rules.handicaps import HANDICAPS
from support import library
from support.records import command, command_json
from support.shogi_studies import championship, csa, game, untrained_network

KIF = library("cshogi.KIF")
cshogi = library("cshogi")
GOLD_IN_HAND = "4k4/9/4P4/9/9/9/9/9/4K4 b G 21"
NEARLY_DECLARES = "RBGG1GGBR/SS5SS/9/4K4/9/9/9/9/4k4 b 4n4l18p 1"
SHUFFLE = "R-3h R-7b R-2h R-8b "


@pytest.fixture
def network():
    return untrained_network("net.safetensors")


def notable(file, kind):
    found = command_json("export", file, "--kind", kind, "--out", "notable.csa")["notable"]
    return [(it["id"], it["move"], it["reason"]) for it in found]


def test_notable_games_are_named_by_their_moves():
    gift = "P-7f P-3d B-3c+ Nx3c P-1f P-1d P-9f P-9d P-2f P-8d P-2e"
    checks = "R-2i K-1a R-1i K-2a " * 3
    file = csa(
        "games.csa",
        game(gift, winner="B"),
        game("K-5c K-5h", NEARLY_DECLARES, winner="B", ending="declaration"),
        game("K-5c", NEARLY_DECLARES, winner="B"),
        game(checks, "7k1/9/9/9/9/9/9/9/K7R b - 1", winner="W", ending="perpetual check"),
    )
    assert notable(file, "sacrifice") == [
        (1, 3, "after 3. B-3c+ Black plays on at least 16 points down, and wins.")
    ]
    assert notable(file, "declaration") == [(2, 2, "Black wins by declaration after 2 moves.")]
    assert notable(file, "entering") == [
        (3, 1, "Black's king enters with 1. K-5c, and Black wins.")
    ]
    assert notable(file, "perpetual") == [
        (4, 12, "Black repeats the position with checks, and so loses.")
    ]


def test_the_championships_style_mates_and_declarations_agree_with_cshogi():
    (file, games), sides, mates = championship(), [], []
    for parsed in games:
        board, moves = cshogi.Board(), []
        for move in parsed.moves:
            mover, captures = board.turn, bool(board.piece(cshogi.move_to(move)))
            board.push(move)
            rank = board.king_square(mover) % 9
            is_in = (rank if mover == cshogi.BLACK else 8 - rank) < 3
            kinds = cshogi.move_is_drop(move), cshogi.move_is_promotion(move)
            moves.append((captures, board.is_check(), *kinds, is_in))
        mates += [len(moves)] * board.is_game_over()
        for own in map(np.array, (moves[::2], moves[1::2])):
            sides.append((*own[:, :4].mean(axis=0), own[:, 4].any(), board.is_game_over()))
    (row,) = league.style(file, league.Selection(by="order", periods=1)).periods.to_dicts()
    names = "captures", "checks", "drops", "promotions", "entering", "mates"
    assert [row[name] for name in names] == pytest.approx(np.mean(sides, axis=0))
    assert [move for _, move, _ in notable(file, "mate")] == sorted(mates)[:5]
    assert len(notable(file, "declaration")) == 3


def test_blacks_score_leaves_out_handicap_games():
    games = game("P-7f", winner="B"), game("S-6b", HANDICAPS["two-piece"], winner="W")
    style = league.style(csa("games.csa", *games), league.Selection(by="order", periods=1))
    assert style.periods.select("games", "black_score").rows() == [(2, 1)]


def test_a_review_finds_a_missed_mate_and_writes_both_formats(network):
    missed = game("K-4i K-4a", GOLD_IN_HAND, winner="W", black="a", white="b")
    file = csa("games.csa", missed, game("G*5b", GOLD_IN_HAND, winner="B", ending="checkmate"))
    review = league.review(file, network, visits=400, out="review.csa")
    mistake = review.mistakes.row(0, named=True)
    assert (review.move_name(mistake), mistake["better_western"]) == ("21. K-4i", "G*5b")
    assert review.describe_mates(mistake) == "misses mate in 1"
    assert review.moves.filter(game=2).select("mate", "expected_score").rows() == [(1, 1)]
    assert league.games("review.csa")["moves"].to_list() == [2, 1]
    command("review", file, "--game", "1", "--net", network, "--visits", "400", "--out", "one.kif")
    written = KIF.Parser.parse_file("one.kif")
    assert list(map(cshogi.move_to_usi, written.moves)) == ["5i4i", "5a4a"]
    assert "Better is G*5b" in Path("one.kif").read_text("cp932")
    command("review", "one.kif", "--net", network, "--visits", "2")
    assert KIF.Parser.parse_file("one-review.kif").moves == written.moves


@pytest.mark.parametrize("out", ["old.kif", "old", "old.kif/folder"])
def test_a_review_refuses_a_file_in_place_of_a_folder_before_it_searches(network, out):
    file = csa("games.csa", game("K-4i K-4a", GOLD_IN_HAND), game("K-6i", GOLD_IN_HAND))
    league.export(csa("one.csa", game("K-4i", GOLD_IN_HAND)), "old.kif")
    Path("old").write_text("notes")
    searched = []
    with pytest.raises(LeagueError, match="need a folder"):
        league.review(file, network, out=out, progress=lambda *done: searched.append(done))
    assert not searched


def test_a_review_knows_a_declaration_and_goes_on_after_one_that_nobody_made(network):
    declared = game("K-5c K-5h", NEARLY_DECLARES, winner="B", ending="declaration")
    played_on = game("K-5c K-5h K-5d K-5i", NEARLY_DECLARES, winner="W")
    moves = league.review(csa("games.csa", declared, played_on), network, visits=2).moves
    assert moves.filter(game=1).select("black_win", "mate").row(-1) == (1, -1)
    assert 0 < moves.filter(game=2)["black_win"][-1] < 1


def test_a_review_sees_no_draw_in_our_own_move_cap(network):
    long = game(f"{SHUFFLE * 130}P-7f P-3d Bx2b+", winner="B")
    last = league.review(csa("long.csa", long), network, visits=2).moves.tail(3)
    assert last["western"].to_list() == ["P-7f", "P-3d", "Bx2b+"]
    assert 0.5 not in last["win"]


def test_ask_takes_a_position_in_every_form(network):
    file, board = csa("game.csa", game("P-7f P-3d Bx2b+")), cshogi.Board()
    for move in ("7g7f", "3c3d"):
        board.push_usi(move)
    answers = [
        league.ask(network, "Bx2b+", moves="P-7f P-3d"),
        league.ask(network, "8h2b+", moves="7g7f 3c3d"),
        league.ask(network, sgf=file, at=3),
    ]
    assert all(it.checkpoints.equals(answers[0].checkpoints) for it in answers)
    assert (answers[2].stones, answers[2].line_text) == (board.sfen(), "Bx2b+")
    mate = command_json("ask", network, "--sfen", GOLD_IN_HAND, "--line", "G*5b")
    (row,) = mate["checkpoints"]
    assert (row["win_after"], row["expected_score"]) == (1, row["win"])
    assert league.ask(network, "S-6b P-7f", sfen=HANDICAPS["rook"]).to_play == "W"
    for wrong, message in [
        ({"sfen": "9/9 b -"}, "--sfen '9/9 b -' cannot be used"),
        ({"moves": "P-7f P-7f"}, r"2\. P-7f is illegal"),
        ({"sfen": GOLD_IN_HAND, "moves": "G*5b"}, "game is over"),
    ]:
        with pytest.raises(LeagueError, match=message):
            league.ask(network, **wrong)


def test_accuracy_scores_the_probabilities_that_ask_gives(network):
    file = csa("game.csa", game("S-6b P-7f", start := HANDICAPS["two-piece"], winner="B"))
    (row,) = league.accuracy(network, file).checkpoints.to_dicts()
    chances = league.ask(network, "S-6b P-7f", sfen=start).moves["probability"]
    assert row["log_loss"] == pytest.approx(-chances.log().mean(), abs=1e-4)
    assert league.accuracy(network, championship()[0], positions=50).positions == 50
