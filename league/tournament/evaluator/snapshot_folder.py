"""The files that let rating go on after a restart: the snapshots, and which were reported."""

import json
import threading
from collections.abc import Collection
from hashlib import sha256
from pathlib import Path

from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.files import written_for_user
from goleague.selfplay.networks.checkpoint_files import digest

SNAPSHOTS = "snapshots"
_REPLACED, _REPORTED = ".replaced", ".reported.json"
_changing_reported = threading.Lock()


def checkpoints_by_step(folder: Path) -> dict[int, Path]:
    """Return the files such as `step-0001000.safetensors`, in order."""
    files = {it.stem.removeprefix("step-"): it for it in folder.glob("step-*.safetensors")}
    return dict(sorted((int(step), it) for step, it in files.items() if step.isdecimal()))


def save_snapshot(league: Path, step: int, contents: bytes) -> Path:
    """Write a step's weights. Unless they are there already, they replace that and all later steps.

    Those came from training that a restart has undone. Their files are set aside, not deleted.
    """
    folder = league / SNAPSHOTS
    path, sha = folder / f"step-{step:07}.safetensors", sha256(contents).hexdigest()
    if path.exists() and digest(path) == sha:
        return path
    if later := [file for at, file in checkpoints_by_step(folder).items() if at >= step]:
        with _changing_reported:
            _save_reported(league, [at for at in reported_steps(league) if at < step])
        (folder / _REPLACED).mkdir(exist_ok=True)
        for file in reversed(later):
            file.replace(_set_aside(folder, digest(file)))
    _set_aside(folder, sha).unlink(missing_ok=True)
    with written_for_user(path) as stream:
        stream.write(contents)
    return path


def is_replaced(folder: Path, sha: str) -> bool:
    """Whether a restart has undone the snapshot that has this hash."""
    return _set_aside(folder, sha).exists()


def reported_steps(league: Path) -> list[int]:
    path = league / _REPORTED
    try:
        return [int(step) for step in json.loads(path.read_bytes())] if path.exists() else []
    except (OSError, TypeError, ValueError) as error:
        raise LeagueError(
            f"{path} cannot be read ({error}). Delete it, and every step is reported again."
        ) from error


def mark_reported(league: Path, step: int) -> None:
    with _changing_reported:
        _save_reported(league, {*reported_steps(league), step})


def _save_reported(league: Path, steps: Collection[int]) -> None:
    with written_for_user(league / _REPORTED) as file:
        file.write(json.dumps(sorted(steps)).encode())


def _set_aside(folder: Path, sha: str) -> Path:
    return folder / _REPLACED / f"{sha}.safetensors"
