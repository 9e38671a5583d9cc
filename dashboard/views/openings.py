"""Whole-board openings."""

from typing import Any

import polars as pl
import streamlit as st

from goleague.analysis.go.diagrams import board_svg
from goleague.analysis.go.keys import parse_line
from goleague.analysis.go.tokenizer import DEPTH
from goleague.analysis.openings.explorer import next_moves
from goleague.analysis.openings.sequences import OpeningQuery, Sequences
from goleague.analysis.timeline import time_label
from goleague.analysis.words import counted
from goleague.dashboard import boards, cards, choices, links, widgets
from goleague.league.queries.keeping import kept
from goleague.league.queries.league_view import LeagueView
from goleague.league.queries.selection import Selection
from goleague.selfplay.core.game_record import GameRecord
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.records.boards import boards_of
from goleague.selfplay.games.go.rules.coords import to_vertex

_CARDS = 6


def show(league_view: LeagueView) -> None:
    st.title("Openings")
    selection = choices.selection_of(league_view)
    with st.spinner("Counting openings"):
        tree = league_view.tree(selection, False)
    size, timeline = tree.corpus.size, tree.corpus.timeline
    views = {"popular": "Popular", "first": "First move", "explorer": "Explorer"}
    view = links.switch(
        "View", "view", list(views), "popular", show=views.__getitem__, label_visibility="collapsed"
    )
    if view == "popular":
        length = links.switch("Moves", "length", [1, 2, 3, 4, 6, 8, 12], 2)
        report, curves = _popular(league_view, selection, length)
        if report.sequences.is_empty():
            st.info(f"No game here is {counted(length, 'move')} long. Choose fewer.")
        else:
            cards.show_cards(report, curves)
        return

    left, right = st.columns(2, gap="large")
    moves, period = (
        parse_line(links.read("line") or "", size)[0] if view == "explorer" else [],
        None,
    )
    if view == "first" and len(labels := timeline.labels.to_list()) > 1:
        with right:
            label = links.choose(
                timeline.by.title(), "period", labels, labels[-1], widget=st.select_slider,
                show=lambda label: widgets.literal(time_label(label, timeline.by)),
            )  # fmt: skip
        period = labels.index(label)
    found = _next_moves(league_view, selection, tuple(moves), period)
    heat = dict(found.explode("points").select("points", "share").iter_rows())
    with left:
        svg = board_svg(size, *_standing(size, moves), heat, has_coordinates=True)
        clicked = boards.clickable_board(svg, size, view)
        if view == "explorer":
            boards.line_controls(
                "line", size, clicked if clicked not in _standing(size, moves)[0] else None
            )
        elif clicked is not None:
            links.go(
                "openings",
                **st.query_params.to_dict()
                | {"view": "explorer", "line": to_vertex(clicked, size)},
            )
        st.caption(
            "Shares in per cent, with mirror images counted together. Click a point to play it."
        )
    with right:
        _continuations(found, len(moves))
        if moves and (len(found) or len(moves) == DEPTH):
            links.link(
                ":blue[List the games with this opening]",
                "games",
                opening=links.read("line"),
                size=selection.size,
                source=None if selection.source == "all" else selection.source,
                run=selection.run,
            )
    widgets.notes_on_games(tree.corpus.warnings)


def _continuations(found: pl.DataFrame, played: int) -> None:
    if found.is_empty():
        too_deep = f"Openings are followed for {DEPTH} moves."
        st.info(too_deep if played >= DEPTH else "No game goes on from here.")
        return
    st.markdown(f"**{counted(int(found['count'].sum()), 'game')}**")
    shown = found.select("move", "count", "share", "black_score", "example")
    if row := widgets.table(shown, "continuations", is_clickable=True, rows=9):
        links.go("game", id=row["example"], move=played + 1)
    widgets.download(found, "continuations")


def _standing(size: int, moves: list[int]) -> tuple[dict[int, int], dict[int, str]]:
    """The stones of a line that are not captured, and their numbers."""
    stones = boards_of(GameRecord.of(Go.with_rules(size=size), moves))[-1]
    numbers = {move: str(turn) for turn, move in enumerate(moves, start=1)}
    return {move: int(stones[move]) for move in stones.nonzero()[0].tolist()}, numbers


@kept(8)
def _popular(league_view: LeagueView, selection: Selection, length: int) -> tuple[Sequences, Any]:
    report = league_view.sequences(selection, False, OpeningQuery(length=length, top=_CARDS), None)
    return report, cards.curves_of(report)


@kept(256)
def _next_moves(
    league_view: LeagueView, selection: Selection, moves: tuple[int, ...], period: int | None
) -> pl.DataFrame:
    return next_moves(league_view.tree(selection, False), moves, period)
