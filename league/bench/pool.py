"""The speed of play in pools of many checkpoints, with start-up included."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from goleague.league.bench.harness import VISITS, Case, Options, say, warm_caches
from goleague.league.bench.katago_match import katago_match
from goleague.league.bench.noisy_pools import SLIGHT_NOISE, noisy_katago_pool, noisy_series
from goleague.league.bench.timed_command import TimedCommand, timed_command
from goleague.league.players.cost_model import TARGET_SECONDS
from goleague.league.tournament.demo import SERIES
from goleague.selfplay.games.go.game import Go

_GAMES = {20: 400, 200: 800, 1000: 800}  # By the number of checkpoints.
_FLAGS = "--baseline=none", "--workers=2"
_KATAGO_CHECKPOINTS, _KATAGO_GAMES = 100, 200


def measure(options: Options) -> list[Case]:
    """Compare pools of the bundled shape with a pool of two, at 16 visits."""
    with tempfile.TemporaryDirectory() as folder:

        @cache
        def run(checkpoints: int, games: int) -> TimedCommand:
            say(f"{checkpoints:,} checkpoints, {games:,} games")
            noisy_series(pool := Path(folder, str(checkpoints)), checkpoints)
            flags = f"--games={games}", "--visits=16", *["--float32"] * options.float32
            return timed_command(pool, *_FLAGS, *flags)

        run(2, 2)  # This compiles the kernels, which happens once on a machine.
        cases = []
        for checkpoints, usual_games in _GAMES.items():
            games = options.games or usual_games
            two, many = run(2, games), run(checkpoints, games)
            name = f"{checkpoints:,} checkpoints, {games:,} games"
            details = {"our_cpu_seconds": many.cpu_seconds, "our_peak_mb": many.peak_megabytes}
            speeds = many.speed, two.speed
            cases.append(Case(name, "2 checkpoints", "moves per CPU second", *speeds, details))
    return cases


def measure_against_katago(options: Options) -> list[Case]:
    """Compare a pool of b6c96's shape with `katago match` among the same networks."""
    with tempfile.TemporaryDirectory() as folder:
        noise = np.linspace(2 * SLIGHT_NOISE, 0, _KATAGO_CHECKPOINTS)
        pool = noisy_katago_pool(options.network_pair()[0], Path(folder), noise)
        return [_against_katago(options, pool, size) for size in options.sizes or (9,)]


def _against_katago(options: Options, pool: list[Path], size: int) -> Case:
    games, settings = options.games or _KATAGO_GAMES, options.two_networks(size, games=2)
    name = f"{len(pool)} checkpoints, {size}×{size}, {games:,} games"
    say(f"{name}: katago match")
    theirs = katago_match(pool, Go.with_rules(size=size), games, VISITS)
    say(f"{name}: league")
    warm_caches(settings)
    flags = [f"--size={size}", f"--games={games}", f"--visits={VISITS}", "--no-resign"]
    flags += [f"--search={settings.search}", *["--float32"] * options.float32]
    ours = timed_command(pool[0].parent, *_FLAGS, *flags)
    details = {"our_cpu_seconds": ours.cpu_seconds, "their_cpu_seconds": theirs.cpu_seconds}
    speeds = ours.speed, sum(theirs.distinct_lengths) / theirs.cpu_seconds
    return Case(name, "katago match", "moves per CPU second", *speeds, details)


def measure_plan(options: Options) -> list[Case]:
    """Time a run of the bundled checkpoints in which the user chooses nothing."""
    timed_command(SERIES, "--every=16", "--visits=1", "--games=2")  # This compiles the kernels.
    run = timed_command(SERIES, *[f"--games={options.games}"] * bool(options.games))
    details = {"games": run.games, "moves_a_game": run.moves / run.games}
    name, unit = "the bundled checkpoints", "wall-clock seconds"
    return [Case(name, "the plan", unit, run.wall_seconds, TARGET_SECONDS, details, better="lower")]
