"""Lines of play as cards, each with a board, a curve of its frequency and some facts."""

from pathlib import Path

import streamlit as st

from goleague.analysis.openings.sequences import Sequences
from goleague.analysis.tokenizer import MAX_LINE_MOVES
from goleague.dashboard import url_state, widgets
from goleague.league.queries.game_terms import side_names
from goleague.league.queries.line_cards import LineCard, LineCards

_BOARD_PIXELS = 220
_BADGES = {"novel": "orange", "earlier": "green", "rediscovered": "blue", "shared": "gray"}


def choose_count() -> int:
    return int(url_state.switch("How many", "top", [6, 9, 15, 30], 6))


def show_cards(lines: LineCards) -> None:
    """Up to three stand in a row, as the width allows."""
    widgets.notes(lines.remarks)
    st.html(Path(__file__).with_name("cards.css"))
    with st.container(key="line-cards"):
        for index, card in enumerate(lines.cards):
            with st.container(border=True, gap="xsmall", height="stretch"):
                _show_card(card, index, lines.report)
    with widgets.downloads("frequency"):
        widgets.download(lines.frequencies, "frequency")
        widgets.download_pdf(lambda: lines.printed or lines.chart, "frequency")


def _show_card(card: LineCard, index: int, report: Sequences) -> None:
    row = card.row
    width = round(_BOARD_PIXELS * card.diagram.aspect)
    st.container(horizontal_alignment="center").image(card.diagram.svg, width=width)
    st.plotly_chart(card.curve, key=f"cards/{index}", config={"displayModeBar": False})
    badge = card.status and f":{_BADGES[row['status']]}-badge[{card.status}]"
    st.markdown(f"**{widgets.literal(card.title)}** {badge}")
    facts = filter(None, [card.diagram.caption, *card.facts, card.examples])
    st.caption("  \n".join(map(widgets.literal, facts)))
    with st.container(horizontal=True, gap="xsmall"):
        for it in row["examples"]:
            url_state.link(f":blue[Game {it['game']}]", "game", id=it["game"], move=it["move"])
        if report.region == "board" and row["length"] <= MAX_LINE_MOVES:
            side = None if row["length"] % 2 else side_names(report.analysis.game)[1]
            state = {"view": "explorer", "line": row["vertices"], "side": side}
            url_state.link(":blue[Explore]", "openings", **url_state.current() | state)
