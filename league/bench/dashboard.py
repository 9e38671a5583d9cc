"""The dashboard of 200 checkpoints and 200,000 games, beside that of 2,000 games."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING

from goleague.league.bench.browsing import await_view, browser_page, dashboard, point_at, press
from goleague.league.bench.harness import Case, Options, peak_megabytes, say
from goleague.league.bench.synthetic import synthetic_league

if TYPE_CHECKING:
    from playwright.sync_api import Page

_CHECKPOINTS, _GAMES, _FEW, _ROUNDS = 200, 200_000, 2000, 5
_GLANCE = 0.5  # Seconds between two clicks.
_POINT = ".st-key-elo .point"
_SIGNS = {  # What is drawn last of each view.
    "player": ".st-key-opponents canvas",
    "game": ".viewer .curve",
    "standings": ".st-key-cross-table .textpoint",
    "openings": ".st-key-cards-1 .js-line",
    "style": ".st-key-style .js-line",
    "joseki": ".st-key-cards-1 .js-line",
    "games": ".st-key-games canvas",
    "progress": _POINT,
}


def measure(options: Options) -> list[Case]:
    games, cases = max(options.games or _GAMES, _FEW), []
    for size in options.sizes or (9,):
        few, many = (_visit(size, count) for count in (_FEW, games))
        name, peer = f"{size}×{size}, {games:,} games", f"the time with {_FEW:,} games"
        first = "first_view_seconds"
        cases.append(
            Case(
                name,
                peer,
                "seconds to the first view",
                many[first],
                few[first],
                many,
                better="lower",
            )
        )
    return cases


def _visit(size: int, games: int) -> dict[str, float]:
    """Seconds are from the address or the click to the finished picture."""
    with tempfile.TemporaryDirectory() as home, browser_page() as page:
        say(f"{games:,} games on {size}×{size}")
        synthetic_league(Path(home, "league"), _CHECKPOINTS, games, size)
        start = time.monotonic()
        with dashboard(["league"], Path(home)) as server:
            figures = {"start_up_seconds": time.monotonic() - start}
            opening = partial(page.goto, server.url, wait_until="commit")
            figures["first_view_seconds"] = _timed(page, opening, _POINT)
            first, *cached = (_tour(page) for _ in range(1 + _ROUNDS))
            figures["new_games_seconds"] = _news(page, Path(home, "league"), games, size)
            figures["server_peak_MB"] = peak_megabytes(server.pid)
    figures |= {f"{view}_first_seconds": first[view] for view in _SIGNS}
    return figures | {f"{v}_cached_seconds": median(tour[v] for tour in cached) for v in _SIGNS}


def _tour(page: "Page") -> dict[str, float]:
    """From the curve to a game, and then through the menu."""
    return {view: _click(page, view) for view in _SIGNS}


def _click(page: "Page", view: str) -> float:
    if view == "player":
        point_at(page, page.locator(_POINT).nth(_CHECKPOINTS // 2))
    elif view == "game":
        point_at(page, page.locator(_SIGNS["games"]).first, row=0)
    else:
        point_at(page, page.get_by_test_id("stSidebarNavLink").filter(has_text=view))
    time.sleep(_GLANCE)
    return _timed(page, partial(press, page), _SIGNS[view])


def _news(page: "Page", league: Path, games: int, size: int) -> float:
    """The longest wait of a few, on the page that reads most. Each starts as the last one ends."""
    _click(page, "games")
    waits = []
    for more in range(1, _ROUNDS + 1):
        synthetic_league(league, _CHECKPOINTS, 1, size)
        start = time.monotonic()
        page.get_by_text(f"{games + more:,} games, 1,000 of them listed").wait_for()
        waits.append(time.monotonic() - start)
    return max(waits)


def _timed(page: "Page", action: Callable[[], object], sign: str) -> float:
    start = time.monotonic()
    action()
    await_view(page, sign)
    return time.monotonic() - start
