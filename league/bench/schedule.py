"""The adaptive schedule beside a round robin, on simulated training runs whose Elo is known."""

from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache
from multiprocessing import get_context

import numpy as np
import polars as pl
from scipy import special

from goleague.league.bench.harness import Case, Options, say
from goleague.league.bench.simulation import (
    Simulation,
    simulated_league,
    simulated_pool,
    training_curve,
)
from goleague.league.config import DEFAULT_PRECISION
from goleague.ratings import fit, schedules
from goleague.ratings.units import ELO, Z95, Floats, Indices
from goleague.selfplay.core.machine import cores

_CHECKPOINTS, _GAMES, _REPETITIONS = 40, 4000, 100
_RISE, _CLOSE_RISE = 3000, 300
_MULTIPLES = (0.5, 1, 2, 4, 8)  # The round robin plays these multiples of our games.


@dataclass(frozen=True)
class ScheduleTrial:
    """One kind of simulated league. Its schedule is adaptive, unless it is a round robin."""

    games: int | None = None
    precision: float | None = None
    rise: float = _RISE
    is_round_robin: bool = False

    def score(self, seed: int) -> dict[str, float]:
        rng = np.random.default_rng(seed)
        truth = training_curve(rng, _CHECKPOINTS, self.rise)
        if self.is_round_robin:
            return accuracy(_round_robin(truth, self.games or 0, rng), truth)
        league = simulated_league(simulated_pool(_CHECKPOINTS), self.games, self.precision)
        return accuracy(Simulation(truth, rng).play(league), truth)


def accuracy(results: pl.DataFrame, truth: Floats) -> dict[str, float]:
    """Compare the default fit with the true ratings. `coverage` is of the printed intervals."""
    table = fit(results, players=[str(player) for player in range(len(truth))]).players
    errors, gaps = table["elo"].to_numpy() - truth, pl.Series(truth - truth[0])
    is_covered = (table["low"] <= gaps).fill_null(True) & (gaps <= table["high"]).fill_null(True)
    misses = np.abs(errors - errors.mean()) / table["se_mean"].to_numpy()
    return {
        "games": float(results["games"].sum()),
        "variance": errors.var(),
        "coverage": is_covered[1:].to_numpy().mean(),
        "coverage_about_the_mean": (misses <= Z95).mean(),
        "bias": errors[-1] - errors[0],
    }


def measure(options: Options) -> list[Case]:
    games, seeds = options.games or _GAMES, range(options.repetitions or _REPETITIONS)
    with ProcessPoolExecutor(cores(), get_context("spawn")) as processes:

        def average(trial: ScheduleTrial) -> dict[str, float]:
            say(f"{len(seeds)} leagues of {trial}")
            scores = pl.DataFrame(list(processes.map(trial.score, seeds)))
            means = scores.mean().row(0, named=True)
            noise = scores["coverage"].to_numpy().std() / np.sqrt(len(seeds))
            return means | {"error": means["variance"] ** 0.5, "coverage_standard_error": noise}

        ours, stopped = (
            average(ScheduleTrial(games)),
            average(ScheduleTrial(precision=DEFAULT_PRECISION)),
        )
        theirs = [
            average(ScheduleTrial(int(k * games), is_round_robin=True))["error"] for k in _MULTIPLES
        ]
        close = [
            average(ScheduleTrial(games // 4, None, _CLOSE_RISE, r))["error"] for r in (False, True)
        ]

    multiple = np.exp(np.interp(-np.log(ours["error"]), -np.log(theirs), np.log(_MULTIPLES)))
    shown = ("error", "bias", "coverage", "coverage_standard_error", "coverage_about_the_mean")
    details = {
        "repetitions": len(seeds),
        **{key: ours[key] for key in shown},
        "round_robin_error": theirs[_MULTIPLES.index(1)],
        **{f"by_precision_{key}": stopped[key] for key in ("games", *shown)},
        "close_field_error": close[0],
        "close_field_round_robin_error": close[1],
    }
    unit = "round-robin games for the same error, and ours"
    name = f"{_CHECKPOINTS} checkpoints over {_RISE:,} Elo"
    return [Case(name, "a round robin", unit, multiple * games, games, details)]


def _round_robin(truth: Floats, games: int, rng: np.random.Generator) -> pl.DataFrame:
    """Sample all its results at once, which is possible because they do not affect its games."""
    black, white, counts = _round_robin_games(games)
    wins = rng.binomial(counts, special.expit((truth[black] - truth[white]) / ELO))
    return pl.DataFrame({"black": black, "white": white, "score": wins / counts, "games": counts})


@cache
def _round_robin_games(games: int) -> Indices:
    counts = Counter(
        schedules.next_games(schedules.round_robin([], [range(_CHECKPOINTS)]), {}, games)
    )
    return np.array([(*pair, count) for pair, count in counts.items()]).T
