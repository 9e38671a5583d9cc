"""What kind of checkpoint a file is, told from its first bytes and without torch."""

import hashlib
import json
import re
import zlib
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from typing import Any

import safetensors

from goleague.selfplay.errors import PlayerError

VERSION = 1
HEADER_KEY = "goleague"
GZIP_MAGIC = b"\x1f\x8b"

_KATAGO_START = re.compile(rb"\s*[!-~\x80-\xff]+\s+\d{1,3}\s+\d{1,3}\s+\d{1,3}\s")


class Format(Enum):
    LEAGUE = auto()
    KATAGO = auto()
    STATE_DICT = auto()  # Weights without an architecture: torch's or another program's.
    UNKNOWN = auto()


def sniff(path: Path) -> Format:
    with path.open("rb") as file:
        start = file.read(4096)
    if start.startswith(GZIP_MAGIC):
        with suppress(zlib.error):
            start = zlib.decompressobj(wbits=31).decompress(start, 4096)
    if _KATAGO_START.match(start):
        return Format.KATAGO
    if start[8:10] == b'{"':
        return Format.LEAGUE if f'"{HEADER_KEY}":'.encode() in start else Format.STATE_DICT
    return Format.STATE_DICT if start.startswith((b"PK\x03\x04", b"\x80")) else Format.UNKNOWN


def read_header(path: Path) -> dict[str, Any]:
    """What one of our own checkpoints says about itself."""
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            header: dict[str, Any] = json.loads(file.metadata()[HEADER_KEY])
        newer = header["version"] > VERSION
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise PlayerError(
            f"it is half-written or corrupt ({error}). Copy or save it again."
        ) from error
    if newer:
        raise PlayerError(
            f"its format is version {header['version']}, and this league reads up to {VERSION}. "
            "Upgrade league."
        )
    return header


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
