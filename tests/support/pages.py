"""Helpers that read pages, and player names that a page must not treat as markup."""

import json
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from goleague.league.bench.browsing import await_view, point_at, press
from support import ROOT

REFERENCE = ROOT / "data/games/reference"
IMAGE = "<img src=x onerror=alert(1)>"
LINK = "[a](b) www.example.org :red[c] $d$ e@example.org :smile: f -> g"


def plain(elements):
    return " ".join(it.value for it in elements).replace("\\", "").replace("\u2060", "")


def figure(app):
    return json.loads(app.get("plotly_chart")[0].proto.spec)


def see(page, selector):
    page.locator(f"{selector}, .stException").first.wait_for(state="attached")
    await_view(page, "body")
    assert not page.locator(
        "img[src=x], a[href=b], a[href*='example.org']:not([href*='='])"
    ).count()
    assert not page.locator(".katex").count()


def click(page, target, row=None):
    point_at(page, target, row)
    press(page)


def click_square(page, column, row):
    """Click a point or a square of the first board. Both count from 0 at the top left."""
    board = page.locator(".clickable svg").first
    board.scroll_into_view_if_needed()
    at = board.evaluate(
        "(svg, [x, y]) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()).toJSON()",
        [column, row],
    )
    page.mouse.click(at["x"], at["y"])


def address(page):
    return dict(parse_qsl(urlsplit(page.url).query))


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_test_id("stDownloadButton").get_by_text(name).first.click()
    return Path(download.value.path()).read_bytes()
