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
"""Positions with known moves, and as many with known results."""
_CANDIDATES = 2  # For each position with a known result. The clearest are taken.


class Sample(NamedTuple):
    """Each position is from a game of its own. The first half are even, and the rest decided."""

    positions: Array
    legal: Array  # [positions, points]
    moves: Array  # [EACH, points]: how likely a sensible player is to play each.
    results: Array  # [EACH]: 1 if the player to move wins, else -1.
    colours: Array  # [positions]: 1 if that is Black, else -1.


@lru_cache(1)
def sample_for(rules: Rules) -> Sample:
    """Each colour is to move, and wins, equally often. So knowing the colour predicts nothing."""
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
    return Sample(positions, legal, moves, results[clearest], _colours(positions))


def _lengths(rng: np.random.Generator, games: int, fewest: float, most: float) -> Array:
    """Even and odd in turn."""
    lengths: Array = 2 * (rng.uniform(fewest, most, games) // 2).astype(int)
    return lengths + np.arange(games) % 2


def _play(rules: Rules, lengths: Array, winners: Array, rng: np.random.Generator) -> Array:
    """Where a game has a winner, 1 for Black or -1 for White, the other side plays blindly."""
    positions, game = np.zeros(len(lengths), POSITION), GoState(rules)
    positions[:] = game.position
    for turn in range(lengths.max()):
        logits = _logits(positions)
        is_blind = winners == (1 if turn % 2 else -1)
        logits[is_blind] = np.minimum(logits[is_blind], 0)  # Only senseless moves are below 0.
        choices = np.argsort(-logits - rng.gumbel(size=logits.shape), axis=1)
        for index in np.flatnonzero(lengths > turn):
            game.position = positions[index]
            _play_first_legal(game, choices[index])
    return positions


def _play_first_legal(game: GoState, moves: Array) -> None:
    for move in (*moves[:3].tolist(), len(moves)):
        with suppress(ValueError):
            game.play(move)
            return


def _logits(positions: Array) -> Array:
    """Of each point."""
    unturned = symmetries(int(positions["board"]["width"][0]))[[0] * len(positions)]
    logits = np.zeros(unturned.shape, np.float32)
    write_logits(
        blank(ROLLOUT), factors_of(bundled("patterns")), positions, unturned, False, logits
    )
    return logits[:, :-1]


def _margins(positions: Array, rules: Rules) -> Array:
    """Black's, as each board stands."""
    game, margins = GoState(rules), []
    for position in positions:
        game.position = position
        margins.append(game.margin())
    return np.array(margins)


def _colours(positions: Array) -> Array:
    return np.where(positions["to_play"] == BLACK, 1, -1)
