"""Gumbel search at the root (Danihelka et al., 2022), which improves a policy with few visits.

A few candidates are drawn from the policy, and the worse half is dropped again and again. A move's
*merit* is its log prior plus its scaled value. Its *standing* is that plus the noise that drew it.
Below the root, the search is PUCT.
"""

import math

from goleague.selfplay.core.jit import Array, Record, helper, inline
from goleague.selfplay.core.rng import fraction, mix
from goleague.selfplay.search.tree import NONE, UNAVAILABLE, Tree, add_child
from goleague.selfplay.search.utility import gumbel_of, score_frame, temperature_at, utility

_VISITS_THAT_DOUBLE_TRUST = 50.0


@helper
def count_candidates(tree: Tree, seat: Record) -> int:
    """For a root that has just been evaluated."""
    legal = 0
    for prior in tree.priors[tree.header.root]:
        legal += prior != UNAVAILABLE
    return int(min(legal, seat.gumbel, seat.budget - 1))


@helper
def next_candidate(tree: Tree, seat: Record, position: Record) -> int:
    """The root's child that the next simulation goes to."""
    root, priors = tree.nodes[tree.header.root], tree.priors[tree.header.root]
    visits = _round_of(root.visits - 1, seat.budget - 1, seat.candidates)
    if visits > 0:
        return _best_of(tree, seat, position, visits)
    highest, temperature = -math.inf, temperature_at(seat, position)
    for move in range(len(priors)):
        if priors[move] != UNAVAILABLE:
            standing = _log(priors[move]) + temperature * _noise(seat, move)
            if standing > highest:
                root.untried, root.untried_prior, highest = move, priors[move], standing
    return add_child(tree, tree.header.root)


@inline
def survivor(tree: Tree, seat: Record, position: Record) -> int:
    """The child to play."""
    return _best_of(tree, seat, position, _most_visits(tree))


@helper
def write_improved_policy(tree: Tree, seat: Record, position: Record, policy: Array) -> None:
    """The softmax of the merits. An untried move is taken to be as good as the policy's average."""
    root, priors = tree.nodes[tree.header.root], tree.priors[tree.header.root]
    centre, scale = score_frame(root, position)
    trust, average, tried = _trust(tree, seat), 0.0, 0.0
    for move in range(len(priors)):
        policy[move] = -math.inf
    at = root.first_child
    while at != NONE:
        child = tree.nodes[at]
        worth = -utility(child, seat, -centre, scale)
        policy[child.move] = _log(child.prior) + trust * worth
        average, tried = average + child.prior * worth, tried + child.prior
        at = child.next_sibling
    average /= tried + 1e-30
    for move in range(len(priors)):
        if priors[move] != UNAVAILABLE:
            policy[move] = _log(priors[move]) + trust * average
    _softmax(policy)


@inline
def _round_of(done: int, simulations: int, candidates: int) -> int:
    """How many visits the candidate whose turn it is has had, under sequential halving."""
    if candidates == 1:
        return done
    halvings, visits = math.ceil(math.log2(candidates)), 0
    while True:
        rounds = max(1, simulations // (halvings * candidates))
        if done < rounds * candidates:
            return visits + done // candidates
        done, visits = done - rounds * candidates, visits + rounds
        candidates = max(2, candidates // 2)


@helper
def _best_of(tree: Tree, seat: Record, position: Record, visits: int) -> int:
    """The child with the highest standing among those with so many visits."""
    root = tree.nodes[tree.header.root]
    centre, scale = score_frame(root, position)
    trust, temperature = _trust(tree, seat), temperature_at(seat, position)
    best, highest = NONE, -math.inf
    at = root.first_child
    while at != NONE:
        child = tree.nodes[at]
        if child.visits == visits:
            standing = _log(child.prior) - trust * utility(child, seat, -centre, scale)
            standing += temperature * _noise(seat, child.move)
            if standing > highest:
                best, highest = at, standing
        at = child.next_sibling
    return best


@inline
def _trust(tree: Tree, seat: Record) -> float:
    return float(seat.trust * (1 + _most_visits(tree) / _VISITS_THAT_DOUBLE_TRUST))


@inline
def _most_visits(tree: Tree) -> int:
    most, at = 0, tree.nodes[tree.header.root].first_child
    while at != NONE:
        most, at = max(most, tree.nodes[at].visits), tree.nodes[at].next_sibling
    return most


@inline
def _noise(seat: Record, move: int) -> float:
    """Hashed, so that it stays the same throughout a search without being stored."""
    return gumbel_of(fraction(mix(seat.luck, move)))


@inline
def _log(prior: float) -> float:
    return math.log(prior + 1e-30)


@inline
def _softmax(values: Array) -> None:
    highest, total = -math.inf, 0.0
    for value in values:
        highest = max(highest, value)
    for index in range(len(values)):
        values[index] = math.exp(values[index] - highest)
        total += values[index]
    for index in range(len(values)):
        values[index] /= total
