"""What the benchmarks share: their options, their results, and timing a league."""

import math
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from multiprocessing import get_context
from pathlib import Path
from typing import Literal, NamedTuple, Self

import psutil

from goleague.league.config import Settings
from goleague.league.progress import Progress, ProgressListener
from goleague.league.standings.standings import Standings
from goleague.league.store.reader import read_league
from goleague.league.tournament.run import run_with_listener
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.programs import require_program
from goleague.selfplay.search.inference_stats import InferenceStats

_TICK = 0.01  # Seconds. The CPU clocks of other processes are no finer than this.
VISITS = 32
B6C96 = "g170-b6c96-s175395328-d26788732.bin.gz"
B10C128 = "g170e-b10c128-s1141046784-d204142634.bin.gz"


@dataclass(frozen=True)
class Options:
    """The flags of `league bench`. None or an empty list leaves the choice to the benchmark."""

    networks: list[Path]
    sizes: list[int]
    games: int | None
    float32: bool
    repetitions: int | None = None
    seconds: float | None = None
    collection: Path | None = None
    avx2: bool = False

    def network_pair(self) -> tuple[Path, Path]:
        """Return the two networks to play with, which may be the same. The default is b6c96."""
        networks = self.networks or [shipped_network(B6C96)]
        if len(networks) > 2 or not all(path.is_file() for path in networks):
            raise LeagueError("Give one or two KataGo network files that exist, with --network.")
        return networks[0].absolute(), networks[-1].absolute()

    def two_networks(self, size: int, games: int) -> Settings:
        """Return settings for the two networks on one core, at `katago match`'s temperatures."""
        first, second = self.network_pair()
        return Settings(
            # A slightly different option makes the same network count as a second player.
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
    """Find a network that comes with conda-forge's package of KataGo."""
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
    """Whether a higher or a lower ratio favours us."""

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


class Seconds(NamedTuple):
    """Wall-clock seconds, and the CPU seconds of a run's processes."""

    wall: float
    coordinator: float
    workers: float
    engines: float
    """An engine counts once its worker has waited for it to exit."""
    total: float
    """This includes every descendant process, such as Ray's own."""

    @classmethod
    def now(cls) -> Self:
        workers = engines = total = 0.0
        this = psutil.Process()
        for process in (this, *this.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                times = process.cpu_times()
                own, waited_for = sum(times[:2]), sum(times[2:4])
                total += own + waited_for
                if process.ppid() == this.pid:
                    workers, engines = workers + own, engines + waited_for
        return cls(time.monotonic(), time.process_time(), workers, engines, total)

    def since(self, start: "Seconds") -> "Seconds":
        """Subtract `start`. Each difference is at least one tick, so it is safe to divide by."""
        return Seconds(*(max(end - begin, _TICK) for begin, end in zip(start, self, strict=True)))


@dataclass(frozen=True, kw_only=True)
class TimedRun:
    """The results of one league, and what it cost."""

    standings: Standings
    moves: int
    distinct_lengths: list[int]
    """The number of moves in each game that repeats no other."""
    evaluations: int
    wall_seconds: float
    cpu_seconds: float
    """Both run from the start to the end, and the CPU seconds are those of all processes."""
    start_seconds: float
    """The wall-clock seconds before the first game."""
    play: Seconds
    """The time from the first game to the last."""
    network_seconds: float

    @property
    def play_cpu_seconds(self) -> float:
        """The CPU time of the coordinator and the workers during play, without engines."""
        return self.play.coordinator + self.play.workers


class _Stopwatch(ProgressListener):
    """Reads the clocks when play starts and when it ends."""

    def __init__(self) -> None:
        self.readings: list[Seconds] = []
        self.inference: list[InferenceStats] = []

    def warn(self, text: str) -> None:
        say(text)

    def playing(self, progress: Progress) -> None:
        if not self.readings:
            self.readings.append(Seconds.now())

    def finished(self, progress: Progress) -> None:
        self.inference = progress.inference_stats
        self.readings.append(Seconds.now())


def timed_league(settings: Settings) -> TimedRun:
    """Play a league in a temporary folder, and time it."""
    with tempfile.TemporaryDirectory() as folder:
        stopwatch, started, cpu = _Stopwatch(), time.monotonic(), cpu_seconds()
        standings = run_with_listener(replace(settings, out=folder), stopwatch)
        wall, cpu = time.monotonic() - started, cpu_seconds() - cpu
        with read_league(folder) as league:
            lengths = [(game["fingerprint"], game["move_count"]) for game in league.whole_games()]
    first, last = stopwatch.readings
    return TimedRun(
        standings=standings,
        moves=sum(length for _, length in lengths),
        distinct_lengths=list(dict(lengths).values()),
        evaluations=sum(stats.evaluations for stats in stopwatch.inference),
        wall_seconds=wall,
        cpu_seconds=cpu,
        start_seconds=first.wall - started,
        play=last.since(first),
        network_seconds=sum(stats.network_seconds for stats in stopwatch.inference),
    )


def warm_caches(settings: Settings) -> None:
    """Compile the kernels and time the inference methods, which happens once on a machine."""
    timed_league(replace(settings, games=2, visits=1))


def cpu_seconds() -> float:
    """Return the CPU time of this process and of the children that it has waited for."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def in_new_process(job: Callable[[Path], float], file: Path) -> tuple[float, float]:
    """Run `job(file)` in a new process. Return its result and that process's peak megabytes."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(job, file).result(), process.submit(peak_megabytes).result()


def peak_megabytes(pid: int | None = None) -> float:
    """Return a process's peak memory. Outside Linux, another process gives its current memory."""
    if (status := Path(f"/proc/{pid or 'self'}/status")).exists():  # rusage includes the parent's.
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
    own = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return (psutil.Process(pid).memory_info().rss if pid else own) / 1e6


def say(text: str) -> None:
    """Report progress on stderr, which leaves stdout to the results."""
    print(text, file=sys.stderr, flush=True)
