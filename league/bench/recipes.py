"""Train by several recipes for the same CPU time, and rate the last checkpoints together."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from goleague.league.bench.harness import Case, Options, say
from goleague.league.config import Settings
from goleague.league.standings.standings import rate
from goleague.league.tournament.run import run
from goleague.ratings.units import Z95
from goleague.selfplay.arena.warmup import warm_up
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.machine import cores

_VISITS, _GAMES_A_RIVAL = 16, 200
_UNTRAINED = "untrained"


class Terms(NamedTuple):
    size: int
    komi: float
    seconds: float
    """Of CPU time, for each run."""


def measure(options: Options) -> list[Case]:
    """With its default visits and generations, the rival would hardly have begun in this time."""
    flags = "--recipe alphago-zero --visits 48 --generation 64 --gate-games 20"
    return contest({"alphago-zero": flags}, Terms(6, 3.5, 240), options)


def contest(rivals: Mapping[str, str], terms: Terms, options: Options) -> list[Case]:
    """`fast` beside each rival, which is given by its flags. The ratio is the odds of a win."""
    terms = Terms((options.sizes or [terms.size])[0], terms.komi, options.seconds or terms.seconds)
    warm_up(lambda _: None)
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(cores()) as threads:
        pool, league, entries = (
            Path(scratch, "pool"),
            Path(scratch, "league"),
            {"fast": "", **rivals},
        )
        jobs = [
            threads.submit(_train, Path(scratch, name), entries[name], terms) for name in entries
        ]
        runs = {name: job.result() for name, job in zip(entries, jobs, strict=True)}
        pool.mkdir()
        for name, report in runs.items():
            shutil.copy(report["checkpoint"], pool / f"{name}.safetensors")
        games = options.games or _GAMES_A_RIVAL * len(entries)
        say(f"{games} games among the last checkpoints and an untrained one")
        shutil.copy(min(Path(scratch, "fast").glob("step-*")), pool / f"{_UNTRAINED}.safetensors")
        play: dict[str, Any] = {"komi": terms.komi, "visits": _VISITS, "games": games, "seed": 1}
        run(Settings(pool=pool, out=league, baseline=["none"], **play), quiet=True)
        return [_case(name, league, runs["fast"], runs[name]) for name in rivals]


def _train(folder: Path, flags: str, terms: Terms) -> dict[str, Any]:
    say(f"{folder.name}: {terms.seconds:g} CPU seconds on {terms.size}×{terms.size}")
    (settings := folder.with_suffix(".toml")).touch()  # In place of any league.toml.
    command = [sys.executable, "-P", "-m", "goleague.league", "train", "--json"]
    command += ["--out", str(folder), "--config", str(settings)]
    command += f"--size {terms.size} --komi {terms.komi} --cpu-hours {terms.seconds / 3600}".split()
    command += f"--seed 1 --device cpu --workers 1 --generation 32 {flags}".split()
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise LeagueError(f"{folder.name} did not train: {done.stderr.splitlines()[-1]}")
    report: dict[str, Any] = json.loads(done.stdout)
    return report


def _case(name: str, league: Path, ours: dict[str, Any], theirs: dict[str, Any]) -> Case:
    table = rate(league, anchor={name: 0}).players
    fast, untrained = (table.filter(name=who).row(0, named=True) for who in ("fast", _UNTRAINED))
    details = {
        "elo_ahead": fast["elo"],
        "elo_error_95": Z95 * fast["se"],
        "their_elo_over_untrained": -untrained["elo"],
        "our_cpu_seconds": 3600 * ours["cpu_hours"],
        "their_cpu_seconds": 3600 * theirs["cpu_hours"],
        "our_games": ours["games"],
        "their_games": theirs["games"],
    }
    score = 1 / (1 + 10 ** (-fast["elo"] / 400))
    return Case(f"fast against {name}", "the odds", "expected score", score, 1 - score, details)
