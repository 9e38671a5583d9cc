"""The page of `league compare`: training methods with bands over seeds, and their differences."""

from functools import partial

import streamlit as st

from goleague.dashboard import url_state, widgets
from goleague.dashboard.rating_choices import choose_zero
from goleague.league.display import paper_tables
from goleague.league.queries import method_comparison
from goleague.league.queries.league_view import LeagueView
from goleague.league.queries.method_comparison import ComparedMethods, ComparisonQuery
from goleague.selfplay.core.errors import LeagueError

_GROUP_HELP = (
    "A regular expression whose first group finds the method in the name of a run. Without one, "
    "the method is what comes before the seed."
)


def show(league: LeagueView) -> None:
    st.title("Compare")
    if not (axes := method_comparison.axes_for(league)):
        why = (
            "This page compares training methods over their seeds, which takes at least two rated "
            "runs. This command rates checkpoints such as sweep/METHOD/SEED/step-100.pt:"
        )
        widgets.nothing_to_show(why, "league compare sweep/")
        return
    headline = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        anchor = choose_zero(league, None).anchor
        by = url_state.choose("Against", "against", axes, placeholder="Automatic", width=140)
        at = url_state.text_input("At", "at", placeholder="The end", width=110)
        group = url_state.text_input(
            "Grouping", "grouping", placeholder="Automatic", help=_GROUP_HELP, width=180
        )
    try:
        compared = method_comparison.compared(league, ComparisonQuery(anchor, by, at, group))
    except LeagueError as error:
        widgets.problem(error.message)
        return
    headline.markdown(widgets.literal(compared.headline))
    _show_results(compared)


def _show_results(compared: ComparedMethods) -> None:
    (chart, figure), comparison = compared.drawn, compared.comparison
    widgets.chart(figure, comparison.curves, "comparison", printed=lambda: chart)
    widgets.notes(chart.remarks)
    st.info(widgets.literal(compared.advice))
    st.header("Methods")
    widgets.table(compared.methods, "methods", rows=len(compared.methods))
    if len(compared.differences):
        st.header("Differences")
        widgets.table(compared.differences, "differences")
    with widgets.downloads("differences"):
        widgets.download(comparison.differences, "differences")
        widgets.download_text("LaTeX", "comparison.tex", partial(paper_tables.table, comparison))
    widgets.notes(compared.notes)
