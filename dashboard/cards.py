"""Lines of play as cards, each with a board, a curve of its frequency and some facts."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from goleague.analysis.formatting import counted, share
from goleague.analysis.openings.frequency import describe_dates
from goleague.analysis.openings.line_stats import full_name
from goleague.analysis.openings.sequences import Sequences, describe_results, diagram_of
from goleague.dashboard import url_state, widgets
from goleague.league.queries.charts import CARDS_PER_ROW, LineCards


def show_cards(cards: LineCards) -> None:
    rows = cards.report.sequences.with_row_index("number", 1).iter_slices(CARDS_PER_ROW)
    for index, (lines, figure) in enumerate(zip(rows, cards.curves, strict=True)):
        diagrams = [diagram_of(cards.report, key) for key in lines["moves"]]
        with st.container(border=True, gap="xsmall"):
            for column, diagram in zip(st.columns(CARDS_PER_ROW), diagrams, strict=False):
                column.container(horizontal_alignment="center").image(diagram.svg, width=220)
            st.plotly_chart(figure, key=f"cards/{index}", config={"displayModeBar": False})
            columns = st.columns(CARDS_PER_ROW)
            for column, row, diagram in zip(
                columns, lines.rows(named=True), diagrams, strict=False
            ):
                with column.container(gap="xsmall"):
                    _describe(cards.report, row, diagram.caption)
    widgets.download(cards.frequencies, "frequency")


def _describe(report: Sequences, row: Mapping[str, Any], caption: str) -> None:
    title = widgets.literal(f"{row['number']}. {full_name(row) or row['vertices']}")
    st.markdown(f"**{title}** {_badge(row)}")
    facts = [f"{counted(row['count'], 'time')} ({share(row['share'])})"]
    facts += [describe_results(report, row), describe_dates(row, report.by), caption]
    st.caption("  \n".join(widgets.literal(fact[0].upper() + fact[1:]) for fact in facts if fact))
    with st.container(horizontal=True, gap="xsmall"):
        for it in row["examples"]:
            url_state.link(f":blue[Game {it['game']}]", "game", id=it["game"], move=it["move"])


def _badge(row: Mapping[str, Any]) -> str:
    if row.get("status") == "novel":
        return f":orange-badge[novel from move {row['known_moves'] + 1}]"
    return ":blue-badge[rediscovered]" if row.get("status") else ""
