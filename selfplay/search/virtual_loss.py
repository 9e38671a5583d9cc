"""Fill a batch from one tree: a line that waits for its evaluation counts as lost meanwhile.

The hall has one table, whose seat only looks. `avoided` is as a `Mind` takes it.
"""

from goleague.selfplay.core.jit import Array, helper, inline, kernel
from goleague.selfplay.search.buffers import OVER, ROLLOUT, SearchBuffers, side_to_play, tree_of
from goleague.selfplay.search.expand import expand_by_rollout, symmetry_for
from goleague.selfplay.search.simulation import receive, simulate
from goleague.selfplay.search.tree import NONE, UNAVAILABLE, Tree, find_untried

_SLICE = 512  # Simulations in one call, since cache hits and finished lines fill no batch.
_ROLLOUT_SLICE = 128
_LEAST_PRIOR = 1e-20


@kernel
def gather(
    hall: SearchBuffers, avoided: Array, nodes: Array, leaves: Array, symmetry: Array
) -> int:
    """Find up to as many leaves as there are `nodes`, and return their number.

    A rollout player's leaves are settled here and now.
    """
    table, count = hall.tables[0], 0
    seat, tree = table.seats[side_to_play(table)], tree_of(hall, 0, side_to_play(table))
    rolls_out = seat.evaluator == ROLLOUT
    for _ in range(_ROLLOUT_SLICE if rolls_out else _SLICE):
        is_spent = count and tree.nodes[tree.header.root].visits + count >= seat.budget
        if is_spent or count == len(nodes) or table.waits_for == OVER:
            break
        needs_value = simulate(hall, 0, leaves[count])
        if needs_value and not rolls_out:
            if tree.nodes[table.leaf].pending:  # Even as a loss it is the best line.
                break
            _add_pending(tree, table.leaf, 1)
            nodes[count], symmetry[count] = table.leaf, symmetry_for(table, leaves[count])
            count += 1
        elif table.waits_for != OVER:
            if needs_value:
                expand_by_rollout(hall, tree, table.leaf, leaves[count], table)
            _restrict(tree, table.leaf, avoided, side_to_play(table))
    return count


@kernel
def deliver(
    hall: SearchBuffers,
    avoided: Array,
    nodes: Array,
    leaves: Array,
    symmetry: Array,
    policy: Array,
    value: Array,
    lead: Array,
) -> None:
    table = hall.tables[0]
    for index, node in enumerate(nodes):
        table.leaf = node
        _add_pending(tree_of(hall, 0, table.searcher), node, -1)
        receive(hall, 0, leaves[index], symmetry[index], policy[index], value[index], lead[index])
        _restrict(tree_of(hall, 0, table.searcher), node, avoided, table.searcher)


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
    for move in range(len(priors)):
        if depth < until[move]:
            priors[move], has_changed = UNAVAILABLE, True
        elif priors[move] != UNAVAILABLE:
            total += priors[move] + _LEAST_PRIOR
    if not has_changed:
        return
    for move in range(len(priors)):
        if priors[move] != UNAVAILABLE:
            priors[move] = (priors[move] + _LEAST_PRIOR) / total
    if total == 0:
        priors[len(priors) - 1] = 1
    find_untried(tree, index)


@inline
def _add_pending(tree: Tree, index: int, change: int) -> None:
    while index != NONE:
        tree.nodes[index].pending += change
        index = tree.nodes[index].parent
