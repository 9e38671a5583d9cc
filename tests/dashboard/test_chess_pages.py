"""The pages and the report of chess leagues."""

import html
import io
import json
import os
import re
import sys
from collections import Counter

import chess
import chess.pgn
import pytest
from playwright.sync_api import expect

from goleague import league
from goleague.league.bench.browsing import dashboard
from support import shared
from support.pages import IMAGE, REFERENCE, address, click_square, downloaded, plain, see

GO_WORDS = re.compile(
    r"(?i)komi|sgf|joseki|8×8|\bpass\b(?! through)|stones|handicap|mirror|--size|[BW]\+"
)
BLACK_TO_MATE = "r5k1/5ppp/8/8/8/8/1R3PPP/6K1 b - - 0 28"
ENDGAME = f"""[White "{IMAGE}"]
[Black "engine"]
[Result "0-1"]
[SetUp "1"]
[FEN "{BLACK_TO_MATE}"]

28... Ra1+ {{+M3/9 0.25s}} 29. Rb1 {{-4.00/5 0.25s}} Rxb1# {{+M1/1 0.25s}} 0-1
"""
MATCH = "chess", "engines", "fastchess-match.pgn"


@pytest.fixture(scope="module")
def leagues(tmp_path_factory):
    """`match` and `paper` are imported, `endgame` has one game from a FEN, and `maia` played."""
    folder = tmp_path_factory.mktemp("chess")
    (endgame := folder / "endgame.pgn").write_text(ENDGAME)
    files = {"match": shared(*MATCH), "endgame": endgame}
    for name, file in (files | {"paper": shared("chess/games/alphazero-stockfish.pgn")}).items():
        league.import_games(file, folder / name)
    (pool := folder / "pool").mkdir()
    for name in ("maia-1100.pb.gz", "maia-1900.pb.gz"):
        (pool / name).symlink_to(shared("chess", "networks", name))
    settings = {"visits": 2, "games": 6, "seed": 1, "workers": 1, "schedule": "round-robin"}
    settings |= {"pool": pool, "baseline": ["random"], "out": folder / "maia"}
    league.run(league.Settings(**settings), quiet=True)
    return {name: folder / name for name in ("maia", "match", "paper", "endgame")}


@pytest.fixture
def chess_view(view, leagues, monkeypatch):
    folders = [*leagues.values(), REFERENCE]
    monkeypatch.setattr("sys.argv", ["app", *(f"--league={it}" for it in folders)])
    return view


@pytest.fixture(scope="module")
def chess_server(leagues, tab):
    python = os.environ.get("INSTALLED_PYTHON", sys.executable)
    with dashboard([*leagues.values(), REFERENCE], leagues["maia"].parent, python) as started:
        tab.request.get(started.entrance)
        yield started


@pytest.fixture
def server(chess_server):
    return chess_server.url


def playback(app):
    (viewer,) = app.main.get("bidi_component")
    return json.loads(viewer.proto.json)


def first_game():
    with shared(*MATCH).open() as file:
        return chess.pgn.read_game(file)


@pytest.mark.parametrize(
    ("page", "element"),
    [
        ("progress?", "plotly_chart"),
        ("standings?", "plotly_chart"),
        ("compare?", "code"),
        ("openings?", "plotly_chart"),
        ("openings?league=paper", "plotly_chart"),
        ("openings?league=paper&view=popular", "plotly_chart"),
        ("openings?league=paper&view=changes", "caption"),
        ("openings?view=first", "dataframe"),
        ("openings?view=explorer", "dataframe"),
        ("style?league=paper", "plotly_chart"),
        ("style?view=losses", "code"),
        ("style?view=accuracy&reference=match", "plotly_chart"),
        ("games?", "dataframe"),
        ("games?league=paper&notable=any kind", "dataframe"),
        ("player?name=random", "metric"),
        ("game?id=1", "download_button"),
        ("position?moves=e4", "plotly_chart"),
        ("position?league=match&game=1&move=21", "plotly_chart"),
    ],
)
def test_every_page_shows_and_none_speaks_of_go(chess_view, page, element):
    app = chess_view(page)
    assert not app.warning
    assert app.main.get(element)
    kinds = "button", "download_button", "selectbox", "button_group"
    labels = [it.proto.label for kind in kinds for it in app.get(kind)]
    texts = plain([*app.markdown, *app.caption, *app.info, *app.code])
    assert not GO_WORDS.findall(" ".join([texts, *labels]))


def test_networks_with_the_same_steps_are_drawn_in_their_order(chess_view):
    assert chess_view("progress?").button_group("link/x").value == "order"


def test_a_game_has_python_chesss_moves_and_positions_and_whites_scores(chess_view):
    app, game = chess_view("game?league=match&id=1"), first_game()
    assert "White **maia-1900** against Black **stockfish** · 0-1 · adjudication · A07 " in plain(
        app.markdown
    )
    sent, nodes = playback(app), list(game.mainline())
    assert [turn["text"] for turn in sent["turns"]] == [node.san() for node in nodes]
    assert sent["positions"] == [it.board().fen(en_passant="fen") for it in (game, *nodes)]
    white, black = sent["turns"][16:18]  # The file has -0.18 and -0.37, each for the mover.
    assert (white["title"], black["title"]) == ("9. Nbxd2", "9... Bxf3")
    assert white["note"].startswith("-0.18 for White.")
    assert black["note"].startswith("+0.37 for White. Depth 2, 101 nodes")
    assert white["score"] < 0.5 < black["score"]
    assert "score" not in sent["turns"][0]


def test_a_game_may_begin_with_blacks_move(chess_view):
    app = chess_view("game?league=endgame&id=1")
    sent = playback(app)
    assert [turn["title"] for turn in sent["turns"]] == ["28... Ra1+", "29. Rb1", "29... Rxb1#"]
    notes = [turn["note"].partition(". ")[0] for turn in sent["turns"]]
    assert notes == ["Black mates in 1", "-4.00 for White", "Black mates"]
    assert [turn["score"] for turn in sent["turns"]] == pytest.approx([0, 1 / 11, 0], abs=1e-3)
    assert sent["positions"][0] == BLACK_TO_MATE
    assert "Black to play" in plain(chess_view("position?league=endgame&game=1&move=0").markdown)


def test_the_longest_game_is_sent_in_little_space(chess_view, leagues):
    longest = league.games(leagues["paper"]).sort("moves").row(-1, named=True)
    sent = playback(chess_view(f"game?league=paper&id={longest['id']}"))
    assert len(sent["turns"]) == 512
    assert len(json.dumps(sent)) < 200_000


def test_lists_put_white_first_and_count_draws(chess_view):
    games = chess_view("games?league=match").dataframe[0].value.set_index("id")
    columns = ["result", "white", "black", "plies", "ending"]
    assert list(games.columns[1:6]) == columns
    assert games.loc[1, columns].tolist() == ["0-1", "maia-1900", "stockfish", 125, "adjudication"]
    assert games.loc[1, "opening"].startswith("A07 King's Indian Attack")
    players = chess_view("standings?league=paper").dataframe[0].value
    assert list(players.columns[-3:]) == ["drawn", "as_white", "as_black"]
    assert players["drawn"].tolist() == pytest.approx([100 * 72 / 110] * 2)
    page = plain(chess_view("player?league=paper&name=AlphaZero").markdown)
    assert "| White | 30 | 49 | 1 |\n| Black | 5 | 23 | 2 |" in page


def test_named_openings_have_a_players_results_with_each_colour(chess_view):
    counts, wanted = Counter(), chess.Board()
    wanted.push_san("d4")
    with shared("chess/games/alphazero-stockfish.pgn").open() as file:
        while game := chess.pgn.read_game(file):
            if game.next().board() == wanted:
                counts[game.headers["White"] == "AlphaZero", game.headers["Result"]] += 1
    app = chess_view("openings?league=paper&named=d4&of=AlphaZero")
    results = "1-0", "1/2-1/2", "0-1"
    white = "/".join(str(counts[True, it]) for it in results)
    black = "/".join(str(counts[False, it]) for it in reversed(results))
    assert "1. A40 Queen's Pawn Game" in plain(app.markdown)
    assert f"Stockfish 8, won/drawn/lost: {white} as White, {black} as Black" in plain(app.caption)


def test_named_openings_can_have_the_last_checkpoints_line(chess_view):
    caption = plain(chess_view("openings?named=d4&preferred=on").caption)
    assert re.search(r"maia-1900 prefers 1\.\.\. \w+ 2\. ", caption)


def test_an_unknown_opening_is_refused_without_naming_a_flag(chess_view):
    app = chess_view("openings?league=paper&named=Nonesuch")
    assert "No opening has the code or the name 'Nonesuch'" in plain(app.warning)
    assert "--" not in plain(app.warning)
    assert app.text_input("link/named")


def test_the_explorer_counts_in_san_and_scores_for_white(chess_view):
    scores = []
    with shared("chess/games/alphazero-stockfish.pgn").open() as file:
        while game := chess.pgn.read_game(file):
            if [node.san() for node in list(game.mainline())[:2]] == ["d4", "Nf6"]:
                scores.append({"1-0": 100, "0-1": 0}.get(game.headers["Result"], 50))
    app = chess_view("openings?league=paper&view=explorer&line=1. d4")
    row = app.dataframe[0].value.set_index("move").loc["Nf6"]
    assert row["count"] == len(scores)
    assert row["white_score"] == pytest.approx(sum(scores) / len(scores))
    assert "Queen's Pawn Game" in plain(app.markdown)


@pytest.mark.parametrize("moves", ["Ra1+ Rb1", "28... Ra1 29. Rb1", "a8a1 b2b1"])
def test_a_position_is_a_fen_and_moves_in_either_notation(chess_view, moves):
    app = chess_view(f"position?fen={BLACK_TO_MATE}&moves={moves.replace('+', '%2B')}")
    assert "Black to play scores" in plain(app.markdown)
    assert "Rxb1# " in plain(app.caption)
    app.button[0].click().run()
    assert app.text_input("link/moves").value == "28... Ra1+"


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("fen=8/8/8/8/8/8/8/8 w - - 0 1", "That FEN is not a position: Black has 0 kings."),
        ("fen=e4 e5", "a FEN has 4 to 6 fields"),
        ("moves=e4 e5 Ke3", "2. Ke3 "),
        (f"moves=e4 {IMAGE}", "is not a line of moves"),
    ],
)
def test_a_bad_position_says_what_is_wrong(chess_view, query, message):
    app = chess_view(f"position?{query}")
    assert message in plain(app.warning)
    assert app.text_input("link/fen")


def test_a_mate_is_not_evaluated(chess_view):
    assert "The game is over" in plain(chess_view("position?moves=f3 e5 g4 Qh4").info)


def test_go_networks_are_not_asked_about_chess(chess_view, leagues, monkeypatch):
    monkeypatch.setattr(
        "sys.argv", ["app", f"--league={leagues['match']}", f"--league={REFERENCE}"]
    )
    app = chess_view("position?game=1")
    assert "No league here has checkpoints that play chess." in plain(app.info)
    assert plain(app.code).endswith("--game chess")


@pytest.mark.parametrize("name", ["maia", "paper", "endgame"])
def test_the_report_speaks_of_chess(leagues, name):
    page = league.report(leagues[name]).read_text()
    text = html.unescape(re.sub(r"(?s)<(script|style).*?</\1>|<[^>]*>", " ", page))
    assert not GO_WORDS.findall(text.partition("This  league.toml")[0])
    assert IMAGE not in page
    if name == "paper":
        assert re.search(r"AlphaZero .* 30 / 49 / 1 +5 / 23 / 2", text)
        assert re.search(r"[A-E]\d\d Queen's", text)
        assert "1. d4 Nf6 2. c4" in text


def test_the_viewer_follows_its_list_its_keys_and_a_flip(visit):
    page = visit("game?league=match&id=1", ".viewer .title")
    page.locator(".moves button", has_text="Qxd2+").click()
    expect(page.locator(".title")).to_have_text("Ply 16 of 125: 8... Qxd2+")
    expect(page.locator(".viewer use[href='#check']")).to_have_attribute("y", "7")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".moves [aria-current=true]")).to_have_text("Nbxd2")
    board = list(first_game().mainline())[16].board()
    expect(page.locator(".position code")).to_have_text(board.fen(en_passant="fen"))
    page.keyboard.press("f")
    page.wait_for_url(lambda url: "flip" in url)
    page.reload()
    expect(page.locator(".viewer use[href='#K']")).to_have_attribute("y", "0")
    expect(page.locator(".graph .legend")).to_contain_text("White's expected score")
    game = chess.pgn.read_game(io.StringIO(downloaded(page, "Download PGN").decode()))
    assert list(game.mainline_moves()) == list(first_game().mainline_moves())


def test_two_clicks_move_a_piece_and_each_game_has_its_own_menu(visit):
    page = visit("openings?league=paper&view=explorer&line=d4", ".clickable svg")
    menu = page.get_by_test_id("stSidebarNav")
    expect(menu).not_to_contain_text("Joseki")
    click_square(page, 6, 0)
    expect(page.locator(".chosen")).to_have_count(3)
    click_square(page, 5, 2)
    page.wait_for_url(lambda url: "Nf6" in url)
    see(page, ".st-key-games canvas")
    assert address(page)["line"] == "1. d4 Nf6"
    page = visit("standings?league=reference")
    expect(menu).to_contain_text("Joseki")
