"""What is around every page: the menu, the choice of league, refreshing, and plain errors."""

import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path

import streamlit as st

from goleague.analysis.figures.diagrams import board_svg
from goleague.dashboard import leagues, links, widgets
from goleague.league.study.almanac import Almanac
from goleague.league.study.digests import how_far
from goleague.selfplay.errors import LeagueError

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
_POLL_SECONDS, _REST_SECONDS = 2, 3
_ICON = board_svg(5, {0: 1, 6: 1, 1: 2, 5: 2}, reach=2)


def main() -> None:
    st.set_page_config(page_icon=_ICON, layout="wide", initial_sidebar_state=230)
    st.html(Path(__file__).with_name("frame.css"))
    links.PAGES.update(
        (
            name,
            st.Page(
                partial(_show, name),
                title=title,
                url_path=name,
                visibility="hidden" if name in _HIDDEN else "visible",
            ),
        )
        for name, title in _TITLES.items()
    )
    st.navigation(list(links.PAGES.values())).run()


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
    view: Callable[[Almanac], None] = import_module(f"goleague.dashboard.views.{page}").show
    almanac = None
    try:
        if label is None:
            raise LeagueError(f"There is no league {links.read('league')!r} here. Choose another.")
        almanac = leagues.almanac_of(offer[label])
        if almanac.headline()["games"]:
            view(almanac)
        else:
            st.title(_TITLES[page])
            widgets.nothing("This league has no games yet. These add some:", *widgets.FILLERS)
    except LeagueError as error:
        widgets.problem(str(error))
    if label is not None:
        with status:
            st.fragment(_follow, run_every=_POLL_SECONDS if is_live else None)(
                offer[label], almanac, time.monotonic()
            )


def _follow(folder: Path, shown: Almanac | None, since: float) -> None:
    """Redraw the page once the league has changed, and it has been in view for a moment."""
    try:
        latest = leagues.almanac_of(folder)
        st.caption(widgets.literal(how_far(latest)[0]))
    except LeagueError:
        latest = None
    if latest is not shown and time.monotonic() - since > _REST_SECONDS:
        st.rerun()
