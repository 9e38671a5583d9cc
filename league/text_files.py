"""Read text and small tables as people and spreadsheets really save them."""

import codecs
import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from goleague.selfplay.errors import LeagueError

_SEPARATORS = ",;\t|"
_TITLE_ROWS = 20
_MAX_BYTES = 1 << 30


def read_text(path: Path) -> str:
    """UTF-8, UTF-16 or Windows-1252, with any line ends."""
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise LeagueError(f"{path} is over the limit of 1 GB for a text file.")
        data = path.read_bytes()
    except OSError as error:
        raise LeagueError(f"{path} cannot be read ({error.strerror}). Check the path.") from error
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", errors="replace")
    else:
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = data.decode("cp1252", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").rstrip("\x1a")


def read_table(
    path: Path, columns: Mapping[str, Sequence[str]], required: Sequence[str]
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line number and trimmed cells. `columns` lists the headings of each column.

    The header is the first row with all the `required` columns, under any separator.
    """
    text = read_text(path)
    meanings = {heading: name for name, headings in columns.items() for heading in headings}
    for separator in _SEPARATORS:
        rows = _rows(path, text, separator)
        for _, header in islice(rows, _TITLE_ROWS):
            names = [meanings.get(re.sub(r"[\W_]+", " ", cell.lower()).strip()) for cell in header]
            if set(required) <= set(names):
                places = {name: names.index(name) for name in names if name}
                return _records(path, rows, header, places)
    raise LeagueError(
        f"{path} has no header row with the columns {', '.join(required)}. Add one, and save the "
        "file as CSV."
    )


def _rows(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            cells = [unicodedata.normalize("NFC", cell).strip() for cell in row]
            if any(cells):
                yield reader.line_num, cells
    except csv.Error as error:
        raise LeagueError(
            f"{path}, line {reader.line_num}: {error}. Is it CSV, with every quote closed?"
        ) from error


def _records(
    path: Path, rows: Iterator[tuple[int, list[str]]], header: list[str], places: dict[str, int]
) -> Iterator[tuple[int, dict[str, str]]]:
    for line, cells in rows:
        if any(cells[len(header) :]) or any("\n" in cells[i] for i in places.values() if cells[i:]):
            raise LeagueError(
                f"{path}, line {line} does not fit the header. Put cells that hold the separator "
                "in quotes, and close every quote."
            )
        if cells != header:  # Files joined end to end repeat it.
            yield line, {name: "".join(cells[i : i + 1]) for name, i in places.items()}
