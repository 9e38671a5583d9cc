"""How often `league compare`'s intervals cover the truth, and what its schedule saves.

Two methods are simulated. A run is its method's curve, scaled by the luck of its seed.
"""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from multiprocessing import get_context
from typing import Any

import numpy as np
import polars as pl

from goleague.league.bench.harness import Case, Options, say
from goleague.league.bench.simulation import Simulation, simulated_league, simulated_pool
from goleague.league.io.result_set import ResultSet
from goleague.league.scheduling.comparing import comparing_scheduler
from goleague.league.standings.comparison import compare_methods
from goleague.league.standings.method_runs import MethodRuns
from goleague.ratings.units import RISK, Floats
from goleague.selfplay.core.machine import cores
from goleague.selfplay.games.go.game import Go

_PROGRESS = np.array([0.35, 0.65, 0.87, 1])  # Each checkpoint has this share of the rise.
_RISE, _GAMES_A_RUN, _REPETITIONS = 800, 200, 500


@dataclass(frozen=True)
class SeedScenario:
    """Methods `a` and `b`, whose runs share their first checkpoint."""

    seeds: int
    spreads: tuple[float, float]
    """The standard deviation of each method's last rating over seeds, in Elo."""
    lead: float = 0
    """How far `a` truly ends above `b`."""
    is_aimed: bool = True
    """Whether the games are those of `league compare`, and not of `league run`."""

    def score(self, seed: int) -> dict[str, float]:
        rng = np.random.default_rng(seed)
        rises = np.array([_RISE + self.lead, _RISE])
        ends = rng.normal(np.repeat(rises, self.seeds), np.repeat(self.spreads, self.seeds))
        truth = np.append(0, np.outer(ends, _PROGRESS))
        methods = MethodRuns.of(self._entries(), None, None, None)
        players = pl.DataFrame({"name": methods.players, "role": "checkpoint"})
        results = self._play(truth, methods, rng)
        comparison = compare_methods(methods, ResultSet(results, [], [], 0, players=players))

        gap = comparison.differences.row(0, named=True)
        means = comparison.methods.sort("name")
        # A method's interval is about the mean of the checkpoints, wherever that was measured.
        measured_mean = comparison.runs.filter(pl.col("at") > 0)["elo"].sum() / len(truth)
        true_means = rises - truth.mean() + measured_mean
        return {
            "coverage": abs(gap["elo"] - self.lead * (1 if gap["a"] == "a" else -1))
            <= gap["elo"] - gap["low"],
            "coverage_of_methods": np.mean(
                (means["low"].to_numpy() <= true_means) & (true_means <= means["high"].to_numpy())
            ),
            "called_different": gap["different"],
            "error": gap["elo"] - gap["low"],
            "games_error": gap["games_error"],
        }

    def _entries(self) -> Iterator[dict[str, Any]]:
        runs = [f"{method}/{seed}" for method in "ab" for seed in range(self.seeds)]
        for number, run in enumerate(runs):
            for step in range(len(_PROGRESS) + 1):
                yield {
                    "name": str(step and number * len(_PROGRESS) + step),
                    "run": run,
                    "steps": step,
                }

    def _play(self, truth: Floats, methods: MethodRuns, rng: np.random.Generator) -> pl.DataFrame:
        league = simulated_league(simulated_pool(len(truth)), 2 * self.seeds * _GAMES_A_RUN)
        if self.is_aimed:
            aimed = comparing_scheduler(methods.means(), league.stop, Go(9, 7))
            league = replace(league, new_scheduler=aimed)
        results = Simulation(truth, rng).play(league)
        return results.with_columns(distinct="games", opening_kind=0)


_SCENARIOS = {
    "3 seeds of equal methods": SeedScenario(3, (60, 60)),
    "5 seeds of equal methods": SeedScenario(5, (60, 60)),
    "3 seeds, a lead of 150, unequal spreads": SeedScenario(3, (100, 30), 150),
    "5 seeds, a lead of 150, unequal spreads": SeedScenario(5, (100, 30), 150),
    "3 seeds that hardly differ": SeedScenario(3, (15, 15)),
    "3 seeds of equal methods, by run's schedule": SeedScenario(3, (60, 60), is_aimed=False),
}


def measure(options: Options) -> list[Case]:
    cases, seeds = [], range(options.repetitions or _REPETITIONS)
    with ProcessPoolExecutor(cores(), get_context("spawn")) as processes:
        for name, scenario in _SCENARIOS.items():
            say(f"{name}: {len(seeds):,} leagues")
            scores = pl.DataFrame(list(processes.map(scenario.score, seeds, chunksize=10)))
            means = scores.mean().row(0, named=True)
            unit, misses = "share of the intervals that miss", 1 - means["coverage"]
            cases.append(Case(name, "the stated risk", unit, misses, RISK, means, better="lower"))
    return cases
