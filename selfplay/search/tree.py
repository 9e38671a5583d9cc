"""One player's search tree in one game.

A node exists only once it has been visited. Its untried moves all look alike to PUCT but for
their priors, so the node keeps just the best of them at hand: a step down the tree costs the
number of children, not the number of legal moves.
"""

import math
from typing import NamedTuple

import numpy as np

from goleague.selfplay.core.jit import Array, Record, helper, inline, record

NONE = -1
UNAVAILABLE = -1.0  # In `Tree.priors`: the move is ruled out, or already has its node.

NODE = record(
    parent=np.int32,
    first_child=np.int32,
    next_sibling=np.int32,  # Also links the free list.
    move=np.uint16,  # The one that leads here.
    legal=np.int16,  # How many legal moves there are here, once the node is expanded.
    untried=np.int16,  # The index among them of the untried one with the highest prior, or NONE.
    pending=np.int16,  # The leaves from here down that wait for one batch, each as a virtual loss.
    proof=np.int16,  # 0 unless the game is proven won or lost here. See `proofs`.
    prior=np.float32,
    untried_prior=np.float32,
    visits=np.int32,
    value_sum=np.float32,  # The estimates times the visits, for the player to move at this node.
    lead_sum=np.float32,
    draw_sum=np.float32,
    own_value=np.float32,  # What its evaluator said.
    own_lead=np.float32,
    own_draw=np.float32,
)

HEADER = record(root=np.int32, free=np.int32, used=np.int32)


class Tree(NamedTuple):
    """A view of the search's buffers. Only the first `legal` moves and priors of a node count."""

    header: Record
    nodes: Array  # [nodes] of NODE
    moves: Array  # [nodes, max_legal], in ascending order
    priors: Array  # [nodes, max_legal]
    focus: float
    contempt: float
    side: int  # Its player's: 0 for Black and 1 for White.


@helper
def reset_tree(tree: Tree) -> None:
    """Start again from a bare root."""
    tree.header.free, tree.header.used = NONE, 0
    tree.header.root = _allocate(tree, NONE, 0, 1.0)


@helper
def add_child(tree: Tree, parent: int) -> int:
    """Give the parent's best untried move a node."""
    node = tree.nodes[parent]
    child = _allocate(tree, parent, int(tree.moves[parent, node.untried]), node.untried_prior)
    tree.nodes[child].next_sibling, node.first_child = node.first_child, child
    tree.priors[parent, node.untried] = UNAVAILABLE
    find_untried(tree, parent)
    return child


@helper
def find_untried(tree: Tree, index: int) -> None:
    """Note at a node which of its untried moves has the highest prior."""
    node, priors = tree.nodes[index], tree.priors[index]
    best, highest = NONE, np.float32(UNAVAILABLE)
    for at in range(np.uint16(node.legal)):
        if priors[at] > highest:
            best, highest = at, priors[at]
    node.untried, node.untried_prior = best, highest


@helper
def index_of_move(tree: Tree, child: Record) -> int:
    """Return where a child's move stands among the legal moves of its parent."""
    at = 0
    while tree.moves[child.parent, at] != child.move:
        at += 1
    return at


@helper
def back_up(tree: Tree, leaf: int, value: float, lead: float, draw: float) -> None:
    """Add one visit from the leaf to the root. `value` and `lead` are the leaf mover's."""
    index, node = leaf, tree.nodes[leaf]
    node.own_value, node.own_lead, node.own_draw = value, lead, draw
    while index != NONE:
        node = tree.nodes[index]
        node.visits += 1
        if tree.focus and index != leaf:
            _reweight(tree, node)
        else:
            node.value_sum += value
            node.lead_sum += lead
            node.draw_sum += draw
        if node.proof:
            node.value_sum, node.draw_sum = node.visits if node.proof > 0 else -node.visits, 0
        value, lead, index = -value, -lead, node.parent


@inline
def _reweight(tree: Tree, node: Record) -> None:
    """Estimate a node anew from its children, the better ones counting for more than their visits.

    A plain mean is dragged down by every bad move that was tried, though none would be played. The
    more visits a child has, the more its difference from that mean is believed.
    """
    below, mean, at = node.visits - 1, 0.0, node.first_child
    while at != NONE:
        mean -= tree.nodes[at].value_sum / below
        at = tree.nodes[at].next_sibling
    total, value, lead, draw, at = 0.0, 0.0, 0.0, 0.0, node.first_child
    while at != NONE:
        child = tree.nodes[at]
        gain = -child.value_sum / max(child.visits, 1) - mean
        weight = math.exp(min(tree.focus * gain * math.sqrt(math.sqrt(float(child.visits))), 5.0))
        total += weight * child.visits
        value, lead = value - weight * child.value_sum, lead - weight * child.lead_sum
        draw, at = draw + weight * child.draw_sum, child.next_sibling
    node.value_sum = node.own_value + below * value / total
    node.lead_sum = node.own_lead + below * lead / total
    node.draw_sum = node.own_draw + below * draw / total


@helper
def reuse_subtree(tree: Tree, move: int) -> None:
    """Keep the subtree under a move that was played, and free the rest."""
    nodes, old_root = tree.nodes, tree.header.root
    before, kept = NONE, nodes[old_root].first_child
    while kept != NONE and nodes[kept].move != move:
        before, kept = kept, nodes[kept].next_sibling
    if kept == NONE:
        reset_tree(tree)
        return
    if before == NONE:
        nodes[old_root].first_child = nodes[kept].next_sibling
    else:
        nodes[before].next_sibling = nodes[kept].next_sibling
    nodes[kept].parent = nodes[kept].next_sibling = NONE
    tree.header.root = kept
    _release(tree, old_root)


@inline
def _release(tree: Tree, top: int) -> None:
    """Free a subtree from the leaves up, unhooking each child on the way down."""
    index = top
    while index != NONE:
        node = tree.nodes[index]
        if node.first_child != NONE:
            index = node.first_child
            node.first_child = tree.nodes[index].next_sibling
        else:
            node.next_sibling, tree.header.free = tree.header.free, index
            index = node.parent


@inline
def _allocate(tree: Tree, parent: int, move: int, prior: float) -> int:
    header = tree.header
    index: int = header.free
    if index == NONE:
        index = header.used
        header.used += 1
    else:
        header.free = tree.nodes[index].next_sibling
    node = tree.nodes[index]
    node.parent, node.move, node.prior = parent, move, prior
    node.first_child = node.next_sibling = node.untried = NONE
    node.legal = node.visits = node.pending = node.proof = 0
    node.value_sum = node.lead_sum = node.draw_sum = 0
    return index
