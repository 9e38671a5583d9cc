"""Read text as people and their editors really save it."""

from pathlib import Path

from goleague.selfplay.core.errors import LeagueError

_MAX_BYTES = 1 << 30
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_ARCHIVES = (".7z", ".bz2", ".gz", ".xz", ".zip", ".zst")


def read_text(path: Path) -> str:
    """Return a file's text, as `decode_text` gives it."""
    if path.suffix.lower() in _ARCHIVES:
        raise LeagueError(f"{path} is compressed. Unpack it, and give the file inside.")
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise LeagueError(f"{path} is over the limit of 1 GB for a text file.")
        data = path.read_bytes()
    except OSError as error:
        raise LeagueError(f"{path} cannot be read ({error.strerror}). Check the path.") from error
    return decode_text(data)


def decode_text(data: bytes, encoding: str | None = None) -> str:
    """Return the text with `\\n` for every line end. Bytes that make no character become U+FFFD."""
    text = data.decode(encoding or detect_encoding(data), "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").rstrip("\x1a")


def detect_encoding(data: bytes) -> str:
    """Choose between Unicode's encodings and Windows-1252.

    Each further candidate makes it likelier that a short file in Windows-1252 is misread.
    """
    import chardet  # It is slow to import, and most commands read no text file.

    unpadded = data.rstrip(b"\0\x1a")  # Padding would make it look like a binary file.
    found = chardet.detect(unpadded, include_encodings=_ENCODINGS, max_bytes=_MAX_BYTES)
    return found["encoding"] or "cp1252"


def printable(text: str) -> str:
    """Replace each character that is not safe to store or print with a question mark."""
    return text if text.isprintable() else "".join(c if c.isprintable() else "?" for c in text)
