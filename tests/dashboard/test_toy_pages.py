"""The pages of a game that is not Go."""

import json

import pytest

from goleague import league
from support.pages import plain
from support.toy_leagues import WHITE_WINS, make_toy_pool


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    settings = {"visits": 4, "games": 60, "seed": 1, "workers": 1, "schedule": "round-robin"}
    settings |= {"pool": make_toy_pool(folder / "pool"), "baseline": ["random"]}
    return league.run(league.Settings(out=folder / "toy", **settings), quiet=True).league


@pytest.fixture
def toy_view(view, toy, monkeypatch):
    monkeypatch.setattr("sys.argv", ["app", f"--league={toy}"])
    return view


@pytest.mark.parametrize(
    ("address", "element"),
    [
        ("progress", "plotly_chart"),
        ("standings", "plotly_chart"),
        ("openings", "plotly_chart"),
        ("openings?view=first", "dataframe"),
        ("openings?view=explorer", "dataframe"),
        ("style?view=accuracy&reference=toy", "plotly_chart"),
        ("games", "dataframe"),
        ("games?notable=any kind", "dataframe"),
        ("player?name=net1", "metric"),
        ("game?id=1", "download_button"),
        ("position?moves=b2", "plotly_chart"),
        ("position?game=1&move=2", "plotly_chart"),
    ],
)
def test_every_page_shows_and_none_speaks_of_go(toy_view, address, element):
    app = toy_view(address)
    assert not app.warning
    assert app.get(element)
    labels = [button.proto.label for button in (*app.button, *app.get("download_button"))]
    text = " ".join([plain([*app.markdown, *app.caption]), *labels])
    assert not [word for word in ("komi", "SGF", "Pass") if word in text]


def test_joseki_and_style_are_left_out(toy_view):
    assert plain(toy_view("joseki").warning) == "The game tictactoe has no joseki."
    app = toy_view("style")
    assert app.title[0].value == "Training"
    assert app.button_group("link/view").options == ["Accuracy", "Losses", "Search"]


def test_a_finished_game_is_shown_and_can_be_taken_back(toy_view):
    app = toy_view(f"position?moves={WHITE_WINS}")
    assert "The game is over" in plain(app.info)
    app.button[0].click().run()
    assert "White to play" in plain(app.markdown)


def test_the_viewer_is_sent_each_position_of_the_game(toy_view, toy):
    (viewer,) = toy_view("game?id=1").main.get("bidi_component")
    playback = json.loads(viewer.proto.json)
    shown = set()
    for played, toggles in enumerate(playback["toggles"]):
        shown ^= set(toggles)
        board = "".join(playback["shapes"][index] for index in shown)
        assert (board.count(">X<"), board.count(">O<")) == ((played + 1) // 2, played // 2)
    assert played == league.games(toy)["moves"][0]
    assert playback["turns"][0]["title"].startswith("White ")
