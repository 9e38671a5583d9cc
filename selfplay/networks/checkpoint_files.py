"""A checkpoint on disk is one file, a folder, or several files that share a prefix."""

import hashlib
import os
import re
from collections.abc import Mapping
from pathlib import Path

from goleague.selfplay.networks.onnx_files import external_data

# Logs may change or come later, and must not make a new player of the same weights.
_LOGS = re.compile(
    r"\.(csv|err|examples|lock|log|out|tmp)$|^(\._|\.DS_Store|events\.out|.*\blog\.txt$)", re.I
)
_ENDING = re.compile(r"(\.[A-Za-z][\w-]*)+")
_ONNX_DATA = (".data", "_data")
_BESIDE = "/../"


def exists(path: Path) -> bool:
    """Return whether there is a checkpoint at this path, as a file, a folder or a prefix."""
    return path.exists() or (path.parent.is_dir() and bool(_sharing_prefix(path)))


def parts_of(path: Path) -> dict[str, Path]:
    """Return a checkpoint's files, by the text that each adds to the checkpoint's path."""
    if path.is_dir():
        files = [file for file in path.rglob("*") if file.is_file() and not _LOGS.search(file.name)]
    elif path.is_file():
        return {"": path} | _onnx_data(path)
    else:
        files = [path] if path.exists() else _sharing_prefix(path) or [path]
    return {str(file).removeprefix(str(path)): file for file in files}


def path_of_part(path: Path, part: str) -> Path:
    """Return where one of `parts_of` belongs, if the checkpoint is at this path."""
    return (
        path.parent / part.removeprefix(_BESIDE)
        if part.startswith(_BESIDE)
        else Path(f"{path}{part}")
    )


def _onnx_data(path: Path) -> dict[str, Path]:
    """An ONNX file names the files of its weights, which need not be named after it."""
    usual = {end: Path(f"{path}{end}") for end in _ONNX_DATA if path.suffix == ".onnx"}
    others = [file for file in external_data(path) if file not in usual.values()]
    beside = {f"{_BESIDE}{file.relative_to(path.parent)}": file for file in others}
    return {end: file for end, file in usual.items() if file.is_file()} | beside


def digest(path: Path) -> str:
    """Return a hash that renaming leaves as it is. For a single file, it is the file's SHA-256."""
    digests = {}
    for part, file in parts_of(path).items():
        with file.open("rb") as stream:
            digests[part] = hashlib.file_digest(stream, "sha256").hexdigest()
    return _combined(digests)


def digest_of_parts(contents: Mapping[str, bytes]) -> str:
    """Return the `digest` of a checkpoint whose files have already been read."""
    return _combined({part: hashlib.sha256(data).hexdigest() for part, data in contents.items()})


def _combined(digests: Mapping[str, str]) -> str:
    if digests.keys() == {""}:
        return digests[""]
    return hashlib.sha256(ascii(sorted(digests.items())).encode()).hexdigest()


def _sharing_prefix(prefix: Path) -> list[Path]:
    start, names = f"{prefix.name}.", os.listdir(prefix.parent)  # noqa: PTH208  # It is far faster.
    return [
        prefix.with_name(name)
        for name in names
        if name.startswith(start)
        and _ENDING.fullmatch(name, len(prefix.name))
        and not _LOGS.search(name)
    ]
