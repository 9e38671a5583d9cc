"""What is around every page: the menu, the choice of league, refreshing, and plain errors."""

import time
from functools import partial
from importlib import import_module
from math import inf
from pathlib import Path
from typing import Any

import streamlit as st

from goleague.analysis.go.diagrams import board_svg
from goleague.dashboard import leagues, links, widgets
from goleague.league.queries.league_view import LeagueView
from goleague.league.queries.summaries import how_far
from goleague.selfplay.core.errors import LeagueError

_TITLES = {
    "progress": "Progress",
    "standings": "Standings",
    "openings": "Openings",
    "joseki": "Joseki",
    "style": "Style and training",
    "games": "Games",
    "position": "Position",
    "player": "Player",
    "game": "Game",
}
_HIDDEN = ("player", "game")
_STILL = ("game", "position")  # New games change nothing there.
_POLL_SECONDS, _REST_SECONDS = 2, 3
_ICON = board_svg(5, {0: 1, 6: 1, 1: 2, 5: 2}, reach=2)


def main() -> None:
    st.set_page_config(page_icon=_ICON, layout="wide", initial_sidebar_state=230)
    st.html(Path(__file__).with_name("frame.css"))
    links.navigate({page: _page(page) for page in _TITLES})


def _page(page: str) -> Any:
    seen: Any = "hidden" if page in _HIDDEN else "visible"
    return st.Page(partial(_show, page), title=_TITLES[page], url_path=page, visibility=seen)


def _show(page: str) -> None:
    offer = leagues.on_offer(leagues.arguments().league)
    if not offer:
        st.title("No league yet")
        widgets.nothing(
            "There is none under data/games. Any of these makes one:",
            "league demo",
            *widgets.FILLERS,
        )
        return
    with st.sidebar:
        label = links.choose_league(list(offer))
        is_live = st.toggle("Follow new games", value=True, key="live")
        status = st.container()
    if label is None:
        widgets.problem(f"There is no league {links.read('league')!r} here. Choose another.")
        return
    # A click is about what was drawn, so a page keeps its league_view until `_follow` drops it.
    place, shown = st.session_state.get("in view", (None, None))
    if place != (label, page):
        st.session_state["in view"] = (label, page), (shown := _latest(offer[label]))
    _draw(page, shown)
    follow = st.fragment(_follow, run_every=_POLL_SECONDS if is_live else None)
    redraw_after = time.monotonic() + _REST_SECONDS if is_live and page not in _STILL else inf
    with status:
        follow(offer[label], shown, redraw_after)


def _draw(page: str, league_view: LeagueView | str) -> None:
    try:
        if isinstance(league_view, str):
            widgets.problem(league_view)
        elif league_view.headline()["games"]:
            import_module(f"goleague.dashboard.views.{page}").show(league_view)
        else:
            st.title(_TITLES[page])
            widgets.nothing("This league has no games yet. These add some:", *widgets.FILLERS)
    except LeagueError as error:
        widgets.problem(str(error))


def _follow(folder: Path, shown: LeagueView | str, redraw_after: float) -> None:
    """Say how far the league has come, and redraw the page if it has changed."""
    if isinstance(latest := _latest(folder), LeagueView):
        st.caption(widgets.literal(how_far(latest)[0]))
    if latest != shown and time.monotonic() > redraw_after:
        st.session_state.pop("in view", None)
        st.rerun()


def _latest(folder: Path) -> LeagueView | str:
    """Or why it cannot be read."""
    try:
        (league_view := leagues.league_view_of(folder)).headline()
    except LeagueError as error:
        return str(error)
    return league_view
