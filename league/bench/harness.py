"""What the benchmarks share."""

import math
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from multiprocessing import get_context
from pathlib import Path
from typing import Literal

import psutil

from goleague.league.config import Settings
from goleague.league.progress import Progress, ProgressListener
from goleague.league.standings.standings import Standings
from goleague.league.store.reader import read_league
from goleague.league.tournament.run import run_with_listener
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.programs import require_program

_TICK = 0.01  # Of the clocks of other processes. A very short run can end within one.
VISITS = 32
B6C96 = "g170-b6c96-s175395328-d26788732.bin.gz"
B10C128 = "g170e-b10c128-s1141046784-d204142634.bin.gz"


@dataclass(frozen=True)
class Options:
    networks: list[Path]
    sizes: list[int]
    games: int | None
    float32: bool
    repetitions: int | None = None
    seconds: float | None = None
    collection: Path | None = None
    avx2: bool = False

    def network_pair(self) -> tuple[Path, Path]:
        """The networks asked for, else b6c96."""
        networks = self.networks or [shipped_network(B6C96)]
        if len(networks) > 2 or not all(path.is_file() for path in networks):
            raise LeagueError("Give one or two KataGo network files that exist, with --network.")
        return networks[0].absolute(), networks[-1].absolute()

    def duel(self, size: int, games: int) -> Settings:
        """The two networks on one core, with the temperatures of `katago match`."""
        first, second = self.network_pair()
        return Settings(
            # One network can only meet itself as two players, so their settings differ by a hair.
            baseline=[str(first), f"{second}@cpuct=1.0001"],
            search="temperature=0.6,final_temperature=0.2",
            size=size,
            games=self.games or games,
            schedule="round-robin",
            visits=VISITS,
            resign=False,
            workers=1,
            device="cpu",
            float32=self.float32,
            seed=1,
        )


def shipped_network(name: str) -> Path:
    """One of those in conda-forge's package of KataGo."""
    home = Path(require_program("katago")).resolve().parents[1]
    for path in home.glob(f"etc/conda/test-files/katago/*/cpp/tests/models/{name}"):
        return path
    raise LeagueError(f"This KataGo came without {name}. Give a network's file with --network.")


@dataclass(frozen=True)
class Case:
    """One measurement of ours, and the same measurement of a peer."""

    name: str
    peer: str
    unit: str
    ours: float
    theirs: float
    details: dict[str, float] = field(default_factory=dict)
    better: Literal["higher", "lower"] = "higher"
    """Which way of the ratio favours us."""

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs


def worst_case(cases: Iterable[Case]) -> Case:
    """Return the case that favours us least. Half the peer's speed is as bad as twice its cost."""

    def advantage(case: Case) -> float:
        if case.better == "higher":
            return case.ratio
        return case.theirs / case.ours if case.ours else math.inf

    return min(cases, key=advantage)


@dataclass(frozen=True)
class Timed:
    standings: Standings
    distinct_moves: list[int]
    """The length of each game that repeats no other."""
    cpu_seconds: float
    """Of all processes, starting up included."""
    start_seconds: float
    play_seconds: float
    outside_network: float
    """The share of all processes' time during play."""
    evaluations: int
    play_cpu_seconds: float
    """Of the coordinator and the workers."""
    engine_cpu_seconds: float
    """Of the engines that the workers started for games."""
    moves: int
    """Of all games."""


class _Stopwatch(ProgressListener):
    def __init__(self) -> None:
        self.marks: list[tuple[float, float, float]] = []
        """As play starts and ends: wall time, our CPU time and the engines'."""
        self.progress: Progress | None = None

    def warn(self, text: str) -> None:
        say(text)

    def playing(self, progress: Progress) -> None:
        if not self.marks:
            self._mark()

    def finished(self, progress: Progress) -> None:
        self.progress = progress
        self._mark()

    def _mark(self) -> None:
        family = [psutil.Process(), *psutil.Process().children()]
        ours = sum(sum(process.cpu_times()[:2]) for process in family)
        ended = sum(sum(worker.cpu_times()[2:4]) for worker in family[1:])
        self.marks.append((time.monotonic(), ours, ended))


def timed_league(settings: Settings) -> Timed:
    """Play a league that is then thrown away."""
    with tempfile.TemporaryDirectory() as folder:
        stopwatch, started, cpu = _Stopwatch(), time.monotonic(), cpu_seconds()
        standings = run_with_listener(replace(settings, out=folder), stopwatch)
        cpu = cpu_seconds() - cpu
        with read_league(folder) as league:
            lengths = [(game["fingerprint"], game["move_count"]) for game in league.whole_games()]
    (first_wall, first_cpu, first_engines), (last_wall, last_cpu, last_engines) = stopwatch.marks
    meters = stopwatch.progress.inference_stats if stopwatch.progress else []
    play_cpu = max(last_cpu - first_cpu, _TICK)
    return Timed(
        standings,
        list(dict(lengths).values()),
        cpu,
        start_seconds=first_wall - started,
        play_seconds=last_wall - first_wall,
        outside_network=1 - sum(m.network_seconds for m in meters) / play_cpu,
        evaluations=sum(meter.evaluations for meter in meters),
        play_cpu_seconds=play_cpu,
        engine_cpu_seconds=max(last_engines - first_engines, _TICK),
        moves=sum(length for _, length in lengths),
    )


def warm_caches(settings: Settings) -> None:
    """Compile the kernels and time the inference methods, which happens once on a machine."""
    timed_league(replace(settings, games=2, visits=1))


def save_untrained_pool(folder: Path, checkpoints: int, size: int) -> None:
    """Of 2 blocks and 32 channels."""
    import torch

    from goleague.selfplay.networks.alphago_zero import AlphaGoZeroNet

    torch.manual_seed(0)
    for step in range(checkpoints):
        AlphaGoZeroNet(size, 2, 32).save(folder / f"{step}.safetensors", steps=step)


def cpu_seconds() -> float:
    """Of this process and of the children that it has waited for."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def alone(job: Callable[[Path], float], file: Path) -> tuple[float, float]:
    """What it returns, and the peak megabytes of a process that does nothing else."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(job, file).result(), process.submit(peak_megabytes).result()


def peak_megabytes(pid: int | None = None) -> float:
    """Of this process or another. Except on Linux, that of another is what it has now."""
    if (status := Path(f"/proc/{pid or 'self'}/status")).exists():  # rusage adds the parent's peak.
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
    own = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return (psutil.Process(pid).memory_info().rss if pid else own) / 1e6


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
