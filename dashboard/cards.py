"""Lines of play as small multiples."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from goleague.analysis.figures.games import plot_frequencies
from goleague.analysis.go.diagrams import line_svg, replayed
from goleague.analysis.go.names import full_name
from goleague.analysis.openings.frequency import describe_dates
from goleague.analysis.openings.sequences import Sequences, scorer_of
from goleague.analysis.words import counted, share
from goleague.dashboard import links, widgets

_COLUMNS = 3


def show_cards(report: Sequences, figures: Sequence[Any]) -> None:
    """`figures` are those of `curves_of`."""
    rows = report.sequences.with_row_index("number", 1).iter_slices(_COLUMNS)
    for index, (lines, figure) in enumerate(zip(rows, figures, strict=True)):
        with st.container(border=True, gap="xsmall"):
            for column, key in zip(st.columns(_COLUMNS), lines["moves"], strict=False):
                board = line_svg(key, report.size, report.region == "corner")
                column.container(horizontal_alignment="center").image(board, width=220)
            st.plotly_chart(figure, key=f"cards/{index}", config={"displayModeBar": False})
            for column, row in zip(st.columns(_COLUMNS), lines.rows(named=True), strict=False):
                with column.container(gap="xsmall"):
                    _describe(report, row)
    shares = report.frequency.join(report.sequences.select("moves", "vertices"), "moves")
    widgets.download(shares, "frequency")
    widgets.notes_on_games(report.warnings)


def curves_of(report: Sequences) -> list[Any]:
    rows = report.sequences.iter_slices(_COLUMNS)
    return [plot_frequencies(report, lines["moves"].to_list(), _COLUMNS) for lines in rows]


def _describe(report: Sequences, row: Mapping[str, Any]) -> None:
    title = widgets.literal(f"{row['number']}. {full_name(row) or row['vertices']}")
    st.markdown(f"**{title}** {_badge(row)}")
    facts = [f"{counted(row['count'], 'time')} ({share(row['share'])})"]
    if row["score"] is not None:
        results = f"{row['wins']:,} won, {row['draws']:,} drawn, {row['losses']:,} lost"
        facts.append(f"{scorer_of(report)} scores {row['score']:.0%}: {results}")
    facts += [describe_dates(row, report.by), replayed(row["moves"], report.size)]
    st.caption("  \n".join(widgets.literal(fact[0].upper() + fact[1:]) for fact in facts if fact))
    with st.container(horizontal=True, gap="xsmall"):
        for it in row["examples"]:
            links.link(f":blue[Game {it['game']}]", "game", id=it["game"], move=it["move"])


def _badge(row: Mapping[str, Any]) -> str:
    if row.get("status") == "novel":
        return f":orange-badge[novel from move {row['known_moves'] + 1}]"
    return ":blue-badge[rediscovered]" if row.get("status") else ""
