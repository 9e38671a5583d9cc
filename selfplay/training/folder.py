"""A run's folder, which holds its checkpoints, and in a hidden folder what resuming needs."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from goleague.selfplay.core.errors import LeagueError, PlayerError, describe
from goleague.selfplay.core.files import written_whole
from goleague.selfplay.core.locks import locked
from goleague.selfplay.networks.formats import read_header
from goleague.selfplay.networks.memory import lack_of_memory
from goleague.selfplay.networks.trained_rules import RUN_SETTINGS
from goleague.selfplay.training.game_runner import Counters

VERSION = 1
HIDDEN, STATE = RUN_SETTINGS.parent.name, "state.pt"
RECORD = "record"

_HARMLESS_SUFFIXES = (".log", ".out", ".err", ".toml", ".sh", ".md")


def checkpoint_file(folder: Path, counters: Counters) -> Path:
    return folder / f"{counters.checkpoint}.safetensors"


def is_whole(checkpoint: Path) -> bool:
    try:
        return bool(read_header(checkpoint))
    except (OSError, PlayerError):
        return False


def read_settings(folder: Path) -> dict[str, Any] | None:
    """Return the settings of the run in a folder, or None if it has no run and is fit for one."""
    path = folder / RUN_SETTINGS
    if not (folder / HIDDEN / STATE).exists():
        _require_free(folder)
        return None
    with readable(path):
        written = json.loads(path.read_bytes())
        if written["version"] > VERSION:
            raise LeagueError(
                f"{path} has format version {written['version']}, and this league reads up to "
                f"{VERSION}. Upgrade league."
            )
        return dict(written["settings"])


def write_settings(folder: Path, settings: dict[str, Any]) -> None:
    with written_whole(folder / RUN_SETTINGS) as file:
        file.write(json.dumps({"version": VERSION, "settings": settings}, indent=2).encode())


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Keep other runs out, and explain the failure of any file in the folder."""
    try:
        with ExitStack() as stack:
            (folder / HIDDEN).mkdir(parents=True, exist_ok=True)
            stack.enter_context(locked(folder / HIDDEN / "lock", wait=False))
            for leftover in (*folder.glob(".*.partial"), *folder.glob(f"{HIDDEN}/.*.partial")):
                leftover.unlink()
            yield
    except BlockingIOError as error:
        raise LeagueError(
            f"Another run is training in {folder}. Wait for it, stop it, or give another --out."
        ) from error
    except OSError as error:
        raise LeagueError(
            f"{error.filename or folder} cannot be used ({error.strerror or error}). Mend that and "
            "repeat the command, which goes on from the last checkpoint; or give another --out."
        ) from error


@contextmanager
def readable(path: Path) -> Iterator[None]:
    """Explain any failure to read one of the run's own files."""
    try:
        yield
    except LeagueError:
        raise
    except Exception as error:  # torch's and NumPy's readers raise many kinds.
        if lack_of_memory(error):
            raise
        raise LeagueError(
            f"{path} is damaged or incomplete ({describe(error)}), so this run cannot go on. Its "
            "checkpoints are untouched. Restore a copy, or start anew with another --out."
        ) from error


def _require_free(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise LeagueError(f"{folder} is a file, not a folder. Give another --out.")
    ours = (RECORD,) if (folder / HIDDEN).exists() else ()  # Left by a run that failed to start.
    for path in sorted(folder.glob("[!.]*")):
        if path.suffix not in _HARMLESS_SUFFIXES and path.name not in ours:
            raise LeagueError(
                f"{folder} holds files of no run that can be resumed, such as {path.name}. Give "
                f"--out a new or empty folder, such as {folder / 'new'}."
            )
