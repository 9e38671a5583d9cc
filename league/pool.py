"""Find the checkpoints in a folder."""

import os
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from goleague.league.training_time import (
    SIDECARS,
    TrainingTime,
    find_training_time,
    read_sidecar,
    steps_in_folder,
)
from goleague.selfplay.errors import LeagueError
from goleague.selfplay.networks.formats import Format, digest, sniff
from goleague.selfplay.players.kinds import Weights

MAX_CHECKPOINTS = 2000

_SUFFIXES = (".safetensors", ".bin.gz", ".txt.gz", ".bin", ".gz", ".pt", ".pth", ".ckpt")
_EXTENSION = re.compile(r"(\.(bin|txt|pb|pt|pth|tar|ckpt)(?=\.))*\.[a-z][a-z0-9]*$", re.IGNORECASE)
_NEVER_A_CHECKPOINT = re.compile(
    r"\.(cfg|csv|html|ipynb|jpe?g|jsonl?|lock|log|md|part|partial|png|pyc?|sgfs?|sh|tmp|toml|tsv"
    r"|ya?ml|sqlite(-\w+)?)$|^(events\.out|readme|license|thumbs\.db|desktop\.ini)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Checkpoint:
    name: str
    run: str
    """Its sub-folder of the pool, or nothing."""
    weights: Weights
    time: TrainingTime


@dataclass(frozen=True)
class Pool:
    checkpoints: list[Checkpoint]
    """By run, in training order."""
    unreadable: dict[str, str]
    """Causes by name."""


def discover(folder: Path, pattern: str | None = None, any_format: bool = False) -> Pool:
    """With `any_format`, a loader or an engine opens the files, so their endings may be any."""
    if not folder.is_dir():
        state = "is a file, not a folder" if folder.exists() else "does not exist"
        raise LeagueError(
            f"The pool {folder} {state}. Give --pool a folder with {_wanted(pattern, any_format)}."
        )
    files = [file for file in _walk(folder) if _is_checkpoint(file, pattern, any_format)]
    if not files:
        raise LeagueError(
            f"No checkpoint in {folder} or its sub-folders. Looked for "
            f"{_wanted(pattern, any_format)}. For other files, give --pattern with --loader or "
            "--engine-template."
        )
    if len(files) > MAX_CHECKPOINTS:
        raise LeagueError(
            f"{folder} has {len(files):,} checkpoints, and a pool may have {MAX_CHECKPOINTS:,}. "
            "Choose some with --pattern, as in --pattern '*000.pt'."
        )
    sidecars = _read_sidecars({folder, *(file.parent for file in files)})
    checkpoints, unreadable = [], {}
    for file in files:
        name = name_of(file.relative_to(folder))
        try:
            row = sidecars.get(file) or sidecars.get(file.with_name(_EXTENSION.sub("", file.name)))
            time = find_training_time(file, name, row)
            run = name.split("/")[: -1 if steps_in_folder(name) is None else -2]
            checkpoints.append(Checkpoint(name, "/".join(run), Weights(file, digest(file)), time))
        except OSError as error:
            unreadable[name] = f"{file}: it cannot be read ({error.strerror})."
    return Pool(sorted(checkpoints, key=lambda c: (c.run, c.time.order, c.name)), unreadable)


def name_of(path: Path) -> str:
    """A path without its extension, as text that is safe to store and to print."""
    name = unicodedata.normalize("NFC", _EXTENSION.sub("", path.as_posix()))
    return "".join(c if c.isprintable() else "?" for c in name)


def _wanted(pattern: str | None, any_format: bool) -> str:
    if pattern:
        return f"files that match {pattern!r}"
    if any_format:
        return "files of any kind but hidden ones, logs, tables and settings"
    return f"files that end in {', '.join(_SUFFIXES)}, or KataGo networks as .txt"


def _walk(folder: Path) -> Iterator[Path]:
    visited = set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        visited.add(Path(parent).resolve())
        folders[:] = [
            name
            for name in sorted(folders)
            if not name.startswith((".", "__")) and Path(parent, name).resolve() not in visited
        ]
        paths = (Path(parent, name) for name in sorted(files) if not name.startswith("."))
        # A broken link is kept, to be reported. A pipe or a device could block for ever.
        yield from (path for path in paths if path.is_file() or not path.exists())


def _is_checkpoint(file: Path, pattern: str | None, any_format: bool) -> bool:
    if pattern:
        return file.match(pattern)
    if any_format:
        return not _NEVER_A_CHECKPOINT.search(file.name)
    if file.suffix.lower() == ".txt":
        return os.access(file, os.R_OK) and sniff(file) is Format.KATAGO
    return file.name.lower().endswith(_SUFFIXES)


def _read_sidecars(folders: set[Path]) -> dict[Path, dict[str, Any]]:
    tables = [folder / name for folder in sorted(folders) for name in SIDECARS]
    return {
        table.parent / name: row
        for table in tables
        if table.is_file()
        for name, row in read_sidecar(table).items()
    }
