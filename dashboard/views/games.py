"""Finding games."""

import polars as pl
import streamlit as st

from goleague.analysis.notable import KINDS, Pick
from goleague.analysis.words import counted
from goleague.dashboard import links, widgets
from goleague.league.queries import summaries
from goleague.league.queries.export import sgf_of
from goleague.league.queries.keeping import kept
from goleague.league.queries.league_view import LeagueView

_LISTED, _MOST_DOWNLOADED, _NOTABLE = 1000, 20_000, 10
_RESULTS = {
    "B": "Black won",
    "W": "White won",
    "draw": "Drawn",
    "won": "Player won",
    "lost": "Player lost",
}


def show(league_view: LeagueView) -> None:
    st.title("Games")
    offer = _on_offer(league_view)
    has_runs, run = len(offer["run"]) > 1, None
    top, bottom = st.columns([3, 3, 2, *[2] * has_runs]), st.columns(5)
    with top[0]:
        player = links.choose("Player", "player", offer["name"])
    with top[1]:
        opponent = links.choose("Opponent", "opponent", offer["name"])
    with top[2]:
        result = links.choose(
            "Result", "result", list(_RESULTS)[: 5 if player else 3], show=_RESULTS.__getitem__
        )
    if has_runs:
        with top[3]:
            run = links.choose("Run", "run", offer["run"])
    with bottom[0]:
        kind = links.choose("Notable as", "notable", ["any kind", *KINDS], placeholder="All games")
    with bottom[1]:
        opening = links.enter("Opening", "opening", placeholder="E5 C3")
    equal = {}
    for column, name in zip(bottom[2:], ("ending", "source", "size"), strict=True):
        with column:
            equal[name] = links.choose(name.title(), name, offer[name])
    games = summaries.find_games(league_view, player, opponent, result, opening, run, **equal)
    if kind:
        with st.spinner("Looking through the games"):
            picks = [
                pick for pick in league_view.notable(_NOTABLE) if kind in (pick.kind, "any kind")
            ]
        _list_notable(league_view, games, picks)
    else:
        list_games(league_view, games)
        links.link(":blue[See the notable games]", "games", notable="any kind")


def list_games(league_view: LeagueView, games: pl.DataFrame, rows: int = 12) -> None:
    if games.is_empty():
        st.info("No game passes these filters.")
        return
    if row := widgets.table(summaries.listed(games.head(_LISTED)), "games", True, rows):
        links.go("game", id=row["id"])
    some = f", {_LISTED:,} of them listed" * (len(games) > _LISTED)
    st.caption(f"{counted(len(games), 'game')}{some}. Click one to open it.")
    _downloads(league_view, games, [])


def _list_notable(league_view: LeagueView, games: pl.DataFrame, picks: list[Pick]) -> None:
    ids = set(games["id"].filter(games["id"].is_in([pick.game for pick in picks])))
    if not (picks := [pick for pick in picks if pick.game in ids]):
        st.info("No notable game passes these filters. Comebacks and surprises need evaluations.")
        return
    reasons = pl.DataFrame(picks, ["id", "kind", "move", "reason"], orient="row")
    table = reasons.join(
        summaries.listed(games.filter(pl.col("id").is_in(ids))), "id", maintain_order="left"
    )
    if row := widgets.table(
        table.select("kind", "reason", "id", "move", "black", "white"), "notable", True
    ):
        links.go("game", id=row["id"], move=row["move"], notable=row["kind"])
    st.caption(f"Of the league's {_NOTABLE} most notable of each kind. Click one to open it.")
    _downloads(league_view, table.unique("id", maintain_order=True), picks)


def _downloads(league_view: LeagueView, games: pl.DataFrame, picks: list[Pick]) -> None:
    ids = games["id"].head(_MOST_DOWNLOADED).to_list()
    label = f"SGF of {'the first ' * (len(games) > len(ids))}{counted(len(ids), 'game')}"
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.download_sgf(label, "games", lambda: sgf_of(league_view.folder, ids, picks))
        widgets.download(games, "games")


def reasons_for(league_view: LeagueView, game: int) -> list[Pick]:
    return [pick for pick in league_view.notable(_NOTABLE) if pick.game == game]


@kept()
def _on_offer(league_view: LeagueView) -> dict[str, list[object]]:
    games = league_view.catalogue()
    columns = {name: games[name] for name in ("ending", "source", "size")}
    columns["name"] = pl.concat([games["black"], games["white"]])
    columns["run"] = league_view.roster().filter(pl.col("run") != "")["run"]
    return {name: values.drop_nulls().unique().sort().to_list() for name, values in columns.items()}
