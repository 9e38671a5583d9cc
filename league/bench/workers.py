"""The same league with two workers and with one."""

from dataclasses import replace

from goleague.league.bench.harness import Case, Options, say, timed_league, warm_caches


def measure(options: Options) -> list[Case]:
    return [_case(options, size) for size in options.sizes or (9,)]


def _case(options: Options, size: int) -> Case:
    settings = options.duel(size, games=256 if size < 13 else 32)
    warm_caches(settings)
    speeds = {}
    for workers in (1, 2):
        say(f"{size}×{size}: {settings.games} games, --workers {workers}")
        timed = timed_league(replace(settings, workers=workers))
        speeds[workers] = sum(timed.distinct_moves) / (timed.start_seconds + timed.play_seconds)
    return Case(f"{size}×{size}, two workers", "one worker", "moves a second", speeds[2], speeds[1])
