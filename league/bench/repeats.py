"""Simulated matches and leagues of two equal players, who always play an opening the same way."""

import random
from collections import deque
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from statistics import fmean
from typing import TypeAlias

from goleague.league.bench.harness import Case, Options, say
from goleague.league.bench.simulation import (
    CONCURRENCY,
    results_frame,
    simulated_league,
    simulated_pool,
    simulated_result,
)
from goleague.league.scheduling.dispatcher import ScheduledGame
from goleague.league.scheduling.league_dispatcher import SchedulerFactory
from goleague.league.scheduling.match import MatchScheduler, MatchScore
from goleague.league.scheduling.pairing_history import PairingHistory
from goleague.ratings import fit
from goleague.ratings.head_to_head import Gate, Sprt, spread_of
from goleague.selfplay.core.colours import Winner
from goleague.selfplay.core.machine import cores
from goleague.selfplay.search.capacity import Capacity

Outcomes: TypeAlias = Callable[[ScheduledGame], tuple[Winner, int]]
"""A function that gives a game's winner and its fingerprint."""

_REPETITIONS, _GAMES, _MOST_GAMES = 1000, 200, 100_000
# Few games are in play at once, as with external engines.
_CONCURRENCY = replace(CONCURRENCY, capacity=Capacity(games=4, batch=4, visits=1))


def measure(options: Options) -> list[Case]:
    seeds, cases = range(options.repetitions or _REPETITIONS), []
    errors = {
        "--sprt 0 35 accepts H1": passes_sprt,
        "a match's 95% interval misses": misses_in_match,
        "a league's 95% interval misses": misses_in_league,
    }
    with ProcessPoolExecutor(cores(), get_context("spawn")) as processes:
        for name, is_wrong in errors.items():
            say(f"{name}: {len(seeds):,} times")
            details = {"standard_error": (0.05 * 0.95 / len(seeds)) ** 0.5}
            share = fmean(processes.map(is_wrong, seeds, chunksize=10))
            cases.append(
                Case(name, "the stated risk", "share", share, 0.05, details, better="lower")
            )
    return cases


def passes_sprt(seed: int) -> bool:
    return simulated_match(by_opening(seed), seed, _MOST_GAMES, Sprt(0, 35)).verdict == "H1"


def misses_in_match(seed: int) -> bool:
    spread = spread_of(simulated_match(by_opening(seed), seed, _GAMES).weighted_pairs)
    return (spread.low or 0) > 0 or (spread.high or 0) < 0


def misses_in_league(seed: int) -> bool:
    ratings = fit(results_frame(_play(by_opening(seed), seed, _GAMES))).players
    return bool(((ratings["low"] > 0) | (ratings["high"] < 0)).any())


def by_opening(seed: int) -> Outcomes:
    """The opening and the colours decide a game, and each player wins half of all there are."""

    def outcome(game: ScheduledGame) -> tuple[Winner, int]:
        rng = random.Random(f"{seed} {game.pair} {game.request.opening}")
        return "B" if rng.random() < 0.5 else "W", rng.getrandbits(63)

    return outcome


def simulated_match(
    outcome: Outcomes, seed: int, games: int, test: Sprt | Gate | None = None
) -> MatchScore:
    score = MatchScore((0, 1), games, test)
    _play(outcome, seed, games, lambda players, history, _: MatchScheduler(players, history, score))
    return score


def _play(
    outcome: Outcomes, seed: int, games: int, new_scheduler: SchedulerFactory | None = None
) -> PairingHistory:
    league = replace(simulated_league(simulated_pool(2), games), seed=seed)
    history = PairingHistory(())
    dispatcher, in_play = (
        replace(league, new_scheduler=new_scheduler).dispatcher(history, _CONCURRENCY),
        deque[ScheduledGame](),
    )
    while True:
        in_play += dispatcher.assign()
        if not dispatcher.is_busy:
            return history
        winner, fingerprint = outcome(game := in_play.popleft())
        dispatcher.finish(simulated_result(game.request.id, winner, (1, 1), fingerprint))
