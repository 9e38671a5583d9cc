"""A real dashboard in a real browser."""

import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from goleague.league.cli.dashboard_server import HOST, address
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.programs import require_program

if TYPE_CHECKING:
    from playwright.sync_api import Locator, Page

_PATIENCE, _POLL = 180, 0.02  # Seconds.
_ROW_PIXELS = 35
_FAULT = "[data-testid=stException]"
_IS_SHOWN = """sign => {
    const widgets = [...document.querySelectorAll(".stBidiComponent *")].map(it => it.shadowRoot);
    return document.querySelector("[data-test-script-state=notRunning]")
        && [document, ...widgets].some(root => root?.querySelector(sign));
}"""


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
        context = browser.new_context(viewport={"width": 1366, "height": 768})
        context.set_default_timeout(1000 * _PATIENCE)
        yield context.new_page()


def await_view(page: "Page", sign: str) -> None:
    """Until the script has ended, and a frame has something that the CSS selector `sign` finds."""
    page.wait_for_function(_IS_SHOWN, arg=f"{sign}, {_FAULT}")
    if page.locator(_FAULT).count():
        raise LeagueError(f"{page.url} failed: {page.inner_text(_FAULT)}")


def point_at(page: "Page", target: "Locator", row: int | None = None) -> None:
    """At its middle, whatever covers it; or at a `row` of a table, which is drawn on a canvas."""
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    assert box is not None
    down = box["height"] / 2 if row is None else _ROW_PIXELS * (row + 1.5)
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + down)


def press(page: "Page") -> None:
    page.mouse.down()
    page.mouse.up()


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
