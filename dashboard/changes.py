"""The view "What changed?": the lines that rose and fell most after some date or step."""

import streamlit as st

from goleague.analysis.openings.wording import describe_comparison, describe_largest_change
from goleague.analysis.timeline import time_label
from goleague.dashboard import cards, url_state, widgets
from goleague.league.queries import line_cards
from goleague.league.queries.league_view import LeagueView
from goleague.league.queries.selection import Selection

TITLE = "What changed?"
_HALF = "Half of the games"


def show_changes(league: LeagueView, selection: Selection, in_corners: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        after = _choose_time(league, selection)
        top = cards.choose_count()
    with st.spinner("Comparing the two times"):
        lines = line_cards.changed_lines(league, selection, in_corners, top, after)
    if headline := describe_largest_change(lines.report):
        st.markdown(f"**{widgets.literal(headline)}**")
    widgets.notes([describe_comparison(lines.report)])
    if lines.cards:
        cards.show_cards(lines)


def _choose_time(league: LeagueView, selection: Selection) -> str | None:
    """Any date or step can be typed. None stands for the middle of the games."""
    timeline = league.corpus(selection).timeline
    if timeline.folders:
        folder: str | None = url_state.choose(
            "After", "after", timeline.folders[:-1], placeholder=_HALF, width=560
        )
        return folder
    first, last = (time_label(timeline.unit_labels[end], timeline.by) for end in (0, -1))
    label = f"After ({timeline.by}, {first} to {last})"
    return url_state.text_input(label, "after", placeholder=_HALF, width=300) or None
