"""Find the checkpoints in a folder, and list them by run and in training order."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from goleague.league.players.checkpoint_names import name_of
from goleague.league.players.pool_layout import FileGroup, PoolFilter, find_checkpoints
from goleague.league.players.step_names import labelled_steps, steps_by_regex, steps_in_run
from goleague.league.players.training_time import (
    BY_MODIFICATION,
    SIDECARS,
    TrainingTime,
    find_training_time,
    read_sidecar,
)
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.text_files import printable
from goleague.selfplay.networks import checkpoint_files
from goleague.selfplay.networks.formats import foreign_steps
from goleague.selfplay.players.specs import Weights

MAX_CHECKPOINTS = 2000


@dataclass(frozen=True)
class CheckpointFile:
    """A checkpoint whose weights have not been read."""

    name: str
    run: str
    """Its sub-folder of the pool. It is empty for a file in the pool itself."""
    path: Path
    time: TrainingTime
    alternatives: tuple[tuple[str, Path], ...] = ()
    """Its other files, its prefix or its folder, with their names, to try if `path` fails."""


@dataclass(frozen=True)
class Checkpoint:
    """A `CheckpointFile` whose weights have been hashed."""

    name: str
    run: str
    weights: Weights
    time: TrainingTime
    alternatives: tuple[tuple[str, Path], ...] = ()

    def next_alternative(self) -> "Checkpoint | None":
        """Return the checkpoint under its next alternative path that can be read."""
        for index, (name, path) in enumerate(self.alternatives, start=1):
            with _recording_failure({}, name, path):
                weights = Weights(path, checkpoint_files.digest(path))
                return Checkpoint(name, self.run, weights, self.time, self.alternatives[index:])
        return None


@dataclass(frozen=True)
class Pool:
    """What was found in a folder of checkpoints."""

    checkpoints: list[Checkpoint]
    """They are sorted by run, and then in training order."""
    unreadable: dict[str, str]
    """Why each of the other checkpoints cannot be read, by name."""
    side_files: Sequence[Path] = ()
    """The files that were skipped, although their extensions could be a checkpoint's."""


def discover(folder: Path, wanted: PoolFilter, every: int = 1) -> Pool:
    """Return every Nth checkpoint of each run, and always the run's last."""
    if not folder.is_dir():
        state = "is a file, not a folder" if folder.exists() else "does not exist"
        raise LeagueError(f"The pool {folder} {state}. Give --pool a folder with {wanted}.")
    groups, side_files = find_checkpoints(folder, wanted)
    if not groups:
        raise LeagueError(
            f"No checkpoint in {folder} or its sub-folders. Looked for {wanted}. For other files, "
            "give --pattern with --loader or --engine-template."
        )
    require_room(folder, len(groups), every)
    if wanted.steps_regex and all(_given_steps(folder, g, wanted) is None for g in groups):
        raise LeagueError(
            f"--steps-regex {wanted.steps_regex.pattern!r} matches no checkpoint in {folder}, such "
            f"as {printable(groups[0].stem.name)}. Mend it, or leave it out."
        )
    files, unreadable = scan(folder, groups, wanted)
    runs = [_by_moment(run) for _, run in groupby(files, lambda file: file.run)]
    kept = [moment for run in runs for moment in (*run[:-1:every], run[-1])]
    pool = hashed_pool([file for moment in kept for file in moment], unreadable)
    return replace(pool, side_files=side_files)


def pool_of_one(path: Path) -> Pool:
    """Return a pool that holds only this checkpoint."""
    group = FileGroup(path.with_name(name_of(Path(path.name))), (path,), (path,))
    return hashed_pool(*scan(path.parent, [group], PoolFilter()))


def require_room(folder: Path, checkpoints: int, every: int) -> None:
    if checkpoints > MAX_CHECKPOINTS * every:
        raise LeagueError(
            f"{folder} has {checkpoints:,} checkpoints, and a league can rate {MAX_CHECKPOINTS:,}. "
            f"Thin them with --every {math.ceil(checkpoints / MAX_CHECKPOINTS)}, or choose some by "
            "--pattern."
        )


def scan(
    folder: Path, groups: Sequence[FileGroup], wanted: PoolFilter
) -> tuple[list[CheckpointFile], dict[str, str]]:
    """Return the checkpoints by run and in training order, and why any others cannot be read."""
    sidecars = _read_sidecars(sidecar_files(folder, groups))
    steps = {} if wanted.steps_regex else _steps_in_names(groups)
    files, unreadable = [], dict[str, str]()
    for group in groups:
        (name, path), *others = ((name_of(path.relative_to(folder)), path) for path in group.paths)
        run = name_of(group.stem.with_name("_").relative_to(folder)).rpartition("/")[0]
        row = next(filter(None, map(sidecars.get, [path, folder / name, group.stem])), None)
        with _recording_failure(unreadable, name, path):
            modified = max(member.stat().st_mtime for member in group.members)
            time = find_training_time(path, modified, row, steps.get(group.stem))
            if (given := _given_steps(folder, group, wanted)) is not None:
                time = replace(time, source="name", steps=given)
            elif _is_guessed(time, group) and (stated := foreign_steps(path)):
                time = replace(time, source="metadata", steps=stated)
            files.append(CheckpointFile(name, run, path, time, tuple(others)))
    return sorted(files, key=lambda found: (found.run, found.time.order, found.name)), unreadable


def hashed_pool(
    files: Sequence[CheckpointFile],
    unreadable: dict[str, str],
    digest: Callable[[Path], str] = checkpoint_files.digest,
) -> Pool:
    pool = Pool([], dict(unreadable))
    for it in files:
        with _recording_failure(pool.unreadable, it.name, it.path):
            weights = Weights(it.path, digest(it.path))
            pool.checkpoints.append(Checkpoint(it.name, it.run, weights, it.time, it.alternatives))
    return pool


def sidecar_files(folder: Path, groups: Sequence[FileGroup]) -> list[Path]:
    beside = (path.parent for group in groups for path in (group.stem, *group.members))
    places = sorted({folder, *beside})
    return [table for place in places for name in SIDECARS if (table := place / name).is_file()]


def _by_moment(run: Iterator[CheckpointFile]) -> list[list[CheckpointFile]]:
    """Group the checkpoints of one moment in training, which are kept or skipped together."""
    moments: list[list[CheckpointFile]] = []
    for file in run:
        if moments and file.time.is_same_as(moments[-1][0].time):
            moments[-1].append(file)
        else:
            moments.append([file])
    return moments


def _is_guessed(time: TrainingTime, group: FileGroup) -> bool:
    """A number without a label may be anything. That of `maia-1500` is a rating."""
    return time.source in ("name", BY_MODIFICATION) and labelled_steps(group.stem.name) is None


def _steps_in_names(groups: Sequence[FileGroup]) -> dict[Path, int | None]:
    runs: dict[Path, set[str]] = defaultdict(set)
    for group in groups:
        runs[group.stem.parent].add(group.stem.name)
    return {run / stem: n for run, stems in runs.items() for stem, n in steps_in_run(stems).items()}


def _given_steps(folder: Path, group: FileGroup, wanted: PoolFilter) -> int | None:
    if not wanted.steps_regex:
        return None
    path = group.paths[0].relative_to(folder)
    return steps_by_regex(wanted.steps_regex, group.stem.name, path.name, path.as_posix())


def _read_sidecars(tables: list[Path]) -> dict[Path, dict[str, Any]]:
    return {
        table.parent / name: row for table in tables for name, row in read_sidecar(table).items()
    }


@contextmanager
def _recording_failure(causes: dict[str, str], name: str, file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        causes[name] = f"{file}: it cannot be read ({error.strerror})."
