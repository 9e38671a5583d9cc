"""A page does what its user means, and keeps what the user has done."""

import json
import shutil
from pathlib import Path

from playwright.sync_api import expect

from goleague import league
from support.pages import address, click, plain, see
from support.records import record, save

_POINTS = ".st-key-elo .trace:has(.js-line) .point"


def test_only_its_button_opens_a_row(visit):
    page = visit("games?league=imported", ".st-key-games canvas")
    table = page.locator(".st-key-games canvas").first
    table.focus()
    page.keyboard.press("ArrowDown")
    page.locator(".st-key-games").get_by_role("button", name="Search").dispatch_event("click")
    page.get_by_test_id("search-input").fill("1")
    page.get_by_test_id("search-input").press("Enter")
    box = table.bounding_box()
    page.mouse.click(box["x"] + 80, box["y"] + 17)  # This sorts by the number of the game.
    expect(table.locator("th[aria-colindex='2']")).to_contain_text("↑")
    click(page, table, row=2)
    see(page, ".viewer .title")
    assert address(page)["id"] == "3"


def test_the_keyboard_opens_a_row(visit):
    page = visit("games?league=imported", ".st-key-games canvas")
    page.get_by_role("combobox", name="Open a row").focus()
    page.keyboard.type("3 · ")
    expect(page.get_by_role("option").first).to_contain_text("3 · ")
    page.keyboard.press("Enter")
    see(page, ".viewer .title")
    assert address(page)["id"] == "3"


def test_a_games_details_are_labelled(view):
    Path("a.sgf").write_text("(;SZ[5]EV[Cup]RO[2];B[cc])")
    league.import_games("a.sgf", "data/games/a")
    assert {"Event: Cup", "Round: 2"} <= {plain([it]) for it in view("game?league=a&id=1").caption}


def test_a_table_says_when_it_has_more_rows(view):
    assert "12 of 60 rows are in view" in plain(view("games?league=own").caption)
    assert "rows are in view" not in plain(view("games?league=imported").caption)


def test_a_column_is_as_wide_as_a_name_far_down(view):
    names = ["a much longer name than the others", *(f"p{n}" for n in range(11))]
    league.import_games(save("a.sgf", *(record("C3", 5, black=it) for it in names)), "data/games/a")
    columns = json.loads(view("games?league=a").dataframe[0].proto.columns)
    assert columns["black"]["width"] > 7 * len(names[0])


def test_choices_last_across_pages_and_leave_the_keys_to_the_viewer(visit):
    page = visit("game?league=own&id=1&move=0&anchor=random", ".viewer .title")
    page.get_by_text("Follow new games").click()
    page.wait_for_url(lambda url: "follow=off" in url)
    page.keyboard.press("ArrowRight")
    expect(page.locator(".viewer .title")).to_contain_text("Move 1 of")
    page.get_by_test_id("stSidebarNavLink").filter(has_text="Games").click()
    see(page, ".st-key-games canvas")
    assert address(page) == {"league": "own", "anchor": "random", "follow": "off"}
    expect(page.get_by_label("Follow new games")).not_to_be_checked()


def test_new_games_wait_for_zoom_and_full_screen(visit, home):
    folder = shutil.copytree(home / "data/games/own", home / "data/games/zoomed")
    page = visit("?league=zoomed", _POINTS)
    chart, notice = page.locator(".st-key-elo"), page.locator("[popover]")
    click(page, chart.get_by_role("button", name="Zoom", exact=True))
    box = chart.locator(".nsewdrag").bounding_box()
    page.mouse.move(box["x"] + 100, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + 300, box["y"] + 150)
    page.mouse.up()
    click(page, chart.get_by_role("button", name="Fullscreen"))
    league.change_players(folder, hide="random")
    expect(notice).to_contain_text("leave full screen")
    page.keyboard.press("Escape")
    expect(notice).to_contain_text("reset the axes")
    label = chart.locator(".annotation", has_text="random")
    click(page, chart.get_by_role("button", name="Reset axes"))
    expect(notice).to_be_hidden()
    expect(label).to_have_count(0)
    page.goto("about:blank")
    shutil.rmtree(folder)


def test_a_click_counts_although_the_page_is_then_drawn_with_new_games(view):
    league.import_games(save("a.sgf", record("C3", 5), record("B2", 5)), "data/games/live")
    app = view("games?league=live")
    pressed = next(iter(app.dataframe[0].proto.button_click_widgets.values()))
    league.import_games(save("b.sgf", record("A1", 5)), "data/games/live")
    del app.session_state["shown"]
    states = app._tree.get_widget_states()
    states.widgets.add(id=pressed, string_trigger_value={"data": '{"row": 0, "label": "Open"}'})
    assert app._run(states).title[0].value == "Game 2"


def test_the_curve_and_the_viewer_fit_a_phone(visit, page):
    usual = page.viewport_size
    page.set_viewport_size({"width": 390, "height": 750})
    try:
        visit("?league=own", _POINTS)
        page.wait_for_function("document.querySelector('.nsewdrag')?.getBBox().width > 260")
        visit("game?league=own&id=1", ".viewer .title")
        for part in (page.locator(".viewer .board"), page.get_by_role("button", name="Next")):
            expect(part).to_be_in_viewport(ratio=1)
    finally:
        page.set_viewport_size(usual)
