"""The page of one game, move by move."""

import streamlit as st

from goleague.dashboard import boards, url_state, widgets
from goleague.dashboard.views.games import notable_in_address
from goleague.league.queries import positions
from goleague.league.queries.game_terms import side_names
from goleague.league.queries.league_view import LeagueView
from goleague.league.queries.playback import playback

_SHOWN_INFO = {"EV": "Event", "RO": "Round", "DT": "Date", "GC": "About the game", "C": "Comment"}


def show(league: LeagueView) -> None:
    if (game := url_state.number("id")) is None:
        url_state.go("games")
    record = league.record(game)
    st.title(f"Game {game}", anchor=False)
    analysis = league.analysis(record.size)
    names = {side: getattr(record, side.lower()) for side in side_names(analysis.game)}
    players = (f"{side} **{widgets.literal(name or 'unnamed')}**" for side, name in names.items())
    handicap = analysis.game.handicap_of(record.start)
    facts = [*positions.describe_result(league, record), handicap and f"{handicap} handicap"]
    facts.append(str(analysis.opening_of(record) or ""))
    result = widgets.literal(" · ".join(filter(None, facts)))
    st.markdown(f"{' against '.join(players)} · {result}")
    found = notable_in_address(league).found if url_state.read("notable") else []
    reasons = [notable for notable in found if notable.game == game]
    for notable in reasons:
        st.info(widgets.literal(f"{notable.kind.title()}: {notable.reason}"))
    if (move := boards.viewer(playback(analysis, record), game)) is not None:
        url_state.go("position", game=game, move=move)
    if record.notes is None:
        command = f"league review LEAGUE --game {game} --net FILE"
        st.caption(f"This game has no evaluations. `{command}` computes some.")
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.download_records("Download {}", f"game-{game}", league, [game], reasons)
        for colour, name in names.items():
            if name:
                url_state.link(f":blue[{colour}'s games]", "games", player=name)
    known = (name for name in _SHOWN_INFO if name in record.info)
    widgets.notes(f"{_SHOWN_INFO[name]}: {record.info[name][:1000]}" for name in known)
