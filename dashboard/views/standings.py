"""The table of ratings, the cross-table, and what to beware of."""

from typing import Any

import polars as pl
import streamlit as st

from goleague.analysis.figures.ratings import plot_cross_table
from goleague.dashboard import choices, links, widgets
from goleague.league.rating.standings import current
from goleague.league.store.schema import SUPERSEDED
from goleague.league.study import digests
from goleague.league.study.almanac import Almanac
from goleague.league.study.digests import CROSSED
from goleague.league.study.keeping import kept


def show(almanac: Almanac) -> None:
    st.title("Standings")
    size = choices.size_of(almanac)
    standings = digests.usual_standings(almanac, size)
    if not standings.games:
        widgets.nothing(
            "No game here counts in a rating. These add some that do:", *widgets.FILLERS
        )
        widgets.notes(standings.warnings)
        return
    least = choices.least_games(standings)
    players = digests.players_of(almanac, size, standings).filter(pl.col("games") >= least)
    columns = ["name", "elo", "low", "high", "games", "score", "as_black", "as_white"]
    columns += ["steps"] * bool(players["steps"].count()) + ["group"] * (len(standings.groups) > 1)
    superseded, present = players.filter(role=SUPERSEDED), current(players)
    if row := widgets.table(present.select(columns), "standings", is_clickable=True):
        links.go("player", name=row["name"], size=size)
    widgets.download(players, "standings")
    widgets.notes([f"{digests.references_text(standings)} Click a row to open its player."])
    if len(superseded):
        st.header("Superseded")
        if row := widgets.table(superseded.select(columns), "superseded", is_clickable=True):
            links.go("player", name=row["name"], size=size)
        st.caption("Their files, loaders or engines have changed since they played.")

    if names := present.drop_nulls("elo")["name"].to_list():
        _cross_table(almanac, size, names)
    _cautions(almanac, size)


def _cross_table(almanac: Almanac, size: int | None, names: list[str]) -> None:
    st.header("Cross-table")
    rated = len(names)
    starts = [*range(1, rated - CROSSED + 1, CROSSED // 2), max(1, rated - CROSSED + 1)]
    first = 1
    if len(starts) > 1:
        first = links.choose(
            "Rows", "from", starts, 1, show=lambda n: f"{n} to {n + CROSSED - 1}", width=200
        )
    figure = _figure(almanac, size, tuple(names[first - 1 :][:CROSSED]))
    if pair := widgets.chart(figure, digests.pairs_of(almanac, size), "cross-table", True):
        player, opponent = pair.values() if isinstance(pair, dict) else pair
        links.go("games", player=player, opponent=opponent, size=size)
    st.caption("The row's score in per cent. A frame marks a surprise. Click a cell for its games.")


def _cautions(almanac: Almanac, size: int | None) -> None:
    standings, pairs = almanac.standings(size, None), digests.pairs_of(almanac, size)
    surprises = pairs.filter("surprising", pl.col("score") > pl.col("expected"))
    cycles = [" beats ".join([*cycle, cycle[0]]) for cycle in standings.cycles]
    faults = pl.DataFrame(
        almanac.source(size).faults, ["name", "ending", "games", "latest_cause"], orient="row"
    )
    for title, found in {
        "Surprises": surprises.select("name", "opponent", "games", "score", "expected"),
        "Cycles": pl.DataFrame({"cycle": cycles}),
        "Repeated games": digests.repeats(almanac, size),
        "Engine failures": faults,
    }.items():
        st.header(title)
        if len(found):
            widgets.table(found, title, rows=5)
        else:
            st.caption("None.")
    widgets.notes(standings.warnings)


@kept(8)
def _figure(almanac: Almanac, size: int | None, names: tuple[str, ...]) -> Any:
    return plot_cross_table(digests.pairs_of(almanac, size), list(names))
