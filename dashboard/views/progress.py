"""The page of Elo over training."""

from contextlib import suppress
from pathlib import Path

import streamlit as st

from goleague.analysis.charts.x_axis import XAxis
from goleague.analysis.elo_curves import AXES
from goleague.dashboard import choices, url_state, widgets
from goleague.dashboard.rating_choices import choose_ratings
from goleague.league.queries import charts, summaries
from goleague.league.queries.elo_progress import axes_for, elo_progress
from goleague.league.queries.league_view import LeagueView, current_view
from goleague.league.queries.rating_choice import (
    RatingChoice,
    chosen_standings,
    groups_with_checkpoints,
)
from goleague.league.standings.standings import Standings
from goleague.selfplay.core.errors import LeagueError

_STATUS_SECONDS = 4


def show(league: LeagueView) -> None:
    st.title("Progress")
    size = choices.choose_size(league)
    if summaries.run_status(league)[1] is not None:
        st.fragment(_show_run, run_every=_STATUS_SECONDS)(league.folder)
    if not groups_with_checkpoints(league.standings(size, None)):
        _explain_no_curve(league, size)
        return

    headline = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        choice = choose_ratings(league, size)
        standings = chosen_standings(league, choice)
        progress = elo_progress(league, choice, *_choose_group_and_axis(standings))
    if progress.headline:
        headline.markdown("{} **{}**{}".format(*map(widgets.literal, progress.headline)))
    if clicked := widgets.chart(
        progress.figure, progress.players, "elo", is_clickable=True, printed=lambda: progress.chart
    ):
        url_state.go("player", name=clicked, size=size, run=choice.run)
    games = summaries.rated_games_sentence(league, size)
    widgets.notes([*progress.notes, f"{games} Click a point to open its player."])

    if len(progress.passed):
        st.header("Baselines passed")
        widgets.text_table(progress.passed, "passed")
    if len(progress.regressions):
        st.header("Regressions")
        widgets.text_table(progress.regressions, "regressions")
    widgets.warnings(standings.warnings)


def _show_run(folder: Path) -> None:
    """This is redrawn by the clock, since a run that stops writes nothing to say so."""
    with suppress(LeagueError):  # The whole page is about to show it.
        status, share = summaries.run_status(current_view(folder))
        st.progress(1.0 if share is None else share, widgets.literal(status))


def _explain_no_curve(league: LeagueView, size: int | None) -> None:
    why = "No checkpoint is rated in this league. This command rates a folder of them:"
    widgets.nothing_to_show(why, widgets.RUN)
    url_state.link(":blue[See the standings of its players]", "standings", size=size)
    if charts.scaling_charts(league, RatingChoice(size)):
        url_state.link(":blue[See Elo against visits or time]", "style", view="search", size=size)


def _choose_group_and_axis(standings: Standings) -> tuple[int, str, bool]:
    """Return also whether the axis is logarithmic."""
    group, *others = groups = groups_with_checkpoints(standings)
    if others:
        group = url_state.choose("Group", "group", groups, group, width=120)
    axes = axes_for(standings, group)
    axis = url_state.switch("Against", "x", [it for it in AXES if it in axes], axes[0])
    times = summaries.rated_players(standings, group).drop_nulls("curve")[AXES[axis]]
    usual = "log" if XAxis.of(times, axis).is_log else "linear"
    return group, axis, url_state.switch("Scale", "scale", ["linear", "log"], usual) == "log"
