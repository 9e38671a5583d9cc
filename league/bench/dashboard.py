"""Time the dashboard in a browser, for a league of 200,000 games and for one of 2,000."""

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
_SECONDS_BETWEEN_CLICKS = 0.5
_POINT = ".st-key-elo .point"
_LAST_CARD = ".st-key-line-cards > :last-child .js-line"
_LAST_DRAWN = {  # These CSS selectors find what each view draws last.
    "player": ".st-key-opponents canvas",
    "game": ".viewer .curve",
    "standings": ".st-key-cross-table .textpoint",
    "openings": _LAST_CARD,
    "style": ".st-key-style .js-line",
    "joseki": _LAST_CARD,
    "games": ".st-key-games canvas",
    "progress": _POINT,
}


def measure(options: Options) -> list[Case]:
    games, cases = max(options.games or _GAMES, _FEW), []
    for size in options.sizes or (9,):
        few, many = (_time_views(size, count) for count in (_FEW, games))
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


def _time_views(size: int, games: int) -> dict[str, float]:
    """Time each view, from opening the address or clicking until the page is fully drawn."""
    with tempfile.TemporaryDirectory() as home, browser_page() as page:
        say(f"{games:,} games on {size}×{size}")
        synthetic_league(Path(home, "league"), _CHECKPOINTS, games, size)
        start = time.monotonic()
        with dashboard(["league"], Path(home)) as server:
            figures = {"start_up_seconds": time.monotonic() - start}
            opening = partial(page.goto, server.entrance, wait_until="commit")
            figures["first_view_seconds"] = _timed(page, opening, _POINT)
            first, *cached = (_click_through(page) for _ in range(1 + _ROUNDS))
            figures["new_games_seconds"] = _seconds_to_show_new_games(
                page, Path(home, "league"), games, size
            )
            figures["server_peak_MB"] = peak_megabytes(server.pid)
    figures |= {f"{view}_first_seconds": first[view] for view in _LAST_DRAWN}
    return figures | {
        f"{v}_cached_seconds": median(times[v] for times in cached) for v in _LAST_DRAWN
    }


def _click_through(page: "Page") -> dict[str, float]:
    """Click from the Elo curve to a player and a game, and then through the menu."""
    return {view: _click(page, view) for view in _LAST_DRAWN}


def _click(page: "Page", view: str) -> float:
    if view == "player":
        point_at(page, page.locator(_POINT).nth(_CHECKPOINTS // 2))
    elif view == "game":
        point_at(page, page.locator(_LAST_DRAWN["games"]).first, row=0)
    else:
        point_at(page, page.get_by_test_id("stSidebarNavLink").filter(has_text=view))
    time.sleep(_SECONDS_BETWEEN_CLICKS)
    return _timed(page, partial(press, page), _LAST_DRAWN[view])


def _seconds_to_show_new_games(page: "Page", league: Path, games: int, size: int) -> float:
    """Add a game several times, and return the longest wait on the page that reads the most."""
    _click(page, "games")
    waits = []
    for more in range(1, _ROUNDS + 1):
        synthetic_league(league, _CHECKPOINTS, 1, size)
        start = time.monotonic()
        page.get_by_text(f"{games + more:,} games, 1,000 of them listed").wait_for()
        waits.append(time.monotonic() - start)
    return max(waits)


def _timed(page: "Page", action: Callable[[], object], selector: str) -> float:
    start = time.monotonic()
    action()
    await_view(page, selector)
    return time.monotonic() - start
