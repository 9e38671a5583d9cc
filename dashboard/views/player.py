"""One player."""

import streamlit as st

from goleague.dashboard import choices, links, widgets
from goleague.dashboard.views.games import list_games
from goleague.league.display.terminal import interval, number, percent
from goleague.league.rating.cautions import of_faults
from goleague.league.study import digests
from goleague.league.study.almanac import Almanac


def show(almanac: Almanac) -> None:
    size, name = choices.size_of(almanac), links.read("name") or ""
    unanchored, anchor = almanac.standings(size, None), links.read("anchor")
    if anchor not in ("mean", *unanchored.players.drop_nulls("elo")["name"]):
        anchor = digests.usual_anchor(unanchored)
    standings = almanac.standings(size, anchor)
    players = digests.players_of(almanac, size, standings).filter(name=name)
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
        widgets.notes([f"Elo is relative to {digests.zero_of(standings, player['group'])}."])
    widgets.notes(of_faults([fault for fault in almanac.source(size).faults if fault[0] == name]))

    st.header("Games")
    list_games(almanac, digests.find_games(almanac, name, size=size), rows=8)
    elos = standings.players.select("elo", opponent="name")
    met = (
        digests.pairs_of(almanac, size)
        .filter(name=name)
        .join(elos, "opponent")
        .sort("elo", descending=True)
    )
    if len(met):
        st.header("Opponents")
        shown = met.select("opponent", "elo", "games", "score", "expected", "surprising")
        if row := widgets.table(shown, "opponents", is_clickable=True):
            links.go("games", player=name, opponent=row["opponent"], size=size)
