"""Train with several recipes for the same CPU time, and rate their last checkpoints together."""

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
from goleague.selfplay.games.go.game import Go

_VISITS, _GAMES_PER_RECIPE = 16, 200
_UNTRAINED = "untrained"
_ABLATIONS = {
    "no-gumbel": "--search gumbel=0,noise=0.25,trust=0,final_temperature=0.1",
    "no-playout-cap": "--search quick=0,settled=0",
    "no-auxiliary": "--no-auxiliary",
    "no-pooling": "--no-pooling",
    "no-katago-inputs": "--inputs alphago-zero",
    "no-bootstrap": "--bootstrap 0",
    "no-muon": "--optimiser sgd --learning-rate 0.02 --weight-decay 0.0002",
}


class TrainingBudget(NamedTuple):
    """The board that every recipe trains on, and the CPU seconds that each gets."""

    size: int
    komi: float
    seconds: float


def measure_recipes(options: Options) -> list[Case]:
    """alphago-zero gets fewer visits and smaller generations, or it would hardly begin to learn."""
    flags = "--recipe alphago-zero --visits 48 --generation 64 --gate-games 20"
    return compare_recipes({"alphago-zero": flags}, TrainingBudget(6, 3.5, 240), options)


def measure_ablations(options: Options) -> list[Case]:
    """Compare `fast` with itself without each of its parts."""
    return compare_recipes(_ABLATIONS, TrainingBudget(7, 8.5, 150), options)


def compare_recipes(
    variants: Mapping[str, str], budget: TrainingBudget, options: Options
) -> list[Case]:
    """Compare `fast` with each variant, given as flags. The ratio is the odds that `fast` wins."""
    budget = TrainingBudget(
        (options.sizes or [budget.size])[0], budget.komi, options.seconds or budget.seconds
    )
    warm_up(Go.with_rules(), lambda _: None)
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(cores()) as threads:
        pool, league = Path(scratch, "pool"), Path(scratch, "league")
        entries = {"fast": "", **variants}
        jobs = [
            threads.submit(_train, Path(scratch, name), entries[name], budget) for name in entries
        ]
        runs = {name: job.result() for name, job in zip(entries, jobs, strict=True)}
        pool.mkdir()
        for name, report in runs.items():
            shutil.copy(report["checkpoint"], pool / f"{name}.safetensors")
        games = options.games or _GAMES_PER_RECIPE * len(entries)
        say(f"{games} games among the last checkpoints and an untrained one")
        shutil.copy(min(Path(scratch, "fast").glob("step-*")), pool / f"{_UNTRAINED}.safetensors")
        play: dict[str, Any] = {"komi": budget.komi, "visits": _VISITS, "games": games, "seed": 1}
        run(Settings(pool=pool, out=league, baseline=["none"], **play), quiet=True)
        return [_case(name, league, runs["fast"], runs[name]) for name in variants]


def _train(folder: Path, flags: str, budget: TrainingBudget) -> dict[str, Any]:
    say(f"{folder.name}: {budget.seconds:g} CPU seconds on {budget.size}×{budget.size}")
    (settings := folder.with_suffix(".toml")).touch()  # This keeps out any league.toml.
    command = [sys.executable, "-P", "-m", "goleague.league", "train", "--json"]
    command += ["--out", str(folder), "--config", str(settings)]
    command += (
        f"--size {budget.size} --komi {budget.komi} --cpu-hours {budget.seconds / 3600}".split()
    )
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
