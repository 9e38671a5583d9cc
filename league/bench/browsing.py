"""A real dashboard in a real browser."""

import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from goleague.league.serving import HOST, address
from goleague.selfplay.errors import LeagueError
from goleague.selfplay.players.presets import require_program

if TYPE_CHECKING:
    from playwright.sync_api import Locator, Page

LAPTOP = 1366, 768
AT_REST = "[data-testid=stApp][data-test-script-state=notRunning]"

_PATIENCE, _POLL = 25, 0.02  # Seconds.


class Server(NamedTuple):
    url: str
    pid: int


@contextmanager
def dashboard(
    words: Sequence[object], home: Path, python: str = sys.executable
) -> Iterator[Server]:
    """`league dashboard WORDS` in the folder `home`, from the moment that its port answers."""
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    command = [python, "-P", "-m", "goleague.league", "dashboard", *map(str, words)]
    command += ["--no-browser", f"--port={port}"]
    with subprocess.Popen(command, cwd=home, stdout=subprocess.DEVNULL) as process:
        try:
            while not _answers(port):
                if process.poll() is not None:
                    raise LeagueError("The dashboard did not start. Its message is above.")
                time.sleep(_POLL)
            yield Server(address(HOST, port), process.pid)
        finally:
            process.kill()


@contextmanager
def browser_page() -> Iterator["Page"]:
    try:
        from playwright.sync_api import sync_playwright
    except ImportError as error:
        raise LeagueError("This needs a browser's driver: pip install playwright") from error
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=require_program("chromium"))
        context = browser.new_context(viewport={"width": LAPTOP[0], "height": LAPTOP[1]})
        context.set_default_timeout(1000 * _PATIENCE)
        yield context.new_page()


def await_view(page: "Page", sign: "Locator") -> None:
    """Until `sign` shows and the script has ended. Playwright's own waits poll too seldom."""
    deadline = time.monotonic() + _PATIENCE
    while not (sign.first.is_visible() and page.locator(AT_REST).count()):
        if page.get_by_test_id("stException").count() or time.monotonic() > deadline:
            raise LeagueError(f"{page.url} shows no {sign}, but:\n{page.inner_text('body')}")
        time.sleep(_POLL)


def click_middle(page: "Page", target: "Locator") -> None:
    """As a hand would, whatever covers it: charts and tables take their clicks on a layer above."""
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    assert box is not None
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.up()


def click_row(page: "Page", table: "Locator", row: int) -> None:
    """A table is drawn on a canvas, with a heading and rows of 35 pixels."""
    table.locator(".dvn-scroller").click(position={"x": 30, "y": 35 * (row + 1.5)})


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
