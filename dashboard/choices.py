"""The choices that several pages offer."""

from typing import NamedTuple

import polars as pl
import streamlit as st

from goleague.analysis.timeline import axes_with_times
from goleague.dashboard import leagues, links
from goleague.league.queries.keeping import kept
from goleague.league.queries.league_view import LeagueView
from goleague.league.queries.selection import Selection
from goleague.league.queries.summaries import enough_games
from goleague.league.standings.standings import Standings


class _Offer(NamedTuple):
    sources: list[str]
    runs: list[str]
    axes: list[str]


def size_of(league_view: LeagueView) -> int | None:
    """None where there is only one."""
    if len(sizes := league_view.sizes()) < 2:
        return None
    with st.sidebar:
        return int(links.choose("Board", "size", sizes, sizes[0], show="{0}×{0}".format))


def selection_of(league_view: LeagueView) -> Selection:
    size = size_of(league_view)
    sources = _on_offer(league_view, size, None).sources
    with st.sidebar:
        source = run = None
        if len(sources) > 1:
            usual = "self-play" if "self-play" in sources else "all"
            source = links.choose("Games", "source", [*sources, "all"], usual)
        offer = _on_offer(league_view, size, None if source == "all" else source)
        if len(offer.runs) > 1:
            run = links.choose("Run", "run", offer.runs, placeholder="The largest")
        by = links.choose("Time", "by", offer.axes, placeholder="Automatic")
    return Selection(size=size, source=source, run=run, by=by)


def least_games(standings: Standings) -> int:
    """On offer only where many players have very few."""
    if not (usual := enough_games(standings)):
        return 0
    games = standings.players["games"]
    options = [least for least in (0, usual, 10 * usual) if (games >= least).sum() > 1]
    with st.sidebar:
        return int(links.switch("Fewest games", "least", options, usual))


def reference_of(label: str, others_only: bool = True) -> LeagueView | None:
    offer = leagues.on_offer(leagues.arguments().league)
    labels = [name for name in offer if name != links.read("league") or not others_only]
    chosen = links.choose(label, "reference", labels, placeholder="None", width=300)
    return leagues.league_view_of(offer[chosen]) if chosen else None


@kept(8)
def _on_offer(league_view: LeagueView, size: int | None, source: str | None) -> _Offer:
    """Only what leaves some games."""
    wanted = {"size": size, "source": source}
    games = league_view.catalogue().filter(True, **{key: it for key, it in wanted.items() if it})
    seated = pl.concat([games["black"], games["white"]]).unique().implode()
    players = league_view.roster().filter(pl.col("name").is_in(seated))
    return _Offer(
        games["source"].unique().sort().to_list(),
        players.filter(pl.col("run") != "")["run"].unique().sort().to_list(),
        axes_with_times(games, has_steps=players["steps"].count() > 0),
    )
