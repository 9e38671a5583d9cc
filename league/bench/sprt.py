"""How often the SPRT errs, in simulated matches whose true gap is at one of its bounds."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context

import numpy as np
from scipy import optimize, special

from goleague.league.bench.harness import Case, Options, say
from goleague.league.scheduling.match import MatchScore
from goleague.league.store.repeats import SCORES, CountedGame
from goleague.ratings.head_to_head import Sprt
from goleague.ratings.units import ELO, Floats
from goleague.selfplay.core.machine import cores

_MATCHES, _MOST_GAMES = 2000, 100_000
_WINNERS = {score: winner for winner, score in SCORES.items()}
_OPENINGS = np.linspace(-1, 1, 21)


@dataclass(frozen=True)
class SprtScenario:
    """Simulated matches under one test."""

    test: Sprt
    lopsided: float = 0
    """The most Elo that an opening gives one colour."""
    draws: float = 0
    """The share of the games that are drawn."""

    def play(self, elo: float, seeds: range) -> list[tuple[str | None, int]]:
        """Return each match's verdict and length, where the mean score is that of `elo`."""
        target = special.expit(elo / ELO)
        gap = optimize.brentq(lambda gap: self._scores(gap).mean() - target, -3000, 3000)
        return [self._match(self._scores(gap), np.random.default_rng(seed)) for seed in seeds]

    def _scores(self, gap: float) -> Floats:
        """Return the expected score in each opening, with Black and with White."""
        chances = special.expit((gap + np.outer(_OPENINGS * self.lopsided, [1, -1])) / ELO)
        scores: Floats = self.draws / 2 + (1 - self.draws) * chances
        return scores

    def _match(self, scores: Floats, rng: np.random.Generator) -> tuple[str | None, int]:
        match = MatchScore((0, 1), _MOST_GAMES, self.test)
        while not match.is_over:
            wins, uniform = scores[rng.integers(len(scores))] - self.draws / 2, rng.random(2)
            first, second = np.where(uniform < wins, 1, (uniform < wins + self.draws) / 2)
            round_ = len(match.scores) // 2
            match.record(CountedGame(0, 1, round_, _WINNERS[first], fingerprint=round_))
            match.record(CountedGame(1, 0, round_, _WINNERS[1 - second], fingerprint=round_))
        return match.verdict, len(match.scores)


_SCENARIOS = {
    "0 against 35 Elo": SprtScenario(Sprt(0, 35)),
    "0 against 35 Elo, lopsided openings and draws": SprtScenario(
        Sprt(0, 35), lopsided=400, draws=0.1
    ),
    "0 against 150 Elo": SprtScenario(Sprt(0, 150)),
}


def measure(options: Options) -> list[Case]:
    matches, shares, cases = options.repetitions or _MATCHES, cores(), []
    with ProcessPoolExecutor(shares, get_context("spawn")) as processes:
        for name, scenario in _SCENARIOS.items():
            test = scenario.test
            for elo, wrong, risk in ((test.elo0, "H1", test.alpha), (test.elo1, "H0", test.beta)):
                say(f"{name}: {matches:,} matches at {elo:g}")
                seeds = [range(share, matches, shares) for share in range(shares)]
                parts = processes.map(scenario.play, [elo] * shares, seeds)
                verdicts, lengths = zip(*(match for part in parts for match in part), strict=True)
                details = {
                    "standard_error": (risk * (1 - risk) / matches) ** 0.5,
                    "mean_games": sum(lengths) / matches,
                }
                rate = verdicts.count(wrong) / matches
                labels = f"{name}, truly {elo:g}", "the stated risk", "wrong verdicts"
                cases.append(Case(*labels, rate, risk, details, better="lower"))
    return cases
