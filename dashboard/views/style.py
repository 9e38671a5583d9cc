"""The page of style, accuracy, training losses, and Elo against search time."""

from dataclasses import replace

import polars as pl
import streamlit as st

from goleague.analysis.charts.networks import accuracy_chart
from goleague.analysis.formatting import counted
from goleague.dashboard import choices, leagues, url_state, widgets
from goleague.dashboard.rating_choices import choose_run, choose_zero
from goleague.league.queries import charts, evaluations
from goleague.league.queries.charts import DrawnChart
from goleague.league.queries.league_view import LeagueView
from goleague.league.queries.rating_choice import RatingChoice, with_chosen_zero


def show(league: LeagueView) -> None:
    views = {"accuracy": _accuracy, "losses": _losses, "search": _search}
    if has_style := league.analysis(None).has_style:
        views = {"style": _style} | views
    st.title("Style and training" if has_style else "Training")
    usual = "style" if has_style else "losses"
    views[url_state.choose_view({view: view.title() for view in views}, usual)](league)


def _style(league: LeagueView) -> None:
    selection = choices.choose_selection(league)
    with st.spinner("Replaying the games"):
        style = league.style(selection)
    _show_chart(charts.style_chart(league, selection), style.periods, "style")
    widgets.notes(["These are means, with 95% intervals.", *league.selection_notices(selection)])


def _accuracy(league: LeagueView) -> None:
    if not choices.has_checkpoints(league, loader := leagues.loader()):
        return
    if not (reference := choices.choose_reference("Games to predict", others_only=False)):
        why = "Choose games for the checkpoints to predict. This command adds some:"
        widgets.nothing_to_show(why, widgets.IMPORT)
        return
    with st.spinner("Asking the checkpoints", show_time=True):
        accuracy = evaluations.accuracy_on(league, loader, reference)
    zero = RatingChoice(anchor=url_state.read("anchor"))
    accuracy = replace(accuracy, checkpoints=with_chosen_zero(league, zero, accuracy.checkpoints))
    chart = accuracy_chart(accuracy).with_only(choose_run(accuracy.checkpoints["run"]))
    _show_chart(DrawnChart.of(chart), accuracy.checkpoints, "accuracy")
    sample = f"The sample has {counted(accuracy.positions, 'position')}. Bands are 95% intervals."
    widgets.notes([sample, *accuracy.warnings])


def _losses(league: LeagueView) -> None:
    if (log := league.training_log()).is_empty():
        why = "This league has no training log. This command keeps one:"
        widgets.nothing_to_show(why, "league train --out RUN --record LEAGUE")
    else:
        _show_chart(charts.losses_chart(league, choose_run(log["run"])), log, "losses")


def _search(league: LeagueView) -> None:
    if not charts.scaling_charts(league, RatingChoice(size := choices.choose_size(league))):
        why = "No player here is rated at two search budgets. This command rates one:"
        widgets.nothing_to_show(why, "league scale CHECKPOINT --visits 8,32,128")
        return
    for points, drawn in charts.scaling_charts(league, choose_zero(league, size)):
        _show_chart(drawn, points, f"elo-by-{points['unit'][0]}")


def _show_chart(drawn: DrawnChart, data: pl.DataFrame, name: str) -> None:
    widgets.chart(drawn.figure, data, name, printed=lambda: drawn.chart)
    widgets.notes(drawn.chart.remarks)
