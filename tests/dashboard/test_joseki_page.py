"""The cards of lines, and the view "What changed?"."""

import pytest

from goleague import league
from support.pages import address, downloaded, plain, see
from support.records import record, save

FOLDERS = [f"AlphaGo Zero/Extended Data Figure {n} - games of the 40 block run" for n in (1, 2)]
LAST_CURVE = ".st-key-line-cards > :last-child .js-line"


@pytest.fixture(scope="module")
def fashions(home, tmp_path_factory):
    """The invasion replaces the approach after 2016. Each year is a folder with a long name."""
    games = tmp_path_factory.mktemp("fashions")
    for folder, year, invasions in zip(FOLDERS, (2016, 2017), (1, 20), strict=True):
        lines = ["D16 C17"] * invasions + ["D16 C14"] * (21 - invasions) + ["C16 E17"] * 4
        records = (record(it, date=year, black=f"b{n}") for n, it in enumerate(lines))
        save(games / folder / "a.sgf", *records)
    league.import_games(games, home / "data/games/fashions")
    league.import_games(save(games / "b.sgf", record("D16 C17", date=2017)), games / "later")
    return home / "data/games/fashions", games / "later"


@pytest.fixture
def offered(view, fashions, monkeypatch):
    monkeypatch.setattr("sys.argv", ["app", *(f"--league={folder}" for folder in fashions)])
    return view


@pytest.mark.parametrize("time", ["after=2016", f"by=folder&after={FOLDERS[0].split('/')[1]}", ""])
def test_what_changed_says_what_the_command_says(offered, fashions, time):
    app = offered(f"joseki?league=fashions&view=changes&{time}")
    changes = league.joseki(fashions[0], after=2016).changes
    assert changes.select("before", "after").rows() == [(0.01, 0.2), (0.2, 0.01)]
    assert "early 3-3 invasion. It rose from 1.0% to 20% of corners." in plain(app.markdown)
    assert "It fell from 20% to 1.0% of corners." in plain(app.caption)


@pytest.mark.parametrize(("time", "why"), [("soon", "not a time"), ("2017", "no game to compare")])
def test_a_bad_time_can_be_corrected(offered, time, why):
    app = offered(f"joseki?league=fashions&view=changes&after={time}")
    assert why in plain(app.warning)
    assert not app.text_input("link/after").set_value("2016").run().warning


def test_the_page_and_the_report_say_who_was_first_and_define_the_dates(offered, fashions):
    app = offered("joseki?league=fashions&reference=later")
    report = league.report(fashions[0], reference=fashions[1]).read_text("utf-8")
    for text in (plain([*app.markdown, *app.caption]), report):
        assert "played here first" in text
        assert "first in 2017. It was played here before that, in 2016." in text
        assert "Its peak is the highest point." in text
    assert "It rose from 1.0% to 20% of corners." in report


def test_long_names_leave_the_charts_their_room_and_a_comparison_has_a_link(visit, fashions):
    page = visit("joseki?league=fashions&by=folder", LAST_CURVE)
    size = page.viewport_size
    try:
        page.set_viewport_size({"width": 900, "height": 900})
        page.wait_for_function(
            """() => [...document.querySelectorAll(".st-key-line-cards > *")].every(card => {
                const [outer, board, curve] = [card, ...card.querySelectorAll("img, .nsewdrag")]
                    .map(it => it.getBoundingClientRect());
                return outer.right <= 900 && curve.width > 160 && curve.height > 80
                    && curve.left > outer.left && curve.right < outer.right && board.width > 200;
            })"""
        )
        timeline = page.locator(".st-key-discoveries .nsewdrag").bounding_box()
        assert timeline["width"] > 450
        assert timeline["height"] > 100
    finally:
        page.set_viewport_size(size)
    page = visit("joseki?league=fashions&view=changes", LAST_CURVE)
    page.get_by_label("After (year").fill("2016")
    page.keyboard.press("Enter")
    page.get_by_text("25 games (up to 2016)").wait_for()
    see(page, LAST_CURVE)
    assert address(page)["after"] == "2016"
    assert downloaded(page, "PDF").startswith(b"%PDF")
