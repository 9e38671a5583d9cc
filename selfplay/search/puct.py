"""Which line to search next, and which move to play in the end.

`player` is a SIDE record, which has the fields of `SearchParams`. The formulas are AlphaZero's PUCT
(Silver et al., 2018) with KataGo's first-play urgency and score utility (Wu, 2019).
"""

import math

from goleague.selfplay.core.jit import Array, Record, helper, inline
from goleague.selfplay.core.rng import gamma, uniform
from goleague.selfplay.core.rules import is_over, play
from goleague.selfplay.search.gumbel import next_candidate
from goleague.selfplay.search.tree import (
    NONE,
    UNAVAILABLE,
    Tree,
    add_child,
    find_untried,
    index_of_move,
)
from goleague.selfplay.search.utility import gumbel_of, score_frame, temperature_at, utility

_CPUCT_GROWTH, _CPUCT_BASE = 0.45, 500.0


@helper
def descend(tree: Tree, player: Record, position: Record) -> int:
    """Walk to a new, final or proven node, playing the moves on a copy of the root's position."""
    index: int = tree.header.root
    centre, scale = score_frame(tree.nodes[index], player)
    while tree.nodes[index].visits > 0 and not is_over(position):
        if player.gumbel and index == tree.header.root:
            index = next_candidate(tree, player, position)
        else:
            index = _select(tree, index, player, centre, scale)
        play(position, int(tree.nodes[index].move))
        if tree.nodes[index].proof:
            break
        centre = -centre
    return index


@inline
def _select(tree: Tree, index: int, player: Record, centre: float, scale: float) -> int:
    node = tree.nodes[index]
    cpuct = player.cpuct * (1 + _CPUCT_GROWTH * math.log1p(node.visits / _CPUCT_BASE))
    exploration = cpuct * math.sqrt(node.visits + node.pending - 0.99)
    best, highest, tried = NONE, -math.inf, 0.0
    at = node.first_child
    while at != NONE:
        child = tree.nodes[at]
        q = -utility(child, player, -centre, scale) if child.visits else 0.0
        if child.pending:
            q = (q * child.visits - child.pending) / (child.visits + child.pending)
        puct = q + exploration * child.prior / (1 + child.visits + child.pending)
        if puct > highest and (child.proof <= 0 or node.proof < 0):  # Avoid a proven loss.
            best, highest = at, puct
        tried += child.prior
        at = child.next_sibling
    if node.untried != NONE:
        fpu_reduction = player.fpu * (0.5 if node.parent == NONE else 1.0) * math.sqrt(tried)
        if (
            utility(node, player, centre, scale) - fpu_reduction + exploration * node.untried_prior
            > highest
        ):
            return add_child(tree, index)
    return best


@helper
def add_noise(tree: Tree, share: float, alpha: float, generator: Record) -> None:
    """Mix Dirichlet noise into the priors of an expanded root."""
    # The draws are made twice from one state, first for their sum, to avoid storing them.
    state = generator.rng
    total = _blend(tree, alpha, 1.0, 0.0, generator)
    generator.rng = state
    _blend(tree, alpha, 1 - share, share / total, generator)
    find_untried(tree, tree.header.root)


@helper
def _blend(tree: Tree, alpha: float, kept: float, added: float, generator: Record) -> float:
    """Scale each prior of the root and add a gamma draw to it. Returns the sum of the draws."""
    priors, total = tree.priors[tree.header.root], 1e-300
    for index in range(tree.nodes[tree.header.root].legal):
        if priors[index] != UNAVAILABLE:
            draw = gamma(generator, alpha)
            priors[index] = kept * priors[index] + added * draw
            total += draw
    at = tree.nodes[tree.header.root].first_child
    while at != NONE:
        draw = gamma(generator, alpha)
        tree.nodes[at].prior = kept * tree.nodes[at].prior + added * draw
        total += draw
        at = tree.nodes[at].next_sibling
    return total


@helper
def choose_move(
    tree: Tree, player: Record, position: Record, generator: Record
) -> tuple[int, float]:
    """Return a move and its prior, drawn in proportion to its weight ^ (1 / temperature).

    The weight is the visits, raised or lowered by how well they went. With few visits a good move
    is often found too late to overtake the favourite, and the count alone would ignore it.
    """
    root, temperature = tree.nodes[tree.header.root], temperature_at(player, position)
    move, prior, highest = NONE, 0.0, -math.inf
    if root.first_child == NONE:  # One visit: there is only the policy to go by.
        moves, priors = tree.moves[tree.header.root], tree.priors[tree.header.root]
        for index in range(root.legal):
            if priors[index] != UNAVAILABLE:
                noise = temperature * gumbel_of(uniform(generator))
                draw = math.log(priors[index] + 1e-30) + noise
                if draw > highest:
                    move, prior, highest = moves[index], priors[index], draw
        return move, prior
    centre, scale = score_frame(root, player)
    average = utility(root, player, centre, scale)
    at = root.first_child
    while at != NONE:
        child = tree.nodes[at]
        gain = (
            (-utility(child, player, -centre, scale) - average) * child.visits / (child.visits + 1)
        )
        draw = (
            math.log(child.visits)
            + player.trust * gain
            + temperature * gumbel_of(uniform(generator))
        )
        if draw > highest:
            move, prior, highest = child.move, child.prior, draw
        at = child.next_sibling
    return move, prior


@helper
def write_visit_shares(tree: Tree, policy: Array) -> None:
    """Write each legal move's share of the visits into a policy of zeros."""
    root = tree.nodes[tree.header.root]
    at = root.first_child
    while at != NONE:
        policy[index_of_move(tree, tree.nodes[at])] = tree.nodes[at].visits / (root.visits - 1)
        at = tree.nodes[at].next_sibling
