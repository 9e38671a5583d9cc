"""Give a leaf its priors and its value, from the rules, a rollout, a network or the cache."""

import math

import numpy as np

from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.jit import Array, Record, helper, inline
from goleague.selfplay.core.rng import mix
from goleague.selfplay.core.rules import legal_moves, outcome, policy_index, rollout, rollout_priors
from goleague.selfplay.search.buffers import SearchBuffers
from goleague.selfplay.search.proofs import prove
from goleague.selfplay.search.tree import UNAVAILABLE, Tree, back_up, find_untried


@inline
def back_up_estimate(
    tree: Tree, leaf: int, mover: int, value: float, lead: float, draw: float
) -> None:
    """Back up what is known of a leaf, with its draws at their worth to the tree's player."""
    worth = -tree.contempt if mover - BLACK == tree.side else tree.contempt
    back_up(tree, leaf, float(value) + worth * draw, float(lead), float(draw))


@inline
def expand_terminal(
    buffers: SearchBuffers, tree: Tree, leaf: int, position: Record, proves: bool
) -> None:
    value, margin = outcome(position, buffers.scratch[0])
    if proves and value != 0:
        prove(tree, leaf, value > 0)
    back_up_estimate(tree, leaf, position.to_play, value, margin, 1.0 - abs(value))


@inline
def revisit_proven(tree: Tree, leaf: int) -> None:
    node = tree.nodes[leaf]
    back_up(tree, leaf, 1.0 if node.proof > 0 else -1.0, node.lead_sum / node.visits, 0.0)


@helper
def expand_by_rollout(
    buffers: SearchBuffers, tree: Tree, leaf: int, position: Record, generator: Record
) -> None:
    """Take the priors that the game gives without a network, and the result of one random game."""
    tree.nodes[leaf].legal = count = legal_moves(position, tree.moves[leaf])
    priors, total = tree.priors[leaf, :count], 0.0
    rollout_priors(position, tree.moves[leaf, :count], priors, generator)
    for prior in priors:
        total += prior
    scale = np.float32(1 / total)
    for index in range(count):
        priors[index] = priors[index] * scale if priors[index] > 0 else np.float32(UNAVAILABLE)
    find_untried(tree, leaf)
    mover = position.to_play
    value, margin = rollout(position, buffers.scratch[0], generator)
    back_up_estimate(tree, leaf, mover, value, margin, 1.0 - abs(value))


@helper
def expand_by_network(
    tree: Tree, leaf: int, position: Record, logits: Array, symmetry: Array
) -> None:
    """Give a leaf the softmax of its legal moves' logits. The network saw it through `symmetry`."""
    moves, priors = tree.moves[leaf], tree.priors[leaf]
    tree.nodes[leaf].legal = count = np.uint16(legal_moves(position, moves))
    highest, total = np.float32(-math.inf), 0.0
    for index in range(count):
        priors[index] = logits[policy_index(position, moves[index], symmetry)]
        highest = max(highest, priors[index])
    for index in range(count):
        priors[index] = math.exp(priors[index] - highest)
        total += priors[index]
    scale = np.float32(1 / total)
    for index in range(count):
        priors[index] *= scale
    find_untried(tree, leaf)


@helper
def expand_from_cache(
    buffers: SearchBuffers, tree: Tree, leaf: int, position: Record, key: np.uint64
) -> bool:
    """Returns whether the cache had the position."""
    row = key % np.uint64(len(buffers.cache_keys))
    if buffers.cache_keys[row] != key:
        return False
    entry, priors = buffers.cache[row], tree.priors[leaf]
    tree.nodes[leaf].legal = count = np.uint16(legal_moves(position, tree.moves[leaf]))
    for index in range(count):
        priors[index] = entry[index]
    find_untried(tree, leaf)
    at = len(priors)
    back_up_estimate(tree, leaf, position.to_play, entry[at], entry[at + 1], entry[at + 2])
    return True


@inline
def add_to_cache(
    buffers: SearchBuffers,
    tree: Tree,
    leaf: int,
    key: np.uint64,
    value: float,
    lead: float,
    draw: float,
) -> None:
    """Keep the priors of a leaf that has just been expanded, with the network's estimates."""
    row = key % np.uint64(len(buffers.cache_keys))
    buffers.cache_keys[row] = key
    entry, priors = buffers.cache[row], tree.priors[leaf]
    for index in range(np.uint16(tree.nodes[leaf].legal)):
        entry[index] = priors[index]
    at = len(priors)
    entry[at], entry[at + 1], entry[at + 2] = value, lead, draw


@inline
def symmetry_for(buffers: SearchBuffers, slot: Record, position: Record) -> int:
    """Choose at random, but always alike within one game, so that the cache changes no result."""
    return int(
        np.uint8(np.uint8(mix(slot.seed, position.path)) % np.uint8(len(buffers.symmetries)))
    )


@inline
def cache_key(buffers: SearchBuffers, slot: Record, position: Record, symmetry: int) -> np.uint64:
    """Hash the whole line of play, so that a hit is exact whatever history an encoding reads.

    A player that is timed, or that meets its own network at other visits, finds only its own
    evaluations. Those of a longer search would make it stronger or cheaper than it is.
    """
    player, opponent = slot.sides[slot.active_side], slot.sides[1 - slot.active_side]
    key = mix(position.path, len(buffers.symmetries) * int(player.evaluator) + int(symmetry))
    is_timed = player.seconds < math.inf or player.clock > 0 or player.byoyomi > 0
    has_odds = player.evaluator == opponent.evaluator and player.visits != opponent.visits
    return mix(key, mix(slot.seed, slot.active_side)) if is_timed or has_odds else key
