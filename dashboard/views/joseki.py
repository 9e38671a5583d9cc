"""The page of corner sequences: when each was found, and which rose and fell."""

import streamlit as st

from goleague.dashboard import cards, changes, choices, url_state, widgets
from goleague.league.queries import line_cards
from goleague.league.queries.league_view import LeagueView
from goleague.league.queries.selection import Selection

_VIEWS = {"discoveries": "Discoveries", "changes": changes.TITLE}
_INTERESTING, _NAMED = "most interesting", "named"


def show(league: LeagueView) -> None:
    st.title("Joseki")
    selection = choices.choose_selection(league)
    with st.spinner("Counting sequences"):
        has_corners = league.tree(selection, True).tokenizer.is_corner
    view = url_state.choose_view(_VIEWS, "discoveries")
    if not has_corners:
        st.caption("This board is too small for separate corners, so these are whole-board lines.")
    if view == "changes":
        changes.show_changes(league, selection, in_corners=True)
    else:
        _discoveries(league, selection, has_corners)
    widgets.notes(league.selection_notices(selection, True))


def _discoveries(league: LeagueView, selection: Selection, has_corners: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        top = cards.choose_count()
        which = has_corners and url_state.switch(
            "Which", "which", [_INTERESTING, _NAMED], _INTERESTING
        )
        reference = choices.choose_reference("Reference games")
    with st.spinner("Dating sequences"):
        lines, dates = line_cards.joseki_cards(
            league, selection, top, which == _NAMED, reference, url_state.read("anchor")
        )
    if not lines.cards:
        why = "No sequence is repeated yet. These commands add games:"
        widgets.nothing_to_show(why, widgets.RUN, widgets.IMPORT)
        return
    if dates:
        table = lines.report.sequences
        widgets.chart(dates.figure, table, "discoveries", printed=lambda: dates.chart)
    if not reference:
        st.caption(
            "To see which sequences are novel, and who played the others first, add other games "
            f"with `{widgets.IMPORT}`, and choose them above."
        )
    cards.show_cards(lines)
