"""Elo over training."""

from typing import Any

import polars as pl
import streamlit as st

from goleague.analysis.figures.parts import Scale
from goleague.analysis.figures.ratings import plot_elo
from goleague.analysis.progress import AXES, axes_of, passings
from goleague.dashboard import choices, links, widgets
from goleague.league.study import digests
from goleague.league.study.almanac import Almanac
from goleague.league.study.keeping import kept


def show(almanac: Almanac) -> None:
    st.title("Progress")
    size = choices.size_of(almanac)
    standings, (status, share) = almanac.standings(size, None), digests.how_far(almanac)
    if share is not None:
        st.progress(share, widgets.literal(status))
    if not (groups := digests.groups_with_checkpoints(standings)):
        widgets.nothing(
            "No checkpoint is rated in this league. This rates a folder of them:",
            widgets.FILLERS[0],
        )
        links.link(":blue[See the standings of its players]", "standings")
        return

    headline = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        group = groups[0]
        if len(groups) > 1:
            group = links.choose("Group", "group", groups, group, width=120)
        checkpoints, baselines, _ = digests.chart_of(standings, group)
        axes = axes_of(checkpoints)
        axis = links.switch("Against", "x", axes, axes[0])
        usual = "log" if Scale.of(checkpoints[AXES[axis]], axis).is_log else "linear"
        is_log = links.switch("Scale", "scale", ["linear", "log"], usual) == "log"
        anchors = ["mean", *baselines["name"], *checkpoints["name"]]
        anchor = links.choose(
            "Zero at", "anchor", anchors, placeholder="The first checkpoint", width=260
        )
    standings = almanac.standings(size, anchor)
    chart = digests.chart_of(standings, group)
    for best in standings.players.filter(pl.col("name").eq_missing(standings.best)).rows(
        named=True
    ):
        name, rating = widgets.literal(best["name"]), widgets.literal(digests.rating_text(best))
        headline.markdown(f"The strongest confidently rated is **{name}**, at {rating}.")

    figure = _figure(almanac, size, anchor, group, axis, is_log)
    data = pl.concat(chart[:2]).select(
        "name", "curve", *AXES.values(), "elo", "low", "high", "games"
    )
    if clicked := widgets.chart(figure, data, "elo", is_clickable=True):
        links.go("player", name=clicked, size=size)
    widgets.notes(
        [f"Bands are 95% intervals, relative to {chart.reference}. Click a point to open it."]
    )

    passed = passings(*chart[:2]).join(chart.checkpoints, ["name", "curve"], maintain_order="left")
    if len(passed):
        st.header("Baselines passed")
        shown = passed.sort("curve", "order", "share").select(
            "baseline", "curve", AXES[axis], first_above="name"
        )
        widgets.table(shown, "passed")
    if len(standings.regressions):
        st.header("Regressions")
        widgets.table(standings.regressions.rename({"se": "error"}), "regressions")
    widgets.notes(standings.warnings)


@kept(8)
def _figure(
    almanac: Almanac, size: int | None, anchor: str | None, group: int, axis: str, is_log: bool
) -> Any:
    standings = almanac.standings(size, anchor)
    return plot_elo(*digests.chart_of(standings, group)[:2], standings.regressions, axis, is_log)
