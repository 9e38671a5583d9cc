"""The page of whole-board openings: the named and popular ones, what changed, and an explorer."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from goleague.analysis.diagram import Diagram
from goleague.analysis.formatting import counted
from goleague.analysis.game_analysis import GameAnalysis
from goleague.analysis.openings.preferred import MOST_STUDIED
from goleague.analysis.timeline import Timeline, time_label
from goleague.analysis.tokenizer import MAX_LINE_MOVES
from goleague.dashboard import boards, cards, changes, choices, leagues, url_state, widgets
from goleague.dashboard.views.games import show_list
from goleague.league.queries import charts, evaluations, game_lists, line_cards
from goleague.league.queries.game_terms import move_unit, side_names
from goleague.league.queries.league_view import LeagueView
from goleague.league.queries.opening_results import opponents_met
from goleague.league.queries.positions import ExploredOpening, explore, sides_differ
from goleague.league.queries.selection import Selection, run_of_record
from goleague.selfplay.core.colours import BLACK, COLOUR_NAMES, WHITE
from goleague.selfplay.core.game_record import GameRecord

_VIEWS = {
    "named": "Named",
    "strategies": "Strategies",
    "popular": "Popular",
    "changes": changes.TITLE,
    "first": "First move",
    "explorer": "Explorer",
}
_SIDES = {COLOUR_NAMES[colour]: colour for colour in (BLACK, WHITE)}
_NAMED_HELP = "{} or moves, with semicolons between them.{}"
_PREFERRED_HELP = (
    "Search for the line that a checkpoint prefers from each opening. It is the player of "
    "“Results of”, or else the last checkpoint."
)
_RESULTS_NOTE = (
    "The results of {} against {} are from all their games that pass through a position. They are "
    "given for up to {} openings."
)
_SIDE_HELP = (
    "A game counts if the player of this colour is selected and is of the period. Popular counts "
    "a line by the player of its last move."
)


def show(league: LeagueView) -> None:
    st.title("Openings")
    selection = choices.choose_selection(league)
    with st.spinner("Counting openings"):
        league.tree(selection, False)
    views = {"popular": _popular, "changes": _changes, "first": _first_move, "explorer": _explorer}
    if league.analysis(None).has_strategies:
        views = {"strategies": _strategies} | views
    if league.analysis(None).has_named_positions:
        views = {"named": _named} | views
    view = url_state.choose_view({view: _VIEWS[view] for view in views}, next(iter(views)))
    views[view](league, selection)


def _named(league: LeagueView, selection: Selection) -> None:
    named = league.analysis(None).named_positions()
    kinds = "Codes, names" if any(it.eco for it in named.openings) else "Names"
    sets = f" Or the name of a set: {' or '.join(named.sets)}." * bool(named.sets)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        top = cards.choose_count()
        text = url_state.text_input(
            "Openings", "named", placeholder="The commonest", help=_NAMED_HELP.format(kinds, sets)
        )
        pair = _choose_pair(league)
        has_networks = evaluations.knows_network_files(league) or run_of_record(league.folder)
        prefers = bool(has_networks) and url_state.toggle(
            "Preferred lines", "preferred", usual=False, help=_PREFERRED_HELP
        )
    wanted = tuple(filter(str.strip, text.split(";")))
    loader = leagues.loader()
    with st.spinner("Searching" if prefers else "Counting openings"):
        lines = line_cards.named_openings(league, selection, top, wanted, pair, prefers, loader)
    if lines.cards:
        widgets.notes([_RESULTS_NOTE.format(*pair, MOST_STUDIED)] if pair else [])
        cards.show_cards(lines)
    else:
        st.info("No game here reaches a position that has a name.")
    widgets.notes(league.selection_notices(selection, in_corners=False))


def _strategies(league: LeagueView, selection: Selection) -> None:
    for group in charts.strategy_charts(league, selection):
        _show_strategies(group)
    widgets.notes(league.selection_notices(selection, in_corners=False))


def _show_strategies(group: charts.DrawnStrategies) -> None:
    st.header(group.title)
    name, (chart, figure) = group.title.lower().replace(" ", "-"), group.drawn
    if group.table.is_empty():
        st.info("No player here has chosen any of these.")
    else:
        widgets.chart(figure, group.shares, name, printed=lambda: chart)
        widgets.table(group.table, f"{name}-table")
    widgets.notes(chart.remarks)


def _choose_pair(league: LeagueView) -> tuple[str, str] | None:
    players = game_lists.selection_options(league, None, None).players
    player = url_state.choose("Results of", "of", players, placeholder="Choose a player")
    if not (opponents := opponents_met(league.catalogue(), player) if player else []):
        return None
    return player, url_state.choose("Against", "opponent", opponents, opponents[0])


def _popular(league: LeagueView, selection: Selection) -> None:
    unit, units = move_unit(league.analysis(None))
    length = url_state.switch(units.title(), "length", [1, 2, 3, 4, 6, 8, 12], 2)
    if (lines := line_cards.popular_openings(league, selection, length)).cards:
        cards.show_cards(lines)
    else:
        st.info(f"No game here is {length} {unit if length == 1 else units} long. Choose fewer.")
    widgets.notes(league.selection_notices(selection, in_corners=False))


def _changes(league: LeagueView, selection: Selection) -> None:
    changes.show_changes(league, selection, in_corners=False)
    widgets.notes(league.selection_notices(selection, in_corners=False))


def _first_move(league: LeagueView, selection: Selection) -> None:
    corpus = league.corpus(selection)
    analysis = league.analysis(corpus.size)
    period = _choose_period(corpus.timeline, is_slider=True)
    opening = explore(league, selection, "", period, corpus.game.first_side)
    left, right = _board_and_table(opening.diagram)
    with right:
        _next_moves(opening, analysis)
    with left:
        if (clicked := boards.clickable_board(opening.diagram, "first")) is not None:
            label = None if period is None else corpus.timeline.labels[period]
            line = analysis.next_move_texts(GameRecord.of(corpus.game), [clicked])[0]
            state = {"line": line, "period": label, "side": None}
            url_state.go("openings", **url_state.current() | state | {"view": "explorer"})
        _explain_board(opening, analysis)
    widgets.notes(opening.games.notes)


def _explorer(league: LeagueView, selection: Selection) -> None:
    tree = league.tree(selection, False)
    analysis, side = tree.analysis, tree.corpus.game.first_side
    with st.container(horizontal=True, vertical_alignment="bottom"):
        period = _choose_period(tree.corpus.timeline, is_slider=False)
        if sides_differ(league, selection):
            names = side_names(analysis.game)
            side = _SIDES[url_state.switch("Counted by", "side", names, names[0], help=_SIDE_HELP)]
    opening = choices.after_line(
        "line", lambda line: explore(league, selection, line, period, side)
    )
    left, right = _board_and_table(opening.diagram)
    with left:
        clicked = boards.clickable_board(opening.diagram, "explorer")
        boards.line_controls("line", analysis, clicked)
        if not opening.diagram.clicks:
            url_state.text_input("Moves", "line", placeholder=analysis.example_line)
        _explain_board(opening, analysis)
    with right:
        if opening.opening:
            st.markdown(widgets.literal(opening.opening))
        _next_moves(opening, analysis)
        position = {"moves": url_state.read("line"), "size": selection.size}
        url_state.link(":blue[Ask the checkpoints]", "position", **position)
    if opening.length and len(opening.games.table):
        st.header("Games with this opening")
        show_list(league, opening.games, rows=8)
    else:
        widgets.notes(opening.games.notes)


def _board_and_table(diagram: Diagram) -> tuple[DeltaGenerator, DeltaGenerator]:
    """Unlike columns, these go one under the other where the table would be cut off."""
    both = st.container(horizontal=True, gap="medium")
    return both.container(width=round(460 * diagram.aspect)), both.container(width=460)


def _choose_period(timeline: Timeline, is_slider: bool) -> int | None:
    """A slider begins at the last period, and a list at all of them."""
    if len(labels := timeline.labels.to_list()) < 2:
        return None
    title, name = timeline.by.title(), partial(time_label, by=timeline.by)
    if is_slider:
        label = url_state.choose(
            title,
            "period",
            labels,
            labels[-1],
            widget=st.select_slider,
            show=lambda label: widgets.literal(name(label)),
        )
    else:
        label = url_state.choose(title, "period", labels, show=name, placeholder="All", width=300)
    return None if label is None else labels.index(label)


def _explain_board(opening: ExploredOpening, analysis: GameAnalysis) -> None:
    if opening.other_name:
        widgets.notes([f"This is a mirror image of {opening.other_name}, its name in every list."])
    if opening.diagram.clicks or opening.diagram.steps:
        mirrored = ", with mirror images counted together" * (analysis.symmetries is not None)
        how = boards.HOW_TO_STEP if opening.diagram.steps else "Click the board to play a move."
        st.caption(f"The numbers are shares in per cent{mirrored}. {how}")


def _next_moves(opening: ExploredOpening, analysis: GameAnalysis) -> None:
    moves, games = opening.next_moves, len(opening.games.table)
    going_on = int(moves["count"].sum())
    rest = f", of which {going_on:,} go on" * (0 < going_on < games)
    st.markdown(f"**{counted(games, 'game')}**{rest}")
    if moves.is_empty():
        too_deep = f"Openings are followed for {MAX_LINE_MOVES} {move_unit(analysis)[1]}."
        st.info(too_deep if opening.length >= MAX_LINE_MOVES else "No game goes on from here.")
        return
    shown = moves.select("move", "count", "share", "^.*_score$", "example")
    if row := widgets.table(shown, "continuations", is_clickable=True, rows=9):
        url_state.go("game", id=row["example"], move=opening.length + 1)
    widgets.download(moves, "continuations")
