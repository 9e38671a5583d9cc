"""The page with the table of ratings, the cross-table and the diagnostics."""

from functools import partial

import streamlit as st

from goleague.analysis.charts.standings import ranking_chart
from goleague.dashboard import choices, url_state, widgets
from goleague.dashboard.rating_choices import choose_ratings
from goleague.league.display import paper_tables
from goleague.league.queries import charts, summaries
from goleague.league.queries.league_view import LeagueView
from goleague.league.queries.rating_choice import RatingChoice, chosen_standings

_WHOLE_TABLE, _ROWS_IN_VIEW = 60, 20  # A longer table scrolls, and says so.


def show(league: LeagueView) -> None:
    st.title("Standings")
    size = choices.choose_size(league)
    if not league.standings(size, None).games:
        why = "No game here counts in a rating. These commands add some that do:"
        widgets.nothing_to_show(why, widgets.RUN, widgets.IMPORT)
        widgets.notes(league.standings(size, None).warnings)
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        choice = choose_ratings(league, size)
    standings, players = chosen_standings(league, choice), summaries.player_tables(league, choice)
    widgets.notes([" ".join(players.notes)])
    rows = _WHOLE_TABLE if len(players.present) <= _WHOLE_TABLE else _ROWS_IN_VIEW
    if row := widgets.table(players.present, "standings", is_clickable=True, rows=rows):
        url_state.go("player", name=row["name"], size=size, run=choice.run)
    with widgets.downloads("standings"):
        widgets.download(players.everyone, "standings")
        widgets.download_text("LaTeX", "standings.tex", partial(paper_tables.table, standings))
        widgets.download_pdf(partial(ranking_chart, standings), "standings")
    with st.expander("The settings, as a paragraph for a paper"):
        st.code(summaries.settings_paragraph(league, size), language=None, wrap_lines=True)
    if len(players.superseded):
        st.header("Superseded")
        if row := widgets.table(players.superseded, "superseded", is_clickable=True):
            url_state.go("player", name=row["name"], size=size, run=choice.run)
        st.caption("Their files, loaders or engines have changed since they played.")

    if len(players.rated):
        _cross_table(league, choice, players.rated["name"].to_list())
    for title, found in summaries.diagnostics(league, size, choice.run).items():
        st.header(title)
        if len(found):
            widgets.table(found, title, rows=5)
        else:
            st.caption("There are none.")
    widgets.warnings(standings.warnings)


def _cross_table(league: LeagueView, choice: RatingChoice, names: list[str]) -> None:
    st.header("Cross-table")
    count, first, size = summaries.CROSS_TABLE_PLAYERS, 1, choice.size
    last_start = max(1, len(names) - count + 1)
    if len(starts := [*range(1, last_start, count // 2), last_start]) > 1:
        span = {start: f"{start} to {start + count - 1} of {len(names):,}" for start in starts}
        first = url_state.choose("Rows", "from", starts, 1, show=span.__getitem__, width=200)
    shown = tuple(names[first - 1 :][:count])
    figure, pairs = (
        charts.cross_table_chart(league, size, shown),
        summaries.pair_results(league, size),
    )
    printed = partial(charts.scores_between, league, size, shown)
    if pair := widgets.chart(figure, pairs, "cross-table", is_clickable=True, printed=printed):
        player, opponent = pair.values() if isinstance(pair, dict) else pair
        url_state.go("games", player=player, opponent=opponent, size=size, rated="yes")
    st.caption(f"{summaries.CROSS_TABLE_NOTE} Click a cell for its games.")
