"""Peak memory of a league of 200 small checkpoints, and of one with ten times the games."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from goleague.league.bench.harness import Case, Options, save_untrained_pool, say
from goleague.selfplay.core.errors import LeagueError

_CHECKPOINTS, _GAMES = 200, 1200


def measure(options: Options) -> list[Case]:
    return [_case(size, options.games or _GAMES) for size in options.sizes or (9,)]


def _case(size: int, games: int) -> Case:
    with tempfile.TemporaryDirectory() as folder:
        save_untrained_pool(Path(folder, "pool"), _CHECKPOINTS, size)
        _peak_megabytes(Path(folder), 2)  # Compiling takes memory too, but only once.
        few, many = (_peak_megabytes(Path(folder), count) for count in (games, 10 * games))
    name = f"{size}×{size}, {_CHECKPOINTS} checkpoints, {10 * games:,} games"
    return Case(name, f"the memory of {games:,} games", "peak MB", many, few, better="lower")


def _peak_megabytes(folder: Path, games: int) -> float:
    """The resident memory of all its processes, so that shared libraries count once for each."""
    say(f"{games:,} games")
    command = [
        sys.executable,
        "-P",
        "-m",
        "goleague.league",
        "run",
        "--pool",
        "pool",
        "--out",
        str(games),
    ]
    command += ["--games", str(games), "--visits", "4", "--workers", "2", "--baseline", "none"]
    command += ["--schedule", "offset"]
    peak, log = 0, folder / "log"
    with (
        log.open("w") as file,
        subprocess.Popen(command, cwd=folder, stdout=file, stderr=file) as run,
    ):
        while run.poll() is None:
            with suppress(psutil.Error):
                family = [psutil.Process(run.pid), *psutil.Process(run.pid).children()]
                peak = max(peak, sum(process.memory_info().rss for process in family))
            time.sleep(0.1)
    if run.returncode:
        raise LeagueError(f"The league failed: {log.read_text()[-400:]}")
    return peak / 1e6
