"""Style, losses, accuracy, and Elo against thinking time."""

from typing import Any

import streamlit as st

from goleague.analysis.figures import games, networks, ratings, training
from goleague.analysis.words import counted
from goleague.dashboard import choices, consulting, links, widgets
from goleague.league.study.almanac import Almanac
from goleague.league.study.keeping import kept
from goleague.league.study.selection import Selection


def show(almanac: Almanac) -> None:
    st.title("Style and training")
    views = {"style": _style, "accuracy": _accuracy, "losses": _losses, "search": _search}
    view = links.switch(
        "View", "view", list(views), "style", show=str.title, label_visibility="collapsed"
    )
    views[view](almanac)


def _style(almanac: Almanac) -> None:
    selection = choices.selection_of(almanac)
    with st.spinner("Replaying the games"):
        style = almanac.style(selection)
    widgets.chart(_style_figure(almanac, selection), style.periods, "style")
    widgets.notes_on_games(
        [f"Means of {counted(style.games, 'game')}, with 95% intervals.", *style.warnings]
    )


def _accuracy(almanac: Almanac) -> None:
    if not consulting.has_networks(almanac):
        return
    if not (reference := choices.reference_of("Games to predict", others_only=False)):
        why = "Choose games for the checkpoints to predict. This adds some:"
        widgets.nothing(why, widgets.FILLERS[1])
        return
    with st.spinner("Asking the checkpoints", show_time=True):
        marks = consulting.accuracy_on(almanac, reference)
    widgets.chart(
        networks.plot_accuracy(marks).update_layout(title=""), marks.checkpoints, "accuracy"
    )
    widgets.notes(
        [f"On {counted(marks.positions, 'position')}, with 95% intervals.", *marks.warnings]
    )


def _losses(almanac: Almanac) -> None:
    if almanac.log().is_empty():
        widgets.nothing(
            "This league has no training log. This keeps one:",
            "league train --out RUN --record LEAGUE",
        )
    else:
        widgets.chart(_losses_figure(almanac), almanac.log(), "losses")


def _search(almanac: Almanac) -> None:
    ladders = almanac.ladders(choices.size_of(almanac))
    if ladders.is_empty():
        why = "No player here is rated at two budgets. This measures one:"
        widgets.nothing(why, "league scale CHECKPOINT --visits 8,32,128")
    for points in ladders.partition_by("unit"):
        widgets.chart(ratings.plot_scaling(points), points, f"elo-by-{points['unit'][0]}")


@kept(8)
def _style_figure(almanac: Almanac, selection: Selection) -> Any:
    return games.plot_style(almanac.style(selection), is_titled=False)


@kept()
def _losses_figure(almanac: Almanac) -> Any:
    return training.plot_losses(almanac.log())
