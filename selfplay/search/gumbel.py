"""Gumbel search at the root (Danihelka et al., 2022), which improves a policy with few visits.

A few candidates are drawn from the policy, and the worse half is dropped again and again. A move's
improved logit is its log prior plus its scaled value. Its *score* is that plus the noise that drew
it. Below the root, the search is PUCT.
"""

import math

from goleague.selfplay.core.jit import Array, Record, helper, inline
from goleague.selfplay.core.rng import fraction, mix
from goleague.selfplay.search.tree import NONE, UNAVAILABLE, Tree, add_child, index_of_move
from goleague.selfplay.search.utility import gumbel_of, score_frame, temperature_at, utility

_C_VISIT = 50.0  # The paper's c_visit. Its c_scale is `trust` divided by this.


@helper
def count_candidates(tree: Tree, player: Record) -> int:
    """Return how many moves to consider at a root that has just been evaluated."""
    legal = 0
    for prior in tree.priors[tree.header.root, : tree.nodes[tree.header.root].legal]:
        legal += prior != UNAVAILABLE
    return int(min(legal, player.gumbel, player.budget - 1))


@helper
def next_candidate(tree: Tree, player: Record, position: Record) -> int:
    """Return the root's child that the next simulation goes to."""
    root, priors = tree.nodes[tree.header.root], tree.priors[tree.header.root]
    visits = _round_of(root.visits - 1, player.budget - 1, player.gumbel_candidates)
    if visits > 0:
        return _best_of(tree, player, position, visits)
    highest, temperature = -math.inf, temperature_at(player, position)
    for index in range(root.legal):
        if priors[index] != UNAVAILABLE:
            noise = _noise(player, tree.moves[tree.header.root, index])
            score = _log(priors[index]) + temperature * noise
            if score > highest:
                root.untried, root.untried_prior, highest = index, priors[index], score
    return add_child(tree, tree.header.root)


@inline
def best_candidate(tree: Tree, player: Record, position: Record) -> int:
    """Return the child to play, once the search is over."""
    return _best_of(tree, player, position, _most_visits(tree))


@helper
def write_improved_policy(tree: Tree, player: Record, position: Record, policy: Array) -> None:
    """Write the softmax of the improved logits. An untried move gets the policy's mean value."""
    root, priors = tree.nodes[tree.header.root], tree.priors[tree.header.root]
    centre, scale = score_frame(root, player)
    trust, average, tried = _trust(tree, player), 0.0, 0.0
    for index in range(root.legal):
        policy[index] = -math.inf
    at = root.first_child
    while at != NONE:
        child = tree.nodes[at]
        q = -utility(child, player, -centre, scale)
        policy[index_of_move(tree, child)] = _log(child.prior) + trust * q
        average, tried = average + child.prior * q, tried + child.prior
        at = child.next_sibling
    average /= tried + 1e-30
    for index in range(root.legal):
        if priors[index] != UNAVAILABLE:
            policy[index] = _log(priors[index]) + trust * average
    _softmax(policy[: root.legal])


@inline
def _round_of(done: int, simulations: int, candidates: int) -> int:
    """Return the visits so far of the candidate whose turn it is, under sequential halving."""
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
def _best_of(tree: Tree, player: Record, position: Record, visits: int) -> int:
    """Return the child with the highest score among those with this many visits."""
    root = tree.nodes[tree.header.root]
    centre, scale = score_frame(root, player)
    trust, temperature = _trust(tree, player), temperature_at(player, position)
    best, highest = NONE, -math.inf
    at = root.first_child
    while at != NONE:
        child = tree.nodes[at]
        if child.visits == visits:
            score = _log(child.prior) - trust * utility(child, player, -centre, scale)
            score += temperature * _noise(player, child.move)
            if score > highest:
                best, highest = at, score
        at = child.next_sibling
    return best


@inline
def _trust(tree: Tree, player: Record) -> float:
    return float(player.trust * (1 + _most_visits(tree) / _C_VISIT))


@inline
def _most_visits(tree: Tree) -> int:
    most, at = 0, tree.nodes[tree.header.root].first_child
    while at != NONE:
        most, at = max(most, tree.nodes[at].visits), tree.nodes[at].next_sibling
    return most


@inline
def _noise(player: Record, move: int) -> float:
    """Hash a move's noise, so that it stays the same throughout a search without being stored."""
    return gumbel_of(fraction(mix(player.gumbel_seed, move)))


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
