"""Read text as people and their editors really save it."""

from pathlib import Path

from goleague.selfplay.core.errors import LeagueError

_MAX_BYTES = 1 << 30
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_ARCHIVES = (".7z", ".bz2", ".gz", ".xz", ".zip", ".zst")
_WIDE_MARKS = (b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")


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


def narrowed(data: bytes) -> bytes:
    """Turn UTF-16 and UTF-32 into UTF-8, for readers that scan bytes. Other data is unchanged."""
    is_wide = data.startswith(_WIDE_MARKS) or b"\0" in data[:64].rstrip(b"\0")
    return decode_text(data).encode() if is_wide else data


def decoded(data: bytes, legacy: str = "cp1252") -> str:
    """Decode a part of a file of records. Collections join UTF-8 and a format's older encoding."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode(legacy, "replace")


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def printable(text: str) -> str:
    """Replace each character that is not safe to store or print with a question mark."""
    return text if text.isprintable() else "".join(c if c.isprintable() else "?" for c in text)
