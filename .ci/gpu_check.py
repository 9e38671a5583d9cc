"""Check league on a machine with a CUDA GPU. `make gpu-check` runs this.

It needs no network and installs nothing: this Python must have the dependencies, numba-cuda,
pytest and pytest-xdist, and for one part JAX, mctx and pgx. Arguments name the parts to run, and
the default is all of them.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LOGS = ROOT / "build" / "gpu-check"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
B6C96 = "g170-b6c96-s175395328-d26788732.bin.gz"
# The limits on a command, in seconds. Those of the untimed parts include compiling the kernels.
UNTIMED_LIMIT, BENCH_LIMIT, MATCH_LIMIT = 220, 100, 45
DEADLINE = time.monotonic() + 570  # With the time to end a command, that is under ten minutes.
BENCH = """
import sys, torch
from goleague.league.bench import gpu, harness
options = harness.Options([], [9], None, False, seconds=6)
for case in getattr(gpu, sys.argv[1])(options, torch.device("cuda")):
    figures = f"{case.ours:,.5g} against {case.theirs:,.5g} {case.unit}"
    print(f"Result: {case.name}: {case.ratio:.2f}× {case.peer}, {figures}", flush=True)
    print(case.details, flush=True)
"""


class CheckFailed(Exception):
    """A command failed, or its output was not what the part expects."""


class Commands:
    """Runs the commands of one part, and writes them and their output to its log."""

    def __init__(self, log: Path) -> None:
        self._log = log

    def run(self, *command: object, limit: int, status: int = 0) -> str:
        """Return the command's output, once it has exited with `status` within `limit` seconds."""
        limit = min(limit, int(DEADLINE - time.monotonic()))
        require(limit > 0, "No time was left for it. Name it in PARTS to run it alone.")
        words = ["timeout", "--signal=INT", "--kill-after=5", *map(str, (limit, *command))]
        with self._log.open("ab") as log:
            log.write(f"$ {shlex.join(map(str, command))}\n".encode())
            log.flush()
            start = log.tell()
            found = subprocess.call(words, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        require(found != 124, f"A command took more than {limit} s.")
        require(found == status, f"A command exited with status {found}, not {status}.")
        return self._log.read_bytes()[start:].decode(errors="replace")

    def report(self, text: str) -> None:
        """Add a result to the log, from which the summary repeats it."""
        with self._log.open("a") as log:
            log.write(f"Result: {text}\n")

    def league(self, *arguments: object, limit: int = UNTIMED_LIMIT, status: int = 0) -> str:
        output = self.run("league", *arguments, limit=limit, status=status)
        for words in ("Search on the GPU is off", "Trees stay on the CPU"):
            require(words not in output, "The search fell back to the CPU.")
        return output

    def match(self, *flags: str, limit: int = UNTIMED_LIMIT, status: int = 0) -> str:
        """Play b6c96 against itself on 9×9."""
        players = b6c96(), f"{b6c96()}@cpuct=1.0001"
        flags = "--device=cuda", "--size=9", "--seed=1", *flags
        return self.league("match", *players, *flags, limit=limit, status=status)

    def bench(self, part: str) -> None:
        """Run one part of `league bench gpu` on 9×9, so that it has a time limit of its own."""
        require_speedups(self.run(sys.executable, "-c", BENCH, part, limit=BENCH_LIMIT))


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise CheckFailed(complaint)


def require_speedups(output: str) -> None:
    require("goes on without" not in output, "Stacked weights or CUDA graphs were given up.")


def b6c96() -> Path:
    for path in (ROOT / ".engines" / "katago").rglob(B6C96):
        return path
    raise CheckFailed(f"{B6C96} is not in .engines/katago. `make engines` puts it there.")


def tests(commands: Commands) -> None:
    """Only the files that have the marker are collected, since others need further packages."""
    files = sorted((ROOT / "tests").rglob("test_*.py"))
    marked = [file for file in files if "pytest.mark.gpu" in file.read_text()]
    commands.run(
        sys.executable, "-c", "import numba_cuda, torch; torch.ones(1).cuda()", limit=MATCH_LIMIT
    )
    options = "-m", "gpu", "--numprocesses=4", "--dist=worksteal", "--durations=5", "--tb=short"
    commands.run(sys.executable, "-m", "pytest", *options, *marked, limit=UNTIMED_LIMIT)


def series(commands: Commands) -> None:
    """Rate the bundled checkpoints with three workers."""
    folder = next(ROOT.glob("league/**/step-*.safetensors")).parent
    flags = "--device=cuda", "--workers=3", "--visits=4", "--games=240", "--baseline=random"
    require_speedups(commands.league("run", f"--pool={folder}", "--out=series", *flags))


def memory(commands: Commands) -> None:
    """A match finishes in little memory, and says what is wrong if one tree is too large."""
    commands.match("--workers=1", "--visits=2", "--games=1000", "--gpu-memory=0.1")
    output = commands.match("--workers=1", "--visits=100000", "--gpu-memory=0.1", status=1)
    require("--gpu-memory" in output, "The error does not name --gpu-memory as a way out.")


def trees(commands: Commands) -> None:
    """Time trees on the GPU and on the CPU, and find the network's share of the time."""
    commands.bench("trees")


def pool(commands: Commands) -> None:
    commands.bench("pool")


def mctx(commands: Commands) -> None:
    commands.bench("mctx")


def train(commands: Commands) -> None:
    """Train for a minute. A run stops only between generations, so these are short."""
    flags = "--device=cuda", "--generation=256", f"--hours={1 / 60}", "--json"
    output = commands.league("train", "--out=training", *flags, limit=BENCH_LIMIT)
    totals = json.JSONDecoder().raw_decode(output, f"\n{output}".index("\n{"))[0]
    games, seconds = totals["games"], 3600 * totals["hours"]
    commands.report(f"{games:,} games and {totals['steps']:,} steps in {seconds:.0f} s")
    require_speedups(output)


def auto(commands: Commands) -> None:
    """Play with the defaults, which measure where the trees are faster."""
    del os.environ["LEAGUE_GPU_TREES"]
    try:
        commands.match("--visits=8", "--games=1000", limit=MATCH_LIMIT)
    finally:
        os.environ["LEAGUE_GPU_TREES"] = "1"
    require(files := list(Path("cache/trees").iterdir()), "No measurement was remembered.")
    for file in files:
        commands.report(f"the same moves took these seconds: {file.read_text()}")


def float16(commands: Commands) -> None:
    """No flag asks for float16, so the cached timings are edited to make it the fastest."""
    timings = Path(os.environ["LEAGUE_CACHE"], "timings")
    commands.match("--workers=1", "--visits=1", "--games=2", limit=MATCH_LIMIT)
    for file in timings.iterdir():
        seconds = json.loads(file.read_text())
        file.write_text(json.dumps(seconds | {"float16": min(seconds.values()) / 2}))
    output = commands.match("--visits=8", "--games=500", limit=MATCH_LIMIT)
    require(" float16" in output, "The match was not played in float16.")
    require_speedups(output)


UNTIMED, TIMED = (tests, series, memory), (trees, pool, mctx, train, auto, float16)


def expose_checkout(folder: Path) -> None:
    """Give child processes what an install would: the packages, their version and `league`."""
    for package, source in PROJECT["tool"]["setuptools"]["package-dir"].items():
        link = folder.joinpath(*package.split("."))
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(ROOT / source)
    name, version = PROJECT["project"]["name"], PROJECT["project"]["version"]
    (metadata := folder / f"{name}-{version}.dist-info").mkdir()
    (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    module, function = PROJECT["project"]["scripts"]["league"].split(":")
    command = folder / "league"
    command.write_text(f"#!{sys.executable}\nfrom {module} import {function}\n{function}()\n")
    command.chmod(0o755)
    for variable in ("PATH", "PYTHONPATH"):
        folders = str(folder), os.environ.get(variable)
        os.environ[variable] = os.pathsep.join(filter(None, folders))


def check(part: Callable[[Commands], None]) -> tuple[bool, str]:
    """Run a part and print its log. Return whether it passed, and its lines of the summary."""
    log, started, failure = LOGS / f"{part.__name__}.log", time.monotonic(), None
    log.write_text("")
    try:
        part(Commands(log))
    except Exception as error:  # Whatever it is, the other parts must still run.
        failure = f"{type(error).__name__}: {error}"
    verdict = f"FAILED  {failure}" if failure else "passed"
    line = f"{part.__name__:<8}{time.monotonic() - started:4.0f} s  {verdict}"
    print(f"\n== {line}\n{(text := log.read_text(errors='replace'))}", flush=True)
    return not failure, "\n    ".join([line, *re.findall(r"(?m)^Result: (.*)", text)])


def main() -> None:
    names = [part.__name__ for part in (*UNTIMED, *TIMED)]
    wanted = sys.argv[1:] or names
    if not set(wanted) <= set(names):
        sys.exit(f"Name any of these parts: {', '.join(names)}.")
    LOGS.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(len(UNTIMED)) as threads:
        os.chdir(scratch)
        expose_checkout(Path(scratch, "site"))
        os.environ["LEAGUE_CACHE"] = f"{scratch}/cache"
        os.environ.pop("LEAGUE_CPU_TREES", None)
        os.environ["LEAGUE_GPU_TREES"] = "1"
        os.environ["COLUMNS"] = "1000"  # A warning that was wrapped would not be found.
        # One of these must run, since the timed parts have no time to compile the kernels.
        untimed = [part for part in UNTIMED if part.__name__ in wanted] or [series]
        results = list(threads.map(check, untimed))
        # These were taken on a busy GPU, and would choose the arithmetic of the timed parts.
        shutil.rmtree("cache/timings", ignore_errors=True)
        results += [check(part) for part in TIMED if part.__name__ in wanted]
    print(*(line for _, line in results), f"The logs are in {LOGS}.", sep="\n")
    sys.exit(not all(passed for passed, _ in results))


if __name__ == "__main__":
    main()
