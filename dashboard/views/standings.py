"""The page with the table of ratings, the cross-table and the diagnostics."""

import streamlit as st

from goleague.dashboard import choices, url_state, widgets
from goleague.league.queries import charts, summaries
from goleague.league.queries.league_view import LeagueView


def show(league: LeagueView) -> None:
    st.title("Standings")
    size = choices.choose_size(league)
    standings = summaries.anchored_standings(league, size)
    if not standings.games:
        why = "No game here counts in a rating. These commands add some that do:"
        widgets.nothing_to_show(why, widgets.RUN, widgets.IMPORT)
        widgets.notes(standings.warnings)
        return
    players = summaries.player_tables(
        league, size, standings, choices.choose_least_games(standings)
    )
    if row := widgets.table(players.present, "standings", is_clickable=True):
        url_state.go("player", name=row["name"], size=size)
    widgets.download(players.everyone, "standings")
    widgets.notes([f"{summaries.reference_sentence(standings)} Click a row to open its player."])
    if len(players.superseded):
        st.header("Superseded")
        if row := widgets.table(players.superseded, "superseded", is_clickable=True):
            url_state.go("player", name=row["name"], size=size)
        st.caption("Their files, loaders or engines have changed since they played.")

    if players.rated_names:
        _cross_table(league, size, players.rated_names)
    for title, found in summaries.diagnostics(league, size).items():
        st.header(title)
        if len(found):
            widgets.table(found, title, rows=5)
        else:
            st.caption("There are none.")
    widgets.notes(league.standings(size, None).warnings)


def _cross_table(league: LeagueView, size: int | None, names: list[str]) -> None:
    st.header("Cross-table")
    count, first = summaries.CROSS_TABLE_PLAYERS, 1
    last_start = max(1, len(names) - count + 1)
    if len(starts := [*range(1, last_start, count // 2), last_start]) > 1:
        first = url_state.choose(
            "Rows", "from", starts, 1, show=lambda n: f"{n} to {n + count - 1}", width=200
        )
    figure = charts.cross_table_chart(league, size, tuple(names[first - 1 :][:count]))
    if pair := widgets.chart(figure, summaries.pair_results(league, size), "cross-table", True):
        player, opponent = pair.values() if isinstance(pair, dict) else pair
        url_state.go("games", player=player, opponent=opponent, size=size)
    st.caption(
        "Each cell is the row's score in per cent. A frame marks one that the ratings do not "
        "explain. Click a cell for its games."
    )
