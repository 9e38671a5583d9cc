"""The page of whole-board openings: the popular ones, first moves over time, and an explorer."""

import streamlit as st

from goleague.analysis.formatting import counted
from goleague.analysis.timeline import Timeline, time_label
from goleague.analysis.tokenizer import MAX_LINE_MOVES
from goleague.dashboard import boards, cards, choices, url_state, widgets
from goleague.league.queries import charts
from goleague.league.queries.league_view import LeagueView
from goleague.league.queries.positions import ExploredOpening, explore
from goleague.league.queries.selection import Selection

_VIEWS = {"popular": "Popular", "first": "First move", "explorer": "Explorer"}


def show(league: LeagueView) -> None:
    st.title("Openings")
    selection = choices.choose_selection(league)
    with st.spinner("Counting openings"):
        league.tree(selection, False)
    view = url_state.switch(
        "View",
        "view",
        list(_VIEWS),
        "popular",
        show=_VIEWS.__getitem__,
        label_visibility="collapsed",
    )
    {"popular": _popular, "first": _first_move, "explorer": _explorer}[view](league, selection)
    widgets.notes(league.selection_notices(selection))


def _popular(league: LeagueView, selection: Selection) -> None:
    length = url_state.switch("Moves", "length", [1, 2, 3, 4, 6, 8, 12], 2)
    lines = charts.popular_openings(league, selection, length)
    if lines.report.sequences.is_empty():
        st.info(f"No game here is {counted(length, 'move')} long. Choose fewer.")
    else:
        cards.show_cards(lines)


def _first_move(league: LeagueView, selection: Selection) -> None:
    corpus, (left, right) = league.corpus(selection), st.columns(2, gap="large")
    with right:
        opening = explore(league, selection, "", _choose_period(corpus.timeline))
        _next_moves(opening)
    with left:
        if (clicked := boards.clickable_board(opening.diagram, "first")) is not None:
            state = {"view": "explorer", "line": corpus.game.format_move(clicked)}
            url_state.go("openings", **st.query_params.to_dict() | state)
        _explain_board(opening)


def _explorer(league: LeagueView, selection: Selection) -> None:
    analysis, (left, right) = league.tree(selection, False).analysis, st.columns(2, gap="large")
    opening = explore(league, selection, url_state.read("line") or "", None)
    with left:
        boards.line_controls("line", analysis, boards.clickable_board(opening.diagram, "explorer"))
        if not opening.diagram.clicks:
            url_state.text_input("Moves", "line", placeholder=analysis.example_line)
        _explain_board(opening)
    with right:
        _next_moves(opening)
        if opening.length and (len(opening.next_moves) or opening.length == MAX_LINE_MOVES):
            url_state.link(
                ":blue[List the games with this opening]",
                "games",
                opening=url_state.read("line"),
                size=selection.size,
                source=None if selection.source == "all" else selection.source,
                run=selection.run,
            )


def _choose_period(timeline: Timeline) -> int | None:
    if len(labels := timeline.labels.to_list()) < 2:
        return None
    label = url_state.choose(
        timeline.by.title(),
        "period",
        labels,
        labels[-1],
        widget=st.select_slider,
        show=lambda label: widgets.literal(time_label(label, timeline.by)),
    )
    return labels.index(label)


def _explain_board(opening: ExploredOpening) -> None:
    if opening.diagram.clicks:
        st.caption(
            "The numbers are shares in per cent, with mirror images counted together. Click the "
            "board to play a move."
        )


def _next_moves(opening: ExploredOpening) -> None:
    if (moves := opening.next_moves).is_empty():
        too_deep = f"Openings are followed for {MAX_LINE_MOVES} moves."
        st.info(too_deep if opening.length >= MAX_LINE_MOVES else "No game goes on from here.")
        return
    st.markdown(f"**{counted(int(moves['count'].sum()), 'game')}**")
    shown = moves.select("move", "count", "share", "black_score", "example")
    if row := widgets.table(shown, "continuations", is_clickable=True, rows=9):
        url_state.go("game", id=row["example"], move=opening.length + 1)
    widgets.download(moves, "continuations")
