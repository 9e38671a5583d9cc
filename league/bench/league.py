"""Compare the CPU time to rate a pool with that of an equally precise round robin by KataGo.

Our whole run is measured, and sets the precision to reach. For the round robin, the cost of a game
is measured on a sample, and the number of games that it needs is derived from our ratings.
"""

import tempfile
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np
import polars as pl
from scipy import special

from goleague.league.bench.harness import VISITS, Case, Options, say, timed_league, warm_caches
from goleague.league.bench.katago_match import katago_match
from goleague.league.bench.noisy_pools import noisy_katago_pool
from goleague.ratings import fit
from goleague.ratings.units import ELO, Floats
from goleague.selfplay.games.go.game import Go

_CHECKPOINTS, _GAMES, _SAMPLE = 12, 400, 66
_NOISE_EXPONENT = 0.7  # Each added step of noise costs more Elo, so the steps shrink as it grows.
_MANY = 10_000  # With this many games per pairing, the prior has no effect.


def measure(options: Options) -> list[Case]:
    with tempfile.TemporaryDirectory() as folder:
        noise = np.linspace(1, 0, _CHECKPOINTS) ** _NOISE_EXPONENT
        pool = noisy_katago_pool(options.network_pair()[0], Path(folder), noise)
        return [_case(options, pool, size) for size in options.sizes or (9,)]


def _case(options: Options, pool: list[Path], size: int) -> Case:
    settings = options.two_networks(size, games=2)
    warm_caches(settings)
    say(f"{size}×{size}: league, {len(pool)} checkpoints, {options.games or _GAMES} games")
    settings = replace(settings, pool=pool[0].parent, baseline=["none"], schedule="adaptive")
    ours = timed_league(replace(settings, games=options.games or _GAMES))
    table = ours.standings.players.drop_nulls("se_mean")
    error = float(np.sqrt(np.mean(table["se_mean"].to_numpy() ** 2)))
    their_games = round_robin_games(table["elo"].to_numpy(), error)

    sample, game = min(_SAMPLE, options.games or _SAMPLE), Go.with_rules(size=size)
    say(f"{size}×{size}: katago match, {sample} games of the round robin")
    start_up = katago_match(pool, game, games=1, visits=1).cpu_seconds
    played = katago_match(pool, game, sample, VISITS)
    per_game = (played.cpu_seconds - start_up) / sample
    details = {
        "elo_range": float(np.ptp(table["elo"].to_numpy())),
        "measured_error": error,
        "measured_our_games": ours.standings.games,
        "measured_our_moves_a_game": ours.moves / ours.standings.games,
        "measured_our_seconds_a_game": ours.cpu_seconds / ours.standings.games,
        "measured_their_moves_a_game": float(np.mean(played.distinct_lengths)),
        "measured_their_seconds_a_game": per_game,
        "derived_their_games": their_games,
    }
    name, unit = f"{len(pool)} checkpoints, {size}×{size}", "CPU seconds, theirs and ours"
    theirs = start_up + their_games * per_game
    return Case(name, "katago match's round robin", unit, theirs, ours.cpu_seconds, details)


def round_robin_games(elo: Floats, error: float) -> float:
    """Return the games that give this RMS error about the mean, if `elo` are the true ratings."""
    black, white = np.array(list(permutations(range(len(elo)), 2))).T
    score = special.expit((elo[black] - elo[white]) / ELO)
    table = fit(pl.DataFrame({"black": black, "white": white, "score": score, "games": _MANY}))
    variance = np.mean(table.players["se_mean"].to_numpy() ** 2)
    return float(_MANY * len(black) * variance / error**2)
