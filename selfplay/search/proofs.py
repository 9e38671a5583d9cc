"""Wins and losses that are proven inside the tree, as in MCTS-Solver (Winands et al., 2008).

A node is won if any of its moves leads to a lost one, and lost if all lead to won ones. Its `proof`
is then 1 plus the plies to the end of the game, and negative for a loss. A tree never merges lines,
so a proof holds whatever the rules say about repetition.
"""

from goleague.selfplay.core.jit import Record, helper, inline
from goleague.selfplay.search.tree import NONE, Tree


@helper
def prove(tree: Tree, leaf: int, is_won: bool) -> None:
    """Mark a leaf at which the game has been decided, and every node above that follows from it."""
    tree.nodes[leaf].proof = 1 if is_won else -1
    index = tree.nodes[leaf].parent
    while index != NONE:
        node = tree.nodes[index]
        proof = tree.nodes[_best_child(tree, node)].proof
        if proof == 0 or (proof > 0 and node.untried != NONE):
            break
        node.proof, index = -proof + (1 if proof < 0 else -1), node.parent


@helper
def keep_to_proofs(tree: Tree, move: int, prior: float) -> tuple[int, float]:
    """Return the chosen move and its prior, or another if the proofs know better.

    That is the quickest win, the slowest loss, or any move in place of one that is proven to lose.
    """
    root = tree.nodes[tree.header.root]
    at = root.first_child
    while at != NONE and tree.nodes[at].move != move:
        at = tree.nodes[at].next_sibling
    if not root.proof and (at == NONE or not tree.nodes[at].proof):
        return move, prior
    best = tree.nodes[_best_child(tree, root)]
    if best.proof > 0 and root.untried != NONE:
        return tree.moves[tree.header.root, root.untried], root.untried_prior
    return best.move, best.prior


@inline
def plies_to_mate(proof: int) -> int:
    """Return the plies to the end of a proven game. They are negative if the mover loses."""
    return proof - 1 if proof > 0 else proof + 1 if proof < 0 else 0


@inline
def preference(proof: int) -> float:
    """Rank a child for its parent: a quick win first, 0 without a proof, and a quick loss last."""
    return -1 / proof if proof else 0.0


@helper
def _best_child(tree: Tree, node: Record) -> int:
    """Return the child that the proofs prefer. Visits decide among equals."""
    best: int = node.first_child
    at = tree.nodes[best].next_sibling
    while at != NONE:
        ours, theirs = tree.nodes[at], tree.nodes[best]
        if (preference(ours.proof), ours.visits) > (preference(theirs.proof), theirs.visits):
            best = at
        at = ours.next_sibling
    return best
