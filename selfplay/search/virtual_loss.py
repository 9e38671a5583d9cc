"""Fill a batch from one tree: a line that waits for its evaluation counts as lost meanwhile.

The buffers have one slot, whose player only searches. `Searcher.begin` explains `avoided`.
"""

from goleague.selfplay.core.jit import Array, helper, inline
from goleague.selfplay.search.buffers import (
    OVER,
    ROLLOUT,
    SearchBuffers,
    search_kernel,
    side_to_play,
    tree_of,
)
from goleague.selfplay.search.expand import expand_by_rollout, symmetry_for
from goleague.selfplay.search.simulation import receive, simulate
from goleague.selfplay.search.tree import NONE, UNAVAILABLE, Tree, find_untried

_SLICE = 512  # Simulations in one call, since cache hits and finished lines fill no batch.
_ROLLOUT_SLICE = 128
_LEAST_PRIOR = 1e-20


@search_kernel
def gather(
    buffers: SearchBuffers, avoided: Array, nodes: Array, leaves: Array, symmetry: Array
) -> int:
    """Find up to as many leaves as there are `nodes`, and return their number.

    A rollout player's leaves are evaluated at once, and are not returned.
    """
    slot, count = buffers.slots[0], 0
    player, tree = slot.sides[side_to_play(slot)], tree_of(buffers, 0, side_to_play(slot))
    rolls_out = player.evaluator == ROLLOUT
    for _ in range(_ROLLOUT_SLICE if rolls_out else _SLICE):
        is_spent = count and tree.nodes[tree.header.root].visits + count >= player.budget
        if is_spent or count == len(nodes) or slot.waits_for == OVER:
            break
        needs_value = simulate(buffers, 0, leaves[count])
        if needs_value and not rolls_out:
            if tree.nodes[slot.leaf].pending:  # Even as a loss it is the best line.
                break
            _add_pending(tree, slot.leaf, 1)
            nodes[count], symmetry[count] = slot.leaf, symmetry_for(buffers, slot, leaves[count])
            count += 1
        elif slot.waits_for != OVER:
            if needs_value:
                expand_by_rollout(buffers, tree, slot.leaf, leaves[count], slot)
            _restrict(tree, slot.leaf, avoided, side_to_play(slot))
    return count


@search_kernel
def deliver(
    buffers: SearchBuffers,
    avoided: Array,
    nodes: Array,
    leaves: Array,
    symmetry: Array,
    policy: Array,
    value: Array,
    lead: Array,
    draw: Array,
) -> None:
    slot = buffers.slots[0]
    for index, node in enumerate(nodes):
        slot.leaf = node
        _add_pending(tree_of(buffers, 0, slot.active_side), node, -1)
        answer = policy[index], value[index], lead[index], draw[index]
        receive(buffers, 0, leaves[index], symmetry[index], *answer)
        _restrict(tree_of(buffers, 0, slot.active_side), node, avoided, slot.active_side)


@helper
def _restrict(tree: Tree, index: int, avoided: Array, root_side: int) -> None:
    """Take the avoided moves from a node that has just got its priors."""
    node, priors = tree.nodes[index], tree.priors[index]
    if node.visits != 1:
        return
    depth, at = 0, node.parent
    while at != NONE:
        depth, at = depth + 1, tree.nodes[at].parent
    until, has_changed, total = avoided[(root_side + depth) % 2], False, 0.0
    for at in range(node.legal):
        move = tree.moves[index, at]
        if move < len(until) and depth < until[move]:
            priors[at], has_changed = UNAVAILABLE, True
        elif priors[at] != UNAVAILABLE:
            total += priors[at] + _LEAST_PRIOR
    if not has_changed:
        return
    for at in range(node.legal):
        if priors[at] != UNAVAILABLE:
            priors[at] = (priors[at] + _LEAST_PRIOR) / total
    if total == 0:
        priors[node.legal - 1] = 1
    find_untried(tree, index)


@inline
def _add_pending(tree: Tree, index: int, change: int) -> None:
    while index != NONE:
        tree.nodes[index].pending += change
        index = tree.nodes[index].parent
