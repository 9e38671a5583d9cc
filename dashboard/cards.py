"""Lines of play as small multiples."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from goleague.analysis.figures.diagrams import line_svg, replayed
from goleague.analysis.figures.games import plot_frequency
from goleague.analysis.lines.history import describe_dates
from goleague.analysis.lines.names import full_name
from goleague.analysis.lines.report import Sequences
from goleague.dashboard import links, widgets
from goleague.league.display.terminal import counted, share

_COLUMNS = 3


def show_cards(report: Sequences, figures: Mapping[str, Any]) -> None:
    """`figures` are those of `curves_of`."""
    rows = report.sequences.rows(named=True)
    for first in range(0, len(rows), _COLUMNS):
        columns = st.columns(_COLUMNS)
        for number, row in enumerate(rows[first : first + _COLUMNS], start=first):
            with columns[number % _COLUMNS].container(border=True, height="stretch", gap="xsmall"):
                _card(report, row, number + 1, figures[row["moves"]])
    widgets.download(
        report.frequency.join(report.sequences.select("moves", "vertices"), "moves"), "frequency"
    )
    widgets.notes_on_games(report.warnings)


def curves_of(report: Sequences) -> dict[str, Any]:
    return {key: plot_frequency(report, key) for key in report.sequences["moves"]}


def _card(report: Sequences, row: Mapping[str, Any], number: int, figure: Any) -> None:
    with st.container(horizontal_alignment="center"):
        st.image(line_svg(row["moves"], report.size, report.region == "corner"), width=220)
    st.plotly_chart(figure, key=f"card/{number}", config={"displayModeBar": False})
    title = widgets.literal(f"{number}. {full_name(row) or row['vertices']}")
    st.markdown(f"**{title}** {_badge(row)}")
    facts = [f"{counted(row['count'], 'time')} ({share(row['share'])})"]
    if row["score"] is not None:
        results = f"{row['wins']:,} won, {row['draws']:,} drawn, {row['losses']:,} lost"
        facts.append(f"Black scores {row['score']:.0%}: {results}")
    facts += [describe_dates(row, report.by), replayed(row["moves"], report.size)]
    st.caption("  \n".join(widgets.literal(fact[0].upper() + fact[1:]) for fact in facts if fact))
    with st.container(horizontal=True, gap="xsmall"):
        for it in row["examples"]:
            links.link(f":blue[Game {it['game']}]", "game", id=it["game"], move=it["move"])


def _badge(row: Mapping[str, Any]) -> str:
    if row.get("status") == "novel":
        return f":orange-badge[novel from move {row['known_moves'] + 1}]"
    return ":blue-badge[rediscovered]" if row.get("status") else ""
