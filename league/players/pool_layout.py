"""Which files of a training folder are checkpoints, and which of them belong together."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from goleague.league.players.checkpoint_names import (
    EXPORT_SUFFIXES,
    has_ending_of_weights,
    is_built_in,
    is_exported,
    is_tensorflow_part,
    likeliest_first,
    may_be_weights,
    pool_suffixes,
    stem_of,
)
from goleague.league.players.side_files import is_clutter, is_clutter_folder, side_files
from goleague.league.players.step_names import steps_by_regex, steps_in_folders, steps_in_name
from goleague.selfplay.networks.formats import foreign_programs

# SavedModel, Orbax, torch's distributed checkpoints, and Hugging Face's sharded weights.
_FOLDER_MARKERS = {
    *("saved_model.pb", "_CHECKPOINT_METADATA", "_METADATA", "manifest.ocdbt", ".metadata"),
    *("model.safetensors.index.json", "pytorch_model.bin.index.json"),
}
_MILESTONE = re.compile(r"(.*[-_])?(best|final|last|latest|-1)([-_]model)?", re.IGNORECASE)
_VERSION = re.compile(r"(?<![a-z])(best|ema|final|last|latest|swa)(?![a-z])", re.IGNORECASE)
_ONLY_STEPS = re.compile(
    r"(checkpoint|ckpt|epoch|gen(eration)?|iter(ation)?|(global_?)?step)[-_=]?\d+", re.IGNORECASE
)
_TEXT_ENDINGS = {".txt", ""}
_SHARED_ENDINGS = {*_TEXT_ENDINGS, ".pb"}  # Only the content shows that such a file is a network.


@dataclass(frozen=True)
class PoolFilter:
    """Which files to take, and how to read their names."""

    pattern: str | None = None
    any_format: bool = False
    """Whether a loader or an engine opens the checkpoints, so that they may be of any kind."""
    steps_regex: re.Pattern[str] | None = None

    def __str__(self) -> str:
        if self.pattern:
            return f"files that match {self.pattern!r}"
        if self.any_format:
            return "files of any kind but hidden ones, logs, tables and settings"
        *programs, last = foreign_programs()
        return (
            f"files that end in {', '.join(pool_suffixes() + EXPORT_SUFFIXES)}, any others of "
            "ONNX, TorchScript or torch.export, and any that end in .txt or .pb or have no "
            f"extension if they hold a network of {', '.join(programs)} or {last}"
        )


@dataclass(frozen=True)
class FileGroup:
    """The files and folders that make up one checkpoint."""

    stem: Path
    """Its folder, or its files' path without extension. The steps are read from this name."""
    paths: tuple[Path, ...]
    """The files, prefix or folder by which it might be opened, the likeliest first."""
    members: tuple[Path, ...]
    """Its files, and any folders that are a format of their own, such as a SavedModel."""


class PoolLayout(NamedTuple):
    """The files of a pool, sorted into checkpoints and others."""

    checkpoints: list[FileGroup]
    side_files: list[Path]
    """The files that were skipped, although their extensions could be a checkpoint's."""


def find_checkpoints(pool: Path, wanted: PoolFilter) -> PoolLayout:
    if wanted.pattern:
        return PoolLayout(_grouped(pool, _matching(pool, wanted.pattern), wanted), [])
    files = sorted(_candidates(pool, wanted.any_format))
    skipped = side_files(files)
    groups = _grouped(pool, [file for file in files if file not in skipped], wanted)
    if wanted.any_format:
        unrelated = _unrelated_files(groups, wanted)
        groups = [group for group in groups if group not in unrelated]
        skipped.update(member for group in unrelated for member in group.members)
    return PoolLayout(groups, sorted(skipped))


def _walk(pool: Path, stops_at_markers: bool) -> Iterator[Path]:
    """Yield each file and sub-folder. A folder that is a format may stand for its files."""
    visited = set()
    for parent, folders, files in os.walk(pool, followlinks=True):
        here = Path(parent)
        visited.add(here.resolve())
        is_whole = bool(_FOLDER_MARKERS.intersection(files)) or here.suffix == ".mlpackage"
        if here != pool and (is_whole or not stops_at_markers):
            yield here
            if stops_at_markers:
                folders.clear()
                continue
        folders[:] = [
            name
            for name in sorted(folders)
            if not is_clutter_folder(name) and (here / name).resolve() not in visited
        ]
        paths = (here / name for name in sorted(files) if not name.startswith("."))
        # A broken link is kept, to be reported. A pipe or a device could block for ever.
        yield from (path for path in paths if path.is_file() or not path.exists())


def _matching(pool: Path, pattern: str) -> list[Path]:
    """Return the matching files; or folders, if the pattern ends in a slash or no file matches."""
    found = [path for path in _walk(pool, stops_at_markers=False) if path.match(pattern)]
    folders = set(filter(Path.is_dir, found))
    files = [] if pattern.endswith("/") else [path for path in found if path not in folders]
    return files or sorted(path for path in folders if folders.isdisjoint(path.parents))


def _candidates(pool: Path, any_format: bool) -> Iterator[Path]:
    suffixes = pool_suffixes()
    for path in _walk(pool, stops_at_markers=any_format):
        if is_clutter(path):
            continue
        if any_format or (path.name.lower().endswith(suffixes) and not path.is_dir()):
            yield path
        elif path.suffix.lower() in _SHARED_ENDINGS and is_built_in(path):
            yield path  # Leela Zero's and Lc0's servers name their files by their hashes.
        elif is_exported(path):
            yield path


def _unrelated_files(groups: Sequence[FileGroup], wanted: PoolFilter) -> set[FileGroup]:
    """Return the files in another format than the pool's series, such as `loss.npy` or notes."""
    endings = {group: {_ending(member) for member in group.members} for group in groups}
    doubtful = {group for group in groups if not any(map(_is_surely_checkpoint, group.members))}
    numbered = {group for group in groups if _steps_of_file(group.stem.name, wanted) is not None}
    if not numbered:
        return set() if all(map(_is_text, groups)) else set(filter(_is_text, doubtful))
    txt = {group for group in numbered if endings[group] == {".txt"}}
    binary_runs = {group.stem.parent for group in numbered - txt}
    series = numbered - {group for group in txt if group.stem.parent in binary_runs}
    usual = {ending for group in series for ending in endings[group]}
    return {group for group in doubtful - series if not endings[group] & usual}


def _is_text(group: FileGroup) -> bool:
    """Whether all its files end in `.txt` or have no extension."""
    return all(_ending(path) in _TEXT_ENDINGS and not path.is_dir() for path in group.members)


def _ending(path: Path) -> str:
    return path.name.removeprefix(stem_of(path)).lower()


def _is_surely_checkpoint(path: Path) -> bool:
    is_milestone = _MILESTONE.fullmatch(stem_of(path)) and _ending(path) not in _TEXT_ENDINGS
    return has_ending_of_weights(path) or bool(is_milestone) or path.is_dir() or is_built_in(path)


def _grouped(pool: Path, files: Iterable[Path], wanted: PoolFilter) -> list[FileGroup]:
    by_stem: dict[Path, list[Path]] = defaultdict(list)
    for file in files:
        by_stem[file.with_name(stem_of(file))].append(file)
    groups = [_group_of_files(stem, files, wanted.any_format) for stem, files in by_stem.items()]
    folders = _checkpoint_folders(pool, groups, wanted)
    inside = {group for members in folders.values() for group in members}
    return [
        *(group for group in groups if group not in inside),
        *(group for item in folders.items() for group in _groups_of_folder(*item, wanted)),
    ]


def _group_of_files(stem: Path, files: list[Path], any_format: bool) -> FileGroup:
    """Files that differ only in their endings are one checkpoint."""
    paths = likeliest_first(files, any_format)
    if any_format and len(files) > 1:
        parts = list(filter(is_tensorflow_part, files))
        if len(parts) > 1:
            prefix = parts[0].with_suffix("")
            paths = [prefix, *(path for path in paths if path not in parts)]
        elif stem not in paths and not stem.exists():
            paths.insert(sum(map(may_be_weights, paths)), stem)
    return FileGroup(stem, tuple(paths), tuple(files))


def _checkpoint_folders(
    pool: Path, groups: Sequence[FileGroup], wanted: PoolFilter
) -> dict[Path, list[FileGroup]]:
    """Return the folders that each hold one moment of training, with their contents."""
    named = _step_folders({f for g in groups for f in g.stem.parents if pool in f.parents}, wanted)
    contents: dict[Path, list[FileGroup]] = defaultdict(list)
    for group in groups:
        if nearest := next((folder for folder in group.stem.parents if folder in named), None):
            contents[nearest].append(group)
    return {
        folder: inside
        for folder, inside in contents.items()
        if not _is_run(folder, named[folder], [group.stem.name for group in inside], wanted)
    }


def _is_run(folder: Path, steps: int | None, stems: Sequence[str], wanted: PoolFilter) -> bool:
    """`42/` is a run if it holds `best.pt` or `step_500.pt`; `step_42/` needs a series."""
    inner_steps = {_steps_of_file(stem, wanted) for stem in stems} - {None}
    if _ONLY_STEPS.fullmatch(folder.name):
        return len(inner_steps) > 1
    return bool(inner_steps - {steps}) or any(map(_MILESTONE.fullmatch, stems))


def _step_folders(folders: Collection[Path], wanted: PoolFilter) -> dict[Path, int | None]:
    """Return the folders whose names give steps, and any `best` or `latest` beside them."""
    siblings: dict[Path, list[str]] = defaultdict(list)
    for folder in folders:
        siblings[folder.parent].append(folder.name)
    found: dict[Path, int | None] = {}
    for parent, names in siblings.items():
        numbered = steps_in_folders(names)
        if regex := wanted.steps_regex:
            given = {name: steps_by_regex(regex, name) for name in names}
            numbered |= {name: steps for name, steps in given.items() if steps is not None}
        if numbered:
            milestones = filter(_MILESTONE.fullmatch, names)
            found |= {parent / name: numbered.get(name) for name in (*numbered, *milestones)}
    return found


def _steps_of_file(stem: str, wanted: PoolFilter) -> int | None:
    return steps_by_regex(wanted.steps_regex, stem) if wanted.steps_regex else steps_in_name(stem)


def _groups_of_folder(folder: Path, inside: list[FileGroup], wanted: PoolFilter) -> list[FileGroup]:
    """A folder is one checkpoint, unless it holds several networks or matching files."""
    networks = [group for group in inside if wanted.pattern or is_built_in(group.paths[0])]
    if not (networks or wanted.any_format):
        networks = [group for group in inside if is_exported(group.paths[0])]
    weights = [group for group in inside if any(map(may_be_weights, group.members))]
    if not networks and len(weights) > 1 and any(_VERSION.search(g.stem.name) for g in weights):
        networks = weights
    if networks:
        return [FileGroup(folder, group.paths, group.members) for group in networks]
    inside = [group for group in inside if not _is_text(group)] or inside
    by_first = {group.paths[0]: group for group in inside}
    paths = [
        path
        for first in likeliest_first(by_first, wanted.any_format)
        for path in by_first[first].paths
    ]
    if wanted.any_format:  # The whole folder comes first where no one file can stand for it.
        paths.insert(0 if len(inside) > 1 or paths[0].is_dir() else len(paths), folder)
    members = tuple(member for group in inside for member in group.members)
    return [FileGroup(folder, tuple(paths), members)]
