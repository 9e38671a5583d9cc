"""Import files of game records into a league."""

import json
import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from goleague.league.players.identity import identify_imported, is_imported
from goleague.league.players.naming import names_in_league
from goleague.league.players.step_names import place_in_run
from goleague.league.store.locations import find_league
from goleague.league.store.reader import read_league
from goleague.league.store.rows import to_row
from goleague.league.store.schema import IMPORTED, MOVE
from goleague.league.store.writer import Writer, write_league
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import DEFAULT_GAME, Game, built_in_games, load_game
from goleague.selfplay.core.game_record import SIDES, GameRecord
from goleague.selfplay.core.record_files import (
    FoundRecord,
    SkippedFile,
    has_own_files,
    has_records,
    has_unread_files,
    looks_like,
    read_records,
)
from goleague.selfplay.core.record_format import RecordFormat
from goleague.selfplay.core.validation import FilePath

_Entry: TypeAlias = FoundRecord | SkippedFile

BATCH = 2000
"""The number of games that an import or a merge commits at once."""
_OWN_GAME = re.compile(r"Game (\d{1,15})")


@dataclass(frozen=True)
class Import:
    """The outcome of an import."""

    imported: int
    duplicates: int
    """The number of records that the league already had, or that were given twice."""
    refused: pl.DataFrame
    """The `source` and `cause` of each game or file that was left out."""
    league: Path


def import_games(
    paths: FilePath | Sequence[FilePath],
    out: FilePath,
    *,
    game: str | None = None,
    progress: Callable[[int], object] = lambda read: None,
) -> Import:
    """Add the games in record files, folders and archives to a league, which is made if need be.

    `game` is by default the league's, or else the built-in game whose format the files are in.
    `progress` is called with the number of games that have been read.
    """
    files, folder = as_paths(paths), find_league(out)
    chosen = game_of_files(files, game or (_game_of_league(folder) if folder else None))
    entries = _checked(_read(files, chosen), chosen.records())
    return store_games(entries, folder or Path(out).expanduser(), chosen, True, progress)


@contextmanager
def as_league(
    paths: Sequence[Path], keeps_duplicates: bool, game: str | None = None
) -> Iterator[tuple[Path, list[str]]]:
    """Store records in a temporary league, and yield its folder and any warnings.

    Their moves are not checked.
    """
    chosen = game_of_files(paths, game)
    with tempfile.TemporaryDirectory(prefix="league-records-") as folder:
        entries = _read(paths, chosen)
        done = store_games(entries, Path(folder), chosen, once=not keeps_duplicates)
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


def game_of_records(path: Path) -> type[Game] | None:
    """Return the built-in game whose records a file or folder holds, going by names alone."""
    return _first_game(path, has_own_files) or _first_game(path, has_records)


def _first_game(path: Path, fits: Callable[[Path, RecordFormat], bool]) -> type[Game] | None:
    names = sorted(built_in_games(), key=lambda name: name != DEFAULT_GAME)
    return next((game for game in map(load_game, names) if fits(path, game.records())), None)


def as_paths(paths: FilePath | Sequence[FilePath]) -> list[Path]:
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    if not given:
        raise LeagueError("Give at least one file or folder.")
    return [Path(path).expanduser() for path in given]


def _game_of_league(folder: Path) -> str | None:
    """Return None if it holds no game yet. If it cannot be read, opening it to write says why."""
    with suppress(LeagueError), read_league(folder) as reader:
        return reader.game_id.name if reader.last_game() else None
    return None


def game_of_files(paths: Sequence[Path], name: str | None = None) -> type[Game]:
    """Return the named game, or else the files' own. Refuse files that are of another game."""
    games = chain(map(_game_of_file, paths), (_first_game(it, has_unread_files) for it in paths))
    game = load_game(name) if name else next(filter(None, games), None) or load_game(DEFAULT_GAME)
    if found := of_another_game(paths, game):
        path, other = found
        raise LeagueError(
            f"{path} holds {other.records().names} records of {other.name}, which cannot share "
            f"a league with games of {game.name}. Give each game a league of its own."
        )
    return game


def of_another_game(paths: Sequence[Path], game: type[Game]) -> tuple[Path, type[Game]] | None:
    """Return the first path that holds only the records of another game, and that game."""
    for path in paths:
        other = None if has_own_files(path, game.records()) else _game_of_file(path)
        if other and other is not game:
            return path, other
    return None


def _game_of_file(path: Path) -> type[Game] | None:
    return _first_game(path, has_own_files) or _first_game(path, looks_like)


def _read(paths: Sequence[Path], game: type[Game]) -> Iterator[_Entry]:
    """Read the records, and say more of a file that has none and is not named like one."""
    records = game.records()
    for entry in read_records(paths, records):
        if isinstance(entry, SkippedFile) and entry.cause == records.no_record:
            yield entry._replace(cause=_why_no_record(Path(entry.source.lower()), game))
        else:
            yield entry


def _why_no_record(file: Path, game: type[Game]) -> str:
    if game.name not in built_in_games() or {*file.suffixes} & {*game.records().suffixes}:
        return game.records().no_record
    formats = [load_game(name).records() for name in built_in_games()]
    if books := [end for it in formats for end in it.book_suffixes if end in file.suffixes]:
        return f"{books[0][1:].upper()} holds openings, and no games. Give it to --book."
    *names, last = sorted(name for it in formats for name in (it.name, *it.other_names))
    return f"it holds no game in {', '.join(names)} or {last}."


def _batches(entries: Iterable[_Entry]) -> Iterator[list[_Entry]]:
    rest = iter(entries)
    return iter(lambda: list(islice(rest, BATCH)), [])


def _checked(entries: Iterable[_Entry], records: RecordFormat) -> Iterator[_Entry]:
    """Put a refusal in place of each game whose moves cannot be played."""
    for batch in _batches(entries):
        faults = iter(records.faults([e.record for e in batch if isinstance(e, FoundRecord)]))
        for entry in batch:
            cause = next(faults) if isinstance(entry, FoundRecord) else None
            yield SkippedFile(entry.source, cause) if cause else entry


def store_games(
    entries: Iterable[_Entry],
    out: Path,
    game: type[Game],
    once: bool,
    progress: Callable[[int], object] = lambda read: None,
) -> Import:
    """Add records to the league in `out`. With `once`, a record that it has is not added again."""
    read = imported = 0
    refused: list[SkippedFile] = []
    with ExitStack() as stack:
        importer = None  # No league is made until there is a game to put in it.
        for batch in _batches(entries):
            refused += [entry for entry in batch if isinstance(entry, SkippedFile)]
            if found := [entry for entry in batch if isinstance(entry, FoundRecord)]:
                importer = importer or _Importer(stack.enter_context(write_league(out)), game)
                imported += importer.add(found, once)
                progress(read := read + len(found))
    table = pl.DataFrame(refused, dict.fromkeys(SkippedFile._fields, pl.String), orient="row")
    return Import(imported, read - imported, table, out)


class _Importer:
    """Adds records to a league, and adds each player along with its first game."""

    def __init__(self, store: Writer, game: type[Game]) -> None:
        store.set_game(game)
        self._store, self._game, self._records = store, game, game.records()
        self._ids: dict[str, int] = {}
        self._renamed: set[str] = set()
        self._first_names = _first_names(store)

    def add(self, found: list[FoundRecord], once: bool) -> int:
        """Commit the records, and return how many were new."""
        found = [self._as_first_named(it) for it in found if not self._is_own(it.record)]
        pairs = [(record.black or "", record.white or "") for _, record in found]
        self._add_players(dict.fromkeys(n for pair in pairs for n in pair if n not in self._ids))
        rows = [
            to_row(self._with_own_names(record), source, self._game)
            | {"black": self._ids[black], "white": self._ids[white]}
            | {"digest": self._records.digest(record) if once else os.urandom(16)}
            for (source, record), (black, white) in zip(found, pairs, strict=True)
        ]
        return self._store.add_rows(rows)

    def _as_first_named(self, entry: FoundRecord) -> FoundRecord:
        """Undo the user's renaming, so that an export is known when it is imported again."""
        names = {side: self._first_names.get(getattr(entry.record, side)) for side in SIDES}
        changes: dict[str, Any] = {side: name for side, name in names.items() if name}
        return entry._replace(record=replace(entry.record, **changes)) if changes else entry

    def _with_own_names(self, record: GameRecord) -> GameRecord:
        """Keep the name of a player that the league had to rename, so that exports can use it."""
        players = {"PB": record.black, "PW": record.white}
        names = {key: name for key, name in players.items() if name and name in self._renamed}
        return replace(record, info={**record.info, **names}) if names else record

    def _is_own(self, record: GameRecord) -> bool:
        """Tell whether a record is an export of a game that this league played."""
        if not (number := _OWN_GAME.fullmatch(record.info.get("GN", ""))):
            return False
        moves = record.moves.astype(MOVE).tobytes()
        return self._store.has_played(int(number[1]), record.black, record.white, moves)

    def _add_players(self, names: Iterable[str]) -> None:
        if wanted := {identify_imported(name): name for name in names}:
            given = names_in_league(wanted, self._store)
            chosen = self._store.given_names()
            self._renamed |= {n for it, n in wanted.items() if given[it] != n and it not in chosen}
            rows = [
                {"name": given[identity], "identity": identity} | _training_time(name)
                for identity, name in wanted.items()
            ]
            self._ids |= zip(wanted.values(), self._store.save_players(rows), strict=True)


def _first_names(store: Writer) -> dict[str, str]:
    """Return the name in the records of each imported player that the user has renamed."""
    known, renamed = store.names(), store.given_names()
    return {
        name: facts["name"]
        for identity, name in renamed.items()
        if is_imported(facts := json.loads(identity)) and identify_imported(name) not in known
    }


def _training_time(name: str) -> dict[str, Any]:
    if not (place := place_in_run(name)):
        return {"role": IMPORTED}
    return {"role": "checkpoint", "run": place[0], "steps": place[1], "time_source": "name"}
