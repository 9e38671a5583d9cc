"""Read the leagues, records and results files that `league rate` is given as one ResultSet."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import polars as pl

from goleague.league.io.imports import as_league, game_of_records
from goleague.league.io.merging.merge import as_one_league
from goleague.league.io.merging.merge_input import MergeInput, input_from_league
from goleague.league.io.pgn import is_pgn
from goleague.league.io.result_set import ResultSet, from_league
from goleague.league.io.results_file import read_files, results_by_player_name
from goleague.league.store.locations import find_league
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game_record import SIDES
from goleague.selfplay.core.validation import OneOf, check


def read_sources(paths: Sequence[Path], one_zero: Any, size: int | None) -> ResultSet:
    """`one_zero` is the side that won a 1-0, and `size` chooses among games on several boards."""
    if one_zero is not None:
        check("one_zero", one_zero, Annotated[str, OneOf(SIDES)])
    if not paths:
        raise LeagueError("Give at least one league, or one file of results.")
    if records := [path for path in paths if _holds_records(path)]:
        if len(records) < len(paths):
            raise LeagueError(
                f"{records[0]} holds game records, and the others do not. Rate them apart."
            )
        return _from_records(paths, size)
    paths = list({(find_league(path) or path).resolve(): path for path in paths}.values())
    leagues = [path for path in paths if find_league(path) or not (path.is_file() or path.suffix)]
    if len(paths) == 1 and leagues:
        return from_league(paths[0], size)
    files = read_files([path for path in paths if path not in leagues], one_zero)
    inputs = {path: input_from_league(path, with_moves=False) for path in leagues}
    inputs |= {export.path: export for export in files.exports}
    if not inputs:
        return results_by_player_name(files, size)
    results = _from_merged([inputs[path] for path in paths if path in inputs], size)
    if not files.games:
        return results
    sizes = (rules.size for source in inputs.values() for rules in source.rules)
    return _joined(
        results, results_by_player_name(files, size or next(sizes, None), [*results.descriptions])
    )


def _holds_records(path: Path) -> bool:
    """A plain PGN file is read for its results alone, since its moves may be of any game."""
    is_plain_pgn = is_pgn(path, "") and not path.is_dir()
    return not (find_league(path) or is_plain_pgn) and game_of_records(path) is not None


def _from_records(paths: Sequence[Path], size: int | None) -> ResultSet:
    with as_league(paths, keeps_duplicates=False) as (folder, warnings):
        results = from_league(folder, size)
    if not results.games:
        raise LeagueError(
            f"{', '.join(map(str, paths))} has no even game with a result between two named "
            f"players. {' '.join(results.warnings)}"
        )
    return replace(results, league=None, warnings=[*warnings, *results.warnings])


def _from_merged(inputs: Sequence[MergeInput], size: int | None) -> ResultSet:
    with as_one_league(inputs) as merged:
        results = from_league(merged.league, size)
    note = f"Games that were given more than once count only once: {merged.duplicates:,}."
    twice = [note] * bool(merged.duplicates)
    return replace(results, league=None, warnings=[*twice, *merged.warnings, *results.warnings])


def _joined(leagues: ResultSet, files: ResultSet) -> ResultSet:
    note = "The players of files that are not exports are matched by name."
    return replace(
        leagues,
        results=pl.concat([leagues.results, files.results]),
        unknown=leagues.unknown + files.unknown,
        warnings=[*leagues.warnings, *files.warnings, note],
    )
