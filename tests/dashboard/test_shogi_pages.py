"""The pages and the report of shogi leagues."""

import html
import io
import json
import os
import re
import sys
import zipfile
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from goleague import league
from goleague.league.bench.browsing import dashboard
from goleague.league.queries.league_view import LeagueView
from goleague.league.queries.playback import playback as playback_of
from support import library, shared
from support.pages import IMAGE, address, click_square, downloaded, plain, see
from support.shogi_studies import untrained_network

cshogi, CSA, KIF = library("cshogi"), library("cshogi.CSA"), library("cshogi.KIF")
OTHER_GAMES_WORDS = re.compile(
    r"(?i)komi|sgf|joseki|9×9|stones|mirror|--size|\b(?:fen|pgn|eco|san|uci|ply|plies|chess)\b"
)
HANDICAP_GAME = "jkf-20081220kyoochi.kif"
NAME = "羽生 善治 $x$"
EVALUATED = f"""N+{NAME}
N-{IMAGE}
PI
+
+7776FU
'** 150
-3334FU
'** -600
%TORYO
"""
PROMOTIONS = "4k4/9/9/1S7/9/9/9/9/4K4 b G2Pr 1"


@pytest.fixture(scope="module")
def leagues(tmp_path_factory):
    """`own` was played, and the others are imported."""
    folder = tmp_path_factory.mktemp("shogi")
    (evaluated := folder / "evaluated.csa").write_text(EVALUATED, "utf-8")
    files = {
        "wcsc": shared("shogi", "games", "gps-wcsc20-25.tar.gz"),
        "handicap": shared("shogi", "awkward", HANDICAP_GAME),
        "evaluated": evaluated,
    }
    for name, file in files.items():
        league.import_games(file, folder / name)
    (pool := folder / "pool").mkdir()
    untrained_network(pool / "net.safetensors")
    settings = {"visits": 2, "games": 4, "seed": 1, "workers": 1, "schedule": "round-robin"}
    settings |= {"pool": pool, "baseline": ["random"], "out": folder / "own"}
    league.run(league.Settings(**settings), quiet=True)
    return {name: folder / name for name in ("own", *files)}


@pytest.fixture
def shogi_view(view, leagues, monkeypatch):
    monkeypatch.setattr("sys.argv", ["app", *(f"--league={it}" for it in leagues.values())])
    return view


@pytest.fixture(scope="module")
def shogi_server(leagues, tab):
    python = os.environ.get("INSTALLED_PYTHON", sys.executable)
    with dashboard(list(leagues.values()), leagues["own"].parent, python) as started:
        tab.request.get(started.entrance)
        yield started


@pytest.fixture
def server(shogi_server):
    return shogi_server.url


def playback(app):
    (viewer,) = app.main.get("bidi_component")
    return json.loads(viewer.proto.json)


def handicap_game():
    return json.loads(shared("shogi", "awkward", "expected.json").read_text("utf-8"))[HANDICAP_GAME]


@pytest.mark.parametrize(
    ("page", "element"),
    [
        ("progress?", "caption"),
        ("standings?league=wcsc", "dataframe"),
        ("compare?", "code"),
        ("openings?league=wcsc", "plotly_chart"),
        ("openings?view=strategies", "plotly_chart"),
        ("openings?league=wcsc&view=popular", "plotly_chart"),
        ("openings?league=wcsc&view=changes", "caption"),
        ("openings?view=first", "dataframe"),
        ("openings?league=wcsc&view=explorer&line=P-7f", "dataframe"),
        ("style?league=wcsc", "plotly_chart"),
        ("style?view=accuracy&reference=handicap", "plotly_chart"),
        ("games?league=wcsc&notable=any kind", "dataframe"),
        ("player?name=random", "metric"),
        ("game?id=1", "download_button"),
        ("position?league=handicap&game=1&move=60", "plotly_chart"),
    ],
)
def test_every_page_shows_and_none_speaks_of_another_game(shogi_view, page, element):
    app = shogi_view(page)
    assert not app.warning
    assert app.main.get(element)
    kinds = "button", "download_button", "selectbox", "button_group", "text_input"
    labels = [it.proto.label for kind in kinds for it in app.get(kind)]
    texts = plain([*app.markdown, *app.caption, *app.info, *app.code])
    assert not OTHER_GAMES_WORDS.findall(" ".join([texts, *labels]))


def test_a_handicap_game_begins_with_white_and_has_cshogis_positions(shogi_view):
    app, game = shogi_view("game?league=handicap&id=1"), handicap_game()
    assert "Black wins · resignation · lance handicap" in plain(app.markdown)
    sent, board = playback(app), cshogi.Board(game["start"])
    positions = [board.sfen()]
    for move in game["moves"].split():
        board.push_usi(move)
        positions.append(board.sfen())
    assert sent["positions"] == positions
    assert [turn["title"] for turn in sent["turns"][:2]] == ["White P-3d", "Black P-2f"]
    assert len(sent["flipped"]) == len(positions)


def test_scores_are_blacks_and_on_shogis_scale(shogi_view):
    app = shogi_view("game?league=evaluated&id=1")
    assert f"Black **{NAME}** against White **{IMAGE}**" in plain(app.markdown)
    sent = playback(app)
    assert [turn["note"] for turn in sent["turns"]] == ["+1.50 for Black.", "-6.00 for Black."]
    assert sent["turns"][1]["score"] == pytest.approx(1 / (1 + 2.718), abs=1e-3)
    assert [label for _, label in sent["graph"]["pawns"]] == ["-10", "-3", "0", "+3", "+10"]


@pytest.mark.parametrize(("plies", "verb"), [(5, "mates"), (4, "wins")])
def test_a_mate_or_a_declaration_counts_the_moves_of_both_sides(leagues, plies, verb):
    view = LeagueView(leagues["evaluated"])
    notes = (record := view.record(1)).notes.copy()
    notes["mate"] = plies, 1 - plies
    turns = playback_of(view.analysis(None), replace(record, notes=notes))["turns"]
    assert [turn["note"] for turn in turns] == [f"Black {verb} in {plies - it}." for it in (1, 2)]


def test_each_player_has_one_class_of_rook(shogi_view, leagues):
    app = shogi_view("openings?league=wcsc&view=strategies")
    assert len(app.get("plotly_chart")) == 3
    rooks, _, castles = (it.value.set_index("strategy") for it in app.dataframe)
    assert rooks["count"].sum() == 2 * len(league.games(leagues["wcsc"]))
    assert castles.loc["half mino", "pattern"] == "K2h S3h G4i"


def test_preferred_lines_are_searched_only_when_asked_for(shogi_view):
    app = shogi_view("openings?named=yagura")
    assert "prefers" not in plain(app.caption)
    app.toggle("link/preferred").set_value(True).run()
    assert re.search(r"net prefers [PLNSGKRB]\S*[1-9][a-i]", plain(app.caption))
    assert not shogi_view("openings?league=wcsc").main.toggle


@pytest.mark.parametrize("moves", ["G*5e K-4a", "G*5e 5a4a"])
def test_a_position_is_an_sfen_and_moves_in_either_notation(shogi_view, moves):
    app = shogi_view(f"position?sfen={PROMOTIONS}&moves={moves}")
    assert "Black to play scores" in plain(app.markdown)
    app.button[0].click().run()
    assert app.text_input("link/moves").value == "G*5e"


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("sfen=9/9/9 b - 1", "That SFEN is not a position"),
        ("moves=P-7f P*5e", "P*5e"),
        (f"moves=P-7f {IMAGE}", "is not a line of moves"),
    ],
)
def test_a_bad_position_says_what_is_wrong(shogi_view, query, message):
    app = shogi_view(f"position?{query}")
    assert message in plain(app.warning)
    assert app.text_input("link/sfen")


@pytest.mark.parametrize("name", ["own", "wcsc", "handicap", "evaluated"])
def test_the_report_speaks_of_shogi(leagues, name):
    page = league.report(leagues[name]).read_text("utf-8")
    text = html.unescape(re.sub(r"(?s)<(script|style).*?</\1>|<[^>]*>", " ", page))
    assert not OTHER_GAMES_WORDS.findall(text.partition("This  league.toml")[0])
    assert IMAGE not in page
    assert ("static rook" in text) == (name != "handicap")
    assert (NAME in text) == (name == "evaluated")


def test_the_viewer_flips_and_games_download_as_csa_and_kif(visit):
    page, moves = visit("game?league=handicap&id=1", ".viewer .title"), handicap_game()["moves"]
    page.locator(".moves button").first.click()
    expect(page.locator(".title")).to_have_text("Move 1 of 142: White P-3d")
    expect(page.locator(".viewer use[href='#k-turned']")).to_have_attribute("y", "0")
    page.keyboard.press("f")
    expect(page.locator(".viewer use[href='#k']")).to_have_attribute("y", "8")
    (csa,) = CSA.Parser.parse_str(downloaded(page, "Download CSA").decode())
    kif = KIF.Parser.parse_str(downloaded(page, "Download KIF").decode("cp932"))
    for game in (csa, kif):
        assert " ".join(map(cshogi.move_to_usi, game.moves)) == moves
    page = visit("games?league=own", ".st-key-games canvas")
    names = zipfile.ZipFile(io.BytesIO(downloaded(page, "KIF of 4 games"))).namelist()
    assert sorted(names) == [f"game-{number}.kif" for number in range(1, 5)]


def test_clicks_drop_a_piece_and_choose_whether_to_promote(visit):
    def play(*squares):
        before = page.url
        for square in squares:
            click_square(page, *square)
        page.wait_for_url(lambda url: url != before)
        return address(page)["moves"]

    page = visit(f"position?sfen={PROMOTIONS}", ".clickable svg")
    expect(page.get_by_test_id("stSidebarNav")).not_to_contain_text("Joseki")
    click_square(page, 1, 3)
    click_square(page, 1, 2)
    expect(page.locator(".choice")).to_have_count(2)
    assert play((0.5, 2)) == "S-8c+"
    expect(page.locator(".clickable use[href='#+S']")).to_have_count(2)
    see(page, ".clickable svg")
    assert play((-1.1, 6), (4, 4)) == "S-8c+ R*5e"
