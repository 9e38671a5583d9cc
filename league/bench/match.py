"""Compare moves per CPU second with `katago match`, given the same networks, rules and visits."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from unittest.mock import patch

import numpy as np

from goleague.league.bench.harness import (
    B6C96,
    B10C128,
    VISITS,
    Case,
    Options,
    say,
    shipped_network,
    timed_league,
    warm_caches,
)
from goleague.league.bench.katago_match import katago_match
from goleague.selfplay.games.go.game import Go

_AVX2_ONLY = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "NUMBA_CPU_FEATURES": "+avx2,+fma",
    "NUMBA_CPU_NAME": "haswell",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
}
_GAMES = {B6C96: (64, 8), B10C128: (32, 4)}  # The games on a small board and on a large one.


def measure(options: Options) -> list[Case]:
    cases: list[Case] = []
    for name, size in product([B6C96] if options.networks else _GAMES, options.sizes or (9, 19)):
        chosen = replace(options, networks=options.networks or [shipped_network(name)])
        cases += _cases(chosen, size, options.games or _GAMES[name][size >= 13])
    return cases


def _cases(options: Options, size: int, games: int) -> Iterator[Case]:
    """KataGo's builds use AVX2 at most, so one run of KataGo is the peer of both our cases."""
    networks, settings = options.network_pair(), options.two_networks(size, games)
    name = f"{' against '.join(dict.fromkeys(path.name for path in networks))}, {size}×{size}"
    say(f"{name}: katago match, {games} games")
    theirs = katago_match(networks, Go.with_rules(size=size), games, VISITS)
    machines: dict[str, dict[str, str]] = {name: {}}
    machines |= {f"{name}, AVX2 only": _AVX2_ONLY} if options.avx2 else {}
    for label, environment in machines.items():
        say(f"{label}: league, {games} games")
        with patch.dict(os.environ, environment):
            warm_caches(settings)
            ours = timed_league(settings)
        details = {
            "our_games": ours.standings.games,
            "their_games": theirs.games,
            "our_distinct_games": len(ours.distinct_lengths),
            "their_distinct_games": len(theirs.distinct_lengths),
            "our_moves_a_game": float(np.mean(ours.distinct_lengths)),
            "their_moves_a_game": float(np.mean(theirs.distinct_lengths)),
            "our_evaluations_a_move": ours.evaluations / sum(ours.distinct_lengths),
            "our_share_outside_the_network": 1 - ours.network_seconds / ours.play_cpu_seconds,
            "our_seconds_to_the_first_game": ours.start_seconds,
        }
        our_speed = sum(ours.distinct_lengths) / ours.cpu_seconds
        their_speed = sum(theirs.distinct_lengths) / theirs.cpu_seconds
        yield Case(label, "katago match", "moves per CPU second", our_speed, their_speed, details)
