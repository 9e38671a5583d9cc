"""Charts, tables and text, made safe for users' names."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import polars as pl
import streamlit as st

from goleague.analysis.figures.parts import TOOLBAR
from goleague.league.queries.summaries import without_flags
from goleague.league.tables import table_bytes

FILLERS = ("league run --pool checkpoints/", "league import GAMES.sgf --out data/games/NAME")

_ROW_PIXELS, _MOST_ROWS = 35, 12
_SHARES = re.compile("score|share|expected|as_(black|white)|black_score|probability")
_WHOLE = re.compile("elo|low|high|drop|error|games.*|steps|count|repeated")
# Within what escapes do not stop: a URL or emoji, an e-mail address, an arrow or dash, and www.
_ACTIVE = re.compile(
    r"(?<=\\:)(?=\S)|(?<=\\@)(?=\S*\.)|(?<=\\[-<>~])(?=\\[-=>])|(?<=www)(?=\\\.)", re.IGNORECASE
)
_CONTROLS = {"by": "Time", "run": "the run", "size": "size", "source": "the source"}
_FLAGS = re.compile(rf"(?<= )--({'|'.join(_CONTROLS)})\b")
_WIDTHS = {"kind": 90}  # The others are fitted, to their first ten rows.
_HEADINGS = {
    "id": "Game",
    "as_black": "As Black",
    "as_white": "As White",
    "name": "Player",
    "low": "95% from",
    "high": "95% to",
    "black_score": "Black's score",
}


def literal(text: object) -> str:
    """For wherever Streamlit reads Markdown. An invisible joiner breaks up what is `_ACTIVE`."""
    escaped = re.sub(r"[!-/:-@\[-`{-~]", lambda mark: f"\\{mark[0]}", " ".join(str(text).split()))
    return _ACTIVE.sub("\u2060", escaped)


def notes(warnings: Iterable[str]) -> None:
    for warning in warnings:
        st.caption(literal(warning))


def notes_on_games(warnings: Iterable[str]) -> None:
    notes(without_flags(warnings))


def problem(message: str) -> None:
    st.warning(literal(_FLAGS.sub(lambda flag: _CONTROLS[flag[1]], message)))


def nothing(why: str, *commands: str) -> None:
    st.info(literal(why))
    st.code("\n".join(commands), language=None)


def chart(figure: Any, data: pl.DataFrame, name: str, is_clickable: bool = False) -> Any:
    """With a button for its data. Returns the `customdata` of a point that was just clicked."""
    config = TOOLBAR | {"toImageButtonOptions": {"format": "svg", "filename": name}}
    action: Any = "rerun" if is_clickable else "ignore"
    event = st.plotly_chart(
        figure, key=name, config=config, on_select=action, selection_mode="points"
    )
    download(data, name)
    points = event["selection"]["points"] if is_clickable else []
    return points[0].get("customdata") if points else None


def download(data: pl.DataFrame, name: str) -> None:
    flat = data.select(column for column, kind in data.schema.items() if not kind.is_nested())
    file = partial(table_bytes, flat, ".csv"), f"{name}.csv", "text/csv", f"csv/{name}"
    st.download_button(
        "Data", *file, type="tertiary", icon=":material/download:", on_click="ignore"
    )


def download_sgf(label: str, name: str, content: Callable[[], bytes]) -> None:
    st.download_button(label, content, f"{name}.sgf", "application/x-go-sgf", on_click="ignore")


def listing(data: pl.DataFrame, name: str) -> None:
    """The first rows, as text. It spares the browser the code of a `table`."""

    def cell(value: object) -> str:
        if isinstance(value, int | float):
            return f"{value:,.0f}" if abs(value) >= 10 else f"{value:.2g}"
        return literal(value or "")

    rows = [[_heading(column) for column in data.columns]]
    rows += [["--:" if kind.is_numeric() else "---" for kind in data.dtypes]]
    rows += [list(map(cell, row)) for row in data.head(_MOST_ROWS).iter_rows()]
    st.markdown("\n".join(f"| {' | '.join(row)} |" for row in rows))
    download(data, name)
    notes([f"The data has all {len(data):,}."] * (len(data) > _MOST_ROWS))


def table(
    data: pl.DataFrame, name: str, is_clickable: bool = False, rows: int = _MOST_ROWS
) -> Mapping[str, Any] | None:
    """Sortable. Returns the row of a cell that was just clicked."""
    columns, shares = {}, [column for column in data.columns if _SHARES.fullmatch(column)]
    for column, kind in data.schema.items():
        label = _heading(column)
        form = "%.1f%%" if column in shares else "%,.0f" if _WHOLE.fullmatch(column) else None
        if kind.is_numeric():
            columns[column] = st.column_config.NumberColumn(label, format=form)
        else:
            columns[column] = st.column_config.Column(label, width=_WIDTHS.get(column))
    action: Any = "rerun" if is_clickable else "ignore"
    event = st.dataframe(
        data.with_columns(pl.col(shares) * 100).to_arrow(),
        key=name,
        hide_index=True,
        height=_ROW_PIXELS * (min(len(data), rows) + 1) + 3,
        column_config=columns,
        placeholder="",
        on_select=action,
        selection_mode="single-cell",
    )
    cells = event["selection"]["cells"] if is_clickable else []
    return data.row(cells[0][0], named=True) if cells and cells[0][0] < len(data) else None


def _heading(column: str) -> str:
    return _HEADINGS.get(column, column.replace("_", " ").capitalize())
