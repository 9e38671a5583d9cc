"""The page of one position: two checkpoints side by side, and then all of them over training."""

import streamlit as st

from goleague.analysis.charts.networks import opinions_chart
from goleague.analysis.figures.interactive import interactive_figure
from goleague.dashboard import boards, choices, leagues, url_state, widgets
from goleague.league.queries import evaluations
from goleague.league.queries.league_view import LeagueView
from goleague.selfplay.core.colours import COLOUR_NAMES
from goleague.selfplay.core.errors import PlayerError


def show(league: LeagueView) -> None:
    st.title("Position")
    if not choices.has_checkpoints(league, loader := leagues.loader()):
        return
    address = _choose_address(league)
    position = evaluations.position_at(league, loader, address)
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
    figure = interactive_figure(opinions_chart(opinions), is_titled=False)
    widgets.chart(figure, evaluations.opinions_table(opinions), "opinions")
    widgets.notes(["A move's probability here includes its mirror images.", *opinions.warnings])


def _choose_address(league: LeagueView) -> evaluations.PositionAddress:
    game, move = url_state.number("game"), url_state.number("move")
    if game is not None:
        after = f", after move {move}" * (move is not None)
        url_state.link(f":blue[From game {game}{after}]", "game", id=game, move=move)
    label, example = (
        "Moves" if game is None else "Further moves",
        league.analysis(None).example_line,
    )
    return evaluations.PositionAddress(
        game, move, url_state.text_input(label, "moves", placeholder=example)
    )


def _show_policy(view: evaluations.PolicyView, side: str, key: str) -> int | None:
    """Show one checkpoint's evaluation, and return the move that was just clicked."""
    lead = "" if view.lead is None else f", with a lead of {view.lead:+.1f}"
    passes = "" if view.pass_probability is None else f" Pass: {view.pass_probability:.1%}."
    st.markdown(f"{side} to play wins **{view.win:.1%}**{lead}.{passes}")
    clicked = boards.clickable_board(view.diagram, key)
    widgets.download(view.policy, f"policy-{key}")
    return clicked
