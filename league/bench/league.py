"""The CPU time to rate one pool to one precision, beside a round robin by `katago match`.

Our run is measured whole, and its precision is the one to reach. Of the round robin, the cost of a
game is measured on a sample, and the number of games is derived from our ratings.
"""

import re
import tempfile
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np
import polars as pl
from scipy import special

from goleague.league.bench.harness import VISITS, Case, Options, say, timed_league, warm_caches
from goleague.league.bench.katago_match import katago_match
from goleague.ratings import fit
from goleague.ratings.units import ELO, Floats
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.ruleset import default_komi
from goleague.selfplay.networks.formats import unzipped

_CHECKPOINTS, _GAMES, _SAMPLE = 12, 400, 66
_EASING = 0.7  # Noise hurts more and more, so it comes in smaller and smaller steps.
_MANY = 10_000  # Games of each pairing, at which the prior no longer counts.
_CONVOLUTION = re.compile(rb"\n3\n3\n(\d+)\n(\d+)\n1\n1\n@BIN@")


def measure(options: Options) -> list[Case]:
    with tempfile.TemporaryDirectory() as folder:
        pool = blurred_pool(options.network_pair()[0], Path(folder), _CHECKPOINTS)
        return [_case(options, pool, size) for size in options.sizes or (9,)]


def _case(options: Options, pool: list[Path], size: int) -> Case:
    duel = options.duel(size, games=2)
    warm_caches(duel)
    say(f"{size}×{size}: league, {len(pool)} checkpoints, {options.games or _GAMES} games")
    settings = replace(duel, pool=pool[0].parent, baseline=["none"], schedule="adaptive")
    ours = timed_league(replace(settings, games=options.games or _GAMES))
    table = ours.standings.players.drop_nulls("se_mean")
    error = float(np.sqrt(np.mean(table["se_mean"].to_numpy() ** 2)))
    their_games = round_robin_games(table["elo"].to_numpy(), error)

    sample, rules = min(_SAMPLE, options.games or _SAMPLE), Go(size, default_komi(size))
    say(f"{size}×{size}: katago match, {sample} games of the round robin")
    _, start_up = katago_match(pool, rules, games=1, visits=1)
    lengths, seconds = katago_match(pool, rules, sample, VISITS)
    a_game = (seconds - start_up) / sample
    details = {
        "elo_range": float(np.ptp(table["elo"].to_numpy())),
        "measured_error": error,
        "measured_our_games": ours.standings.games,
        "measured_our_moves_a_game": ours.moves / ours.standings.games,
        "measured_our_seconds_a_game": ours.cpu_seconds / ours.standings.games,
        "measured_their_moves_a_game": float(np.mean(lengths)),
        "measured_their_seconds_a_game": a_game,
        "derived_their_games": their_games,
    }
    name, unit = f"{len(pool)} checkpoints, {size}×{size}", "CPU seconds, theirs and ours"
    theirs = start_up + their_games * a_game
    return Case(name, "katago match's round robin", unit, theirs, ours.cpu_seconds, details)


def round_robin_games(elo: Floats, error: float) -> float:
    """How many it takes for that root mean square error about the mean, if `elo` is the truth."""
    black, white = np.array(list(permutations(range(len(elo)), 2))).T
    score = special.expit((elo[black] - elo[white]) / ELO)
    table = fit(pl.DataFrame({"black": black, "white": white, "score": score, "games": _MANY}))
    variance = np.mean(table.players["se_mean"].to_numpy() ** 2)
    return float(_MANY * len(black) * variance / error**2)


def blurred_pool(network: Path, folder: Path, count: int) -> list[Path]:
    """A stand-in for a training run that both programs can load: less and less noise on weights."""
    content = unzipped(network)
    if not (layers := list(_CONVOLUTION.finditer(content))):
        raise LeagueError(f"{network}: give a KataGo network in the binary format, with --network.")
    paths = [folder / f"step-{step}.bin" for step in range(count)]
    for path, share in zip(paths, np.linspace(1, 0, count) ** _EASING, strict=True):
        blurred, rng = bytearray(content), np.random.default_rng(0)
        for layer in layers:
            weights = np.frombuffer(blurred, "<f4", 9 * int(layer[1]) * int(layer[2]), layer.end())
            weights += share * weights.std() * rng.standard_normal(len(weights))
        path.write_bytes(blurred)
    return paths
