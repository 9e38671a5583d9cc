"""The page of one player: its rating, its games and its opponents."""

import streamlit as st

from goleague.analysis.formatting import number, percent, rating_interval
from goleague.dashboard import choices, url_state, widgets
from goleague.dashboard.rating_choices import choose_zero
from goleague.dashboard.views.games import list_games
from goleague.league.display.costs import cost_cells, cost_headings, cost_notes
from goleague.league.queries import summaries
from goleague.league.queries.game_terms import side_names
from goleague.league.queries.league_view import LeagueView
from goleague.league.queries.rating_choice import chosen_standings
from goleague.league.queries.selection import Selection


def show(league: LeagueView) -> None:
    size, name = choices.choose_size(league), url_state.read("name") or ""
    title = st.container()
    standings = chosen_standings(league, choose_zero(league, size))
    if not (player := summaries.player_row(league, size, standings, name)):
        title.title("Player")
        widgets.problem(f"No rated player here is named {name!r}.")
        url_state.link(":blue[Choose one in the standings]", "standings", size=size)
        return
    title.title(widgets.literal(name), anchor=False)
    figures = {
        "Elo": number(player["elo"]),
        "95% interval": rating_interval(player),
        "Rated games": number(player["games"]),
        **{f"As {it}": percent(player[f"as_{it.lower()}"]) for it in side_names(league.game())},
        "Drawn": percent(player.get("drawn")),
        "Steps": number(player["steps"]),
    }
    costs = cost_headings(own := standings.players.filter(name=name))
    figures |= zip(costs.values(), cost_cells(player, costs), strict=True)
    if player["elo"] is None:
        st.info("This player has no rating, because none of its games counts in one.")
    else:
        with st.container(horizontal=True, gap="large"):
            for label, value in figures.items():
                if value:
                    st.metric(label, value, width="content")
        reference = summaries.reference_of(standings, player["group"])
        widgets.notes([f"Elo is relative to {reference}.", *cost_notes(own)])
        if league.game().has_draws:
            widgets.text_table(summaries.results_by_colour(league, standings, name), "colours")
    widgets.notes(summaries.faults_of(league, size, name))

    st.header("Games")
    list_games(league, Selection(player=name, size=size), rows=8)
    if len(opponents := summaries.opponents_of(league, size, standings, name)):
        st.header("Opponents")
        if row := widgets.table(opponents, "opponents", is_clickable=True):
            url_state.go("games", player=name, opponent=row["opponent"], size=size, rated="yes")
