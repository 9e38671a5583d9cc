import os
import sys
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest

from goleague import league
from goleague.dashboard import page_layout
from goleague.league.bench.browsing import browser_page, dashboard
from goleague.league.store.schema import FILE
from support import program
from support.leagues import save_network
from support.pages import IMAGE, LINK, REFERENCE, see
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


@pytest.fixture(scope="package")
def running(home):
    """A dashboard with the leagues of `home`, and the reference league."""
    python = os.environ.get("INSTALLED_PYTHON", sys.executable)
    with dashboard(["own", REFERENCE], home, python) as server:
        yield server


@pytest.fixture
def server(running):
    return running.url


@pytest.fixture(scope="package")
def tab(running):
    """Playwright leaves an event loop running, so it must end with this folder's tests."""
    expect.set_options(timeout=60_000)
    program("chromium")
    with browser_page() as page:
        page.request.get(running.entrance)
        yield page


@pytest.fixture
def page(tab, server, home):
    """Every test must reach no other host, run no user's markup, and leave the league unchanged."""
    database, faults = home / "data/games/own" / FILE, []
    before = database.read_bytes()

    def guard(route):
        url = route.request.url
        if url.startswith((f"{server}/", "file:")) and not url.endswith("/x"):
            route.continue_()
        else:
            faults.append(url)
            route.abort()

    def note(event):
        faults.append(event)

    tab.route("**", guard)
    tab.on("pageerror", note)
    yield tab
    tab.remove_listener("pageerror", note)
    tab.unroute("**")
    assert not faults
    assert database.read_bytes() == before


@pytest.fixture
def visit(page, server):
    """Opens an address in the browser, waits for a CSS selector, and returns the page."""

    def open_(address, selector="h1"):
        page.goto(f"{server}/{address}")
        see(page, selector)
        return page

    return open_
