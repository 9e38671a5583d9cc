"""Playwright cannot drive an ordinary Firefox, so these tests speak WebDriver BiDi to it."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from websockets.sync.client import connect

from goleague import league
from support import program
from support.leagues import wait_until
from support.pages import IMAGE


class Tab:
    def __init__(self, socket):
        self._socket = socket
        self._call("session.new", capabilities={})
        self._context = self._call("browsingContext.create", type="tab")["context"]

    def open(self, url):
        self._call("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def evaluate(self, expression):
        where = {"target": {"context": self._context}, "userActivation": True}
        answer = self._call("script.evaluate", expression=expression, awaitPromise=True, **where)
        return answer["result"].get("value")

    def count(self, selector):
        return self.evaluate(f"document.querySelectorAll({selector!r}).length")

    def _call(self, method, **params):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        answer = json.loads(self._socket.recv(timeout=120))
        assert answer["type"] == "success", answer
        return answer["result"]


@pytest.fixture
def firefox():
    """It can look up no host, and saves files in the working folder."""
    preferences = {
        "network.dns.disabled": True,
        "network.proxy.type": 0,
        "browser.download.folderList": 2,
        "browser.download.dir": str(Path.cwd()),
    }
    (profile := Path("profile").resolve()).mkdir()
    lines = (f"user_pref({json.dumps(pair)[1:-1]});\n" for pair in preferences.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program("firefox-esr"), "--headless", "--profile", profile]
    command += ["--remote-debugging-port", "0"]
    with Path("log").open("w") as log, subprocess.Popen(command, stdout=log, stderr=log) as process:
        try:
            wait_until(lambda: "listening on ws:" in Path("log").read_text())
            address = re.search(r"ws://\S+", Path("log").read_text())[0]
            with connect(f"{address}/session", proxy=None) as socket:
                yield Tab(socket)
        finally:
            process.terminate()


def test_the_report_draws_and_the_dashboard_gives_a_file(firefox, running, home):
    firefox.open(league.report(home / "data/games/own", "report.html").resolve().as_uri())
    wait_until(lambda: firefox.count(".js-line") and firefox.count(".textpoint") == 12)
    assert IMAGE in firefox.evaluate("document.body.innerText")

    firefox.open(running.entrance)
    button = "[class*=st-key-file-elo-pdf] button"
    wait_until(lambda: firefox.count(".st-key-elo .point") and firefox.count(button))
    firefox.evaluate(f"document.querySelector({button!r}).click()")
    file = Path("elo.pdf")
    wait_until(lambda: file.exists() and file.read_bytes().endswith(b"%%EOF\n"))
    assert file.read_bytes().startswith(b"%PDF")
