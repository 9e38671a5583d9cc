"""Notable games, style, `review`, `ask` and `accuracy` in chess."""

import io
from pathlib import Path

import chess
import chess.pgn
import numpy as np
import pytest

from goleague import league
from goleague.selfplay import LeagueError
from support import ROOT, shared
from support.records import command, command_json

SCHOLAR = "1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4. Qxf7# 1-0"
LEGAL = "1. e4 e5 2. Nf3 d6 3. Bc4 Bg4 4. Nc3 g6 5. Nxe5 Bxd1 6. Bxf7+ Ke7 7. Nd5# 1-0"
LASKER = (
    "1. d4 d5 2. c4 e5 3. dxe5 d4 4. e3 Bb4+ 5. Bd2 dxe3 6. Bxb4 exf2+ 7. Ke2 fxg1=N+ 8. Rxg1 0-1"
)
BACK_RANK = "6k1/5ppp/8/8/8/8/8/R3K3 b - - 0 30"


@pytest.fixture
def maia():
    return shared("chess", "networks", "maia-1900.pb.gz")


def pgn(*games):
    Path("games.pgn").write_text("".join(f'[Round "{n}"]\n{it}\n\n' for n, it in enumerate(games)))
    return "games.pgn"


def notable(file, kind):
    found = command_json("export", file, "--kind", kind, "--out", "notable.pgn")["notable"]
    return [(game["id"], game["move"], game["reason"]) for game in found]


def test_notable_games_are_named_by_their_moves():
    file = pgn(LEGAL, SCHOLAR, LASKER, f'[FEN "{BACK_RANK}"]\n\n30... Kh8 31. Ra8# 1-0')
    assert notable(file, "mate") == [
        (2, 7, "White mates with 4. Qxf7#."),
        (1, 13, "White mates with 7. Nd5#."),
    ]
    assert notable(file, "sacrifice") == [
        (1, 9, "after 5. Nxe5 White plays on at least 7 pawns down, and wins.")
    ]
    assert notable(file, "underpromotion") == [
        (3, 14, "Black promotes to a knight with 7... fxg1=N+, and wins.")
    ]


def test_a_player_who_thought_itself_lost_made_a_comeback_and_no_sacrifice():
    shuffle = "".join(f"{a}3 {a}6 {a}4 {a}5 " for a in "abh") + "Ra2 Ra7 Ra1 Ra8 Rh2 Rh7 Rh1 Rh8 "
    moves = "e4 e5 Nf3 d6 Bc4 Bg4 Nc3 g6 Nxe5 {-9/9} Bxd1 {+9/9} Bxf7+ {-9/9} Ke7 {-9/9} Nd5#"
    file = pgn(f"{shuffle}{moves} 1-0".replace("9/9", "9.00/9 0.1s"))
    ((_, move, reason),) = notable(file, "comeback")
    assert (move, reason[:16], reason[-10:]) == (32, "at 15... Bxd1 bo", "16... Ke7.")
    with pytest.raises(LeagueError, match="no notable game"):
        league.export(file, "none.pgn", kind="sacrifice")


def test_style_agrees_with_python_chess():
    file = shared("chess", "games", "alphazero-stockfish.pgn")
    (row,) = league.style(file, league.Selection(periods=1)).periods.to_dicts()
    sides, text = [], io.StringIO(file.read_text(errors="replace"))
    while game := chess.pgn.read_game(text):
        board, moves = game.board(), []
        for move in game.mainline_moves():
            moves.append((board.is_capture(move), board.gives_check(move), board.is_castling(move)))
            board.push(move)
        for own in map(np.array, (moves[::2], moves[1::2])):
            sides.append((*own[:, :2].mean(axis=0), own[:, 2].any(), board.is_checkmate()))
    measured = [row[name] for name in ("captures", "checks", "castling", "mates")]
    assert measured == pytest.approx(np.mean(sides, axis=0))
    assert (row["draws"], row["white_score"]) == pytest.approx((72 / 110, 68 / 110))


def test_a_review_finds_the_move_that_allows_mate_and_writes_pgn(maia):
    file = pgn(SCHOLAR, f'[FEN "{BACK_RANK}"]\n\n30... Kh8 31. Ra8# 1-0')
    review = league.review(file, maia, visits=64, out="review.pgn")
    blunder = review.mistakes.filter(game=1).row(0, named=True)
    assert (review.move_name(blunder), blunder["win"], blunder["mate"]) == ("3... Nf6", 0, -2)
    assert review.moves.filter(game=2).select("colour", "move_number", "san", "mate").rows() == [
        ("B", "30...", "Kh8", -2),
        ("W", "31.", "Ra8#", 1),
    ]
    assert review.moves["lead"].count() == 0 < review.moves["draw"][0] < 1
    with Path("review.pgn").open() as written:
        game = chess.pgn.read_game(written)
    played, better = list(game.mainline())[4].variations
    assert not game.errors
    assert (chess.pgn.NAG_MISTAKE in played.nags, played.san()) == (True, "Nf6")
    assert "allows mate in 1" in " ".join(played.comments).replace("\n", " ")
    assert better.san() == blunder["better_san"].split()[0]
    printed = command("review", file, "--game", "1", "--net", maia, "--visits", "64")
    assert "3... Nf6" in printed
    assert "Points" not in printed


def test_a_review_goes_on_after_a_draw_that_nobody_claimed(maia):
    shuffle = "Nf3 Nf6 Ng1 Ng8 " * 2
    moves = league.review(pgn(f"{shuffle}e4 1-0", f"{shuffle}1/2-1/2"), maia, visits=2).moves
    assert moves.filter(game=1)["draw"].max() < 1 == moves.filter(game=2)["draw"][-1]


def test_a_review_sees_no_draw_in_our_own_move_cap(maia):
    game = "Nf3 Nf6 Ng1 Ng8 " * 129 + SCHOLAR
    last = league.review(pgn(game), maia, visits=2).moves.tail(7)
    assert last["san"].to_list()[::6] == ["e4", "Qxf7#"]
    assert last["draw"].max() < 0.5


def test_ask_takes_a_position_in_every_form(maia):
    board = chess.Board()
    for san in ("e4", "e5", "Bc4"):
        board.push_san(san)
    answers = [
        league.ask(maia, "Nc6", moves="1. e4 e5 2. Bc4"),
        league.ask(maia, "b8c6", moves="e2e4 e7e5 f1c4"),
        league.ask(maia, sgf=pgn(SCHOLAR), at=4),
    ]
    assert all(it.checkpoints.equals(answers[0].checkpoints) for it in answers)
    assert (answers[0].stones, answers[0].line_text) == (board.fen(), "2... Nc6")
    assert 0 < answers[0].checkpoints["draw"][0] < 0.2
    mate = command_json("ask", maia, "--fen", BACK_RANK, "--moves", "Kh8", "--line", "Ra8")
    assert (mate["to_play"], mate["moves"][0]["san"]) == ("W", "Ra8#")
    assert mate["checkpoints"][0]["win_after"] == 1
    assert league.ask(maia, fen=BACK_RANK).to_play == "B"
    for wrong, message in [
        ({"fen": "8/8 w"}, "4 to 6 fields"),
        ({"moves": "e4 e4"}, r"1\.\.\. e4 is illegal"),
        ({"fen": BACK_RANK, "moves": "Kh8 Ra8"}, "game is over"),
    ]:
        with pytest.raises(LeagueError, match=message):
            league.ask(maia, **wrong)


def test_maia_predicts_about_half_of_carlsens_moves(maia):
    games = shared("chess", "games", "carlsen.pgn.gz")
    (row,) = league.accuracy(maia, games, positions=300).checkpoints.to_dicts()
    assert 0.4 < row["moves"] < 0.6 < row["results"]
    from_fen = pgn(f'[FEN "{BACK_RANK.replace(" b ", " w ")}"]\n\n30. Ra8# 1-0')
    assert league.accuracy(maia, from_fen).checkpoints["moves"][0] == 1


def test_a_network_of_go_is_refused_for_games_of_chess():
    network = max((ROOT / "league/series").glob("*.safetensors"))
    for study in (
        lambda: league.review(pgn(SCHOLAR), network),
        lambda: league.accuracy(network, pgn(SCHOLAR)),
        lambda: league.openings(pgn(SCHOLAR), net=network),
    ):
        with pytest.raises(LeagueError, match=r"(?is)chess.*\bgo\b|\bgo\b.*chess"):
            study()
