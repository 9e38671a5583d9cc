"""Train by several recipes for the same CPU time, and rate the last checkpoints together."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from goleague.league.bench.harness import Case, Options, say
from goleague.league.coordinator import run
from goleague.league.rating.standings import rate
from goleague.league.settings import Settings
from goleague.ratings.units import Z95
from goleague.selfplay.errors import LeagueError
from goleague.selfplay.machine import cores
from goleague.selfplay.warmup import warm_up

_SIZE, _KOMI, _SECONDS, _VISITS, _GAMES_A_RIVAL = 7, 8.5, 150, 16, 200


def measure(options: Options) -> list[Case]:
    return contest(
        {"alphago-zero": "--recipe alphago-zero --generation 64 --gate-games 20"}, options
    )


def contest(rivals: Mapping[str, str], options: Options) -> list[Case]:
    """`fast` beside each rival, which is given by its flags. The ratio is the odds of a win."""
    warm_up(lambda _: None)
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(cores()) as threads:
        pool, league = Path(scratch, "pool"), Path(scratch, "league")
        pool.mkdir()
        entries = {"fast": "", **rivals}
        jobs = {
            name: threads.submit(_train, name, entries[name], pool, options) for name in entries
        }
        runs = {name: job.result() for name, job in jobs.items()}
        games = options.games or _GAMES_A_RIVAL * len(rivals)
        say(f"{games} games among the last checkpoints")
        rules: dict[str, Any] = {"komi": _KOMI, "visits": _VISITS, "baseline": ["none"]}
        run(Settings(pool=pool, out=league, games=games, seed=1, **rules), quiet=True)
        table = rate(league, anchor={"fast": 0}).players.rows_by_key(
            "name", named=True, unique=True
        )
    return [_case(name, table[name], runs["fast"], runs[name]) for name in rivals]


def _train(name: str, flags: str, pool: Path, options: Options) -> dict[str, Any]:
    size, seconds = (options.sizes or [_SIZE])[0], options.seconds or _SECONDS
    say(f"{name}: {seconds:g} CPU seconds on {size}×{size}")
    (settings := pool.parent / f"{name}.toml").touch()  # In place of any league.toml.
    command = [sys.executable, "-P", "-m", "goleague.league", "train", "--json"]
    command += ["--out", str(pool.parent / name), "--config", str(settings)]
    command += f"--size {size} --komi {_KOMI} --cpu-hours {seconds / 3600} --seed 1".split()
    command += f"--device cpu --workers 1 --generation 32 {flags}".split()
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise LeagueError(f"{name} did not train: {done.stderr.splitlines()[-1]}")
    report: dict[str, Any] = json.loads(done.stdout)
    shutil.copy(report["checkpoint"], pool / f"{name}.safetensors")
    return report


def _case(name: str, row: Mapping[str, Any], ours: dict[str, Any], theirs: dict[str, Any]) -> Case:
    details = {
        "elo_ahead": -row["elo"],
        "elo_error_95": Z95 * row["se"],
        "our_cpu_seconds": 3600 * ours["cpu_hours"],
        "their_cpu_seconds": 3600 * theirs["cpu_hours"],
        "our_games": ours["games"],
        "their_games": theirs["games"],
    }
    score = 1 / (1 + 10 ** (row["elo"] / 400))
    return Case(f"fast against {name}", "the odds", "expected score", score, 1 - score, details)
