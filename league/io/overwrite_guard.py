"""Keep a command's output from overwriting its input, a pool, a training run or a document."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

import polars as pl

from goleague.league.io.text_table import is_unedited
from goleague.league.players.checkpoint_names import has_ending_of_weights
from goleague.league.players.step_names import steps_in_folders
from goleague.league.players.training_time import SIDECARS, TRAINING_LOG
from goleague.league.store.locations import find_league, known_leagues
from goleague.league.store.reader import read_league
from goleague.league.store.schema import restored_path
from goleague.league.tables import is_parquet
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import built_in_games, load_game
from goleague.selfplay.networks.trained_rules import RUN_SETTINGS

_HEAD_BYTES = 1 << 16
_DATA_OR_WEIGHTS = (".msgpack", ".npz", ".pb", ".pkl")
_TRAINERS_LOG = re.compile(
    r"(?<![a-z])(args|config|history|hparams|logs?|loss(es)?|metrics|monitor|progress|stats"
    r"|train(ing)?)(?![a-z])",
    re.IGNORECASE,
)
_OUR_COLUMNS = (
    {"name", "elo", "se_mean"},
    {"id", "black", "white", "book_moves"},
    {"name", "wins_as_black", "losses_as_white"},
    {"name", "runs", "elo", "low", "high"},
    {"player", "budget", "elo_per_doubling"},
)
_OUR_MARKS = {
    ".html": " · league</title>".encode(),
    ".json": rb'^\{"version":\d+,"kind":',
    ".png": rb"tEXtSoftware\0league",
    ".svg": rb"(?s)<!DOCTYPE svg.*<dc:title>league</dc:title>",  # An editor drops the DOCTYPE.
}
# A paper that includes our figure may quote its creator, so this is that of the file's trailer.
_OUR_PDF = rb"(?s)\n(\d+) 0 obj\n<< /Creator \(league\).*/Info \1 0 R >>\s+startxref\s+\d+\s+%%EOF$"
_DOCUMENTS = (".tex", ".md", ".pdf", ".svg", ".png")
"""A file of these kinds may be someone's own work, wherever it lies."""


def require_writable(path: Path, endings: Sequence[str], inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any long work, a file that cannot or must not be written."""
    inputs = list(inputs)
    if path.suffix.lower() not in endings:
        listed = " or ".join(filter(None, [", ".join(endings[:-1]), endings[-1]]))
        raise LeagueError(f"{path} must end in {listed}.")
    if path.exists() and any(given.exists() and path.samefile(given) for given in inputs):
        raise LeagueError(f"{path} is an input, and would be lost. Give another name.")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if path.is_dir() or not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise LeagueError(
            f"{path} cannot be written. Give a file in a folder that you may write to."
        )
    if not path.is_file() or _is_earlier_output(path):
        return
    if owner := _owner(path, inputs):
        raise LeagueError(f"{path} belongs to {owner}, and would be lost. Give another name.")
    if path.suffix.lower() in _DOCUMENTS and path.stat().st_size:
        raise LeagueError(
            f"{path} was not written by league, or has been edited since, and would be lost. "
            "Give another name, or delete it."
        )


def _is_earlier_output(path: Path) -> bool:
    """Repeating a command may replace what it wrote before, wherever that lies."""
    with suppress(OSError, pl.exceptions.PolarsError), path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
        if (suffix := path.suffix.lower()) in (".tex", ".md"):
            return is_unedited(head + file.read())
        if suffix == ".pdf":
            return bool(re.search(_OUR_PDF, head + file.read()))
        if mark := _our_mark(suffix):
            return bool(re.search(mark, head))
        header = re.split(r"[,\t]", head.partition(b"\n")[0].decode(errors="replace"))
        columns = set(pl.read_parquet_schema(path.read_bytes()) if is_parquet(path) else header)
        return path.name not in SIDECARS and any(ours <= columns for ours in _OUR_COLUMNS)
    return False


def _our_mark(suffix: str) -> bytes | None:
    """Return a pattern that is found near the start of the files of that kind which we write."""
    formats = (load_game(name).records() for name in built_in_games())
    marks = (records.own_mark for records in formats if suffix in records.suffixes)
    return _OUR_MARKS.get(suffix) or next(marks, None)


def _owner(path: Path, inputs: Sequence[Path]) -> str | None:
    """Name the training run or the pool that a file is part of, if there is one."""
    folder = path.parent.resolve()
    for above in (folder, *folder.parents):
        if (above / RUN_SETTINGS).exists():
            return f"the training run in {above}"
    if path.name in (*SIDECARS, TRAINING_LOG) or _lies_with_checkpoints(path.name, folder):
        return f"the pool in {folder}"
    pool = next(filter(folder.is_relative_to, _rated_pools(inputs)), None)
    return pool and f"the pool in {pool}"


def _lies_with_checkpoints(name: str, folder: Path) -> bool:
    """Tell whether a file lies beside checkpoints or their folders, or is a log above them."""
    beside = list(folder.iterdir())
    for numbered in steps_in_folders([path.name for path in beside if path.is_dir()]):
        beside += (folder / numbered).glob("*")
    if any(has_ending_of_weights(path) or path.suffix in _DATA_OR_WEIGHTS for path in beside):
        return True
    below = chain(folder.glob("*/*"), folder.glob("*/*/*"))
    return bool(_TRAINERS_LOG.search(name)) and any(map(has_ending_of_weights, below))


def _rated_pools(inputs: Sequence[Path]) -> Iterator[str]:
    for league in [*filter(None, map(find_league, inputs)), *known_leagues()]:
        pool = None
        with suppress(LeagueError), read_league(league) as reader:
            pool = reader.setting("pool")
        if pool:
            yield restored_path(pool, league)
