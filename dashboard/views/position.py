"""The page of one position: two checkpoints side by side, and then all of them over training."""

import streamlit as st

from goleague.analysis.charts.networks import opinions_chart
from goleague.analysis.figures.interactive import interactive_figure
from goleague.dashboard import boards, choices, leagues, url_state, widgets
from goleague.league.queries import evaluations
from goleague.league.queries.evaluations import PositionAddress
from goleague.league.queries.league_view import LeagueView
from goleague.league.queries.rating_choice import RatingChoice, with_chosen_zero
from goleague.selfplay.core.colours import COLOUR_NAMES
from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.networks.loader import Loader


def show(league: LeagueView) -> None:
    st.title("Position")
    loader, number = leagues.loader(), url_state.number
    start = evaluations.address_in(league, number("size"), number("game"), number("move"))
    if start.game is not None:
        after = f", after move {start.move}" * (start.move is not None)
        label = f":blue[From game {start.game}{after}]"
        url_state.link(label, "game", id=start.game, move=start.move)
    if asked := choices.choose_checkpoints(league, start.size, loader):
        _ask(asked, loader, start)


def _ask(league: LeagueView, loader: Loader | None, start: PositionAddress) -> None:
    """`league` has the checkpoints."""
    label = "Moves" if start.game is None else "Further moves"
    url_state.text_input(label, "moves", placeholder=league.analysis(None).example_line)
    position = choices.after_line(
        "moves", lambda line: evaluations.position_at(league, loader, start._replace(line=line))
    )
    address = start._replace(line=url_state.read("moves") or "")
    analysis = position.analysis
    if position.is_over:
        st.info("The game is over in this position. Choose an earlier one.")
        boards.clickable_board(position.diagram, "over")
        boards.line_controls("moves", analysis, None, position.first_turn)
        return

    networks, clicks = evaluations.present_checkpoints(league, loader), []
    side = COLOUR_NAMES[analysis.turn_after(position.record)]
    columns, usual_names = st.columns(2, gap="large"), evaluations.pair_to_compare(networks)
    for column, key, usual in zip(columns, "ab", usual_names, strict=True):
        with column:
            name = url_state.choose("Checkpoint", key, networks.table["name"].to_list(), usual)
            try:
                with st.spinner("Asking"):
                    policy = evaluations.policy_at(league, loader, address, name)
                clicks.append(_show_policy(policy, side, key))
            except PlayerError as error:
                widgets.problem(error.message)
    clicked = next((it for it in clicks if it is not None), None)
    boards.line_controls("moves", analysis, clicked, position.first_turn)
    count = len(analysis.game.symmetries)
    mean = f", averaged over the {count} symmetries" * (count > 1)
    st.caption(f"The boards show the policy in per cent, without search{mean}.")

    st.header("Across training")
    with st.spinner("Asking the checkpoints"):
        opinions = evaluations.opinions_at(league, loader, address)
    chart = opinions_chart(opinions)
    table = evaluations.opinions_table(opinions)
    if league.folder == start.folder:  # The zero is one of this league's players.
        table = with_chosen_zero(league, RatingChoice(None, url_state.read("anchor")), table)
    widgets.chart(
        interactive_figure(chart, is_titled=False), table, "opinions", printed=lambda: chart
    )
    mirrored = "A move's probability here includes its mirror images."
    widgets.notes([mirrored, *chart.remarks, *opinions.warnings])


def _show_policy(view: evaluations.PolicyView, side: str, key: str) -> int | None:
    """Show one checkpoint's evaluation, and return the move that was just clicked."""
    lead = "" if view.lead is None else f", with a lead of {view.lead:+.1f}"
    passes = "" if view.pass_probability is None else f" Pass: {view.pass_probability:.1%}."
    st.markdown(f"{side} to play wins **{view.win:.1%}**{lead}.{passes}")
    clicked = boards.clickable_board(view.diagram, key)
    widgets.download(view.policy, f"policy-{key}")
    return clicked
