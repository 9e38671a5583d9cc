"""The same league on `--ray local` and on plain workers, with all of this machine's cores."""

import tempfile
import time
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil

from goleague import league
from goleague.league.bench.harness import VISITS, Case, Options, say, warm_caches
from goleague.league.config import Settings
from goleague.league.progress import Progress, ProgressListener
from goleague.league.tournament.run import run_with_listener
from goleague.selfplay.core.machine import cores

_GAMES_A_CORE = 400


def measure(options: Options) -> list[Case]:
    settings = Settings(
        pool=Path(league.__path__[0], "tournament", "series"),
        every=4,
        baseline=["none"],
        games=options.games or _GAMES_A_CORE * cores(),
        schedule="round-robin",
        visits=VISITS,
        workers=cores(),
        device="cpu",
        float32=options.float32,
        seed=1,
    )
    warm_caches(settings)
    totals: dict[str | None, Counter[str]] = {None: Counter(), "local": Counter()}
    order = (None, "local", "local", None)  # A machine that drifts then favours neither.
    for ray in order * (options.repetitions or 1):
        say(f"{settings.games:,} games, {'on' if ray else 'without'} Ray")
        totals[ray].update(_timed(replace(settings, ray=ray)))
    ours, theirs = totals["local"], totals[None]

    def case(name: str, unit: str, clock: str, details: dict[str, float]) -> Case:
        on_ray, plain = (side["moves"] / side[clock] for side in (ours, theirs))
        name = f"{cores()} workers on Ray, {name}"
        return Case(name, "plain workers", unit, on_ray, plain, details)

    details = {
        "seconds_to_start_on_ray": ours["start"] / ours["runs"],
        "seconds_to_start_without": theirs["start"] / theirs["runs"],
        "coordinator_cores_on_ray": ours["coordinator"] / ours["play"],
        "coordinator_cores_without": theirs["coordinator"] / theirs["play"],
    }
    return [
        case("in play", "moves a second", "play", details),
        case("in play, all processes", "moves a CPU second", "cpu", {}),
        case("from start to end", "moves a second", "whole", {}),
    ]


class _Stopwatch(ProgressListener):
    """Marks the time as play starts and ends: of the wall, of this process, and of its family."""

    def __init__(self) -> None:
        self.marks: list[tuple[float, float, float]] = []
        self.moves = 0

    def warn(self, text: str) -> None:
        say(text)

    def playing(self, progress: Progress) -> None:
        if not self.marks:
            self._mark()

    def finished(self, progress: Progress) -> None:
        self.moves = progress.moves
        self._mark()

    def _mark(self) -> None:
        family = 0.0
        for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                family += sum(process.cpu_times()[:4])
        self.marks.append((time.monotonic(), time.process_time(), family))


def _timed(settings: Settings) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        stopwatch, started = _Stopwatch(), time.monotonic()
        run_with_listener(replace(settings, out=folder), stopwatch)
        whole = time.monotonic() - started
    first, last = stopwatch.marks
    play, coordinator, cpu = (end - start for start, end in zip(first, last, strict=True))
    times = {"start": first[0] - started, "play": play, "whole": whole}
    return times | {"cpu": cpu, "coordinator": coordinator, "moves": stopwatch.moves, "runs": 1}
