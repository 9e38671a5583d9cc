"""One player."""

import streamlit as st

from goleague.analysis.words import interval, number, percent
from goleague.dashboard import choices, links, widgets
from goleague.dashboard.views.games import list_games
from goleague.league.queries import summaries
from goleague.league.queries.league_view import LeagueView
from goleague.league.standings.warnings import fault_warnings


def show(league_view: LeagueView) -> None:
    size, name = choices.size_of(league_view), links.read("name") or ""
    unanchored, anchor = league_view.standings(size, None), links.read("anchor")
    if anchor not in ("mean", *unanchored.players.drop_nulls("elo")["name"]):
        anchor = summaries.usual_anchor(unanchored)
    standings = league_view.standings(size, anchor)
    players = summaries.players_of(league_view, size, standings).filter(name=name)
    if players.is_empty():
        st.title("Player")
        widgets.problem(f"No rated player here is named {name!r}.")
        links.link(":blue[Choose one in the standings]", "standings", size=size)
        return
    player = players.row(0, named=True)
    st.title(widgets.literal(name), anchor=False)
    figures = {
        "Elo": number(player["elo"]),
        "95% interval": interval(player["low"], player["high"]) if player["se"] else "reference",
        "Games": number(player["games"]),
        "As Black": percent(player["as_black"]),
        "As White": percent(player["as_white"]),
        "Steps": number(player["steps"]),
    }
    if player["elo"] is None:
        st.info("It has no rating, as none of its games counts in one.")
    else:
        with st.container(horizontal=True, gap="large"):
            for label, value in figures.items():
                if value:
                    st.metric(label, value, width="content")
        widgets.notes([f"Elo is relative to {summaries.zero_of(standings, player['group'])}."])
    widgets.notes(
        fault_warnings([fault for fault in league_view.source(size).faults if fault[0] == name])
    )

    st.header("Games")
    list_games(league_view, summaries.find_games(league_view, name, size=size), rows=8)
    elos = standings.players.select("elo", opponent="name")
    met = (
        summaries.pairs_of(league_view, size)
        .filter(name=name)
        .join(elos, "opponent")
        .sort("elo", descending=True)
    )
    if len(met):
        st.header("Opponents")
        shown = met.select("opponent", "elo", "games", "score", "expected", "surprising")
        if row := widgets.table(shown, "opponents", is_clickable=True):
            links.go("games", player=name, opponent=row["opponent"], size=size)
