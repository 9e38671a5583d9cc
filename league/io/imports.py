"""`league import`: SGF into a league."""

import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from goleague.league.players.identity import assign_names, identify_imported
from goleague.league.players.step_names import place_in_run
from goleague.league.store.reader import locate
from goleague.league.store.rows import to_row
from goleague.league.store.schema import IMPORTED, MOVE
from goleague.league.store.writer import Writer, write_league
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import DEFAULT_GAME, Game, built_in_games, load_game
from goleague.selfplay.core.game_record import GameRecord, digest
from goleague.selfplay.core.record_files import FoundRecord, SkippedFile, has_records, read_records
from goleague.selfplay.core.record_format import RecordFormat
from goleague.selfplay.games.go.game import Go

StrPath: TypeAlias = str | os.PathLike[str]

_BATCH = 2000  # Games to a commit.
_OWN_GAME = re.compile(r"Game (\d{1,15})")


@dataclass(frozen=True)
class Import:
    imported: int
    duplicates: int
    """Records that the league had, or that came twice."""
    refused: pl.DataFrame
    """The `source` and `cause` of each game or file that was left out."""
    league: Path


def import_games(
    paths: StrPath | Sequence[StrPath],
    out: StrPath,
    *,
    progress: Callable[[int], object] = lambda read: None,
) -> Import:
    """Add the games in SGF files, folders and archives to a league, which is made if need be.

    `progress` hears how many have been read.
    """
    return store_games(
        _replayed(read_records(as_paths(paths), Go.records()), Go.records()),
        locate(out) or Path(out).expanduser(),
        True,
        progress,
    )


@contextmanager
def as_league(paths: Sequence[Path], keeps_duplicates: bool) -> Iterator[tuple[Path, list[str]]]:
    """The games as they are written, not replayed, in a league that is then thrown away."""
    with tempfile.TemporaryDirectory(prefix="league-sgf-") as folder:
        done = store_games(
            read_records(paths, Go.records()), Path(folder), once=not keeps_duplicates
        )
        warnings = [f"Duplicates, which count once: {done.duplicates:,}."] * (done.duplicates > 0)
        if len(done.refused):
            source, cause = done.refused.row(0)
            if not done.imported:
                raise LeagueError(f"{source}: {cause}")
            warnings.append(
                f"Left out: {len(done.refused):,} that cannot be read; `league import` lists them. "
                f"The first is {source}: {cause}"
            )
        yield Path(folder), warnings


def as_paths(paths: StrPath | Sequence[StrPath]) -> list[Path]:
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    if not given:
        raise LeagueError("Give at least one file or folder.")
    return [Path(path).expanduser() for path in given]


def _batches(
    entries: Iterable[FoundRecord | SkippedFile],
) -> Iterator[list[FoundRecord | SkippedFile]]:
    rest = iter(entries)
    return iter(lambda: list(islice(rest, _BATCH)), [])


def _replayed(
    entries: Iterable[FoundRecord | SkippedFile], records: RecordFormat
) -> Iterator[FoundRecord | SkippedFile]:
    """Put a refusal in place of each game whose moves cannot be played."""
    for batch in _batches(entries):
        faults = iter(records.faults([e.record for e in batch if isinstance(e, FoundRecord)]))
        for entry in batch:
            cause = next(faults) if isinstance(entry, FoundRecord) else None
            yield SkippedFile(entry.source, cause) if cause else entry


def game_of_records(path: Path) -> type[Game] | None:
    """Return the built-in game whose records a file or folder holds, going by names alone."""
    names = sorted(built_in_games(), key=lambda name: name != DEFAULT_GAME)
    return next((game for game in map(load_game, names) if has_records(path, game.records())), None)


def store_games(
    entries: Iterable[FoundRecord | SkippedFile],
    out: Path,
    once: bool,
    progress: Callable[[int], object] = lambda read: None,
) -> Import:
    """A record that comes again is kept, unless each is to be there only `once`."""
    read = imported = 0
    refused: list[SkippedFile] = []
    with ExitStack() as stack:
        registry = None
        for batch in _batches(entries):
            refused += [entry for entry in batch if isinstance(entry, SkippedFile)]
            if games := [entry for entry in batch if isinstance(entry, FoundRecord)]:
                registry = registry or _Registry(stack.enter_context(write_league(out)))
                imported += registry.add(games, once)
                progress(read := read + len(games))
    table = pl.DataFrame(refused, dict.fromkeys(SkippedFile._fields, pl.String), orient="row")
    return Import(imported, read - imported, table, out)


class _Registry:
    """Enters games, and each player with its first."""

    def __init__(self, store: Writer) -> None:
        self._store = store
        self._ids: dict[str, int] = {}
        self._renamed: set[str] = set()

    def add(self, games: list[FoundRecord], once: bool) -> int:
        games = [game for game in games if not self._is_own(game.record)]
        seats = [(game.record.black or "", game.record.white or "") for game in games]
        self._enter(dict.fromkeys(name for pair in seats for name in pair if name not in self._ids))
        rows = [
            to_row(self._with_own_names(record), source)
            | {"black": self._ids[black], "white": self._ids[white]}
            | {"digest": digest(record) if once else os.urandom(16)}
            for (source, record), (black, white) in zip(games, seats, strict=True)
        ]
        return self._store.add_rows(rows)

    def _with_own_names(self, record: GameRecord) -> GameRecord:
        """A player that had to take another name is exported under the one that it came with."""
        seats = {"PB": record.black, "PW": record.white}
        names = {key: name for key, name in seats.items() if name and name in self._renamed}
        return replace(record, info={**record.info, **names}) if names else record

    def _is_own(self, record: GameRecord) -> bool:
        """Whether it is an export of a game that this league played."""
        if not (number := _OWN_GAME.fullmatch(record.info.get("GN", ""))):
            return False
        moves = record.moves.astype(MOVE).tobytes()
        return self._store.has_played(int(number[1]), record.black, record.white, moves)

    def _enter(self, names: Iterable[str]) -> None:
        if wanted := {identify_imported(name): name for name in names}:
            given = assign_names(wanted, self._store.names())
            self._renamed |= {name for identity, name in wanted.items() if given[identity] != name}
            rows = [
                {"name": given[identity], "identity": identity} | _training_time(name)
                for identity, name in wanted.items()
            ]
            self._ids |= zip(wanted.values(), self._store.enter(rows), strict=True)


def _training_time(name: str) -> dict[str, Any]:
    if not (place := place_in_run(name)):
        return {"role": IMPORTED}
    return {"role": "checkpoint", "run": place[0], "steps": place[1], "time_source": "name"}
