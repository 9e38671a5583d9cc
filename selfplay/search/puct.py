"""Which line to look at next, and which move to play in the end.

`seat` is a record with the fields of `settings.Search`. The formulas are AlphaZero's PUCT
(Silver et al., 2018) with KataGo's first-play urgency and score utility (Wu, 2019).
"""

import math

from goleague.selfplay.core.jit import Array, Record, helper, inline
from goleague.selfplay.core.rng import gamma, uniform
from goleague.selfplay.games.go.rules.position import is_over, play
from goleague.selfplay.search.gumbel import next_candidate
from goleague.selfplay.search.tree import NONE, UNAVAILABLE, Tree, add_child, find_untried
from goleague.selfplay.search.utility import gumbel_of, score_frame, temperature_at, utility

_CPUCT_GROWTH, _CPUCT_BASE = 0.45, 500.0
_NOISE_CONCENTRATION = 0.03 * 361  # AlphaGo Zero's, shared among however many points there are.


@helper
def descend(tree: Tree, seat: Record, position: Record) -> int:
    """Walk to a new or final node, playing the moves on a copy of the root's position."""
    index: int = tree.header.root
    centre, scale = score_frame(tree.nodes[index], position)
    while tree.nodes[index].visits > 0 and not is_over(position):
        if seat.gumbel and index == tree.header.root:
            index = next_candidate(tree, seat, position)
        else:
            index = _select(tree, index, seat, centre, scale)
        play(position, int(tree.nodes[index].move))
        centre = -centre
    return index


@inline
def _select(tree: Tree, index: int, seat: Record, centre: float, scale: float) -> int:
    node = tree.nodes[index]
    cpuct = seat.cpuct * (1 + _CPUCT_GROWTH * math.log1p(node.visits / _CPUCT_BASE))
    curiosity = cpuct * math.sqrt(node.visits + node.pending - 0.99)
    best, highest, tried = NONE, -math.inf, 0.0
    at = node.first_child
    while at != NONE:
        child = tree.nodes[at]
        worth = -utility(child, seat, -centre, scale) if child.visits else 0.0
        if child.pending:
            worth = (worth * child.visits - child.pending) / (child.visits + child.pending)
        urgency = worth + curiosity * child.prior / (1 + child.visits + child.pending)
        if urgency > highest:
            best, highest = at, urgency
        tried += child.prior
        at = child.next_sibling
    if node.untried != NONE:
        doubt = seat.fpu * (0.5 if node.parent == NONE else 1.0) * math.sqrt(tried)
        if utility(node, seat, centre, scale) - doubt + curiosity * node.untried_prior > highest:
            return add_child(tree, index)
    return best


@helper
def add_noise(tree: Tree, share: float, owner: Record) -> None:
    """Mix Dirichlet noise into the priors of an expanded root."""
    # The draws are made twice from one state, first for their sum, to avoid storing them.
    state = owner.rng
    total = _blend(tree, 1.0, 0.0, owner)
    owner.rng = state
    _blend(tree, 1 - share, share / total, owner)
    find_untried(tree, tree.header.root)


@helper
def _blend(tree: Tree, kept: float, added: float, owner: Record) -> float:
    priors = tree.priors[tree.header.root]
    shape, total = _NOISE_CONCENTRATION / (len(priors) - 1), 1e-300
    for move in range(len(priors)):
        if priors[move] != UNAVAILABLE:
            draw = gamma(owner, shape)
            priors[move] = kept * priors[move] + added * draw
            total += draw
    at = tree.nodes[tree.header.root].first_child
    while at != NONE:
        draw = gamma(owner, shape)
        tree.nodes[at].prior = kept * tree.nodes[at].prior + added * draw
        total += draw
        at = tree.nodes[at].next_sibling
    return total


@helper
def choose_move(tree: Tree, seat: Record, position: Record, owner: Record) -> tuple[int, float]:
    """A move and its prior, drawn in proportion to its weight ^ (1 / temperature).

    The weight is the visits, raised or lowered by how well they went. With few visits a good move
    is often found too late to overtake the favourite, and the count alone would waste the find.
    """
    root, temperature = tree.nodes[tree.header.root], temperature_at(seat, position)
    move, prior, highest = NONE, 0.0, -math.inf
    if root.first_child == NONE:  # One visit: there is only the policy to go by.
        priors = tree.priors[tree.header.root]
        for candidate in range(len(priors)):
            if priors[candidate] != UNAVAILABLE:
                draw = math.log(priors[candidate] + 1e-30) + temperature * gumbel_of(uniform(owner))
                if draw > highest:
                    move, prior, highest = candidate, priors[candidate], draw
        return move, prior
    centre, scale = score_frame(root, position)
    average = utility(root, seat, centre, scale)
    at = root.first_child
    while at != NONE:
        child = tree.nodes[at]
        gain = (-utility(child, seat, -centre, scale) - average) * child.visits / (child.visits + 1)
        draw = math.log(child.visits) + seat.trust * gain + temperature * gumbel_of(uniform(owner))
        if draw > highest:
            move, prior, highest = child.move, child.prior, draw
        at = child.next_sibling
    return move, prior


@helper
def write_visit_shares(tree: Tree, policy: Array) -> None:
    """Into a policy of zeros."""
    root = tree.nodes[tree.header.root]
    at = root.first_child
    while at != NONE:
        policy[tree.nodes[at].move] = tree.nodes[at].visits / (root.visits - 1)
        at = tree.nodes[at].next_sibling
