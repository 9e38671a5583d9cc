"""Moves per CPU second beside `katago match`, with the same networks, rules and visits."""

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
from goleague.selfplay.games.go.rules.ruleset import default_komi

_AVX2_ONLY = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "NUMBA_CPU_FEATURES": "+avx2,+fma",
    "NUMBA_CPU_NAME": "haswell",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
}
_GAMES = {B6C96: (64, 8), B10C128: (32, 4)}  # On a small board and on a large one.


def measure(options: Options) -> list[Case]:
    cases: list[Case] = []
    for name, size in product([B6C96] if options.networks else _GAMES, options.sizes or (9, 19)):
        chosen = replace(options, networks=options.networks or [shipped_network(name)])
        cases += _cases(chosen, size, options.games or _GAMES[name][size >= 13])
    return cases


def _cases(options: Options, size: int, games: int) -> Iterator[Case]:
    """KataGo's builds use AVX2 at most, so one run of it serves both of ours."""
    networks, settings = options.network_pair(), options.duel(size, games)
    name = f"{' against '.join(dict.fromkeys(path.name for path in networks))}, {size}×{size}"
    say(f"{name}: katago match, {games} games")
    lengths, seconds = katago_match(networks, Go(size, default_komi(size)), games, VISITS)
    machines: dict[str, dict[str, str]] = {name: {}}
    machines |= {f"{name}, AVX2 only": _AVX2_ONLY} if options.avx2 else {}
    for label, environment in machines.items():
        say(f"{label}: league, {games} games")
        with patch.dict(os.environ, environment):
            warm_caches(settings)
            ours = timed_league(settings)
        details = {
            "our_distinct_games": len(ours.distinct_moves),
            "their_distinct_games": len(lengths),
            "our_moves_a_game": float(np.mean(ours.distinct_moves)),
            "their_moves_a_game": float(np.mean(lengths)),
            "our_evaluations_a_move": ours.evaluations / sum(ours.distinct_moves),
            "our_share_outside_the_network": ours.outside_network,
            "our_seconds_to_the_first_game": ours.start_seconds,
        }
        speeds = sum(ours.distinct_moves) / ours.cpu_seconds, sum(lengths) / seconds
        yield Case(label, "katago match", "moves per CPU second", *speeds, details)
