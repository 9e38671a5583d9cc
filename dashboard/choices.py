"""The choices that several pages offer."""

from typing import NamedTuple

import polars as pl
import streamlit as st

from goleague.analysis.timeline import axes_with_times
from goleague.dashboard import leagues, links
from goleague.league.rating.standings import Standings
from goleague.league.study.almanac import Almanac
from goleague.league.study.digests import enough_games
from goleague.league.study.keeping import kept
from goleague.league.study.selection import Selection


class _Offer(NamedTuple):
    sources: list[str]
    runs: list[str]
    axes: list[str]


def size_of(almanac: Almanac) -> int | None:
    """None where there is only one."""
    if len(sizes := almanac.sizes()) < 2:
        return None
    with st.sidebar:
        return int(links.choose("Board", "size", sizes, sizes[0], show="{0}×{0}".format))


def selection_of(almanac: Almanac) -> Selection:
    size = size_of(almanac)
    sources = _on_offer(almanac, size, None).sources
    with st.sidebar:
        source = run = None
        if len(sources) > 1:
            usual = "self-play" if "self-play" in sources else "all"
            source = links.choose("Games", "source", [*sources, "all"], usual)
        offer = _on_offer(almanac, size, None if source == "all" else source)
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


def reference_of(label: str, others_only: bool = True) -> Almanac | None:
    offer = leagues.on_offer(leagues.arguments().league)
    labels = [name for name in offer if name != links.read("league") or not others_only]
    chosen = links.choose(label, "reference", labels, placeholder="None", width=300)
    return leagues.almanac_of(offer[chosen]) if chosen else None


@kept(8)
def _on_offer(almanac: Almanac, size: int | None, source: str | None) -> _Offer:
    """Only what leaves some games."""
    wanted = {"size": size, "source": source}
    games = almanac.catalogue().filter(True, **{key: it for key, it in wanted.items() if it})
    seated = pl.concat([games["black"], games["white"]]).unique().implode()
    players = almanac.roster().filter(pl.col("name").is_in(seated))
    return _Offer(
        games["source"].unique().sort().to_list(),
        players.filter(pl.col("run") != "")["run"].unique().sort().to_list(),
        axes_with_times(games, has_steps=players["steps"].count() > 0),
    )
