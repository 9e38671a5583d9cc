from pathlib import Path
from urllib.parse import parse_qsl

import pytest
from streamlit.testing.v1 import AppTest

from goleague import league
from goleague.dashboard import page_layout
from support.leagues import save_network
from support.pages import IMAGE, LINK, REFERENCE
from support.records import random_moves, record, save


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    """A folder with the leagues `own` and `imported`, which tests only read."""
    folder = tmp_path_factory.mktemp("home")
    for step, name in enumerate(["first", LINK, IMAGE]):
        save_network(folder / "pool" / f"{name}.safetensors", step, steps=100 * step)
    settings = {"size": 5, "visits": 4, "games": 60, "seed": 1, "workers": 1}
    settings |= {"baseline": ["random"], "schedule": "round-robin", "pool": folder / "pool"}
    games = Path(folder, "data", "games")
    names = {"black": IMAGE, "white": LINK, "winner": "B"}
    records = [
        record(random_moves(5, n % 2, 12), 5, **names, info={"DT": f"{2000 + n // 4}", "GC": IMAGE})
        for n in range(12)
    ]
    league.import_games(save(folder / "games.sgf", *records), games / "imported")
    league.run(league.Settings(out=games / "own", **settings), quiet=True)
    return folder


@pytest.fixture
def view(home, monkeypatch):
    """Opens an address, with the leagues of the working directory on offer too."""
    named = [home / "data/games/own", home / "data/games/imported", REFERENCE]
    monkeypatch.setattr("sys.argv", ["app", *(f"--league={folder}" for folder in named)])
    titles = page_layout._TITLES

    def open_(address):
        page, _, query = address.partition("?")
        monkeypatch.setattr(
            page_layout, "_TITLES", {page: titles[page]} | titles
        )  # The first is shown.
        app = AppTest.from_file(
            str(Path(page_layout.__file__).with_name("app.py")), default_timeout=120
        )
        app.query_params.update(parse_qsl(query))
        app.run()
        assert not app.exception
        return app

    return open_
