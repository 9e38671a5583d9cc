"""`league demo`: rate the checkpoints of a real training run that come with the package."""

import filecmp
import os
from importlib.resources import files
from pathlib import Path

from goleague.league.config import DEMO_GAMES, Settings, demo_folders
from goleague.league.players.pool_layout import PoolFilter, find_checkpoints
from goleague.league.standings.standings import Standings
from goleague.league.tournament.run import run
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.files import written_whole
from goleague.selfplay.core.game import DEFAULT_GAME, game_package, load_game

SERIES = Path(__file__).parents[1] / "series"


def demo(
    out: str | os.PathLike[str] | None = None,
    *,
    pool: str | os.PathLike[str] | None = None,
    games: int = DEMO_GAMES,
    game: str = DEFAULT_GAME,
    quiet: bool = False,
) -> Standings:
    """Write a game's bundled checkpoints to `pool`, and rate them with the default baselines."""
    usual_pool, usual_out = demo_folders(game)
    pool, visits = pool or usual_pool, load_game(game).demo_visits
    settings = Settings(pool=pool, out=out or usual_out, visits=visits, games=games)
    write_series(Path(pool).expanduser(), game)
    return run(settings, quiet=quiet)


def series_of(game: str) -> Path:
    """Return the folder of a game's checkpoints. Stored leagues hold the path of Go's."""
    return SERIES if game == DEFAULT_GAME else Path(str(files(game_package(game)) / "series"))


def write_series(pool: Path, game: str = DEFAULT_GAME) -> None:
    """Copy the checkpoints. Refuse a folder with others, which would be rated as the same run."""
    series = {pool / file.name: file for file in series_of(game).glob("*.safetensors")}
    if not series:
        raise LeagueError(f"No checkpoints come with {game}.", f"Try league train --game {game}.")
    try:
        groups = find_checkpoints(pool, PoolFilter()).checkpoints
        for file in (file for group in groups for file in group.members):
            if file not in series or not filecmp.cmp(file, series[file], shallow=False):
                raise LeagueError(
                    f"{pool} holds other checkpoints, such as {file.relative_to(pool)}. Give the "
                    "demo a folder of its own, with --pool demo-checkpoints."
                )
        for copy, file in series.items():
            if not copy.exists():
                with written_whole(copy) as target:
                    target.write(file.read_bytes())
    except OSError as error:
        raise LeagueError(
            f"{pool} cannot be written ({error.strerror}). Give another --pool."
        ) from error
