"""What one slot does next. The kernels of the CPU and of the GPU are loops around these."""

from goleague.selfplay.core.jit import Array, Record, inline
from goleague.selfplay.core.rules import copy_position, is_over, random_move
from goleague.selfplay.search.buffers import RANDOM, ROLLOUT, SearchBuffers, side_to_play, tree_of
from goleague.selfplay.search.expand import (
    add_to_cache,
    back_up_estimate,
    cache_key,
    expand_by_network,
    expand_from_cache,
    expand_terminal,
    revisit_proven,
    symmetry_for,
)
from goleague.selfplay.search.puct import descend
from goleague.selfplay.search.root import begin_search, conclude_search, play_unsearched
from goleague.selfplay.search.tree import reset_tree


@inline
def begin_game(buffers: SearchBuffers, row: int) -> None:
    """Start the game in a slot whose seed, sides and position have been filled in."""
    slot = buffers.slots[row]
    slot.rng, slot.resigned = slot.seed, False
    for side in range(2):
        reset_tree(tree_of(buffers, row, side))
    slot.waits_for = slot.sides[side_to_play(slot)].evaluator


@inline
def simulate(buffers: SearchBuffers, row: int, leaf: Record) -> bool:
    """Play one move or run one simulation. Returns whether that stopped at a `leaf` to evaluate."""
    slot = buffers.slots[row]
    evaluator = slot.waits_for
    slot.active_side = side = side_to_play(slot)
    player, tree = slot.sides[side], tree_of(buffers, row, side)
    if evaluator == RANDOM:
        play_unsearched(buffers, row, random_move(slot.position, slot))
        return False
    visits = tree.nodes[tree.header.root].visits
    if visits > 0 and not player.budget:
        begin_search(tree, player, slot)
    if visits > 0 and (visits >= player.budget or player.move_seconds >= player.move_limit):
        conclude_search(buffers, row)
        return False

    player.positions += 1
    copy_position(leaf, slot.position)
    slot.leaf = node = descend(tree, player, leaf)
    if is_over(leaf):
        expand_terminal(buffers, tree, node, leaf, player.proves_mates)
        return False
    if tree.nodes[node].proof:
        revisit_proven(tree, node)
        return False
    if evaluator == ROLLOUT:
        return True
    key = cache_key(buffers, slot, leaf, symmetry_for(buffers, slot, leaf))
    return not expand_from_cache(buffers, tree, node, leaf, key)


@inline
def receive(
    buffers: SearchBuffers,
    row: int,
    leaf: Record,
    symmetry: int,
    logits: Array,
    value: float,
    lead: float,
    draw: float,
) -> None:
    """Give the leaf its network's answer, and back that up."""
    slot = buffers.slots[row]
    slot.waits_for = slot.sides[slot.active_side].evaluator
    tree, key = tree_of(buffers, row, slot.active_side), cache_key(buffers, slot, leaf, symmetry)
    expand_by_network(tree, slot.leaf, leaf, logits, buffers.symmetries[symmetry])
    add_to_cache(buffers, tree, slot.leaf, key, value, lead, draw)
    back_up_estimate(tree, slot.leaf, leaf.to_play, value, lead, draw)
