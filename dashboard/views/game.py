"""One game, move by move."""

import streamlit as st

from goleague.dashboard import boards, links, widgets
from goleague.dashboard.views.games import reasons_for
from goleague.league.queries.export import sgf_of
from goleague.league.queries.league_view import LeagueView
from goleague.selfplay.core.game_record import result_text

_ABOUT = ("EV", "RO", "DT", "GC", "C")


def show(league_view: LeagueView) -> None:
    if (game := links.number("id")) is None:
        links.go("games")
    record = league_view.record(game)
    st.title(f"Game {game}", anchor=False)
    black, white = (widgets.literal(name or "unnamed") for name in (record.black, record.white))
    komi = "komi unknown" if record.komi is None else f"komi {record.komi:g}"
    result = "Draw" if record.winner == "draw" else result_text(record) or "No result"
    facts = [result, komi, *[f"handicap {record.handicap}"] * bool(record.handicap)]
    st.markdown(
        f"Black **{black}** against White **{white}** · {widgets.literal(' · '.join(facts))}"
    )
    picks = reasons_for(league_view, game) if links.read("notable") else []
    for pick in picks:
        st.info(widgets.literal(f"{pick.kind.title()}: {pick.reason}"))
    if (move := boards.viewer(record, game)) is not None:
        links.go("position", game=game, move=move)
    if record.notes is None:
        st.caption(
            f"It has no evaluations. For some: `league review LEAGUE --game {game} --net FILE`"
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.download_sgf(
            "Download SGF", f"game-{game}", lambda: sgf_of(league_view.folder, [game], picks)
        )
        for colour, name in (("Black", record.black), ("White", record.white)):
            if name:
                links.link(f":blue[{colour}'s games]", "games", player=name)
    widgets.notes(record.info[name][:1000] for name in _ABOUT if name in record.info)
