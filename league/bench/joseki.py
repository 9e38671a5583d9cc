"""Time the count of openings and joseki in 200,000 games, and in a quarter as many."""

import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from goleague.league import games as list_games
from goleague.league.bench.collections import collection
from goleague.league.bench.harness import Case, Options, alone, say
from goleague.league.io.imports import store_games
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.record_files import FoundRecord, read_records
from goleague.selfplay.games.go.game import Go

_GAMES, _LATEST_CHANGE = 200_000, 100


def measure(options: Options) -> list[Case]:
    games = max(options.games or _GAMES, 4)
    with tempfile.TemporaryDirectory() as folder:
        path = collection(options, Path(folder))
        found = [
            f
            for f in read_records([path], Go.records())
            if isinstance(f, FoundRecord) and f.record.size == 19
        ]
        if not found:
            raise LeagueError(f"{path} has no game on 19×19. Give another --collection.")
        league, varied, figures = Path(folder, "league"), _varied(found), []
        stored = []
        for more in (games // 4, games - games // 4):
            say(f"Adding {more:,} games")
            store_games(islice(varied, more), league, Go, once=False)
            stored.append(len(list_games(league)))
            figures.append(alone(_count_sequences, league))
    (few, few_megabytes), (many, megabytes) = figures
    details = {
        "games": stored[1],
        "games_for_a_quarter": stored[0],
        "seconds": many,
        "peak_MB": megabytes,
        "peak_MB_for_a_quarter": few_megabytes,
    }
    name, peer = f"{games:,} games from {path.name}", f"the speed with {games // 4:,} games"
    return [Case(name, peer, "games per second", games / many, games // 4 / few, details)]


def _varied(found: list[FoundRecord]) -> Iterator[FoundRecord]:
    """Repeat the games without end, shuffling each from a random move on to make new sequences."""
    rng = np.random.default_rng(0)
    for source, record in cycle(found):
        moves = record.moves.copy()
        rng.shuffle(moves[rng.integers(_LATEST_CHANGE) :])
        yield FoundRecord(source, replace(record, moves=moves))


def _count_sequences(league: Path) -> float:
    from goleague.league.queries.game_statistics import joseki, openings

    start = time.monotonic()
    openings(league)
    joseki(league)
    return time.monotonic() - start
