"""The page that finds games by filters, or lists the notable ones."""

from typing import Any

import polars as pl
import streamlit as st

from goleague.analysis.formatting import counted
from goleague.analysis.notable import NotableGame
from goleague.dashboard import choices, url_state, widgets
from goleague.league.queries import game_lists
from goleague.league.queries.game_filters import GameFilter, NotableGames
from goleague.league.queries.game_lists import MOST_LISTED
from goleague.league.queries.game_terms import move_unit, side_columns, side_names
from goleague.league.queries.league_view import LeagueView
from goleague.league.queries.selection import SelectedGames, Selection
from goleague.selfplay.core.errors import LeagueError

_MOST_DOWNLOADED = 20_000
_ANY_KIND = "any kind"
_RESULTS = {
    "B": "Black won",
    "W": "White won",
    "draw": "Drawn",
    "won": "Player won",
    "lost": "Player lost",
}


def show(league: LeagueView) -> None:
    st.title("Games")
    _offer_filters(league)
    if url_state.read("notable"):
        _list_notable(league)
    else:
        show_list(league, game_lists.find_games(league, *_filters_in_address()))
        state = url_state.current() | {"notable": _ANY_KIND, "from": None}
        url_state.link(":blue[See the notable games]", "games", **state)


def list_games(league: LeagueView, selection: Selection, rows: int = 12) -> None:
    """List a selection as one part of a page, which goes on even if there is no such game."""
    try:
        show_list(league, game_lists.find_games(league, selection, GameFilter()), rows)
    except LeagueError as error:
        st.info(widgets.literal(error.message))


def show_list(league: LeagueView, games: SelectedGames, rows: int = 12) -> None:
    if games.table.is_empty():
        st.info("No game passes these filters.")
    else:
        place = st.container()
        with st.container(horizontal=True, vertical_alignment="center"):
            first = _choose_first_row(len(games.table))
            _downloads(league, games.table, [])
        with place:
            listed = game_lists.listed(league, games.table.slice(first - 1, MOST_LISTED))
            if row := widgets.table(listed, "games", True, rows):
                url_state.go("game", id=row["id"])
            widgets.notes([game_lists.describe_list(league, games.table, len(listed))])
    widgets.notes(games.notes)


def notable_in_address(league: LeagueView) -> NotableGames:
    """Return the notable games of the kind and the filters that the address names."""
    kind = None if (kind := url_state.read("notable")) == _ANY_KIND else kind
    with st.spinner("Looking through the games"):
        return game_lists.find_notable(league, *_filters_in_address(), kind)


def _offer_filters(league: LeagueView) -> None:
    """The choices go into the address, which a notable game's page reads too."""
    players, kinds, times = (st.container(horizontal=True) for _ in range(3))
    with times:
        size = None
        if len(sizes := league.sizes()) > 1 or url_state.read("size"):
            sizes = sizes or [league.analysis(None).game.size]
            size = url_state.choose("Board", "size", sizes, show="{0}×{0}".format)
        options = game_lists.selection_options(
            league, size, choices.choose_source(league, size, "Any")
        )
        choices.choose_time(Selection(), options)
    with players:
        player = choices.choose_player(options)
        url_state.choose("Opponent", "opponent", options.players)
        wins = [side[0] for side in side_names(league.game())]
        results = [*wins, "draw", *["won", "lost"] * bool(player)]
        url_state.choose("Result", "result", results, show=_RESULTS.__getitem__)
        choices.choose_run(options)
    with kinds:
        notable = [_ANY_KIND, *league.notable_kinds()]
        url_state.choose("Notable as", "notable", notable, placeholder="All games")
        url_state.text_input("Opening", "opening", placeholder=league.analysis(None).example_line)
        url_state.choose("Ending", "ending", options.endings)
        url_state.choose("Rated", "rated", ["yes"], show=lambda _: "Only rated games")


def _filters_in_address() -> tuple[Selection, GameFilter]:
    def read(*names: str) -> dict[str, Any]:
        return {name: (url_state.read(name) or "").strip() or None for name in names}

    selection = read("source", "run", "player", "since", "until", "by")
    wanted = read("opponent", "result", "ending", "opening")
    return (
        Selection(size=url_state.number("size"), **selection),
        GameFilter(is_rated=bool(url_state.read("rated")), **wanted),
    )


def _list_notable(league: LeagueView) -> None:
    if (notable := notable_in_address(league)).found:
        table = game_lists.notable_table(notable)
        unit = move_unit(league.analysis(None))[0]
        sides = side_columns(league.game())
        shown = table.select("kind", "reason", "id", pl.col("move").alias(unit), *sides)
        if row := widgets.table(shown, "notable", True):
            url_state.go("game", **url_state.current() | {"id": row["id"], "move": row[unit]})
        most = game_lists.NOTABLE_PER_KIND
        st.caption(f"These are the most notable games of the selection, up to {most} of a kind.")
        with st.container(horizontal=True, vertical_alignment="center"):
            _downloads(league, table.unique("id", maintain_order=True), notable.found)
    else:
        st.info("No game of the selection is notable so. Comebacks and surprises need evaluations.")
    widgets.notes(notable.among.notes)


def _choose_first_row(count: int) -> int:
    def describe(first: int) -> str:
        return f"Rows {first:,} to {min(first + MOST_LISTED - 1, count):,}"

    if url_state.number("from") not in (starts := range(1, count + 1, MOST_LISTED)):
        url_state.write("from", None)  # The list has become shorter.
    if len(starts) == 1:
        return 1
    looks: dict[str, Any] = {"label_visibility": "collapsed", "width": 240}
    return int(url_state.choose("Rows", "from", starts, 1, show=describe, **looks))


def _downloads(league: LeagueView, games: pl.DataFrame, notable: list[NotableGame]) -> None:
    ids = games["id"].head(_MOST_DOWNLOADED).to_list()
    label = f"{{}} of {'the first ' * (len(games) > len(ids))}{counted(len(ids), 'game')}"
    widgets.download_records(label, "games", league, ids, notable)
    widgets.download(games, "games")
