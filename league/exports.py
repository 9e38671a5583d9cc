"""Games out of a league: as a table, or as SGF."""

import os
from importlib.metadata import version
from pathlib import Path

import polars as pl

from goleague.analysis.sgf.writer import to_sgf
from goleague.league.store.reader import read_league
from goleague.selfplay.errors import LeagueError
from goleague.selfplay.files import written_whole


def games(league: str | os.PathLike[str]) -> pl.DataFrame:
    """One row a game. A void game has no `winner`, and its `cause` says why."""
    with read_league(league) as reader:
        return reader.games()


def export(league: str | os.PathLike[str], out: str | os.PathLike[str]) -> int:
    """Write all games as one SGF collection, and return how many."""
    out, count, ours = Path(out).expanduser(), 0, version("goleague")
    if out.suffix.lower() != ".sgf":
        raise LeagueError(f"{out} must end in .sgf, as in --out games.sgf.")
    try:
        with read_league(league) as reader, written_whole(out) as file:
            for game in reader.whole_games():
                file.write(to_sgf(game, ours))
                count += 1
            if not count:
                raise LeagueError(f"{league} has no games yet. `league run` plays some.")
    except OSError as error:
        raise LeagueError(
            f"{out} cannot be written ({error.strerror}). Give another --out."
        ) from error
    return count
