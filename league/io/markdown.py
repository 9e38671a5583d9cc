"""Write tables in GitHub's Markdown."""

import re
from collections.abc import Iterator, Sequence

from goleague.league.io.text_table import TextTable, mark_of
from goleague.selfplay.core.text_files import printable

_MARKUP = re.compile(r"[\\`*_\[\]>|~&$#@]|<(?!0\.)|:(?=\S)|(?<=www)\.|^[-+](?= )")


def to_markdown(tables: Sequence[TextTable], notes: Sequence[str]) -> str:
    blocks = ["\n".join(_lines(table)) for table in tables] + [escaped(note) for note in notes]
    body = "".join(f"\n{block}\n" for block in blocks)
    return f"<!-- {mark_of(body.encode())} -->\n{body}"


def escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text).strip())


def _lines(table: TextTable) -> Iterator[str]:
    """The columns are padded, so that the file also reads well as it is."""
    headings = list(table.headings)
    above = [title for title, count in table.spans for _ in range(count)]
    for index, title in enumerate(above, start=table.names):
        headings[index] = f"{title}: {headings[index].lower()}"
    rows = [list(map(escaped, row)) for row in (headings, *table.rows)]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    sides = "<" * table.names + ">" * (len(widths) - table.names)
    rule = [
        "-" * (width - 1) + "-:"[side == ">"] for width, side in zip(widths, sides, strict=True)
    ]
    for row in (rows[0], rule, *rows[1:]):
        cells = zip(row, sides, widths, strict=True)
        yield f"| {' | '.join(f'{cell:{side}{width}}' for cell, side, width in cells)} |"
