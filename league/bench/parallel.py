"""How play scales over processes: two workers against one, and Ray against local workers."""

from collections.abc import Callable
from dataclasses import replace
from statistics import fmean

from goleague.league.bench.harness import (
    VISITS,
    Case,
    Options,
    TimedRun,
    say,
    timed_league,
    warm_caches,
)
from goleague.league.config import Settings
from goleague.league.tournament.demo import SERIES
from goleague.selfplay.core.machine import cores

_GAMES_PER_CORE = 400


def measure_workers(options: Options) -> list[Case]:
    """Play the same league with two workers and with one. Starting up counts."""
    return [_two_workers(options, size) for size in options.sizes or (9,)]


def measure_cluster(options: Options) -> list[Case]:
    """Play the same league with `--ray local` and without, on all of this machine's cores."""
    settings = Settings(
        pool=SERIES,
        every=4,
        baseline=["none"],
        games=options.games or _GAMES_PER_CORE * cores(),
        schedule="round-robin",
        visits=VISITS,
        workers=cores(),
        device="cpu",
        float32=options.float32,
        seed=1,
    )
    local, on_ray = _alternate(settings, replace(settings, ray="local"), options.repetitions or 1)

    def case(
        name: str, unit: str, seconds: Callable[[TimedRun], float], details: dict[str, float]
    ) -> Case:
        ours, theirs = (
            sum(run.moves for run in runs) / sum(map(seconds, runs)) for runs in (on_ray, local)
        )
        return Case(
            f"{cores()} workers on Ray, {name}", "local workers", unit, ours, theirs, details
        )

    def coordinator_cores(runs: list[TimedRun]) -> float:
        return sum(run.play.coordinator for run in runs) / sum(run.play.wall for run in runs)

    details = {
        "seconds_to_start_on_ray": fmean(run.start_seconds for run in on_ray),
        "seconds_to_start_without": fmean(run.start_seconds for run in local),
        "coordinator_cores_on_ray": coordinator_cores(on_ray),
        "coordinator_cores_without": coordinator_cores(local),
    }
    return [
        case("in play", "moves per second", lambda run: run.play.wall, details),
        case("in play, all processes", "moves per CPU second", lambda run: run.play.total, {}),
        case("from start to end", "moves per second", lambda run: run.wall_seconds, {}),
    ]


def _two_workers(options: Options, size: int) -> Case:
    settings = options.two_networks(size, games=128 if size < 13 else 16)
    sides = _alternate(replace(settings, workers=1), replace(settings, workers=2), repetitions=1)
    speeds: dict[str, float] = {}
    details: dict[str, float] = {}
    for workers, runs in zip(("one", "two"), sides, strict=True):
        seconds = sum(run.start_seconds + run.play.wall for run in runs)
        moves = sum(sum(run.distinct_lengths) for run in runs)
        speeds[workers] = moves / seconds
        details |= {
            f"games_with_{workers}": sum(run.standings.games for run in runs),
            f"moves_with_{workers}": moves,
            f"cores_busy_with_{workers}": sum(run.cpu_seconds for run in runs) / seconds,
        }
    name = f"{size}×{size}, two workers"
    return Case(name, "one worker", "moves per second", speeds["two"], speeds["one"], details)


def _alternate(
    first: Settings, second: Settings, repetitions: int
) -> tuple[list[TimedRun], list[TimedRun]]:
    """Play first, second, second, first, so that a drift in the machine's speed favours neither."""
    warm_caches(first)
    runs: tuple[list[TimedRun], list[TimedRun]] = ([], [])
    for side in (0, 1, 1, 0) * repetitions:
        settings = (first, second)[side]
        where = "on Ray" if settings.ray else "on this machine"
        say(f"{settings.games:,} games with --workers {settings.workers}, {where}")
        runs[side].append(timed_league(settings))
    return runs
