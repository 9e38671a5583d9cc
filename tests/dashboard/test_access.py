"""Who may read a dashboard."""

import os
import re
import shlex
import signal
import subprocess
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest

from goleague.league.bench.browsing import dashboard
from support.leagues import LEAGUE, wait_until
from support.pages import see

_STREAM = "/_stcore/stream"
_HANDSHAKE = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
_HANDSHAKE["Sec-WebSocket-Key"] = "A" * 22 + "=="


def get(server, path, **headers):
    with closing(HTTPConnection(urlsplit(server).netloc)) as connection:
        connection.request("GET", path, headers=headers | (_HANDSHAKE if _STREAM in path else {}))
        return connection.getresponse()


def cookie(server, token, **headers):
    return get(server, f"/?token={token}", **headers).headers["Set-Cookie"].partition(";")[0]


@pytest.fixture
def token(running):
    return running.entrance.partition("?token=")[2]


def test_nothing_is_served_without_the_token(server, token, visit):
    page = visit("games?league=own", ".st-key-games canvas")
    with page.expect_download() as download:
        page.get_by_test_id("stDownloadButton").first.click()
    file, right = urlsplit(download.value.url).path, cookie(server, token)
    assert file.startswith("/media/")
    assert get(server, file, Cookie=right).status == 200
    assert get(server, _STREAM, Cookie=right).status == 101
    paths = ["/", "/progress", "/games", file, _STREAM, "/_stcore/metrics", "/favicon.png"]
    for path in [*paths, "/_stcore/bidi-components/viewer/viewer.js", "/component/board"]:
        for wrong in ("", token[:-1], "%C3%A9"):
            stale = right.replace(token, wrong)
            assert get(server, f"{path}?token={wrong}", Cookie=stale).status == 403
        assert get(server, path).status == 403


def test_the_token_leaves_the_address_and_the_rest_stays(page, server, token):
    page.context.clear_cookies()
    page.goto(f"{server}/games")
    assert "`league dashboard` printed" in page.inner_text("body")
    page.goto(f"{server}/progress?league=own&token={token}&scale=linear")
    see(page, "h1:has-text('Progress')")
    assert page.url == f"{server}/?league=own&scale=linear"
    assert not page.get_by_text("Page not found").count()
    assert token not in page.evaluate("document.cookie")


def test_each_port_that_a_browser_sees_has_its_own_cookie(server, token):
    """Two tunnels may lead to the same port of two machines."""
    hosts = "localhost:9001", "localhost:9002"
    first, second = (cookie(server, token, Host=host) for host in hosts)
    both = f"{first}; {second.replace(token, 'of-the-other')}"
    assert [get(server, _STREAM, Host=host, Cookie=both).status for host in hosts] == [101, 403]


def test_a_page_on_another_port_cannot_use_the_cookie(server, token):
    right, origins = cookie(server, token), (server, "http://127.0.0.1:9")
    assert [get(server, _STREAM, Cookie=right, Origin=it).status for it in origins] == [101, 403]


def test_without_a_token_it_still_answers_on_loopback_alone_and_under_its_own_names():
    with dashboard(["--no-token"], Path()) as server:
        assert server.entrance == server.url
        sockets = psutil.Process(server.pid).net_connections()
        assert {it.laddr.ip for it in sockets} == {"127.0.0.1"}
        names = "localhost", "rebound.test"
        assert [get(server.url, _STREAM, Host=name).status for name in names] == [101, 403]


def test_other_users_can_read_the_token_in_no_command_line_or_file(token):
    log = Path("opened").resolve()
    browser = f"sh -c 'echo \"$0\" > {shlex.quote(str(log))}' %s"
    environment = os.environ | {"DISPLAY": ":99", "BROWSER": browser}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*LEAGUE, "dashboard"], env=environment, **pipes) as process:
        try:
            entrance, own = re.search(r"http\S+token=(\w{48})", process.stdout.readline()).group(
                0, 1
            )
            wait_until(lambda: log.exists() and log.read_text())
            assert own != token
            assert own not in " ".join([*psutil.Process(process.pid).cmdline(), log.read_text()])
            file = Path(log.read_text().strip().removeprefix("file://"))
            assert entrance in file.read_text()
            assert not (file.stat().st_mode | file.parent.stat().st_mode) & 0o077
        finally:
            process.send_signal(signal.SIGINT)
        assert not process.communicate(timeout=60)[1]
    assert not file.exists()
