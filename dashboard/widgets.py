"""Charts, tables and text. Whatever a user wrote is shown as it is, never as markup."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, cast

import polars as pl
import streamlit as st

from goleague.analysis.charts.chart import Chart
from goleague.analysis.figures.narrow import narrowed
from goleague.analysis.figures.parts import LETTER_PIXELS, TOOLBAR, width_in_letters
from goleague.analysis.notable import NotableGame
from goleague.dashboard import components
from goleague.league.queries.export import records_file, records_zip
from goleague.league.queries.league_view import LeagueView
from goleague.league.tables import table_bytes
from goleague.selfplay.core.record_format import RecordFormat

RUN, IMPORT = "league run --pool checkpoints/", "league import GAMES --out data/games/NAME"
POLL_SECONDS = 2

_ROW_PIXELS, _MOST_ROWS = 35, 12
_FITTED_ROWS, _MOST_CELL_PIXELS = 10, 500
_COLUMN_INCHES, _PAGE_INCHES = 3.25, 6.75
_OPEN = "Open"
_NAMING_COLUMNS = ("id", "kind", "black", "white", "name", "opponent", "move", "ply")
_SHARES = re.compile("score|share|expected|drawn|as_(black|white)|(black|white)_score|probability")
_WHOLE = re.compile("elo|low|high|drop|games.*|steps|count|repeated")
# Streamlit acts on these despite escapes: URLs, emoji, e-mail addresses, arrows, dashes and www.
_ACTIVE = re.compile(
    r"(?<=\\:)(?=\S)|(?<=\\@)(?=\S*\.)|(?<=\\[-<>~])(?=\\[-=>])|(?<=www)(?=\\\.)", re.IGNORECASE
)
_HEADINGS = {
    "id": "Game",
    "as_black": "As Black",
    "as_white": "As White",
    "name": "Player",
    "low": "95% from",
    "high": "95% to",
    "black_score": "Black's score",
    "white_score": "White's score",
}


def literal(text: object) -> str:
    """Escape text for Markdown. An invisible joiner breaks up whatever `_ACTIVE` matches."""
    escaped = re.sub(r"[!-/:-@\[-`{-~]", lambda mark: f"\\{mark[0]}", " ".join(str(text).split()))
    return _ACTIVE.sub("\u2060", escaped)


def notes(texts: Iterable[str]) -> None:
    for text in texts:
        st.caption(literal(text))


def warnings(texts: Sequence[str]) -> None:
    """End a page with these, under a heading that parts them from its last section."""
    if texts:
        st.header("Warnings")
        notes(texts)


def problem(message: str) -> None:
    st.warning(literal(message))


def nothing_to_show(why: str, *commands: str) -> None:
    """Say why a page is empty, and which commands would fill it."""
    st.info(literal(why))
    st.code("\n".join(commands), language=None)


def clicks() -> dict[str, Any]:
    """Return what was just clicked, by the name of its chart or table.

    Callbacks fill this before the page runs, so a click counts even if new games change the page.
    """
    return cast(dict[str, Any], st.session_state.setdefault("clicks", {}))


def measure_screen() -> None:
    """Learn from the browser whether charts must fit a phone."""
    known = st.session_state.get("is_narrow", False)
    if (is_narrow := components.show("screen", "screen", known, event="narrow")) is not None:
        st.session_state["is_narrow"] = is_narrow


def chart(
    figure: Any,
    data: pl.DataFrame,
    name: str,
    is_clickable: bool = False,
    *,
    printed: Callable[[], Chart],
) -> Any:
    """Show a figure and the buttons for its files. Returns a clicked point's `customdata`."""
    config = TOOLBAR | {"toImageButtonOptions": {"format": "svg", "filename": name}}

    def note_click() -> None:
        for point in st.session_state[name]["selection"]["points"][:1]:
            clicks()[name] = point.get("customdata")

    figure = narrowed(figure) if st.session_state.get("is_narrow") else figure
    action: Any = note_click if is_clickable else "ignore"
    st.plotly_chart(figure, key=name, config=config, on_select=action, selection_mode="points")
    with downloads(name):
        download(data, name)
        download_pdf(printed, name)
    return clicks().pop(name, None)


def downloads(name: str) -> Any:
    """Return a container that sets buttons for files in a row, close under what they belong to."""
    return st.container(horizontal=True, key=f"downloads/{name}")


def download(data: pl.DataFrame, name: str) -> None:
    flat = data.select(column for column, kind in data.schema.items() if not kind.is_nested())
    _offer("Data", f"{name}.csv", "text/csv", partial(table_bytes, flat, ".csv"))


def download_pdf(printed: Callable[[], Chart], name: str) -> None:
    """Offer a chart as `league plot` prints it. Nothing is called or imported before the click."""

    def content() -> bytes:
        from goleague.analysis.printing.layout import print_figure

        chart = printed()
        return print_figure(chart, _PAGE_INCHES if chart.is_wide else _COLUMN_INCHES).to_bytes(
            "pdf"
        )

    _offer("PDF", f"{name}.pdf", "application/pdf", content)


def download_text(label: str, file: str, text: Callable[[], str]) -> None:
    _offer(label, file, "text/plain", text)


def _offer(label: str, file: str, media_type: str, content: Callable[[], str | bytes]) -> None:
    """A click calls `content` in a thread of its own, where Streamlit's state cannot be read."""
    looks: dict[str, Any] = {"type": "tertiary", "icon": ":material/download:"}
    st.download_button(label, content, file, media_type, f"file/{file}", on_click="ignore", **looks)


def download_records(
    label: str, name: str, league: LeagueView, ids: list[int], notable: list[NotableGame]
) -> None:
    """Offer some games in each format, whose name takes the place of `{}` in `label`.

    Where a file can hold only one game, several come as an archive.
    """
    formats = dict[str, RecordFormat]()
    for records in league.game().records().writers().values():
        formats.setdefault(records.name, records)
    for title, records in formats.items():
        write, file, media_type = records_file, name + records.suffixes[0], records.media_type
        if records.separator is None and len(ids) > 1:
            write, file, media_type = records_zip, f"{file}.zip", "application/zip"
        content = partial(write, league.folder, ids, notable, records)
        st.download_button(label.format(title), content, file, media_type, on_click="ignore")


def text_table(data: pl.DataFrame, name: str) -> None:
    """Show the first rows as Markdown, which loads much faster than a `table`."""

    def cell(value: object) -> str:
        if isinstance(value, int | float):
            return f"{value:,.0f}" if abs(value) >= 10 else f"{value:.2g}"
        return literal(value or "")

    rows = [[_heading(column) for column in data.columns]]
    rows += [["--:" if kind.is_numeric() else "---" for kind in data.dtypes]]
    rows += [list(map(cell, row)) for row in data.head(_MOST_ROWS).iter_rows()]
    st.markdown("\n".join(f"| {' | '.join(row)} |" for row in rows))
    download(data, name)
    notes([f"“Data” has all {len(data):,} rows."] * (len(data) > _MOST_ROWS))


def table(
    data: pl.DataFrame, name: str, is_clickable: bool = False, rows: int = _MOST_ROWS
) -> Mapping[str, Any] | None:
    """Show a sortable table, and return the row whose button was just pressed."""
    columns: dict[str, Any] = {}
    shares = [column for column in data.columns if _SHARES.fullmatch(column)]
    for column, kind in data.schema.items():
        label = _heading(column)
        form = "%.1f%%" if column in shares else "%,.0f" if _WHOLE.fullmatch(column) else None
        if kind.is_numeric():
            columns[column] = st.column_config.NumberColumn(label, format=form)
        else:
            columns[column] = st.column_config.Column(label, width=_width(data[column]))
    shown, button = data.with_columns(pl.col(shares) * 100), f"open/{name}"

    def note_click() -> None:
        _note_row(data, name, st.session_state[button]["row"])

    if is_clickable:
        shown = shown.with_columns(pl.lit(_OPEN).alias(_OPEN)).select(_OPEN, *data.columns)
        columns[_OPEN] = st.column_config.ButtonColumn(
            "", width=64, pinned=True, on_click=note_click, key=button
        )
    frame = st.container(key=name, gap="xxsmall")
    frame.dataframe(
        shown.to_arrow(),
        hide_index=True,
        height=_ROW_PIXELS * (min(len(data), rows) + 1) + 3,
        column_config=columns,
        placeholder="",
    )
    if is_clickable:
        with frame:
            _offer_rows(data, name)
    if len(data) > rows:
        frame.caption(f"{rows} of {len(data):,} rows are in view. Scroll the table for more.")
    clicked: Mapping[str, Any] | None = clicks().pop(name, None)
    return clicked


def _offer_rows(data: pl.DataFrame, name: str) -> None:
    """A table's buttons take no keys. This list does, and is in view only while it has focus."""
    key, naming = f"keyboard/{name}", [it for it in _NAMING_COLUMNS if it in data.columns]
    texts = data.select(pl.concat_str(naming, separator=" · ", ignore_nulls=True)).to_series()

    def note_choice() -> None:
        if (index := st.session_state[key]) is not None:
            _note_row(data, name, index)

    show = texts.to_list().__getitem__
    st.selectbox("Open a row", range(len(data)), None, show, key, on_change=note_choice)


def _note_row(data: pl.DataFrame, name: str, index: int) -> None:
    for row in data.slice(index, 1).iter_rows(named=True):
        clicks()[name] = row


def _width(column: pl.Series) -> int | None:
    """Streamlit fits a column to its heading and most of its first rows, and cuts a longer text."""
    lengths = [len(_heading(column.name)), *(width_in_letters(str(it or "")) for it in column)]
    is_even = not column.has_nulls() and all(str(it).isascii() for it in column)
    if is_even and max(lengths) == max(lengths[: 1 + _FITTED_ROWS]):
        return None
    return min(LETTER_PIXELS * (max(lengths) + 3), _MOST_CELL_PIXELS)


def _heading(column: str) -> str:
    return _HEADINGS.get(column, column.replace("_", " ").capitalize())
