"""Write Elo and other figures by step, as event files for TensorBoard.

Later games change every rating, so a curve is always written whole, and replaces the one before.
TensorBoard then forgets all else in that folder, which is why each curve has a folder of its own.
"""

import os
import time
from collections.abc import Mapping
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import polars as pl

from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.files import written_for_user

ELO_TAGS = {"elo": "elo", "low": "elo_low", "high": "elo_high"}
"""The name of each figure in a logger, by its column."""

_PREFIX = "events.out.tfevents"
_EMPTY_SECONDS = 600


def require_tensorboard(directory: str | os.PathLike[str]) -> None:
    """Refuse at once what would fail only after the first games."""
    if not find_spec("tensorboard"):
        raise LeagueError("--tensorboard needs TensorBoard. Install it: pip install tensorboard")
    path = Path(directory).expanduser().absolute()
    nearest = next(folder for folder in (path, *path.parents) if folder.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise LeagueError(
            f"{nearest} is not a folder that can be written. Give another --tensorboard."
        )


class TensorBoardLog:
    """The curves of one league or training run, under `DIRECTORY/KIND/NAME`."""

    def __init__(
        self, directory: str | os.PathLike[str], kind: str, name: str, source: Path
    ) -> None:
        """`source` is the folder that the figures come from. Another's files are left alone."""
        self._ending = sha256(os.fsencode(source.resolve())).hexdigest()[:8]
        plain = Path(directory).expanduser() / kind / name
        tagged = plain.with_name(f"{name}-{self._ending}")
        is_taken = any(not it.name.endswith(self._ending) for it in plain.rglob(f"{_PREFIX}*"))
        self._folder = tagged if is_taken or tagged.exists() else plain

    def write(self, curves: Mapping[str, pl.DataFrame]) -> None:
        """Each frame has a column `step`, and one for each tag. Its key is its sub-folder."""
        outdated = list(self._folder.rglob(f"{_PREFIX}.*.{self._ending}"))
        for curve, frame in curves.items():
            parts = [part for part in curve.split("/") if part not in ("", "..")]
            name = f"{_PREFIX}.{time.time_ns()}.{self._ending}"  # Readers go by the names' order.
            _write_events(self._folder.joinpath(*parts, name), frame)
        for file in outdated:
            _retire(file)


def _retire(file: Path) -> None:
    """Empty it, and delete it only later. A running TensorBoard stalls if its file vanishes."""
    if (status := file.stat()).st_size:
        file.write_bytes(b"")
    elif time.time() > status.st_mtime + _EMPTY_SECONDS:
        file.unlink()


def _write_events(path: Path, frame: pl.DataFrame) -> None:
    from tensorboard.compat.proto.event_pb2 import Event, SessionLog
    from tensorboard.summary.writer.record_writer import RecordWriter

    # A start at step 0 makes a running TensorBoard drop the points that it has.
    events: list[dict[str, Any]] = [
        {"file_version": "brain.Event:2"},
        {"session_log": {"status": SessionLog.START}},
    ]
    for row in frame.iter_rows(named=True):
        step = row.pop("step")
        values = [{"tag": tag, "simple_value": x} for tag, x in row.items() if x is not None]
        events.append({"step": step, "summary": {"value": values}})
    with written_for_user(path) as file:
        for fields in events:
            RecordWriter(file).write(Event(wall_time=time.time(), **fields).SerializeToString())
