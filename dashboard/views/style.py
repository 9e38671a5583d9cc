"""Style, losses, accuracy, and Elo against thinking time."""

from typing import Any

import streamlit as st

from goleague.analysis.figures import games, networks, ratings, training
from goleague.analysis.words import counted
from goleague.dashboard import choices, links, widgets
from goleague.league.queries import evaluations
from goleague.league.queries.keeping import kept
from goleague.league.queries.league_view import LeagueView
from goleague.league.queries.selection import Selection


def show(league_view: LeagueView) -> None:
    st.title("Style and training")
    views = {"style": _style, "accuracy": _accuracy, "losses": _losses, "search": _search}
    view = links.switch(
        "View", "view", list(views), "style", show=str.title, label_visibility="collapsed"
    )
    views[view](league_view)


def _style(league_view: LeagueView) -> None:
    selection = choices.selection_of(league_view)
    with st.spinner("Replaying the games"):
        style = league_view.style(selection)
    widgets.chart(_style_figure(league_view, selection), style.periods, "style")
    widgets.notes_on_games(
        [f"Means of {counted(style.games, 'game')}, with 95% intervals.", *style.warnings]
    )


def _accuracy(league_view: LeagueView) -> None:
    if not evaluations.has_networks(league_view):
        return
    if not (reference := choices.reference_of("Games to predict", others_only=False)):
        why = "Choose games for the checkpoints to predict. This adds some:"
        widgets.nothing(why, widgets.FILLERS[1])
        return
    with st.spinner("Asking the checkpoints", show_time=True):
        marks = evaluations.accuracy_on(league_view, reference)
    widgets.chart(
        networks.plot_accuracy(marks).update_layout(title=""), marks.checkpoints, "accuracy"
    )
    widgets.notes(
        [f"On {counted(marks.positions, 'position')}, with 95% intervals.", *marks.warnings]
    )


def _losses(league_view: LeagueView) -> None:
    if league_view.log().is_empty():
        widgets.nothing(
            "This league has no training log. This keeps one:",
            "league train --out RUN --record LEAGUE",
        )
    else:
        widgets.chart(_losses_figure(league_view), league_view.log(), "losses")


def _search(league_view: LeagueView) -> None:
    ladders = league_view.ladders(choices.size_of(league_view))
    if ladders.is_empty():
        why = "No player here is rated at two budgets. This measures one:"
        widgets.nothing(why, "league scale CHECKPOINT --visits 8,32,128")
    for points in ladders.partition_by("unit"):
        widgets.chart(ratings.plot_scaling(points), points, f"elo-by-{points['unit'][0]}")


@kept(8)
def _style_figure(league_view: LeagueView, selection: Selection) -> Any:
    return games.plot_style(league_view.style(selection), is_titled=False)


@kept()
def _losses_figure(league_view: LeagueView) -> Any:
    return training.plot_losses(league_view.log())
