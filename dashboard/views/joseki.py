"""Corner sequences, and when each was found."""

from dataclasses import replace
from typing import Any

import polars as pl
import streamlit as st

from goleague.analysis.figures.training import plot_discoveries
from goleague.analysis.openings.sequences import OpeningQuery, Sequences
from goleague.dashboard import cards, choices, links, widgets
from goleague.league.queries import summaries
from goleague.league.queries.keeping import kept
from goleague.league.queries.league_view import LeagueView
from goleague.league.queries.selection import Selection


def show(league_view: LeagueView) -> None:
    st.title("Joseki")
    selection = choices.selection_of(league_view)
    with st.spinner("Counting sequences"):
        has_corners = league_view.tree(selection, True).region.is_corner
    with st.container(horizontal=True, vertical_alignment="bottom"):
        top = links.switch("How many", "top", [6, 9, 15, 30], 6)
        is_named = (
            has_corners
            and links.switch("Which", "which", ["most telling", "named"], "most telling") == "named"
        )
        reference = choices.reference_of("Known from")
    with st.spinner("Dating sequences"):
        report, timeline, curves = _findings(league_view, selection, top, is_named, reference)
    if report.sequences.is_empty():
        widgets.nothing("No sequence is repeated yet. These add games:", *widgets.FILLERS)
        return
    widgets.chart(timeline, report.sequences, "discoveries")
    if not has_corners:
        st.caption("On this board the corners are not apart, so these are whole-board lines.")
    if not reference:
        st.caption(
            "To tell rediscovered from novel, add games with `league import GAMES --out "
            "data/games/NAME`, and choose them above."
        )
    cards.show_cards(report, curves)


@kept(8)
def _findings(
    league_view: LeagueView,
    selection: Selection,
    top: int,
    is_named: bool,
    reference: LeagueView | None,
) -> tuple[Sequences, Any, Any]:
    report = league_view.sequences(
        selection,
        True,
        OpeningQuery(top=top, sort="count" if is_named else "time", known=is_named),
        reference,
    )
    report = replace(report, sequences=report.sequences.filter(pl.col("count") > 0).head(top))
    timeline = plot_discoveries(report, summaries.checkpoints_behind(league_view, selection))
    return report, timeline, cards.curves_of(report)
