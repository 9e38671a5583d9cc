"""The same league with two workers and with one."""

from dataclasses import replace

from goleague.league.bench.harness import Case, Options, say, timed_league, warm_caches


def measure(options: Options) -> list[Case]:
    return [_case(options, size) for size in options.sizes or (9,)]


def _case(options: Options, size: int) -> Case:
    settings = options.duel(size, games=128 if size < 13 else 16)
    warm_caches(settings)
    moves, seconds, cpu = (dict.fromkeys((1, 2), 0.0) for _ in range(3))
    for workers in (1, 2, 2, 1):  # A machine that drifts then favours neither.
        say(f"{size}×{size}: {settings.games} games, --workers {workers}")
        timed = timed_league(replace(settings, workers=workers))
        moves[workers] += sum(timed.distinct_moves)
        seconds[workers] += timed.start_seconds + timed.play_seconds
        cpu[workers] += timed.cpu_seconds
    two, one = (moves[workers] / seconds[workers] for workers in (2, 1))
    details = {
        "cores_busy_with_two": cpu[2] / seconds[2],
        "cores_busy_with_one": cpu[1] / seconds[1],
    }
    return Case(f"{size}×{size}, two workers", "one worker", "moves a second", two, one, details)
