"""Time the learnt rollout policy, and play it against uniform playouts at equal time."""

import math
import time

import numpy as np

from goleague.league.bench.harness import Case, Options, say
from goleague.league.config import Settings
from goleague.league.tournament.match import match
from goleague.selfplay.core.jit import blank
from goleague.selfplay.games.go.classical.models import bundled
from goleague.selfplay.games.go.classical.rollouts import ROLLOUT, factors_of, roll_out
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.state import GoState

_PAPERS_SPEED = 500_000  # The AlphaGo paper's rollouts take 2 µs per move.
_SECONDS, _GAMES = 2.0, 100
# Each move gets this share of those seconds. Equal priors need more, to try every move at all.
_SHARES = {"patterns": 1 / 200, "equal": 1 / 20}


def measure(options: Options) -> list[Case]:
    sizes, seconds = options.sizes or [9, 19], options.seconds or _SECONDS
    cases = [_speed(size, seconds) for size in sizes]
    for priors, share in _SHARES.items():
        cases.append(_score(sizes[0], priors, max(seconds * share, 0.001), options.games or _GAMES))
    return cases


def _speed(size: int, seconds: float) -> Case:
    """Time whole games from the empty board, including their set-up and scoring."""
    state, factors = blank(ROLLOUT), factors_of(bundled("patterns"))
    leaves = np.array([GoState(Go.with_rules(size=size)).position] * 64)
    symmetry, leads = np.zeros(len(leaves), np.uint8), np.zeros(len(leaves), np.float32)
    roll_out(state, factors, leaves, symmetry, leads)
    state["moves"], start, rng = 0, time.process_time(), np.random.default_rng(0)
    while (spent := time.process_time() - start) < seconds:
        leaves["path"] = rng.integers(2**63, size=len(leaves))
        roll_out(state, factors, leaves, symmetry, leads)
    speed = float(state["moves"] / spent)
    name, details = f"{size}×{size} rollouts", {"microseconds_a_move": 1e6 / speed}
    return Case(name, "AlphaGo's", "moves per CPU second", speed, _PAPERS_SPEED, details)


def _score(size: int, priors: str, seconds: float, games: int) -> Case:
    say(name := f"{size}×{size}, {seconds:g} s a move, with priors={priors}")
    uniform = f"rollout@seconds={seconds:g}"
    settings = Settings(size=size, games=games, workers=1, device="cpu", seed=1)
    score = match(
        f"{uniform},patterns=bundled,priors={priors}", uniform, settings, quiet=True
    ).score
    details = {"games": games, "standard_error": math.sqrt(score * (1 - score) / games)}
    return Case(name, "an even score against uniform playouts", "score", score, 0.5, details)
