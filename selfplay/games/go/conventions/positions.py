"""Positions with known moves and results, on any board. The learnt rollouts play them."""

from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.jit import Array, blank
from goleague.selfplay.games.go.classical.models import bundled
from goleague.selfplay.games.go.classical.rollouts import ROLLOUT, factors_of, write_logits
from goleague.selfplay.games.go.rules.coords import symmetries
from goleague.selfplay.games.go.rules.position import POSITION
from goleague.selfplay.games.go.rules.ruleset import Rules, default_komi
from goleague.selfplay.games.go.rules.state import GoState, legal_mask

EACH = 80
"""There are this many positions with known moves, and as many with known results."""
_CANDIDATES = 2  # The clearest of this many are taken for each position with a known result.


class ProbePositions(NamedTuple):
    """Positions from separate games. The first half are even, and the rest are decided."""

    positions: Array
    legal: Array  # [positions, points]: whether each move is legal.
    moves: Array  # [EACH, points]: how likely a sensible player is to play each.
    results: Array  # [EACH]: 1 if the player to move wins, else -1.
    colours: Array  # [positions]: 1 if that is Black, else -1.


@lru_cache(1)
def probe_positions(rules: Rules) -> ProbePositions:
    """Return positions in which each colour moves, and wins, equally often.

    So knowing the colour predicts nothing.
    """
    area, rng = rules.size**2, np.random.default_rng(0)
    if abs(rules.komi) > area / 3:  # One side could hardly win.
        rules = Rules(rules.size, default_komi(rules.size), rules.ko, rules.suicide)
    even = _play(rules, _lengths(rng, EACH, 0.1 * area, 0.55 * area), np.zeros(EACH), rng)
    winners = np.resize([1, 1, -1, -1], _CANDIDATES * EACH)
    uneven = _play(rules, _lengths(rng, len(winners), 0.55 * area, 0.85 * area), winners, rng)
    results = winners * _colours(uneven)
    by_clarity = np.argsort((-winners * _margins(uneven, rules)).reshape(-1, 4), axis=0)
    clearest = (4 * by_clarity + np.arange(4)).ravel()[:EACH]
    positions = np.concatenate([even, uneven[clearest]])
    legal = np.array([legal_mask(position)[:-1] for position in positions])
    moves = softmax(np.where(legal[:EACH], _logits(even), -np.inf), axis=1)
    return ProbePositions(positions, legal, moves, results[clearest], _colours(positions))


def _lengths(rng: np.random.Generator, games: int, fewest: float, most: float) -> Array:
    """Draw the lengths of games, which are even and odd in turn."""
    lengths: Array = 2 * (rng.uniform(fewest, most, games) // 2).astype(int)
    return lengths + np.arange(games) % 2


def _play(rules: Rules, lengths: Array, winners: Array, rng: np.random.Generator) -> Array:
    """Play games to these lengths, and return their last positions.

    Where a game has a winner, 1 for Black or -1 for White, the other side plays at random.
    """
    positions, state = np.zeros(len(lengths), POSITION), GoState(rules)
    positions[:] = state.position
    for turn in range(lengths.max()):
        logits = _logits(positions)
        is_random = winners == (1 if turn % 2 else -1)
        logits[is_random] = np.minimum(logits[is_random], 0)  # Only senseless moves are below 0.
        choices = np.argsort(-logits - rng.gumbel(size=logits.shape), axis=1)
        for index in np.flatnonzero(lengths > turn):
            state.position = positions[index]
            _play_first_legal(state, choices[index])
    return positions


def _play_first_legal(state: GoState, moves: Array) -> None:
    for move in (*moves[:3].tolist(), len(moves)):
        with suppress(ValueError):
            state.play(move)
            return


def _logits(positions: Array) -> Array:
    """Return the rollout policy's logit for each point of each position."""
    unturned = symmetries(int(positions["board"]["width"][0]))[[0] * len(positions)]
    logits = np.zeros(unturned.shape, np.float32)
    write_logits(
        blank(ROLLOUT), factors_of(bundled("patterns")), positions, unturned, False, logits
    )
    return logits[:, :-1]


def _margins(positions: Array, rules: Rules) -> Array:
    """Return Black's margin in each position, as its board stands."""
    state, margins = GoState(rules), []
    for position in positions:
        state.position = position
        margins.append(state.margin())
    return np.array(margins)


def _colours(positions: Array) -> Array:
    return np.where(positions["to_play"] == BLACK, 1, -1)
