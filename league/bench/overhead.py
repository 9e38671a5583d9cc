"""What fitting and scheduling add to a real league of 1,000 small checkpoints."""

import tempfile
import time
from pathlib import Path

from goleague.league.bench.harness import Case, Options, save_untrained_pool, say, timed_league
from goleague.league.config import Settings

_CHECKPOINTS, _GAMES = 1000, 4000
_VISITS = 4  # Dearer games would only make the share smaller.


def measure(options: Options) -> list[Case]:
    return [_case(size, options.games or _GAMES, options) for size in options.sizes or (9,)]


def _case(size: int, games: int, options: Options) -> Case:
    """All of the coordinator's time counts as overhead, its hashing and its commits too."""
    say(f"{size}×{size}: {games:,} games among {_CHECKPOINTS:,} checkpoints")
    with tempfile.TemporaryDirectory() as folder:
        save_untrained_pool(Path(folder), _CHECKPOINTS, size)
        settings = Settings(
            pool=folder, baseline=["none"], visits=_VISITS, games=games, float32=options.float32
        )
        start = time.process_time()
        timed = timed_league(settings)
        coordinator = time.process_time() - start
    details = {"coordinator_milliseconds_a_game": 1000 * coordinator / games}
    name = f"{size}×{size}, {_CHECKPOINTS:,} checkpoints, {games:,} games, the coordinator"
    return Case(
        name,
        "the whole run",
        "CPU seconds",
        coordinator,
        timed.cpu_seconds,
        details,
        better="lower",
    )
