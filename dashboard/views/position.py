"""Two checkpoints on one position, and that position across training."""

import polars as pl
import streamlit as st

from goleague.analysis.figures.networks import plot_opinions
from goleague.analysis.go.diagrams import board_svg
from goleague.dashboard import boards, links, widgets
from goleague.league.queries import evaluations
from goleague.league.queries.league_view import LeagueView
from goleague.selfplay.core.colours import COLOUR_NAMES
from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.records.boards import boards_of
from goleague.selfplay.games.go.rules.coords import to_vertex


def show(league_view: LeagueView) -> None:
    st.title("Position")
    if not evaluations.has_networks(league_view):
        return
    panel = evaluations.panel_of(league_view)
    game, move = links.number("game"), links.number("move")
    if game is not None:
        links.link(
            f":blue[From game {game}{f', after move {move}' * (move is not None)}]",
            "game",
            id=game,
            move=move,
        )
    line = links.enter(
        "Moves" if game is None else "Further moves", "moves", placeholder="E5 C3, or click a board"
    )
    place = evaluations.Place(game, move, line)
    record = evaluations.record_at(league_view, place)

    names = panel.table["name"].to_list()
    run = panel.table.filter(pl.col("run").eq_missing(pl.col("run").mode().min()))["name"]
    stones = boards_of(record)[-1]
    standing = {point: int(stones[point]) for point in stones.nonzero()[0].tolist()}
    last = {int(move): "•" for move in record.moves[-1:]}
    side, clicks = COLOUR_NAMES[record.turn_at(len(record.moves), Go.first_side)], []
    for column, key, usual in zip(
        st.columns(2, gap="large"), "ab", (run[(len(run) - 1) // 2], run[-1]), strict=True
    ):
        with column:
            name = links.choose("Checkpoint", key, names, usual)
            try:
                with st.spinner("Asking"):
                    policy, win, lead = evaluations.glance(league_view, name, place)
            except PlayerError as error:
                widgets.problem(str(error))
                continue
            points = "" if lead is None else f", with a lead of {lead:+.1f}"
            st.markdown(f"{side} to play wins **{win:.1%}**{points}. Pass: {policy[-1]:.1%}.")
            svg = board_svg(
                record.size, standing, last, dict(enumerate(policy)), has_coordinates=True
            )
            clicked = boards.clickable_board(svg, record.size, key)
            clicks += [clicked] if clicked is not None and policy[clicked] > 0 else []
            vertices = [to_vertex(move, record.size) for move in range(len(policy))]
            widgets.download(
                pl.DataFrame({"move": vertices, "probability": policy}), f"policy-{key}"
            )
    boards.line_controls("moves", record.size, clicks[0] if clicks else None)
    st.caption("The policy in per cent: the mean over the 8 symmetries, without search.")

    st.header("Across training")
    with st.spinner("Asking the checkpoints"):
        opinions = evaluations.opinions(league_view, place)
    data = opinions.moves.join(opinions.checkpoints, "name")
    widgets.chart(plot_opinions(opinions, is_titled=False), data, "opinions")
    widgets.notes(["A move's probability here includes its mirror images.", *opinions.warnings])
