"""The dashboard as its users meet it. In CI the server is that of the installed wheel."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from playwright.sync_api import expect
from sgfmill import sgf

from goleague import league
from goleague.league.bench.browsing import dashboard
from goleague.league.store.schema import FILE
from goleague.selfplay.games.go.rules.coords import to_vertex
from support import ROOT
from support.pages import IMAGE, LINK, address, click, downloaded, see
from support.records import record, save
from support.toy_leagues import WHITE_WINS, import_toy_games


def test_from_the_curve_to_a_move_and_its_file(page, server):
    page.goto(server)
    see(page, ".st-key-elo .point")
    assert IMAGE in downloaded(page, "Data").decode()
    click(page, page.locator(".st-key-elo .trace:has(.js-line) .point").nth(2))
    see(page, ".st-key-opponents canvas")
    assert page.locator("h1").inner_text().replace("\u2060", "") == IMAGE

    click(page, page.locator(".st-key-games canvas").first, row=1)
    see(page, ".viewer .title")
    game = sgf.Sgf_game.from_bytes(downloaded(page, "Download SGF"))
    assert IMAGE in (game.get_player_name("b"), game.get_player_name("w"))
    moves, title = (
        [node.get_move() for node in game.get_main_sequence()[1:]],
        page.locator(".title"),
    )
    for key in ("Home", "ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    point = moves[1][1]
    vertex = to_vertex(25 if point is None else 5 * (4 - point[0]) + point[1], 5)
    expect(title).to_have_text(f"Move 2 of {len(moves)}: White {vertex}")
    stones = page.locator(".viewer circle[r='.47']")
    expect(stones).to_have_count(sum(point is not None for _, point in moves[:2]))

    click(page, page.locator(".graph .grid").nth(1))
    middle = int(title.inner_text().split()[1])
    assert abs(middle - len(moves) / 2) <= 1
    page.wait_for_url(lambda url: f"move={middle}" in url)
    page.reload()
    expect(title).to_contain_text(f"Move {middle} of")

    page.get_by_role("button", name="Ask the checkpoints").click()
    see(page, ".st-key-opinions .js-line")
    assert address(page)["move"] == str(middle)
    page.go_back()
    expect(title).to_contain_text(f"Move {middle} of")
    page.go_back()
    see(page, ".st-key-opponents canvas")


@pytest.mark.parametrize("name", ["own", "imported"])
def test_every_page_shows(page, server, name):
    page.goto(f"{server}/?league={name}")
    menu = page.get_by_test_id("stSidebarNavLink")
    see(page, "h1")
    titles = menu.all_inner_texts()
    assert len(titles) == 8
    for title in titles:
        menu.filter(has_text=title).click()
        see(page, f"h1:has-text('{title}')")
        assert address(page) == {"league": name}
        assert not page.get_by_test_id("stAlertContentWarning").count()


def test_a_cell_of_the_cross_table_lists_its_games(page, server):
    page.goto(f"{server}/standings?league=own")
    see(page, ".st-key-cross-table .textpoint")
    click(page, page.locator(".textpoint").first)
    see(page, ".st-key-games canvas")
    games = downloaded(page, "SGF of 10 games")
    assert games.count(b"(;") == 10
    for side in ("player", "opponent"):
        assert games.count(address(page)[side].replace("]", r"\]").encode()) >= 10


def test_the_explorer_follows_clicks_on_the_board(page, server):
    page.goto(f"{server}/openings?league=own&view=explorer")
    see(page, ".clickable svg")
    board = page.locator(".clickable svg").first
    at = board.evaluate("svg => new DOMPoint(1, 3).matrixTransform(svg.getScreenCTM()).toJSON()")
    page.mouse.click(at["x"], at["y"])
    page.wait_for_url(lambda url: "line=B2" in url)
    page.get_by_role("button", name="Back").click()
    page.wait_for_url(lambda url: "line=" not in url)


def test_a_first_league_is_noticed_and_another_game_has_its_own_menu_and_board(tab, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"), prepend=os.pathsep)
    with dashboard([], Path()) as running:
        tab.goto(running.entrance)
        see(tab, "h1:has-text('No league yet')")
        import_toy_games("data/games/toy", ("W", WHITE_WINS))
        see(tab, "h1:has-text('Progress')")
        tab.goto(f"{running.url}/openings?view=explorer")
        see(tab, ".clickable svg")
        titles = tab.get_by_test_id("stSidebarNavLink").all_inner_texts()
        assert " ".join(titles) == "Progress Standings Compare Openings Training Games Position"
        click(tab, tab.locator(".clickable svg").first)
        tab.wait_for_url(lambda url: "line=b2" in url)
        expect(tab.locator(".clickable svg")).to_contain_text("X")
        tab.goto("about:blank")


def test_users_text_is_shown_as_it_is(page, server):
    page.goto(f"{server}/game?league=imported&id=1")
    see(page, ".viewer .title")
    text = page.get_by_test_id("stMain").inner_text().replace("\u2060", "")
    assert f"Black {IMAGE} against White {LINK}" in text
    assert text.count(IMAGE) == 2
    page.get_by_test_id("stSidebarNavLink").filter(has_text="Standings").click()
    see(page, ".st-key-cross-table .textpoint")
    assert page.locator(".ytick", has_text="<img").count() == 1


def test_a_page_follows_its_league_through_growth_and_damage(page, server, home):
    growing = shutil.copytree(home / "data/games/imported", home / "data/games/growing")
    page.goto(f"{server}/games?league=growing&follow=off")
    see(page, "p:has-text('12 games, the latest')")
    league.import_games(save("more.sgf", record("C3", 5)), growing)
    expect(page.get_by_test_id("stSidebar")).to_contain_text("13 games")
    expect(page.get_by_test_id("stMain")).to_contain_text("12 games, the latest")
    page.get_by_text("Follow new games").click()
    see(page, "p:has-text('13 games, the latest')")
    with closing(sqlite3.connect(growing / FILE)) as connection:
        connection.execute("PRAGMA user_version = 99")
    see(page, "p:has-text('Upgrade league')")
    shutil.rmtree(growing)
    see(page, "p:has-text('There is no league')")


def test_the_report_works_offline(page, home):
    games = home / "data/games"
    page.goto(
        league.report(games / "own", "report.html", reference=games / "imported").resolve().as_uri()
    )
    expect(page.locator(".textpoint")).to_have_count(12)
    assert page.locator("td.text", has_text=IMAGE).count()
    tools = page.locator(".modebar").first.locator(".modebar-btn")
    assert tools.count() == 4  # Save, zoom, pan and reset: none that uploads.
    assert page.locator("td.text", has_text=LINK).count()
    assert not page.locator("img[src=x], a[href=b]").count()
