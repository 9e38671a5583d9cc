"""Which files of a training folder are checkpoints, and which of them belong together."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from goleague.league.step_names import labelled_steps, steps_by_regex, steps_in_name
from goleague.league.text_files import printable
from goleague.selfplay.networks.formats import BUILT_IN, sniff

SUFFIXES = (".safetensors", ".bin.gz", ".txt.gz", ".bin", ".gz", ".pt", ".pth", ".ckpt")

_WEIGHTS_SUFFIXES = (*SUFFIXES, ".tar", ".onnx", ".h5", ".keras", ".pb", ".npz", ".pkl", ".zip")
_EXTENSION = re.compile(
    r"(\.(bin|txt|pb|pt|pth|tar|ckpt)(?=\.))*"
    r"\.(?!(best|ema|final|last|latest)$)([a-z]+|h5|hdf5|pt2|t7|bz2|lz4|md5|sha\d+)$",
    re.IGNORECASE,
)
_TENSORFLOW_PART = re.compile(r"\.(index|meta|data-\d+-of-\d+)$")
_NEVER_A_CHECKPOINT = re.compile(
    r"\.(bak|cfg|conf|csv|db|err|examples|gif|gin|html|ini|ipynb|jpe?g|jsonl?|lock|log|md5?|out"
    r"|part|partial|pbtxt|pdf|pid|png|prototxt|pyc?|sgfs?|sh|sha\d+|svg|tmp|toml|tsv|wandb|ya?ml"
    r"|onnx[._]data|sqlite(-\w+)?)$|~$|^(events\.out|readme|license|makefile|thumbs\.db)",
    re.IGNORECASE,
)
_SIDE_FILE = re.compile(
    r"(?<![a-z])(args|buffer|config|hparams|logs?|metadata|metrics|notes|optim|optimi[sz]er"
    r"|random_states|rng|scaler|scheduler|solverstate|stats|stderr|stdout|vecnormalize)"
    r"(?![a-z])",
    re.IGNORECASE,
)
# SavedModel, Orbax, torch's distributed checkpoints, and Hugging Face's sharded weights.
_FOLDER_MARKERS = {
    *("saved_model.pb", "_CHECKPOINT_METADATA", "_METADATA", "manifest.ocdbt", ".metadata"),
    *("model.safetensors.index.json", "pytorch_model.bin.index.json"),
}
_UNNUMBERED_FOLDER = re.compile(r"(.*[-_])?(best|final|last|latest|-1)([-_]model)?", re.IGNORECASE)
_FEWEST_BARE_STEPS = 10  # Folders named 0, 1 and 2 are more likely seeds.


@dataclass(frozen=True)
class PoolFilter:
    """Which files to take, and how to read their names."""

    pattern: str | None = None
    any_format: bool = False
    """A loader or an engine opens the checkpoints, so they may be of any kind."""
    steps_regex: re.Pattern[str] | None = None

    def __str__(self) -> str:
        if self.pattern:
            return f"files that match {self.pattern!r}"
        if self.any_format:
            return "files of any kind but hidden ones, logs, tables and settings"
        return f"files that end in {', '.join(SUFFIXES)}, or KataGo's and Leela Zero's as .txt"


@dataclass(frozen=True)
class FileGroup:
    """All that is on disk of one checkpoint."""

    stem: Path
    """Its folder, or its files' path without extension. The name has its steps."""
    paths: tuple[Path, ...]
    """The files, prefix or folder by which it might be opened, the likeliest first."""
    members: tuple[Path, ...]
    """Files, and folders in a format of their own."""


def find_checkpoints(pool: Path, wanted: PoolFilter) -> list[FileGroup]:
    pattern, any_format = wanted.pattern, wanted.any_format
    entries = _matching(pool, pattern) if pattern else _likely(pool, any_format)
    by_stem: dict[Path, list[Path]] = defaultdict(list)
    for entry in _without_side_files(entries):
        by_stem[_stem(entry)].append(entry)
    groups = [_of_files(stem, files, any_format) for stem, files in by_stem.items()]
    folders = _checkpoint_folders(pool, groups, wanted)
    inside = {group for members in folders.values() for group in members}
    return [
        *(group for group in groups if group not in inside),
        *(group for item in folders.items() for group in _of_folder(*item, wanted)),
    ]


def name_of(path: Path) -> str:
    """A path without its extension, as text that is safe to store and to print."""
    return printable(unicodedata.normalize("NFC", _EXTENSION.sub("", path.as_posix())))


def holds_checkpoints(folder: Path) -> bool:
    """Judged by the names directly in it."""
    endings = (*set(_WEIGHTS_SUFFIXES) - {".gz", ".tar", ".zip"}, ".pth.tar", ".index")
    return any(path.name.lower().endswith(endings) for path in folder.iterdir())


def _walk(pool: Path, stops_at_markers: bool) -> Iterator[tuple[Path, bool]]:
    """Each file and sub-folder, and whether it is a folder to look into."""
    visited = set()
    for parent, folders, files in os.walk(pool, followlinks=True):
        visited.add((here := Path(parent)).resolve())
        if here != pool:
            is_one_checkpoint = _FOLDER_MARKERS.intersection(files) or here.suffix == ".mlpackage"
            yield here, not (is_leaf := stops_at_markers and is_one_checkpoint)
            if is_leaf:
                folders.clear()
                continue
        folders[:] = [
            name
            for name in sorted(folders)
            if not name.startswith((".", "__")) and (here / name).resolve() not in visited
        ]
        paths = (here / name for name in sorted(files) if not name.startswith("."))
        # A broken link is kept, to be reported. A pipe or a device could block for ever.
        yield from ((path, False) for path in paths if path.is_file() or not path.exists())


def _matching(pool: Path, pattern: str) -> list[Path]:
    """Files; or folders, if the pattern ends in a slash or no file matches."""
    found = [entry for entry in _walk(pool, stops_at_markers=False) if entry[0].match(pattern)]
    files = [] if pattern.endswith("/") else [path for path, is_folder in found if not is_folder]
    folders = {path for path, is_folder in found if is_folder}
    return files or sorted(path for path in folders if folders.isdisjoint(path.parents))


def _likely(pool: Path, any_format: bool) -> list[Path]:
    found, texts = [], []
    for path, is_folder in _walk(pool, stops_at_markers=any_format):
        if is_folder or _NEVER_A_CHECKPOINT.search(path.name):
            continue
        if path.suffix.lower() not in (".txt", "") or path.is_dir():
            found += [path] * (any_format or path.name.lower().endswith(SUFFIXES))
        elif _is_built_in(path):  # Leela Zero's server names its files by their hashes.
            found.append(path)
        elif any_format and not _SIDE_FILE.search(path.name):
            texts.append(path)
    return sorted([*found, *_texts_that_play(texts, found)])


def _texts_that_play(texts: Sequence[Path], others: Sequence[Path]) -> list[Path]:
    """Of files that end in `.txt` or in nothing. Beside other checkpoints they are notes."""
    taken = {path.parent for path in others if path.suffix.lower() not in (".txt", "")}
    free = [path for path in texts if path.parent not in taken]
    series = {path.parent for path in free if steps_in_name(path.stem) is not None}
    return [path for path in free if path.parent in series or not others]


def _without_side_files(entries: Sequence[Path]) -> list[Path]:
    """Such as `optimizer_100.pt`, which is one only if there is a network for it to belong to."""
    suspects = {path for path in entries if _SIDE_FILE.search(path.name) and not _is_built_in(path)}
    if not suspects:
        return list(entries)
    places = {path: (path.parent, steps_in_name(_stem(path).name)) for path in entries}
    networks = {place for path, place in places.items() if path not in suspects}
    networks |= {(folder, None) for folder, _ in networks}
    return [path for path in entries if not (path in suspects and places[path] in networks)]


def _stem(path: Path) -> Path:
    return path.with_name(_EXTENSION.sub("", _TENSORFLOW_PART.sub("", path.name)))


def _of_files(stem: Path, files: list[Path], any_format: bool) -> FileGroup:
    """Files that differ only in their endings are one checkpoint."""
    paths = _by_promise(files)
    if any_format and len(files) > 1:
        parts = [file for file in files if _TENSORFLOW_PART.search(file.name)]
        if len(parts) > 1:
            prefix = parts[0].with_suffix("")
            paths = [prefix, *(path for path in paths if path not in parts)]
        elif stem not in paths and not stem.exists():
            paths.insert(sum(map(_looks_like_weights, paths)), stem)
    return FileGroup(stem, tuple(paths), tuple(files))


def _checkpoint_folders(
    pool: Path, groups: Sequence[FileGroup], wanted: PoolFilter
) -> dict[Path, list[FileGroup]]:
    """The folders that are named by their steps, and hold nothing of other steps."""
    named = _step_folders({f for g in groups for f in g.stem.parents if pool in f.parents}, wanted)
    contents: dict[Path, list[FileGroup]] = defaultdict(list)
    for group in groups:
        if nearest := next((folder for folder in group.stem.parents if folder in named), None):
            contents[nearest].append(group)
    return {
        folder: inside
        for folder, inside in contents.items()
        if all(_steps_of_file(it.stem.name, wanted) in (None, named[folder]) for it in inside)
    }


def _step_folders(folders: Collection[Path], wanted: PoolFilter) -> dict[Path, int | None]:
    """Those whose names give steps, and any such as `best` or `latest` beside them."""
    steps = {f: n for f in folders if (n := _steps_of_folder(f.name, wanted)) is not None}
    bare = {folder for folder in steps if folder.name.isdecimal()}
    counting = {folder.parent for folder in bare if steps[folder] >= _FEWEST_BARE_STEPS}
    numbered = {f: n for f, n in steps.items() if f not in bare or f.parent in counting}
    runs = {folder.parent for folder in numbered}
    others = (f for f in folders if f.parent in runs and _UNNUMBERED_FOLDER.fullmatch(f.name))
    return {**dict.fromkeys(others), **numbered}


def _steps_of_folder(name: str, wanted: PoolFilter) -> int | None:
    if wanted.steps_regex and (steps := steps_by_regex(wanted.steps_regex, name)) is not None:
        return steps
    is_number = re.fullmatch(r"\d+|0\d{3,}[-_].*", name)
    return steps_in_name(name) if is_number else labelled_steps(name)


def _steps_of_file(stem: str, wanted: PoolFilter) -> int | None:
    return steps_by_regex(wanted.steps_regex, stem) if wanted.steps_regex else steps_in_name(stem)


def _of_folder(folder: Path, inside: list[FileGroup], wanted: PoolFilter) -> list[FileGroup]:
    """One checkpoint, unless several files are surely networks or the pattern asks for them."""
    if networks := [group for group in inside if wanted.pattern or _is_built_in(group.paths[0])]:
        return [FileGroup(folder, group.paths, group.members) for group in networks]
    by_first = {group.paths[0]: group for group in inside}
    paths = [path for first in _by_promise(by_first) for path in by_first[first].paths]
    if wanted.any_format:  # The whole folder comes first where no one file can stand for it.
        paths.insert(0 if len(inside) > 1 or paths[0].is_dir() else len(paths), folder)
    members = tuple(member for group in inside for member in group.members)
    return [FileGroup(folder, tuple(paths), members)]


def _by_promise(paths: Collection[Path]) -> list[Path]:
    """The likeliest to be the network first."""

    def promise(path: Path) -> tuple[bool, bool, int]:
        is_model = path.name.lower().startswith(("model", "weights", "net"))
        endings = [path.name.lower().endswith(suffix) for suffix in _WEIGHTS_SUFFIXES]
        return not _is_built_in(path), not is_model, [*endings, True].index(True)

    return sorted(paths, key=promise) if len(paths) > 1 else list(paths)


def _looks_like_weights(path: Path) -> bool:
    return path.name.lower().endswith(_WEIGHTS_SUFFIXES) or _is_built_in(path)


def _is_built_in(path: Path) -> bool:
    with suppress(OSError):  # Trying the checkpoint will name the fault.
        return path.is_file() and sniff(path) in BUILT_IN
    return False
