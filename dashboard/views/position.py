"""The page of one position: two checkpoints side by side, and then all of them over training."""

import streamlit as st

from goleague.analysis.charts.networks import opinions_chart
from goleague.analysis.figures.interactive import interactive_figure
from goleague.analysis.game_analysis import GameAnalysis
from goleague.dashboard import boards, choices, leagues, url_state, widgets
from goleague.league.queries import evaluations
from goleague.league.queries.evaluations import PositionAddress
from goleague.league.queries.game_terms import move_unit
from goleague.league.queries.league_view import LeagueView
from goleague.league.queries.rating_choice import RatingChoice, with_chosen_zero
from goleague.selfplay.core.colours import COLOUR_NAMES
from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.core.game import Game
from goleague.selfplay.networks.loader import Loader

_LISTED_MOVES = 6


def show(league: LeagueView) -> None:
    st.title("Position")
    loader, number = leagues.loader(), url_state.number
    start = evaluations.address_in(league, number("size"), number("game"), number("move"))
    if start.game is not None:
        after = f", after {move_unit(league.analysis(None))[0]} {start.move}" * (
            start.move is not None
        )
        label = f":blue[From game {start.game}{after}]"
        url_state.link(label, "game", id=start.game, move=start.move)
    if asked := choices.choose_checkpoints(league, start.size, loader):
        _ask(asked, loader, start)


def _ask(league: LeagueView, loader: Loader | None, start: PositionAddress) -> None:
    """`league` has the checkpoints."""
    if (notation := league.game().start_notation) and start.game is None:
        text = url_state.text_input(notation, notation.lower(), placeholder="The usual start")
        start = start._replace(start=evaluations.written_start(league, text))
    label = "Moves" if start.game is None else "Further moves"
    example = None if start.start else league.analysis(None).example_line
    url_state.text_input(label, "moves", placeholder=example)
    position = choices.after_line(
        "moves", lambda line: evaluations.position_at(league, loader, start._replace(line=line))
    )
    address = start._replace(line=url_state.read("moves") or "")
    analysis = position.analysis
    widgets.notes(map(str, filter(None, [analysis.opening_of(position.record)])))
    if position.is_over:
        st.info("The game is over in this position. Choose an earlier one.")
        boards.clickable_board(position.diagram, "over")
        boards.line_controls("moves", analysis, None, position.start)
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
                clicks.append(_show_policy(policy, analysis, side, key))
            except PlayerError as error:
                widgets.problem(error.message)
    clicked = next((it for it in clicks if it is not None), None)
    boards.line_controls("moves", analysis, clicked, position.start)
    count = len(analysis.game.symmetries)
    mean = f", averaged over the {count} symmetries" * (count > 1)
    how = f" {boards.HOW_TO_STEP}" * bool(position.diagram.steps)
    st.caption(f"The boards show the policy in per cent, without search{mean}.{how}")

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
    mirrored = ["A move's probability here includes its mirror images."] * (count > 1)
    widgets.notes([*mirrored, *chart.remarks, *opinions.warnings])


def _show_policy(
    view: evaluations.PolicyView, analysis: GameAnalysis, side: str, key: str
) -> int | None:
    """Show one checkpoint's evaluation, and return the move that was just clicked."""
    st.markdown(f"{side} to play {_verdict(view, analysis.game)}")
    clicked = boards.clickable_board(view.diagram, key)
    if analysis.notation:
        likeliest = view.policy.sort("probability", descending=True).head(_LISTED_MOVES)
        widgets.notes([" · ".join(f"{move} {share:.1%}" for move, share in likeliest.rows())])
    widgets.download(view.policy, f"policy-{key}")
    return clicked


def _verdict(view: evaluations.PolicyView, game: Game) -> str:
    if view.draw is not None:
        wins, losses = (max(score - view.draw / 2, 0) for score in (view.win, 1 - view.win))
        chances = f"wins {wins:.0%}, draws {view.draw:.0%}, loses {losses:.0%}"
        return f"scores **{view.win:.1%}**: {chances}."
    lead = f", with a lead of {view.lead:+.1f}" if game.has_margin and view.lead is not None else ""
    passes = "" if view.pass_probability is None else f" Pass: {view.pass_probability:.1%}."
    return f"{'scores' if game.has_draws else 'wins'} **{view.win:.1%}**{lead}.{passes}"
