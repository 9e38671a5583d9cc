"""The page of Elo over training."""

import streamlit as st

from goleague.analysis.charts.x_axis import XAxis
from goleague.analysis.elo_curves import AXES, axes_of
from goleague.dashboard import choices, url_state, widgets
from goleague.league.queries import charts, summaries
from goleague.league.queries.league_view import LeagueView
from goleague.league.standings.standings import Standings


def show(league: LeagueView) -> None:
    st.title("Progress")
    size = choices.choose_size(league)
    status, share = summaries.run_status(league)
    if share is not None:
        st.progress(share, widgets.literal(status))
    if not summaries.groups_with_checkpoints(league.standings(size, None)):
        why = "No checkpoint is rated in this league. This command rates a folder of them:"
        widgets.nothing_to_show(why, widgets.RUN)
        url_state.link(":blue[See the standings of its players]", "standings", size=size)
        if len(league.budget_series(size)):
            url_state.link(
                ":blue[See Elo against visits or time]", "style", view="search", size=size
            )
        return

    headline, options = st.container(), _choose_options(league.standings(size, None))
    standings = league.standings(size, options.anchor)
    if sentence := summaries.strongest_sentence(standings, options.group):
        headline.markdown("{} **{}**{}".format(*map(widgets.literal, sentence)))

    group, figure = charts.elo_chart(league, size, options)
    if group.checkpoints.is_empty():
        st.info(f"No checkpoint here has {options.least_games} games. Lower “Fewest games”.")
        return
    if clicked := widgets.chart(figure, group.table, "elo", is_clickable=True):
        url_state.go("player", name=clicked, size=size, anchor=options.anchor)
    reference = f"Bands are 95% intervals, relative to {group.reference}."
    widgets.notes([f"{reference} Click a point to open its player."])

    if len(passed := group.baselines_passed(options.axis)):
        st.header("Baselines passed")
        widgets.text_table(passed, "passed")
    if len(standings.regressions):
        st.header("Regressions")
        widgets.text_table(summaries.regressions(standings), "regressions")
    widgets.notes(standings.warnings)


def _choose_options(standings: Standings) -> charts.EloOptions:
    groups, least = (
        summaries.groups_with_checkpoints(standings),
        choices.choose_least_games(standings),
    )
    number, curve = groups[0], None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if len(groups) > 1:
            number = url_state.choose("Group", "group", groups, number, width=120)
        group = summaries.rated_group(standings, number)
        axes = axes_of(group.checkpoints)
        axis = url_state.switch("Against", "x", axes, axes[0])
        scale = "log" if XAxis.of(group.checkpoints[AXES[axis]], axis).is_log else "linear"
        scale = url_state.switch("Scale", "scale", ["linear", "log"], scale)
        anchors = ["mean", *group.baselines["name"], *group.checkpoints["name"]]
        anchor = summaries.usual_anchor(standings)
        anchor = url_state.choose(
            "Zero at", "anchor", anchors, anchor, placeholder="The first checkpoint", width=260
        )
        if len(group.curves) > 1:
            curve = url_state.choose("Run", "curve", group.curves, placeholder="All", width=200)
    return charts.EloOptions(number, least, curve, anchor, axis, scale == "log")
