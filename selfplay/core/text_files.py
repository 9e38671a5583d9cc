"""Read text as people and their editors really save it."""

import codecs
from pathlib import Path

from goleague.selfplay.core.errors import LeagueError

_MAX_BYTES = 1 << 30
_ARCHIVES = (".7z", ".bz2", ".gz", ".xz", ".zip", ".zst")


def read_text(path: Path) -> str:
    """UTF-8, UTF-16 or Windows-1252, with any line ends."""
    if path.suffix.lower() in _ARCHIVES:
        raise LeagueError(f"{path} is compressed. Unpack it, and give the file inside.")
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise LeagueError(f"{path} is over the limit of 1 GB for a text file.")
        data = path.read_bytes()
    except OSError as error:
        raise LeagueError(f"{path} cannot be read ({error.strerror}). Check the path.") from error
    return decode_text(data)


def decode_text(data: bytes) -> str:
    """Return the text in a file's bytes, with `\\n` for every line end."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", errors="replace")
    else:
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = data.decode("cp1252", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").rstrip("\x1a")


def printable(text: str) -> str:
    """Safe to store and to print."""
    return "".join(c if c.isprintable() else "?" for c in text)
