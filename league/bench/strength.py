"""Play our search against KataGo with the same network, at equal visits and at equal CPU time."""

import math
from contextlib import closing
from pathlib import Path

from goleague.league.bench.harness import VISITS, Case, Options, cpu_seconds, say, timed_league
from goleague.league.config import Settings
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.protocol import presets
from goleague.selfplay.games.go.protocol.gtp_client import GtpClient
from goleague.selfplay.networks.checkpoint_files import digest
from goleague.selfplay.players.specs import Weights
from goleague.selfplay.search.params import SearchParams

_GAMES = 400
_ENGINES_AT_ONCE = 32  # This many games fill our network's batches.
_STARTS = 3


def measure(options: Options) -> list[Case]:
    cases = []
    for size in options.sizes or (9,):
        start_up = _start_up_seconds(options.network_pair()[0], size)
        cases.append(equal_visits := _case(options, size, "visits", VISITS, start_up))
        visits = max(1, int(VISITS / equal_visits.details["our_cpu_time_over_theirs"]))
        cases.append(_case(options, size, "CPU time", visits, start_up))
    return cases


def _case(options: Options, size: int, equal: str, visits: int, start_up: float) -> Case:
    network, games = options.network_pair()[0], options.games or _GAMES
    say(f"{size}×{size}: {games} games at {visits} visits against KataGo at {VISITS}")
    settings = Settings(
        baseline=[str(network), f"katago@model={network},visits={VISITS}"],
        size=size,
        visits=visits,
        games=games,
        schedule="round-robin",
        workers=1,
        engine_games=_ENGINES_AT_ONCE,
        device="cpu",
        float32=options.float32,
    )
    timed = timed_league(settings)
    table = timed.standings.players
    score = table.filter(~table["name"].str.starts_with("katago@"))["score"].item()
    # In a very short match, the noise in `start_up` can exceed the time spent searching.
    searching = max(timed.play.engines - games * start_up, 0.1 * timed.play.engines)
    details = {
        "games": games,
        "distinct_games": len(timed.distinct_lengths),
        "standard_error": math.sqrt(score * (1 - score) / games),
        "our_visits": visits,
        "their_cpu_seconds_a_move": 2 * searching / timed.moves,
        "our_cpu_time_over_theirs": timed.play_cpu_seconds / searching,
    }
    name = f"{size}×{size}, equal {equal}"
    return Case(name, "an even score against KataGo", "score", score, 0.5, details)


def _start_up_seconds(network: Path, size: int) -> float:
    """Time the start of KataGo. Each game starts a new one, and that time is not counted."""
    game = Go.with_rules(size=size)
    player = presets.katago(
        game, 60, Weights(network, digest(network)), SearchParams(1), resign=True
    )
    start = cpu_seconds()
    for _ in range(_STARTS):
        with closing(GtpClient(player, game)) as engine:
            engine.choose([])
    return (cpu_seconds() - start) / _STARTS
