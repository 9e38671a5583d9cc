"""Nash averaging (Balduzzi et al., 2018): strength against the mix that nobody can beat.

Copies of a player, and weak players, change nobody's Nash average, while they do move Elo.
"""

import numpy as np
from scipy import linalg, optimize, special

from goleague.ratings.cross_table import CrossTable
from goleague.ratings.errors import RatingError
from goleague.ratings.units import Floats, Indices, Mask

_PRIOR_GAMES = 2
_FIRST_CANDIDATES = 16
_TINY = 1e-7


def payoffs(pairs: CrossTable, strengths: Floats) -> Floats:
    """Return the log-odds of each row's player against each column's, with even colours.

    Each pair gets two more games as the ratings predict them, so a pair that never met has its
    gap in rating, and a sweep is finite.
    """
    chance = np.clip(pairs.expected / pairs.games, 1e-12, 1 - 1e-12)
    score = (pairs.points + _PRIOR_GAMES * chance) / (pairs.games + _PRIOR_GAMES)
    surplus = np.zeros((len(strengths),) * 2)
    surplus[pairs.first, pairs.second] = special.logit(score) - special.logit(chance)
    table: Floats = np.subtract.outer(strengths, strengths) + surplus - surplus.T
    return table


def equilibrium(table: Floats) -> Floats:
    """Return the unbeatable mix of greatest entropy.

    The search starts among the best few players, and adds any who do not lose to their mix.
    """
    chosen: Indices = np.argsort(-table.mean(axis=1))[:_FIRST_CANDIDATES]
    while True:
        mix = np.zeros(len(table))
        mix[chosen] = _solve(table[np.ix_(chosen, chosen)])
        averages = table @ mix
        averages[chosen] = -np.inf
        if not (rivals := (averages > -_TINY).sum()):
            return mix
        chosen = np.r_[chosen, np.argsort(-averages)[: min(rivals, len(chosen))]]


def _solve(table: Floats) -> Floats:
    """By Tucker's theorem some equilibrium gives every player either weight or a loss against it.

    That one has the widest support, and a linear program finds it.
    """
    size = len(table)
    zeros, ones = np.zeros((size, 1)), np.ones((size, 1))
    found = optimize.linprog(
        c=np.append(zeros, -1),
        A_ub=np.block([[table, zeros], [table - np.eye(size), ones]]),
        b_ub=np.zeros(2 * size),
        A_eq=np.append(ones, 0)[None],
        b_eq=np.ones(1),
    )
    if found.x is None:
        raise RatingError(f"No Nash equilibrium was found: {found.message}")
    mix = found.x[:-1]
    support = mix > -table @ mix
    spread = np.zeros(size)
    spread[support] = _most_even(table[:, support], support, mix[support])
    return spread


def _most_even(columns: Floats, support: Mask, mix: Floats) -> Floats:
    """Move from one equilibrium to that of greatest entropy with the same support."""
    freedom = linalg.null_space(np.vstack([columns[support], np.ones(len(mix))]), rcond=_TINY)
    if not freedom.size:
        return mix
    limits = np.vstack([np.eye(len(mix)), -columns[~support]])

    def negative_entropy(step: Floats) -> tuple[float, Floats]:
        weights = np.maximum(mix + freedom @ step, 1e-300)
        return float(weights @ np.log(weights)), np.log(weights) @ freedom

    found = optimize.minimize(
        negative_entropy,
        np.zeros(freedom.shape[1]),
        jac=True,
        method="SLSQP",
        constraints=optimize.LinearConstraint(limits @ freedom, -limits @ mix),
        tol=1e-12,
    )
    evened: Floats = np.maximum(mix + freedom @ found.x, 0)
    return evened
