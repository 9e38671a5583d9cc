"""What the name of a file says of a checkpoint: its stem, and whether it may hold weights."""

import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from pathlib import Path

from goleague.selfplay.core.text_files import printable
from goleague.selfplay.networks.formats import BUILT_IN, EXPORTED, foreign_formats, sniff

_TORCH_SUFFIXES = (".pt", ".pth", ".ckpt")
EXPORT_SUFFIXES = (".onnx", ".pt2")
_ARRAY_SUFFIXES = (".npz", ".npy")  # A folder may hold too many of these to look into each.
_LOADER_SUFFIXES = (".tar", ".onnx", ".h5", ".keras", ".pb", ".npz", ".pkl", ".zip")
_ONLY_WEIGHTS = r"\.(safetensors|bin|pth?(\.tar)?|ckpt|onnx|h5|keras|index)"
_INNER_EXTENSIONS = r"(\.(bin|txt|pb|pt|pth|tar|ckpt)(?=\.))*"
_LAST_EXTENSION = r"\.(?!(best|ema|final|last|latest)$)([a-z]+|h5|hdf5|pt2|t7|bz2|lz4|md5|sha\d+)"
_TENSORFLOW_PART = re.compile(r"\.(index|meta|data-\d+-of-\d+)$")


def pool_suffixes() -> tuple[str, ...]:
    """Return the extensions of the files that a pool takes without a loader or an engine."""
    longest_first = sorted(_foreign_suffixes(), key=lambda suffix: (-len(suffix), suffix))
    return (".safetensors", *longest_first, *_TORCH_SUFFIXES)


def name_of(path: Path) -> str:
    """Return a path without its extension, as text that is safe to store and to print."""
    return printable(unicodedata.normalize("NFC", _extension().sub("", path.as_posix())))


def stem_of(path: Path) -> str:
    """Return the part of the name that the files of one checkpoint have in common."""
    return _extension().sub("", _TENSORFLOW_PART.sub("", path.name))


def is_tensorflow_part(path: Path) -> bool:
    return bool(_TENSORFLOW_PART.search(path.name))


def is_built_in(path: Path) -> bool:
    """Whether the file is a network in a format that needs no loader."""
    with suppress(OSError):  # The check of the player will report this.
        return path.is_file() and sniff(path) in BUILT_IN
    return False


def is_exported(path: Path) -> bool:
    """Whether it is an ONNX, TorchScript or torch.export file, or is named as only those are."""
    if path.name.lower().endswith(EXPORT_SUFFIXES):
        return not path.is_dir()
    with suppress(OSError):
        return path.suffix not in _ARRAY_SUFFIXES and path.is_file() and sniff(path) in EXPORTED
    return False


def may_be_weights(path: Path) -> bool:
    return path.name.lower().endswith(pool_suffixes() + _LOADER_SUFFIXES) or is_built_in(path)


def has_ending_of_weights(path: Path) -> bool:
    """Whether its extension is seldom used for anything but weights, unlike `.pkl` or `.npz`."""
    return bool(_ending_of_weights().search(path.name))


def likeliest_first(paths: Collection[Path], any_format: bool) -> list[Path]:
    """Sort paths by how likely each is to be the network. Bare weights need `any_format`."""
    if len(paths) < 2:
        return list(paths)
    suffixes = pool_suffixes() + _LOADER_SUFFIXES

    def rank(path: Path) -> tuple[bool, bool, bool, int]:
        name = path.name.lower()
        places = (place for place, suffix in enumerate(suffixes) if name.endswith(suffix))
        is_model = name.startswith(("model", "weights", "net"))
        is_export = not any_format and is_exported(path)
        return not is_built_in(path), not is_export, not is_model, next(places, len(suffixes))

    return sorted(paths, key=rank)


def _foreign_suffixes() -> set[str]:
    return {suffix for _, kind in foreign_formats() for suffix in kind.suffixes}


def _or_foreign(pattern: str) -> str:
    """Add the endings of the games' network formats, but not `.gz`, which any file may have."""
    return "|".join([pattern, *map(re.escape, sorted(_foreign_suffixes() - {".gz"}))])


@cache
def _extension() -> re.Pattern[str]:
    return re.compile(f"{_INNER_EXTENSIONS}({_or_foreign(_LAST_EXTENSION)})$", re.IGNORECASE)


@cache
def _ending_of_weights() -> re.Pattern[str]:
    return re.compile(f"({_or_foreign(_ONLY_WEIGHTS)})$", re.IGNORECASE)
