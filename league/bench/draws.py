"""With draws, how soon `--precision` stops, and how often the intervals then cover the true Elo.

The true Elo is the logit of the expected score. A rate of draws is that between equal players.
"""

import math
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context

import numpy as np
import polars as pl

from goleague.league.bench.harness import Case, Options, say
from goleague.league.bench.schedule import accuracy
from goleague.league.bench.simulation import (
    Simulation,
    simulated_league,
    simulated_pool,
    training_curve,
)
from goleague.league.config import DEFAULT_PRECISION
from goleague.ratings.units import RISK
from goleague.selfplay.core.machine import cores

_CHECKPOINTS = 20
_CLOSE, _WIDE = 100, 1500  # The players span this many Elo.
_REPETITIONS = {_CLOSE: 120, _WIDE: 60}
_ADVANTAGE = -35  # White is ahead by this many Elo, as in chess.


def davidson(rate: float, expected_score: float) -> float:
    """Return the chance of a draw, if that is proportional to the root of P(win) P(loss).

    `rate` is the chance in an even game.
    """
    nu, variance = 2 * rate / (1 - rate), expected_score * (1 - expected_score)
    return 4 * nu * variance / (nu + math.sqrt(nu**2 + (16 - 4 * nu**2) * variance))


def bayeselo(rate: float, expected_score: float) -> float:
    """Return the chance of a draw, if that is proportional to P(win) P(loss)."""
    k, variance = 4 * rate / (1 - rate) ** 2, expected_score * (1 - expected_score)
    return 2 * k * variance / (1 + k / 2 + math.sqrt((1 + k / 2) ** 2 - k**2 * variance))


@dataclass(frozen=True)
class DrawScenario:
    """Checkpoints that span `rise` Elo, rated adaptively until they reach the default precision."""

    model: Callable[[float, float], float]
    weakest_rate: float
    strongest_rate: float
    """The chance of a draw in an even game goes linearly in Elo from one rate to the other."""
    rise: int
    checkpoints: int = _CHECKPOINTS

    def score(self, seed: int) -> dict[str, float]:
        rng = np.random.default_rng(seed)
        truth = training_curve(rng, self.checkpoints, self.rise)
        simulation = Simulation(truth, rng, advantage=_ADVANTAGE, draw_chance=self._draw_chance)
        pool = simulated_pool(self.checkpoints)
        results = simulation.play(simulated_league(pool, precision=DEFAULT_PRECISION))
        return accuracy(results, truth) | {"draws": float(results["draws"].sum())}

    def _draw_chance(self, expected_score: float, mean_elo: float) -> float:
        height = min(max(mean_elo / self.rise, 0), 1)
        rate = self.weakest_rate + height * (self.strongest_rate - self.weakest_rate)
        return self.model(rate, expected_score)


_SCENARIOS = {
    "close players, no draws": DrawScenario(davidson, 0, 0, _CLOSE),
    "close players, 30% draws (BayesElo)": DrawScenario(bayeselo, 0.3, 0.3, _CLOSE),
    "close players, 70% draws (BayesElo)": DrawScenario(bayeselo, 0.7, 0.7, _CLOSE),
    "close players, 70% draws (Davidson)": DrawScenario(davidson, 0.7, 0.7, _CLOSE),
    "a training run, no draws": DrawScenario(davidson, 0, 0, _WIDE),
    "a training run, 30% draws (Davidson)": DrawScenario(davidson, 0.3, 0.3, _WIDE),
    "a training run, 70% draws (BayesElo)": DrawScenario(bayeselo, 0.7, 0.7, _WIDE),
    "a training run, 70% draws (Davidson)": DrawScenario(davidson, 0.7, 0.7, _WIDE),
    "a training run, draws from 0% to 80% (Davidson)": DrawScenario(davidson, 0, 0.8, _WIDE),
}


def measure(options: Options) -> list[Case]:
    cases = []
    with ProcessPoolExecutor(cores(), get_context("spawn")) as processes:
        for name, scenario in _SCENARIOS.items():
            seeds = range(options.repetitions or _REPETITIONS[scenario.rise])
            say(f"{name}: {len(seeds):,} leagues")
            scores = pl.DataFrame(list(processes.map(scenario.score, seeds)))
            means = scores.mean().row(0, named=True)
            details = {
                "coverage": means["coverage"],
                "coverage_standard_error": scores["coverage"].to_numpy().std() / len(seeds) ** 0.5,
                "coverage_about_the_mean": means["coverage_about_the_mean"],
                "games": means["games"],
                "share_drawn": means["draws"] / means["games"],
                "error": means["variance"] ** 0.5,
                "bias": means["bias"],
            }
            unit, misses = "share of the intervals that miss", 1 - means["coverage"]
            cases.append(Case(name, "the stated risk", unit, misses, RISK, details, better="lower"))
    return cases
