"""Time `league run` as a user starts it, with everything that its processes load."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from goleague.league.bench.harness import cpu_seconds
from goleague.league.store.reader import read_league
from goleague.selfplay.core.errors import LeagueError


class TimedCommand(NamedTuple):
    """What one run played, and what it cost."""

    games: int
    moves: int
    """Those of the games that repeat no other."""
    cpu_seconds: float
    wall_seconds: float
    peak_megabytes: float
    """The resident memory of all its processes. Shared libraries count in each."""

    @property
    def speed(self) -> float:
        """In moves per CPU second."""
        return self.moves / self.cpu_seconds


def timed_command(pool: Path, *flags: str) -> TimedCommand:
    """Rate the pool into a temporary league."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-P", "-m", "goleague.league", "run", f"--pool={pool}"]
        command += ["--out=league", "--device=cpu", "--seed=1", *flags]
        peak, log = 0, Path(folder, "log")
        started, cpu = time.monotonic(), cpu_seconds() - time.process_time()
        with (
            log.open("w") as file,
            subprocess.Popen(command, cwd=folder, stdout=file, stderr=file) as run,
        ):
            while run.poll() is None:
                with suppress(psutil.Error):
                    processes = [psutil.Process(run.pid), *psutil.Process(run.pid).children()]
                    peak = max(peak, sum(process.memory_info().rss for process in processes))
                time.sleep(0.1)
        wall, cpu = time.monotonic() - started, cpu_seconds() - time.process_time() - cpu
        if run.returncode:
            raise LeagueError(f"The league failed: {log.read_text()[-400:]}")
        with read_league(Path(folder, "league")) as league:
            lengths = [(game["fingerprint"], game["move_count"]) for game in league.whole_games()]
    return TimedCommand(len(lengths), sum(dict(lengths).values()), cpu, wall, peak / 1e6)
