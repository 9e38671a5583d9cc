"""What kind of checkpoint a file is, told from its first bytes and without torch."""

import gzip
import json
import re
import zlib
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from typing import Any

import safetensors

from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.networks.checkpoint_files import exists

VERSION = 1
HEADER_KEY = "goleague"

_GZIP_MAGIC = b"\x1f\x8b"
_KATAGO_START = re.compile(rb"\s*[!-~\x80-\xff]+\s+\d{1,3}\s+\d{1,3}\s+\d{1,3}\s")
_LEELA_ZERO_START = re.compile(rb"(\xef\xbb\xbf)?\s*\d{1,3}[ \t]*[\r\n]\s*([-+.\deE]+[ \t]+){18}")


class Format(Enum):
    LEAGUE = auto()
    KATAGO = auto()
    LEELA_ZERO = auto()
    STATE_DICT = auto()  # Weights without an architecture: torch's or another program's.
    UNKNOWN = auto()


BUILT_IN = (Format.LEAGUE, Format.KATAGO, Format.LEELA_ZERO)


def sniff(path: Path) -> Format:
    if not path.is_file() and exists(path):  # A folder or a prefix.
        return Format.UNKNOWN
    with path.open("rb") as file:
        start = file.read(4096)
    if start.startswith(_GZIP_MAGIC):
        with suppress(zlib.error):
            start = zlib.decompressobj(wbits=31).decompress(start, 4096)
    if _LEELA_ZERO_START.match(start):
        return Format.LEELA_ZERO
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
        raise damaged(str(error)) from error
    if newer:
        raise PlayerError(
            f"its format is version {header['version']}, and this league reads up to {VERSION}. "
            "Upgrade league."
        )
    return header


def network_in(path: Path) -> Path:
    """A folder such as KataGo's `models/NAME` stands for its one file in a built-in format."""
    if not path.is_dir():
        return path
    files = [file for file in path.glob("[!.]*") if file.is_file() and sniff(file) in BUILT_IN]
    return files[0] if len(files) == 1 else path


def unzipped(path: Path) -> bytes:
    data = path.read_bytes()
    try:
        return gzip.decompress(data) if data.startswith(_GZIP_MAGIC) else data
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise damaged(f"gzip: {error}") from error


def damaged(detail: str) -> PlayerError:
    return PlayerError(f"it is half-written or corrupt ({detail}). Copy or save it again.")


def diverged() -> PlayerError:
    return PlayerError("its weights hold NaN or infinity. Did training diverge?")
