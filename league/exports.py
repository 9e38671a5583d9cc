"""Games out of a league: as a table, or as SGF."""

import os
from importlib.metadata import version
from pathlib import Path

import polars as pl

from goleague.analysis.sgf.writer import to_sgf
from goleague.league.store.rows import to_record
from goleague.league.store.reader import read_league
from goleague.league.tables import TABLE_SUFFIXES, write_table, written_for_user
from goleague.selfplay.errors import LeagueError


def games(league: str | os.PathLike[str]) -> pl.DataFrame:
    """One row a game. A void game has no `winner`, and its `cause` says why."""
    with read_league(league) as reader:
        return reader.games()


def export(league: str | os.PathLike[str], out: str | os.PathLike[str]) -> int:
    """Write all games, and return how many.

    By the ending of `out` they are one SGF collection, or the table of `games` as CSV, TSV or
    Parquet.
    """
    out, ours = Path(out).expanduser(), version("goleague")
    if out.suffix.lower() not in (".sgf", *TABLE_SUFFIXES):
        raise LeagueError(f"{out} must end in .sgf, {', '.join(TABLE_SUFFIXES)}.")
    with read_league(league) as reader:
        if (table := reader.games()).is_empty():
            raise LeagueError(f"{league} has no games yet. `league run` plays some.")
        if out.suffix.lower() != ".sgf":
            write_table(table, out)
            return len(table)
        with written_for_user(out) as file:  # A running league may have gained some since.
            return sum(bool(file.write(to_sgf(to_record(game)))) for game in reader.whole_games())
