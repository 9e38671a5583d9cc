"""The choices that several pages offer."""

import polars as pl
import streamlit as st

from goleague.dashboard import leagues, links
from goleague.league.rating.standings import Standings
from goleague.league.study.almanac import Almanac
from goleague.league.study.digests import enough_games
from goleague.league.study.keeping import kept
from goleague.league.study.selection import Selection


def size_of(almanac: Almanac) -> int | None:
    """None where there is only one."""
    if len(sizes := almanac.sizes()) < 2:
        return None
    with st.sidebar:
        return int(links.choose("Board", "size", sizes, sizes[0], show="{0}×{0}".format))


def selection_of(almanac: Almanac) -> Selection:
    size = size_of(almanac)
    sources, runs = _on_offer(almanac, size)
    with st.sidebar:
        source = run = None
        if len(sources) > 1:
            usual = "self-play" if "self-play" in sources else "all"
            source = links.choose("Games", "source", [*sources, "all"], usual)
        if len(runs) > 1:
            run = links.choose("Run", "run", runs, placeholder="The largest")
        by = links.choose(
            "Time",
            "by",
            ["steps", "decade", "year", "month", "day", "hour", "folder", "order"],
            placeholder="Automatic",
        )
    return Selection(size=size, source=source, run=run, by=by)


def least_games(standings: Standings) -> int:
    """On offer only where many players have very few."""
    if not (usual := enough_games(standings)):
        return 0
    with st.sidebar:
        return int(links.switch("Fewest games", "least", [0, usual, 10 * usual], usual))


def reference_of(label: str, others_only: bool = True) -> Almanac | None:
    offer = leagues.on_offer(leagues.arguments().league)
    labels = [name for name in offer if name != links.read("league") or not others_only]
    chosen = links.choose(label, "reference", labels, placeholder="None", width=300)
    return leagues.almanac_of(offer[chosen]) if chosen else None


@kept(4)
def _on_offer(almanac: Almanac, size: int | None) -> tuple[list[str], list[str]]:
    games = almanac.catalogue().filter(pl.col("size") == (size or pl.col("size")))
    with almanac.opened() as opened:
        runs = opened.reader.times()["run"].drop_nulls().unique().sort()
    return games["source"].unique().sort().to_list(), runs.filter(runs != "").to_list()
