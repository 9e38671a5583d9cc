"""The page of corner sequences, and of when each was found."""

import streamlit as st

from goleague.dashboard import cards, choices, url_state, widgets
from goleague.league.queries import charts
from goleague.league.queries.league_view import LeagueView

_INTERESTING, _NAMED = "most interesting", "named"


def show(league: LeagueView) -> None:
    st.title("Joseki")
    selection = choices.choose_selection(league)
    with st.spinner("Counting sequences"):
        has_corners = league.tree(selection, True).tokenizer.is_corner
    with st.container(horizontal=True, vertical_alignment="bottom"):
        top = url_state.switch("How many", "top", [6, 9, 15, 30], 6)
        which = has_corners and url_state.switch(
            "Which", "which", [_INTERESTING, _NAMED], _INTERESTING
        )
        reference = choices.choose_reference("Reference games")
    with st.spinner("Dating sequences"):
        lines, timeline = charts.joseki_charts(league, selection, top, which == _NAMED, reference)
    if lines.report.sequences.is_empty():
        why = "No sequence is repeated yet. These commands add games:"
        widgets.nothing_to_show(why, widgets.RUN, widgets.IMPORT)
        return
    widgets.chart(timeline, lines.report.sequences, "discoveries")
    if not has_corners:
        st.caption("This board is too small for separate corners, so these are whole-board lines.")
    if not reference:
        st.caption(
            "To see which sequences are rediscovered and which are novel, add other games with "
            f"`{widgets.IMPORT}`, and choose them above."
        )
    cards.show_cards(lines)
    widgets.notes(league.selection_notices(selection))
