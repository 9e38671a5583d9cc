"""Start a dashboard and drive it with a browser, for the benchmark and for the tests."""

import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.programs import require_program

if TYPE_CHECKING:
    from playwright.sync_api import Locator, Page

_HOST = "127.0.0.1"
_TIMEOUT_SECONDS, _POLL_SECONDS = 180, 0.02
_ROW_PIXELS = 35
_EXCEPTION = "[data-testid=stException]"
_IS_SHOWN = """selector => {
    const widgets = [...document.querySelectorAll(".stBidiComponent *")].map(it => it.shadowRoot);
    return document.querySelector("[data-test-script-state=notRunning]")
        && [document, ...widgets].some(root => root?.querySelector(selector));
}"""


class Server(NamedTuple):
    """A running dashboard."""

    url: str
    entrance: str
    """The address that it printed, which lets a browser in."""
    pid: int


@contextmanager
def dashboard(
    words: Sequence[object], home: Path, python: str = sys.executable
) -> Iterator[Server]:
    """Run `league dashboard WORDS` in the folder `home`, and yield once its port answers."""
    with socket.create_server((_HOST, 0)) as probe:
        port = probe.getsockname()[1]
    command = [python, "-P", "-m", "goleague.league", "dashboard", *map(str, words)]
    command += ["--no-browser", f"--port={port}"]
    with subprocess.Popen(command, cwd=home, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            printed = re.findall(r"http://\S+", process.stdout.readline())
            while not _answers(port):
                if process.poll() is not None:
                    raise LeagueError("The dashboard did not start. Its message is above.")
                time.sleep(_POLL_SECONDS)
            yield Server(f"http://{_HOST}:{port}", printed[0], process.pid)
        finally:
            process.kill()


@contextmanager
def browser_page() -> Iterator["Page"]:
    try:
        from playwright.sync_api import sync_playwright
    except ImportError as error:
        raise LeagueError(
            "This needs Playwright to drive a browser: pip install playwright"
        ) from error
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=require_program("chromium"))
        context = browser.new_context(viewport={"width": 1366, "height": 768})
        context.set_default_timeout(1000 * _TIMEOUT_SECONDS)
        yield context.new_page()


def await_view(page: "Page", selector: str) -> None:
    """Wait until Streamlit's script has ended and the CSS `selector` finds something."""
    page.wait_for_function(_IS_SHOWN, arg=f"{selector}, {_EXCEPTION}")
    if page.locator(_EXCEPTION).count():
        raise LeagueError(f"{page.url} failed: {page.inner_text(_EXCEPTION)}")


def point_at(page: "Page", target: "Locator", row: int | None = None) -> None:
    """Move the mouse to the target's middle, or to the button in a `row` of a table's canvas."""
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    assert box is not None
    if row is None:
        page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    else:
        page.mouse.move(box["x"] + _ROW_PIXELS, box["y"] + _ROW_PIXELS * (row + 1.5))


def press(page: "Page") -> None:
    page.mouse.down()
    page.mouse.up()


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_HOST, port)) == 0
