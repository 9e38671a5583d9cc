"""Whatever `league rate` is given, as one source of results."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from goleague.league.io.imports import as_league, game_of_records
from goleague.league.io.merging.merge import as_one_league
from goleague.league.io.merging.parts import Part, part_of_league
from goleague.league.io.result_set import ResultSet, from_league
from goleague.league.io.results_file import by_name, read_files
from goleague.league.store.reader import locate
from goleague.selfplay.core.errors import LeagueError


def read_sources(paths: Sequence[Path], one_zero: Any, size: int | None) -> ResultSet:
    if one_zero not in (None, "black", "white"):
        raise LeagueError(f"one_zero must be black or white, not {one_zero!r}.")
    if not paths:
        raise LeagueError("Give at least one league, or one file of results.")
    if records := [path for path in paths if not locate(path) and game_of_records(path)]:
        if len(records) < len(paths):
            raise LeagueError(
                f"{records[0]} holds game records, and the others do not. Rate them apart."
            )
        return _from_records(paths, size)
    paths = list({(locate(path) or path).resolve(): path for path in paths}.values())
    leagues = [path for path in paths if locate(path) or not (path.is_file() or path.suffix)]
    if len(paths) == 1 and leagues:
        return from_league(paths[0], size)
    files = read_files([path for path in paths if path not in leagues], one_zero)
    parts = {path: part_of_league(path, with_moves=False) for path in leagues}
    parts |= {part.path: part for part in files.exports}
    if not parts:
        return by_name(files, size)
    source = _from_parts([parts[path] for path in paths if path in parts], size)
    if not files.games:
        return source
    sizes = (rules.size for part in parts.values() for rules in part.rules)
    return _joined(source, by_name(files, size or next(sizes, None), [*source.descriptions]))


def _from_records(paths: Sequence[Path], size: int | None) -> ResultSet:
    with as_league(paths, keeps_duplicates=False) as (folder, warnings):
        source = from_league(folder, size)
    if not source.games:
        raise LeagueError(
            f"{', '.join(map(str, paths))} has no even game with a result between two named "
            f"players. {' '.join(source.warnings)}"
        )
    return replace(source, league=None, warnings=[*warnings, *source.warnings])


def _from_parts(parts: Sequence[Part], size: int | None) -> ResultSet:
    with as_one_league(parts) as merged:
        source = from_league(merged.league, size)
    twice = [f"Games that came twice, and count once: {merged.duplicates:,}."] * bool(
        merged.duplicates
    )
    return replace(source, league=None, warnings=[*twice, *merged.warnings, *source.warnings])


def _joined(leagues: ResultSet, files: ResultSet) -> ResultSet:
    note = "The players of files that are not exports are matched by name."
    return replace(
        leagues,
        results=pl.concat([leagues.results, files.results]),
        unknown=leagues.unknown + files.unknown,
        warnings=[*leagues.warnings, *files.warnings, note],
    )
