"""Fixed schedules: who meets whom, and in what order.

Players are numbered with the baselines first, and then each run's checkpoints in training order.
A schedule lists its pairings by importance, so that a short league is still connected.
"""

import heapq
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, pairwise

from goleague.ratings.units import Pair

OFFSETS = (1, 2, 4)
_LINKS = 5  # This many checkpoints of a run meet each baseline, and the next run.
_BLOCK = 8  # A pairing plays this many games in a row. Up to 16, simulated error grows by under 5%.
_TILE = 4  # Games are sorted by groups of this many neighbouring players.


def round_robin(baselines: Sequence[int], runs: Sequence[Sequence[int]]) -> list[Pair]:
    """Everyone meets everyone, neighbours first."""
    everyone = [*baselines, *chain(*runs)]
    return [
        pair
        for gap in range(1, len(everyone))
        for pair in zip(everyone, everyone[gap:], strict=False)
    ]


def offset(baselines: Sequence[int], runs: Sequence[Sequence[int]]) -> list[Pair]:
    """Checkpoints 1, 2 and 4 apart meet, and a few of a run meet the baselines and other runs."""
    pairs = list(pairwise([*baselines, *chain(*runs)]))
    for gap in OFFSETS:
        pairs += [pair for run in (*runs, baselines) for pair in zip(run, run[gap:], strict=False)]
    spreads = [[run[k * (len(run) - 1) // (_LINKS - 1)] for k in range(_LINKS)] for run in runs]
    for gap in OFFSETS:
        for earlier, later in zip(spreads, spreads[gap:], strict=False):
            pairs += zip(earlier, later, strict=True)
    pairs += [(baseline, player) for player in chain(*spreads) for baseline in baselines]
    return list(dict.fromkeys(pairs))


def gauntlet(challengers: Sequence[int], everyone: Sequence[int]) -> list[Pair]:
    """Each challenger meets everyone else."""
    pairs = ((min(a, b), max(a, b)) for a in challengers for b in everyone if a != b)
    return list(dict.fromkeys(pairs))


def next_games(pairings: Sequence[Pair], played: Mapping[Pair, int], games: int) -> Iterator[Pair]:
    """Yield the next `games` games as (black, white), given how many each such pair has `played`.

    Every game goes to the pairing with the fewest complete colour-swapped pairs. Games come in
    passes, each sorted so that neighbouring games involve few players.
    """
    counts = Counter(played)
    queue = [((counts[a, b] + counts[b, a]) // 2, rank) for rank, (a, b) in enumerate(pairings)]
    heapq.heapify(queue)
    while games > 0 and queue:
        one_pass = []
        for _ in range(min(games, _BLOCK * len(pairings))):
            rank = queue[0][1]
            a, b = pairings[rank]
            game = (a, b) if counts[a, b] <= counts[b, a] else (b, a)
            counts[game] += 1
            one_pass.append(game)
            heapq.heapreplace(queue, ((counts[a, b] + counts[b, a]) // 2, rank))
        games -= len(one_pass)
        yield from sorted(one_pass, key=lambda g: (min(g) // _TILE, max(g) // _TILE, sorted(g)))
