"""The page of style, accuracy, training losses, and Elo against search time."""

import streamlit as st

from goleague.analysis.charts.networks import accuracy_chart
from goleague.analysis.figures.interactive import interactive_figure
from goleague.analysis.formatting import counted
from goleague.dashboard import choices, leagues, url_state, widgets
from goleague.league.queries import charts, evaluations
from goleague.league.queries.league_view import LeagueView


def show(league: LeagueView) -> None:
    views = {"accuracy": _accuracy, "losses": _losses, "search": _search}
    if has_style := league.analysis(None).has_style:
        views = {"style": _style} | views
    st.title("Style and training" if has_style else "Training")
    usual = "style" if has_style else "losses"
    view = url_state.switch(
        "View", "view", list(views), usual, show=str.title, label_visibility="collapsed"
    )
    views[view](league)


def _style(league: LeagueView) -> None:
    selection = choices.choose_selection(league)
    with st.spinner("Replaying the games"):
        style = league.style(selection)
    widgets.chart(charts.style_chart(league, selection), style.periods, "style")
    means = f"These are the means of {counted(style.games, 'game')}, with 95% intervals."
    widgets.notes([means, *league.selection_notices(selection)])


def _accuracy(league: LeagueView) -> None:
    if not choices.has_checkpoints(league, loader := leagues.loader()):
        return
    if not (reference := choices.choose_reference("Games to predict", others_only=False)):
        why = "Choose games for the checkpoints to predict. This command adds some:"
        widgets.nothing_to_show(why, widgets.IMPORT)
        return
    with st.spinner("Asking the checkpoints", show_time=True):
        accuracy = evaluations.accuracy_on(league, loader, reference)
    figure = interactive_figure(accuracy_chart(accuracy), is_titled=False)
    widgets.chart(figure, accuracy.checkpoints, "accuracy")
    sample = f"The sample has {counted(accuracy.positions, 'position')}. Bands are 95% intervals."
    widgets.notes([sample, *accuracy.warnings])


def _losses(league: LeagueView) -> None:
    if league.training_log().is_empty():
        why = "This league has no training log. This command keeps one:"
        widgets.nothing_to_show(why, "league train --out RUN --record LEAGUE")
    else:
        widgets.chart(charts.losses_chart(league), league.training_log(), "losses")


def _search(league: LeagueView) -> None:
    if not (figures := charts.scaling_charts(league, choices.choose_size(league))):
        why = "No player here is rated at two search budgets. This command rates one:"
        widgets.nothing_to_show(why, "league scale CHECKPOINT --visits 8,32,128")
    for points, figure in figures:
        widgets.chart(figure, points, f"elo-by-{points['unit'][0]}")
