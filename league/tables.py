"""Read tables as people and spreadsheets save them, and write tables that are safe to open."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TypeAlias

import polars as pl

from goleague.selfplay.core.errors import LeagueError, describe
from goleague.selfplay.core.files import written_for_user
from goleague.selfplay.core.text_files import read_text

Headings: TypeAlias = Mapping[str, Sequence[str]]
"""What each column may be called, in lower case and with spaces between words."""

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet")

_SEPARATORS = ",;\t| "
_TITLE_ROWS = 20
_END = "\uffff"  # This last line is added to the text, and ends up in a cell if a quote is open.
_FORMULA = r"'*[=+\-@]"  # A spreadsheet runs a cell that starts so, unless a ' is put before it.


def is_parquet(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(4) == b"PAR1"
    return False


def read_table(path: Path, columns: Headings, required: Sequence[str]) -> pl.DataFrame:
    """Return each row's `line` (in Parquet, its number) and its cells, as trimmed text.

    The header of a text file is the first row with all the `required` columns, under any separator.
    """
    if is_parquet(path):
        return _read_parquet(path, columns, required)
    return parse_table(path, read_text(path), columns, required)


def parse_table(path: Path, text: str, columns: Headings, required: Sequence[str]) -> pl.DataFrame:
    text = unicodedata.normalize("NFC", text)
    for separator in _SEPARATORS:
        filled = (row for row in _rows(path, text, separator) if "".join(row[1]).strip())
        for line, header in islice(filled, _TITLE_ROWS):
            places = _places(header, columns)
            if set(required) <= set(places) and (separator != " " or len(places) == len(header)):
                rows = _split(path, text, separator, len(header)).filter(pl.col("line") > line)
                table = _records(path, rows, [cell.strip() for cell in header], places)
                unguarded = pl.col(pl.String).str.replace(f"^'({_FORMULA})", "$1")
                return table.with_columns(unguarded) if "'" in text else table
    raise LeagueError(
        f"{path} has no header row with the columns {', '.join(required)}. Add one, and save the "
        "file as CSV."
    )


def write_table(table: pl.DataFrame, path: Path) -> None:
    """Write CSV, TSV or Parquet, according to the file's ending."""
    if (suffix := path.suffix.lower()) not in TABLE_SUFFIXES:
        raise LeagueError(f"{path} must end in one of {', '.join(TABLE_SUFFIXES)}.")
    data = table_bytes(table, suffix)
    with written_for_user(path) as file:
        file.write(data)


def table_bytes(table: pl.DataFrame, suffix: str) -> bytes:
    data = io.BytesIO()
    if suffix == ".parquet":
        table.write_parquet(data)
    else:
        table = table.with_columns(pl.col(pl.String).str.replace(f"^({_FORMULA})", "'$1"))
        table.write_csv(data, separator="\t" if suffix == ".tsv" else ",")
    return data.getvalue()


def _places(header: Sequence[str], columns: Headings) -> dict[str, int]:
    """Return each column's index. Of two fitting headings, the one that is listed first wins."""
    words = [re.sub(r"[\W_]+", " ", cell.lower()).strip() for cell in header]
    found = {name: [h for h in headings if h in words] for name, headings in columns.items()}
    return {name: words.index(headings[0]) for name, headings in found.items() if headings}


def _read_parquet(path: Path, columns: Headings, required: Sequence[str]) -> pl.DataFrame:
    try:
        with path.open("rb") as file:
            header = list(pl.read_parquet_schema(file))
            places = _places(header, columns)
            file.seek(0)
            table = pl.read_parquet(file, columns=[header[place] for place in places.values()])
        if absent := [name for name in required if name not in places]:
            raise LeagueError(f"{path} has no column {absent[0]}. Rename one of its columns.")
        cells = {name: pl.col(header[i]).cast(pl.String) for name, i in places.items()}
        table = table.select(**cells).fill_null("")
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise LeagueError(
            f"{path} is not a whole Parquet table with text in its cells ({describe(error)}). "
            "Write it again."
        ) from error
    table = table.select(pl.all().str.normalize("NFC").str.strip_chars())
    return table.with_row_index("line", 1).filter(pl.any_horizontal(pl.col(*places) != ""))


def _rows(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    lines = (match[0] for match in re.finditer(r".*\n|.+", f"{text}\n{_END}"))
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True), 1
    try:
        for row in reader:
            if row and row[-1].endswith(f"\n{_END}"):
                raise csv.Error("a quote is never closed")
            if row != [_END]:
                yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise LeagueError(
            f"{path}, line {line}: {error}. Is it CSV, with every quote closed?"
        ) from error


def _split(path: Path, text: str, separator: str, width: int) -> pl.DataFrame:
    """Return each row's `line`, its first `width` cells, and whether it `overflows` them.

    `polars.read_csv` cannot do this: it misreads a quote after a space, and refuses one inside a
    cell, as in `19" board`.
    """
    if '"' in text or separator == " ":
        rows = ((line, "\0".join(cells)) for line, cells in _rows(path, text, separator))
        table, separator = pl.DataFrame(rows, ["line", "row"], orient="row"), "\0"
    else:  # Polars alone can do it, several times as fast.
        table = pl.Series("row", [text]).str.split("\n").explode().to_frame()
        table = table.with_row_index("line", 1)
    *cells, rest = names = [str(place) for place in range(width + 1)]
    fields = pl.col("row").str.splitn(separator, width + 1).struct.rename_fields(names)
    return (
        table.select("line", fields)
        .unnest("row")
        .select("line", *cells, overflows=pl.col(rest).str.strip_chars(f"{separator} \t") != "")
    )


def _records(
    path: Path, rows: pl.DataFrame, header: list[str], places: dict[str, int]
) -> pl.DataFrame:
    cells = {name: pl.col(str(i)).str.strip_chars().fill_null("") for name, i in places.items()}
    table, wanted = rows.select("line", "overflows", **cells), pl.col(*places)
    has_break = pl.any_horizontal(wanted.str.contains("\n", literal=True))
    if len(misfits := table.filter(pl.col("overflows") | has_break)):
        raise LeagueError(
            f"{path}, line {misfits['line'][0]} does not fit the header. Put cells that hold the "
            "separator in quotes, and close every quote."
        )
    is_header = pl.col("line").is_in(_repeated_headers(path, table, header, places))
    return table.filter(pl.any_horizontal(wanted != "") & ~is_header).drop("overflows")


def _repeated_headers(
    path: Path, table: pl.DataFrame, header: list[str], places: dict[str, int]
) -> list[int]:
    """Return the lines that repeat the header, as they do in files that were joined end to end."""
    headings, lines = [header[place].lower() for place in places.values()], []
    suspects = table.filter(pl.col(next(iter(places))).str.to_lowercase().is_in(headings))
    for line, *cells in suspects.select("line", pl.col(*places).str.to_lowercase()).iter_rows():
        if cells == headings:
            lines.append(line)
        elif sorted(cells) == sorted(headings):
            raise LeagueError(
                f"{path}, line {line} is a header with the columns in another order. Keep the two "
                "tables in separate files."
            )
    return lines
