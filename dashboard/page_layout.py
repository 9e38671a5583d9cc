"""What surrounds every page: the menu, the choice of league, refreshing, and error messages."""

import time
from functools import partial
from importlib import import_module
from math import inf
from pathlib import Path
from typing import Any

import streamlit as st

from goleague.dashboard import components, leagues, url_state, widgets
from goleague.league.queries.league_view import LeagueView, current_view
from goleague.league.queries.summaries import run_status
from goleague.selfplay.core.errors import LeagueError

_TITLES = {
    "progress": "Progress",
    "standings": "Standings",
    "compare": "Compare",
    "openings": "Openings",
    "joseki": "Joseki",
    "style": "Style and training",
    "games": "Games",
    "position": "Position",
    "player": "Player",
    "game": "Game",
}
_NOT_IN_MENU = ("player", "game")
_NEVER_REDRAWN = ("game", "position")  # New games change nothing there.
_REST_SECONDS = 3
_ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 4 4" stroke="#1B1B1B" stroke-width=".08">'
    '<rect width="4" height="4" rx=".3" fill="#E8C88C" stroke="none"/>'
    '<circle cx="1" cy="1" r=".86"/><circle cx="3" cy="1" r=".86" fill="#fff"/>'
    '<circle cx="3" cy="3" r=".86"/><circle cx="1" cy="3" r=".86" fill="#fff"/></svg>'
)


def main() -> None:
    st.set_page_config(page_icon=_ICON, layout="wide", initial_sidebar_state=230)
    st.html(Path(__file__).with_name("page_layout.css"))
    with st.sidebar:
        widgets.measure_screen()
    folders = leagues.folders_by_label()
    folder = folders.get(url_state.league_label(list(folders)))
    league = _latest(folder) if folder else ""
    titles, hidden = dict(_TITLES), list(_NOT_IN_MENU)
    if isinstance(league, LeagueView):
        analysis = league.analysis(None)
        hidden += [] if analysis.has_joseki else ["joseki"]
        titles |= {} if analysis.has_style else {"style": "Training"}
    pages = {}
    for page, title in titles.items():
        visibility: Any = "hidden" if page in hidden else "visible"
        show = partial(_show, page, title, folders, league)
        pages[page] = st.Page(show, title=title, url_path=page, visibility=visibility)
    url_state.navigate(pages)


def _show(page: str, title: str, folders: dict[str, Path], latest: LeagueView | str) -> None:
    if not folders:
        st.title("No league yet")
        why = "There is no league under data/games. Any of these commands makes one:"
        widgets.nothing_to_show(why, "league demo", widgets.RUN, widgets.IMPORT)
        _await_league(folders)
        return
    with st.sidebar:
        label = url_state.choose_league(list(folders))
        is_live = url_state.toggle("Follow new games", "follow")
        status = st.container()
    if label is None:
        widgets.problem(f"There is no league {url_state.read('league')!r} here. Choose another.")
        _await_league(folders)
        return
    # A click refers to what was drawn, so a page keeps its LeagueView until `_follow` drops it.
    shown_on, shown = st.session_state.get("shown", (None, None))
    if shown_on != (label, page):
        st.session_state["shown"] = (label, page), (shown := latest)
    _draw(page, title, shown)
    widgets.clicks().clear()
    may_redraw = is_live and page not in _NEVER_REDRAWN
    with status:
        _follow(folders[label], shown, time.monotonic() + _REST_SECONDS if may_redraw else inf)


def _draw(page: str, title: str, league: LeagueView | str) -> None:
    try:
        if isinstance(league, str):
            widgets.problem(league)
        elif league.status()["games"]:
            import_module(f"goleague.dashboard.views.{page}").show(league)
        else:
            st.title(title)
            why = "This league has no games yet. These commands add some:"
            widgets.nothing_to_show(why, widgets.RUN, widgets.IMPORT)
    except LeagueError as error:
        widgets.problem(error.message)


@st.fragment(run_every=widgets.POLL_SECONDS)
def _await_league(known: dict[str, Path]) -> None:
    if leagues.folders_by_label().keys() != known.keys():
        st.rerun()


@st.fragment(run_every=widgets.POLL_SECONDS)
def _follow(folder: Path, shown: LeagueView | str, redraw_after: float) -> None:
    """Say how far the league has come, and redraw the page if it has changed."""
    latest = _latest(folder)
    is_due = latest != shown and time.monotonic() > redraw_after
    if components.show("redraw", "redraw", is_due, event="ready"):
        st.session_state.pop("shown", None)
        st.rerun()
    if isinstance(latest, LeagueView):
        st.caption(widgets.literal(run_status(latest)[0]))


def _latest(folder: Path) -> LeagueView | str:
    """Return the league as it is now, or the reason why it cannot be read."""
    try:
        league = current_view(folder)
        league.status()
        league.game()
    except LeagueError as error:
        return error.message
    return league
