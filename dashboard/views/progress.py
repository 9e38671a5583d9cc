"""Elo over training."""

from typing import Any, NamedTuple

import polars as pl
import streamlit as st

from goleague.analysis.elo_curves import AXES, axes_of, passings
from goleague.analysis.figures.parts import Scale
from goleague.analysis.figures.ratings import plot_elo
from goleague.dashboard import choices, links, widgets
from goleague.league.queries import summaries
from goleague.league.queries.keeping import kept
from goleague.league.queries.league_view import LeagueView
from goleague.league.standings.standings import Standings


class _Choice(NamedTuple):
    group: int
    least: int
    curve: str | None
    anchor: str | None
    axis: str
    is_log: bool


def show(league_view: LeagueView) -> None:
    st.title("Progress")
    size = choices.size_of(league_view)
    status, share = summaries.how_far(league_view)
    if share is not None:
        st.progress(share, widgets.literal(status))
    if not summaries.groups_with_checkpoints(league_view.standings(size, None)):
        why = "No checkpoint is rated in this league. This rates a folder of them:"
        widgets.nothing(why, widgets.FILLERS[0])
        links.link(":blue[See the standings of its players]", "standings", size=size)
        if len(league_view.ladders(size)):
            links.link(":blue[See Elo against visits or time]", "style", view="search", size=size)
        return

    headline, choice = st.container(), _choose(league_view.standings(size, None))
    standings = league_view.standings(size, choice.anchor)
    if best := summaries.best_of(standings, choice.group):
        headline.markdown("{} **{}**{}".format(*map(widgets.literal, best)))

    chart, figure = _chart(league_view, size, choice)
    if chart.checkpoints.is_empty():
        st.info(f"No checkpoint here has {choice.least} games. Lower “Fewest games”.")
        return
    data = pl.concat([chart.checkpoints, chart.baselines])
    data = data.select("name", "curve", *AXES.values(), "elo", "low", "high", "games")
    if clicked := widgets.chart(figure, data, "elo", is_clickable=True):
        links.go("player", name=clicked, size=size, anchor=choice.anchor)
    reference = f"Bands are 95% intervals, relative to {chart.reference}."
    widgets.notes([f"{reference} Click a point to open it."])

    if len(passed := passings(chart.checkpoints, chart.baselines)):
        st.header("Baselines passed")
        passed = passed.join(chart.checkpoints, ["name", "curve"]).sort("curve", "order", "share")
        shown = passed.select("baseline", "curve", AXES[choice.axis], first_above="name")
        widgets.listing(shown, "passed")
    if len(standings.regressions):
        st.header("Regressions")
        widgets.listing(
            standings.regressions.sort("drop", descending=True).rename({"se": "error"}),
            "regressions",
        )
    widgets.notes(standings.warnings)


def _choose(standings: Standings) -> _Choice:
    groups, least = summaries.groups_with_checkpoints(standings), choices.least_games(standings)
    group, curve = groups[0], None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if len(groups) > 1:
            group = links.choose("Group", "group", groups, group, width=120)
        checkpoints, baselines, _ = summaries.chart_of(standings, group)
        axes = axes_of(checkpoints)
        axis = links.switch("Against", "x", axes, axes[0])
        scale = "log" if Scale.of(checkpoints[AXES[axis]], axis).is_log else "linear"
        scale = links.switch("Scale", "scale", ["linear", "log"], scale)
        anchors = ["mean", *baselines["name"], *checkpoints["name"]]
        anchor = summaries.usual_anchor(standings)
        anchor = links.choose(
            "Zero at", "anchor", anchors, anchor, placeholder="The first checkpoint", width=260
        )
        if len(curves := checkpoints["curve"].unique(maintain_order=True).to_list()) > 1:
            curve = links.choose("Run", "curve", curves, placeholder="All", width=200)
    return _Choice(group, least, curve, anchor, axis, scale == "log")


@kept(8)
def _chart(
    league_view: LeagueView, size: int | None, choice: _Choice
) -> tuple[summaries.Chart, Any]:
    standings = league_view.standings(size, choice.anchor)
    chart = summaries.chart_of(standings, choice.group, choice.least, choice.curve)
    drawn = chart.checkpoints, chart.baselines, standings.regressions
    return chart, plot_elo(*drawn, choice.axis, choice.is_log)
