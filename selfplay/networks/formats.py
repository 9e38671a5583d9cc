"""What kind of checkpoint a file is, told from its first bytes and without torch.

Each game lists the other programs' formats that it reads, as in `games/go/networks/formats.py`.
"""

import gzip
import json
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from typing import Any

import safetensors

from goleague.selfplay.core.errors import LeagueError, PlayerError
from goleague.selfplay.core.game import DEFAULT_GAME, Game, built_in_games, load_game
from goleague.selfplay.core.network_format import NetworkFormat
from goleague.selfplay.networks.checkpoint_files import exists
from goleague.selfplay.networks.onnx_files import starts_like_onnx

VERSION = 1
HEADER_KEY = "goleague"

_GZIP_MAGIC, _ZIP_MAGIC = b"\x1f\x8b", b"PK\x03\x04"


class FileKind(Enum):
    """What a checkpoint's first bytes say of it."""

    LEAGUE = auto()  # This is one of our own checkpoints.
    FOREIGN = auto()  # This is one of a game's `network_formats`.
    ONNX = auto()
    TORCHSCRIPT = auto()
    TORCH_EXPORT = auto()
    STATE_DICT = auto()  # These are weights without an architecture, from torch or elsewhere.
    UNKNOWN = auto()


BUILT_IN = (FileKind.LEAGUE, FileKind.FOREIGN)
EXPORTED = (FileKind.ONNX, FileKind.TORCHSCRIPT, FileKind.TORCH_EXPORT)
"""These hold their architecture too, but do not say what their inputs mean."""


class EngineOnlyNetwork(PlayerError, ABC):
    """A network in a known format that only its own program can run."""

    @abstractmethod
    def advised(self, game: Game, visits: int | None, resigns: bool) -> PlayerError:
        """Return the same error, with the command that runs that program in this league."""


def sniff(path: Path) -> FileKind:
    """Return the format of a checkpoint, from its first bytes."""
    start = _first_bytes(path)
    if _foreign_format(start):
        return FileKind.FOREIGN
    if start[8:10] == b'{"':
        return FileKind.LEAGUE if f'"{HEADER_KEY}":'.encode() in start else FileKind.STATE_DICT
    if start.startswith(_ZIP_MAGIC):
        return _kind_of_archive(path)
    if starts_like_onnx(start):
        return FileKind.ONNX
    return FileKind.STATE_DICT if start.startswith(b"\x80") else FileKind.UNKNOWN


def _kind_of_archive(path: Path) -> FileKind:
    """torch writes each of its three formats as a zip file, with everything in one folder."""
    with (
        suppress(zipfile.BadZipFile, ValueError, NotImplementedError),
        zipfile.ZipFile(path) as zip_,
    ):
        names = {name.split("/", 1)[-1] for name in zip_.namelist()}
        if "constants.pkl" in names:
            return FileKind.TORCHSCRIPT
        if names & {"archive_format", "serialized_exported_program.json"}:
            return FileKind.TORCH_EXPORT
    return FileKind.STATE_DICT


def is_cut_short(path: Path) -> bool:
    """Return whether it begins like a zip file, and lacks the end of one."""
    with path.open("rb") as file:
        return file.read(4) == _ZIP_MAGIC and not zipfile.is_zipfile(file)


def foreign_format(path: Path) -> tuple[type[Game], NetworkFormat] | None:
    """Return the game and the format of another program's network, if a built-in game reads it."""
    return _foreign_format(_first_bytes(path))


def foreign_steps(path: Path) -> int | None:
    """Return the steps of training that another program's network states."""
    start = _first_bytes(path)
    return foreign[1].steps(start) if (foreign := _foreign_format(start)) else None


def foreign_programs() -> list[str]:
    return sorted({kind.name for _, kind in foreign_formats()})


def foreign_formats() -> list[tuple[type[Game], NetworkFormat]]:
    games = map(load_game, built_in_games())
    return [(game, kind) for game in games for kind in game.network_formats()]


def _foreign_format(start: bytes) -> tuple[type[Game], NetworkFormat] | None:
    return next(((game, kind) for game, kind in foreign_formats() if kind.matches(start)), None)


def _first_bytes(path: Path) -> bytes:
    if not path.is_file() and exists(path):  # It is a folder or a prefix.
        return b""
    with path.open("rb") as file:
        start = file.read(4096)
    if start.startswith(_GZIP_MAGIC):
        with suppress(zlib.error):
            return zlib.decompressobj(wbits=31).decompress(start, 4096)
    return start


def game_in(header: Mapping[str, Any]) -> type[Game]:
    """Return the game that one of our checkpoints plays, from its header."""
    try:
        return load_game(header.get("game", DEFAULT_GAME))
    except LeagueError as error:
        raise PlayerError(f"its game is not installed. {error.message}", error.hint) from error


def read_header(path: Path) -> dict[str, Any]:
    """Return what one of our own checkpoints says about itself."""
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
    """Return the network's file.

    A folder such as KataGo's `models/NAME` stands for its only file in a built-in format.
    """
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
