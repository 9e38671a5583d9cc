"""What each view holds, without a browser."""

import shutil
from pathlib import Path

import pytest

from goleague import league
from goleague.dashboard import page_layout
from goleague.league.store.schema import FILE
from goleague.league.store.writer import write_league
from support.pages import IMAGE, LINK, REFERENCE, figure, plain
from support.records import record, save

PAGES = list(page_layout._TITLES)


def test_the_curves_are_the_ratings(view):
    players = league.rate(REFERENCE, anchor={"random": 0}).players
    drawn = figure(view("progress?league=reference&x=hours&scale=linear&anchor=random"))
    (series,) = (trace for trace in drawn["data"] if trace.get("name") == "series")
    own = players.filter(run="series").sort("steps")
    assert series["customdata"] == own["name"].to_list()
    assert series["x"] == pytest.approx(own["hours"].to_list())
    assert series["y"] == pytest.approx(own["elo"].to_list())
    labels = {note["text"] for note in drawn["layout"]["annotations"]}
    assert labels == set(players.filter(role="baseline")["name"])


def test_a_choice_goes_into_the_address(view):
    app = view("games?league=own")
    app.selectbox("link/player").select(LINK).run()
    app.selectbox("link/result").select("won").run()
    assert dict(app.query_params) in (
        {"league": "own", "player": LINK, "result": "won"},
        {"league": ["own"], "player": [LINK], "result": ["won"]},
    )
    games = app.dataframe[0].value
    assert len(games)
    assert all(
        row[{"B": "black", "W": "white"}[row["result"][0]]] == LINK for _, row in games.iterrows()
    )


@pytest.mark.parametrize(
    ("address", "charts"),
    [
        ("openings?league=reference&length=1", 6),
        ("joseki?league=own&reference=imported", 7),
        ("style?league=reference&view=losses", 1),
        ("style?league=own&view=accuracy&reference=imported", 1),
        ("position?league=own&moves=C3 pass", 1),
    ],
)
def test_views_draw_their_charts_and_offer_the_data(view, address, charts):
    app = view(address)
    assert not app.warning
    assert len(app.get("plotly_chart")) == charts
    assert app.get("download_button")


def test_notable_games_carry_their_reasons(view):
    row = view("games?league=own&notable=capture").dataframe[0].value.iloc[0]
    assert row["reason"].startswith(f"move {row['move']} captures")
    assert row["reason"] in plain(view(f"game?league=own&id={row['id']}&notable=capture").info)


@pytest.mark.parametrize(
    ("address", "command"),
    [
        *((f"{page}?league=empty", "league run") for page in PAGES),
        ("progress?league=imported", "league run"),
        ("style?league=own&view=losses", "league train"),
        ("style?league=own&view=search", "league scale"),
        ("style?league=own&view=accuracy", "league import"),
    ],
)
def test_a_page_with_nothing_to_show_names_the_command(view, address, command):
    with write_league(Path("data/games/empty")):
        pass
    assert command in plain(view(address).code)


@pytest.mark.parametrize("page", PAGES)
def test_one_game_with_no_facts_breaks_no_page(view, page):
    league.import_games(save("bare.sgf", record("", 9)), "data/games/bare")
    assert view(f"{page}?league=bare&id=1").title


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("progress?league=absent", "There is no league 'absent'"),
        ("progress?league=damaged", "It is damaged, or not a league"),
        ("game?league=own&id=999", "own has no game 999"),
        (f"player?league=own&name=x{IMAGE}", "No rated player here is named 'x<img"),
        ("position?league=own&moves=Z99", "Z99"),
        ("position?league=own&moves=C3 C3", "Move 2 is on an occupied point"),
        ("openings?league=own&view=explorer&line=Z99", "Z99"),
        ("games?league=own&opening=A1 A2 A3 A4 A5", "No game of own opens with"),
    ],
)
def test_what_cannot_be_shown_gets_a_plain_message(view, home, address, message):
    damaged = shutil.copytree(home / "data/games/own", "data/games/damaged")
    Path(damaged, FILE).write_bytes(b"not a database" * 100)
    assert message in plain(view(address).warning)


def test_a_click_is_about_the_league_as_it_was_drawn(view):
    league.import_games(save("a.sgf", record("C3", 5)), "data/games/live")
    app = view("games?league=live")
    app.toggle("link/follow").set_value(False).run()
    league.import_games(save("b.sgf", record("B2", 5)), "data/games/live")
    assert app.run().dataframe[0].value["id"].tolist() == [1]
    assert view("games?league=live").dataframe[0].value["id"].tolist() == [2, 1]


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("openings?league=reference&by=order", "Periods are merged"),
        ("joseki?league=own&reference=large", "large has no game with the size 5."),
    ],
)
def test_a_page_names_no_flag_of_the_command_line(view, address, message):
    league.import_games(save("large.sgf", record("E5", 9)), "data/games/large")
    app = view(address)
    shown = [it for it in (*app.caption, *app.warning) if message in plain([it])]
    assert len(shown) == 1
    assert "--" not in plain(shown)


@pytest.mark.parametrize(
    ("line", "button", "result"),
    [
        ("moves=D4 - C3", "Pass", "D4 - C3 pass"),
        ("moves=D4 - C3 B2", "Back", "D4 - C3"),
        ("game=1&move=1&moves=W[aa]", "Pass", "A5 pass"),
    ],
)
def test_a_changed_line_keeps_its_colours(view, line, button, result):
    app = view(f"position?league=own&{line}")
    next(it for it in app.button if it.label == button).click().run()
    assert app.text_input("link/moves").value == result
