"""`league demo`: rate the checkpoints of a real training run that come with the package."""

import filecmp
import os
from pathlib import Path

from goleague.league.config import DEFAULT_POOL, DEMO_GAMES, DEMO_LEAGUE, Settings
from goleague.league.players.pool_layout import PoolFilter, find_checkpoints
from goleague.league.standings.standings import Standings
from goleague.league.tournament.run import run
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.files import written_whole

SERIES = Path(__file__).parents[1] / "series"
_VISITS = 1  # It takes many games to span thousands of Elo, so each must be quick.


def demo(
    out: str | os.PathLike[str] = DEMO_LEAGUE,
    *,
    pool: str | os.PathLike[str] = DEFAULT_POOL,
    games: int = DEMO_GAMES,
    quiet: bool = False,
) -> Standings:
    """Write the bundled 9×9 checkpoints to `pool`, and rate them with the default baselines."""
    settings = Settings(pool=pool, out=out, visits=_VISITS, games=games)
    write_series(Path(pool).expanduser())
    return run(settings, quiet=quiet)


def write_series(pool: Path) -> None:
    """Copy the checkpoints. Refuse a folder with others, which would be rated as the same run."""
    series = {pool / file.name: file for file in SERIES.glob("*.safetensors")}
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
