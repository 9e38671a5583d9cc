"""The default fit of a million games, with intervals, beside choix's ratings alone."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from scipy import special

from goleague.league.bench.harness import Case, Options, in_new_process, say
from goleague.league.standings.standings import rate
from goleague.ratings import fit
from goleague.ratings.threads import one_thread
from goleague.ratings.units import ELO, Floats, Indices
from goleague.selfplay.core.errors import LeagueError

_GAMES, _FEWEST_GAMES = 1_000_000, 5000
_OFFSETS = (1, 2, 4, 8, 16)


def measure(options: Options) -> list[Case]:
    games, rng = max(options.games or _GAMES, _FEWEST_GAMES), np.random.default_rng(0)
    mixed, chained = games // 1000, games // 100
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "mixed.parquet"), Path(folder, "chain.parquet")
        anyone, gaps = rng.integers(mixed, size=games), rng.choice(_OFFSETS, games)
        another = (anyone + rng.integers(1, mixed, games)) % mixed
        _save(files[0], rng.normal(0, 200, mixed), np.array([anyone, another]), rng)
        earlier = rng.integers(chained - gaps)
        _save(files[1], np.linspace(0, 3000, chained), np.array([earlier, earlier + gaps]), rng)
        theirs, _ = _alone(_choix, files[0])
        details = {}
        for file in files:
            for job, name in ((_fit, "fit"), (_rate, "rate_from_csv")):
                seconds, megabytes = _alone(job, file)
                details[f"{file.stem}_{name}_seconds"] = seconds
                details[f"{file.stem}_{name}_peak_MB"] = megabytes
    name = f"{games:,} games of {mixed:,} mixed players, and of a chain of {chained:,}"
    ours = details.pop("mixed_fit_seconds")
    peer = "the time of choix, which gives no intervals"
    return [
        Case(name, peer, "CPU seconds for the mixed players", ours, theirs, details, better="lower")
    ]


def _save(path: Path, elo: Floats, pairs: Indices, rng: np.random.Generator) -> None:
    black, white = rng.permuted(pairs, axis=0)
    won = rng.random(len(black)) < special.expit((elo[black] - elo[white]) / ELO)
    table = pl.DataFrame({"black": black, "white": white, "score": won.astype(float)})
    table.write_parquet(path)
    table.select(
        *(pl.format("step{}", side).alias(side) for side in ("black", "white")),
        result=np.where(won, "B", "W"),
    ).write_csv(path.with_suffix(".csv"))


def _alone(job: Callable[[Path], float], file: Path) -> tuple[float, float]:
    say(f"{file.stem}: {job.__name__.strip('_')}")
    return in_new_process(job, file)


def _fit(file: Path) -> float:
    results = pl.read_parquet(file).cast({"black": pl.String, "white": pl.String})
    return _timed(lambda: fit(results))


def _rate(file: Path) -> float:
    return _timed(lambda: rate(file.with_suffix(".csv")))


def _choix(file: Path) -> float:
    """Time choix's fastest method, starting from integer arrays."""
    try:
        import choix
    except ImportError as error:
        raise LeagueError("choix is missing. In a clone: pip install '.[bench]'") from error
    black, white, score = (column.to_numpy() for column in pl.read_parquet(file))

    def job() -> None:
        players = black.max() + 1
        cells = np.where(score > 0, black * players + white, white * players + black)
        wins = np.bincount(cells, minlength=players**2).reshape(players, players)
        choix.ilsr_pairwise_dense(wins.astype(float))

    return _timed(one_thread(job))


def _timed(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start
