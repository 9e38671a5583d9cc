"""The table of ratings, the cross-table, and what to beware of."""

from typing import Any

import polars as pl
import streamlit as st

from goleague.analysis.figures.ratings import plot_cross_table
from goleague.dashboard import choices, links, widgets
from goleague.league.queries import summaries
from goleague.league.queries.keeping import kept
from goleague.league.queries.league_view import LeagueView
from goleague.league.queries.summaries import CROSSED
from goleague.league.standings.standings import current
from goleague.league.store.schema import SUPERSEDED


def show(league_view: LeagueView) -> None:
    st.title("Standings")
    size = choices.size_of(league_view)
    standings = summaries.usual_standings(league_view, size)
    if not standings.games:
        widgets.nothing(
            "No game here counts in a rating. These add some that do:", *widgets.FILLERS
        )
        widgets.notes(standings.warnings)
        return
    least = choices.least_games(standings)
    players = summaries.players_of(league_view, size, standings).filter(pl.col("games") >= least)
    columns = ["name", "elo", "low", "high", "games", "score", "as_black", "as_white"]
    columns += ["steps"] * bool(players["steps"].count()) + ["group"] * (len(standings.groups) > 1)
    superseded, present = players.filter(role=SUPERSEDED), current(players)
    if row := widgets.table(present.select(columns), "standings", is_clickable=True):
        links.go("player", name=row["name"], size=size)
    widgets.download(players, "standings")
    widgets.notes([f"{summaries.references_text(standings)} Click a row to open its player."])
    if len(superseded):
        st.header("Superseded")
        if row := widgets.table(superseded.select(columns), "superseded", is_clickable=True):
            links.go("player", name=row["name"], size=size)
        st.caption("Their files, loaders or engines have changed since they played.")

    if names := present.drop_nulls("elo")["name"].to_list():
        _cross_table(league_view, size, names)
    _cautions(league_view, size)


def _cross_table(league_view: LeagueView, size: int | None, names: list[str]) -> None:
    st.header("Cross-table")
    rated = len(names)
    starts = [*range(1, rated - CROSSED + 1, CROSSED // 2), max(1, rated - CROSSED + 1)]
    first = 1
    if len(starts) > 1:
        first = links.choose(
            "Rows", "from", starts, 1, show=lambda n: f"{n} to {n + CROSSED - 1}", width=200
        )
    figure = _figure(league_view, size, tuple(names[first - 1 :][:CROSSED]))
    if pair := widgets.chart(figure, summaries.pairs_of(league_view, size), "cross-table", True):
        player, opponent = pair.values() if isinstance(pair, dict) else pair
        links.go("games", player=player, opponent=opponent, size=size)
    st.caption("The row's score in per cent. A frame marks a surprise. Click a cell for its games.")


def _cautions(league_view: LeagueView, size: int | None) -> None:
    standings, pairs = league_view.standings(size, None), summaries.pairs_of(league_view, size)
    surprises = pairs.filter("surprising", pl.col("score") > pl.col("expected"))
    cycles = [" beats ".join([*cycle, cycle[0]]) for cycle in standings.cycles]
    faults = pl.DataFrame(
        league_view.source(size).faults, ["name", "ending", "games", "latest_cause"], orient="row"
    )
    for title, found in {
        "Surprises": surprises.select("name", "opponent", "games", "score", "expected"),
        "Cycles": pl.DataFrame({"cycle": cycles}),
        "Repeated games": summaries.repeats(league_view, size),
        "Engine failures": faults,
    }.items():
        st.header(title)
        if len(found):
            widgets.table(found, title, rows=5)
        else:
            st.caption("None.")
    widgets.notes(standings.warnings)


@kept(8)
def _figure(league_view: LeagueView, size: int | None, names: tuple[str, ...]) -> Any:
    return plot_cross_table(summaries.pairs_of(league_view, size), list(names))
