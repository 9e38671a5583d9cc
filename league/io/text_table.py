"""Tables for people to read, and the first line by which we know a file of them for our own."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class TextTable:
    """Cells of plain text. The first `names` columns hold names, and the others numbers."""

    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    names: int = 1
    spans: Sequence[tuple[str, int]] = ()
    """Headings above the columns of numbers, each with the number of columns that it spans."""


def mark_of(body: bytes) -> str:
    """The checksum no longer fits once someone has edited the rest of the file."""
    return f"Written by league, which may replace it unless it is edited ({zlib.crc32(body):08x})."


def is_unedited(data: bytes) -> bool:
    first, _, body = data.partition(b"\n")
    return mark_of(body).encode() in first
