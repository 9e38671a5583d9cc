"""The page that finds games by filters, or lists the notable ones."""

import polars as pl
import streamlit as st

from goleague.analysis.formatting import counted
from goleague.analysis.notable import NotableGame
from goleague.dashboard import url_state, widgets
from goleague.league.queries import game_lists
from goleague.league.queries.league_view import LeagueView

_MOST_LISTED, _MOST_DOWNLOADED = 1000, 20_000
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
    options = game_lists.filter_options(league)
    has_runs, run = len(options["run"]) > 1, None
    top, bottom = st.columns([3, 3, 2, *[2] * has_runs]), st.columns(5)
    with top[0]:
        player = url_state.choose("Player", "player", options["name"])
    with top[1]:
        opponent = url_state.choose("Opponent", "opponent", options["name"])
    with top[2]:
        results = list(_RESULTS)[: 5 if player else 3]
        result = url_state.choose("Result", "result", results, show=_RESULTS.__getitem__)
    if has_runs:
        with top[3]:
            run = url_state.choose("Run", "run", options["run"])
    with bottom[0]:
        kinds = [_ANY_KIND, *league.notable_kinds()]
        kind = url_state.choose("Notable as", "notable", kinds, placeholder="All games")
    with bottom[1]:
        opening = url_state.text_input(
            "Opening", "opening", placeholder=league.analysis(None).example_line
        )
    values = {}
    for column, name in zip(bottom[2:], ("ending", "source", "size"), strict=True):
        with column:
            values[name] = url_state.choose(name.title(), name, options[name])
    games = game_lists.find_games(league, player, opponent, result, opening, run, **values)
    if kind:
        _list_notable(league, games, None if kind == _ANY_KIND else kind)
    else:
        list_games(league, games)
        url_state.link(":blue[See the notable games]", "games", notable=_ANY_KIND)


def list_games(league: LeagueView, games: pl.DataFrame, rows: int = 12) -> None:
    if games.is_empty():
        st.info("No game passes these filters.")
        return
    if row := widgets.table(game_lists.for_display(games.head(_MOST_LISTED)), "games", True, rows):
        url_state.go("game", id=row["id"])
    some = f", {_MOST_LISTED:,} of them listed" * (len(games) > _MOST_LISTED)
    st.caption(f"{counted(len(games), 'game')}{some}. Click one to open it.")
    _downloads(league, games, [])


def _list_notable(league: LeagueView, games: pl.DataFrame, kind: str | None) -> None:
    with st.spinner("Looking through the games"):
        notable, table = game_lists.notable_among(league, games, kind)
    if not notable:
        st.info("No notable game passes these filters. Comebacks and surprises need evaluations.")
        return
    shown = table.select("kind", "reason", "id", "move", "black", "white")
    if row := widgets.table(shown, "notable", True):
        url_state.go("game", id=row["id"], move=row["move"], notable=row["kind"])
    st.caption(
        f"These are among the league's {game_lists.NOTABLE_PER_KIND} most notable games of each "
        "kind. Click one to open it."
    )
    _downloads(league, table.unique("id", maintain_order=True), notable)


def _downloads(league: LeagueView, games: pl.DataFrame, notable: list[NotableGame]) -> None:
    ids = games["id"].head(_MOST_DOWNLOADED).to_list()
    label = f"{{}} of {'the first ' * (len(games) > len(ids))}{counted(len(ids), 'game')}"
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.download_records(label, "games", league, ids, notable)
        widgets.download(games, "games")
