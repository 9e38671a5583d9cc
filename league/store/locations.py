"""Find leagues on the disk, by their paths or by their names under `data/games`."""

import os
from pathlib import Path

from goleague.league.config import LEAGUES
from goleague.league.store.schema import FILE
from goleague.selfplay.core.errors import LeagueError

RUN_RECORD = "record"
"""The league of a training run's games, within its folder."""


def find_league(league: str | os.PathLike[str]) -> Path | None:
    """Find a league's folder from its path, its database's path, or its name in `data/games`."""
    path = Path(league).expanduser()
    if path.name == FILE and path.is_file():
        return path.parent
    places = [] if path.is_file() else [path, LEAGUES / path]
    return next((place for place in places if (place / FILE).is_file()), None)


def record_of_run(folder: str | os.PathLike[str]) -> Path | None:
    """Return the league of a training run's self-play, if the folder has one."""
    record = Path(folder).expanduser() / RUN_RECORD
    return record if (record / FILE).is_file() else None


def known_leagues() -> list[Path]:
    """Return the leagues under `data/games`, the last written first."""
    files = [file for file in LEAGUES.glob(f"*/{FILE}") if file.is_file()]
    return [file.parent for file in sorted(files, key=lambda file: -file.stat().st_mtime)]


def latest_league() -> Path:
    if not (known := known_leagues()):
        raise LeagueError(f"There is no league under {LEAGUES}. Name one, or try `league demo`.")
    return known[0]
