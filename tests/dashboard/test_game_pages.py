"""Games, Openings and Position: what they list, and what a click keeps."""

import pytest
from playwright.sync_api import expect

from goleague import league
from support.pages import address, click, click_square, downloaded, plain, see
from support.records import record, save


def test_a_long_list_can_be_read_to_its_end(view, monkeypatch):
    monkeypatch.setattr("goleague.dashboard.views.games.MOST_LISTED", 5)
    app = view("games?league=imported&from=11")
    assert app.dataframe[0].value["id"].tolist() == [2, 1]
    assert "12 games, 2 of them listed, the latest first" in plain(app.caption)
    assert (
        app.text_input("link/since").input("2002").run().dataframe[0].value["date"].tolist()
        == ["2002"] * 4
    )


def test_a_source_that_the_league_lacks_is_dropped(view):
    assert len(view("games?league=imported&source=league").dataframe[0].value) == 12


@pytest.mark.parametrize(
    ("page", "name", "line", "message"),
    [
        ("openings?view=explorer&", "line", "C3 Z99 B2", "'Z99' is not a move"),
        ("openings?view=explorer&", "line", "C3 C3", "move 2 is on an occupied point"),
        ("position?", "moves", "C3 Z99", "'Z99' is not a move"),
    ],
)
def test_a_bad_line_keeps_the_board_and_the_moves_before_it(view, page, name, line, message):
    app = view(f"{page}league=own&{name}={line}")
    assert message in plain(app.warning)
    assert app.main.get("bidi_component")
    assert app.query_params[name] in ("C3", ["C3"])


def test_openings_says_what_changed_after_any_time(view):
    games = [record("E5 C3", 9, 2010)] * 30 + [record("C3 E5", 9, 2020)] * 30
    league.import_games(save("games.sgf", *games), "data/games/shift")
    app = view("openings?league=shift&view=changes&after=2015")
    assert len(app.get("plotly_chart")) == 2
    assert "The selection has 60 games" in plain(app.caption)


def test_only_leagues_that_play_the_board_can_be_asked(view):
    assert view("position?league=imported&game=1").selectbox("link/checkpoints").options == ["own"]
    league.import_games(save("large.sgf", record("K10", 19)), "data/games/large")
    app = view("position?league=large&game=1")
    assert "No league here has checkpoints that play on 19×19" in plain(app.info)
    assert plain(app.code).endswith("--size 19")


def test_the_notable_games_keep_the_filters_and_lead_to_their_reasons(visit):
    page = visit("games?league=imported&since=2002", ".st-key-games canvas")
    page.get_by_text("See the notable games").click()
    see(page, ".st-key-notable canvas")
    expect(page.get_by_text("The selection has 4 of 12 games")).to_be_visible()
    click(page, page.locator(".st-key-notable canvas").first, row=0)
    see(page, ".viewer .title")
    assert int(address(page)["id"]) > 8
    expect(page.get_by_test_id("stAlertContentInfo").first).to_be_visible()


def test_a_click_on_a_first_move_keeps_its_period_and_its_count(visit):
    page = visit("openings?league=reference&source=league&view=first", ".clickable svg")
    count = next(row for row in downloaded(page, "Data").decode().split() if row.startswith("E5,"))
    click_square(page, 4, 4)
    see(page, ".st-key-games canvas")
    assert {"line", "period", "source"} <= {*address(page)}
    games = f"{int(count.split(',')[1]):,} games"
    expect(page.locator("strong", has_text=games)).to_be_visible()
    expect(page.get_by_text(f"SGF of {games}")).to_be_visible()


def test_another_leagues_checkpoints_are_asked_and_stones_keep_their_colours(visit):
    page = visit("openings?league=imported&view=explorer&line=C3 - B2", ".clickable svg")
    page.get_by_text("Ask the checkpoints").click()
    see(page, ".st-key-opinions .js-line")
    stones = page.locator(".clickable svg").first.locator("circle[r='.47']")
    fills = "stones => stones.map(it => `${it.getAttribute('cx')} ${it.getAttribute('fill')}`)"
    before = stones.evaluate_all(fills)
    assert len({stone.split()[1] for stone in before}) == 1
    click_square(page, 3, 1)
    expect(stones).to_have_count(3)
    assert {*before} < {*stones.evaluate_all(fills)}
    see(page, ".st-key-opinions .js-line")
    assert address(page)["moves"] == "C3 - B2 D4"
    assert downloaded(page, "PDF").startswith(b"%PDF")
