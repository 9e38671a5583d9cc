"""Our search against real KataGo over GTP, with the same network and the same visits."""

import math

from goleague.league.bench.harness import VISITS, Case, Options, say, timed_league
from goleague.league.settings import Settings

_GAMES = 200


def measure(options: Options) -> list[Case]:
    return [_case(options, size) for size in options.sizes or (9,)]


def _case(options: Options, size: int) -> Case:
    network, games = options.network_pair()[0], options.games or _GAMES
    say(f"{size}×{size}: {games} games against KataGo")
    players = [str(network), f"katago@model={network},visits={VISITS}"]
    timed = timed_league(
        Settings(baseline=players, size=size, visits=VISITS, games=games, float32=options.float32)
    )
    table = timed.standings.players
    score = table.filter(~table["name"].str.starts_with("katago@"))["score"].item()
    details = {
        "games": games,
        "distinct_games": len(timed.distinct_moves),
        "standard_error": math.sqrt(score * (1 - score) / games),
    }
    return Case(f"{size}×{size}", "an even score against KataGo", "score", score, 0.5, details)
