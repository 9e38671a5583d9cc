"""The two ends of a search: setting its budget, and then resigning or playing a move.

A game that ends on the board is scored here, by the game's `outcome`.
"""

import math

from goleague.selfplay.core.jit import Array, Record, helper, inline
from goleague.selfplay.core.rng import next_32_bits, uniform
from goleague.selfplay.core.rules import is_over, outcome, play
from goleague.selfplay.search.buffers import OVER, ROLLOUT, SearchBuffers, side_to_play, tree_of
from goleague.selfplay.search.gumbel import best_candidate, count_candidates, write_improved_policy
from goleague.selfplay.search.proofs import keep_to_proofs, plies_to_mate
from goleague.selfplay.search.puct import add_noise, choose_move, write_visit_shares
from goleague.selfplay.search.time_control import press_clock, seconds_for_move
from goleague.selfplay.search.tree import NONE, Tree, reset_tree, reuse_subtree

HOPELESS_TURNS = 3
_QUICK_ONCE_SETTLED = 0.8


@helper
def begin_search(tree: Tree, player: Record, slot: Record) -> None:
    """Begin once the root is evaluated. Quick moves are playout cap randomisation (Wu, 2019)."""
    quick = max(player.quick, _QUICK_ONCE_SETTLED) if _is_settled(slot, player) else player.quick
    player.is_quick = quick > 0 and uniform(slot) < quick
    player.budget = max(1, player.visits // 4) if player.is_quick else player.visits
    player.move_limit = seconds_for_move(player, tree.nodes[tree.header.root].legal)
    if player.gumbel:
        player.gumbel_candidates, player.gumbel_seed = (
            count_candidates(tree, player),
            next_32_bits(slot),
        )
    elif player.noise > 0 and not player.is_quick:
        add_noise(tree, player.noise, player.dirichlet_alpha, slot)


@helper
def conclude_search(buffers: SearchBuffers, row: int) -> None:
    slot = buffers.slots[row]
    side, position = side_to_play(slot), slot.position
    player, tree = slot.sides[side], tree_of(buffers, row, side)
    if player.only_searches:
        slot.waits_for = OVER
        return
    root = tree.nodes[tree.header.root]
    if player.gumbel and root.visits > 1:  # The root's own mean counts every poor candidate.
        child = tree.nodes[best_candidate(tree, player, position)]
        move, prior = child.move, child.prior
        value, lead = -child.value_sum / child.visits, -child.lead_sum / child.visits
        draw = child.draw_sum / child.visits
    else:
        move, prior = choose_move(tree, player, position, slot)
        value, lead = root.value_sum / root.visits, root.lead_sum / root.visits
        draw = root.draw_sum / root.visits
    move, prior = keep_to_proofs(tree, move, prior)
    if root.proof:
        value, draw = root.value_sum / root.visits, 0.0
    win = (1 + value + player.contempt * draw) / 2
    player.accepts_resignation = win > 0.5
    player.hopeless_turns = player.hopeless_turns + 1 if win < player.resign else 0
    if _resigns(slot, side):
        slot.resigned, slot.waits_for = True, OVER
        return
    note = slot.notes[position.move_count]
    note.win, note.prior, note.visits, note.seconds = win, prior, root.visits, player.move_seconds
    note.lead = lead if player.score > 0 and player.has_margin else math.nan
    note.draw = draw if root.own_draw > 0 or player.evaluator == ROLLOUT else math.nan
    note.depth, note.mate = _depth(tree), plies_to_mate(root.proof)
    if position.move_count < buffers.policies.shape[1] and not player.is_quick and root.visits > 1:
        _write_policy(tree, player, position, move, buffers.policies[row, position.move_count])
    _advance(buffers, row, move)


@helper
def play_unsearched(buffers: SearchBuffers, row: int, move: int) -> None:
    """Play the legal move of an engine or a random player."""
    slot = buffers.slots[row]
    note = slot.notes[slot.position.move_count]
    note.win = note.lead = note.prior = note.draw = note.seconds = math.nan
    note.visits = note.depth = note.mate = 0
    _advance(buffers, row, move)


@inline
def _write_policy(tree: Tree, player: Record, position: Record, move: int, policy: Array) -> None:
    """Write the target for training into a policy of zeros."""
    root = tree.header.root
    if tree.nodes[root].proof > 0:
        for index in range(tree.nodes[root].legal):
            policy[index] = tree.moves[root, index] == move
    elif player.gumbel:
        write_improved_policy(tree, player, position, policy)
    else:
        write_visit_shares(tree, policy)


@inline
def _depth(tree: Tree) -> int:
    """Return the length of the most visited line, which is at least the move itself."""
    depth, best = 0, tree.nodes[tree.header.root].first_child
    while best != NONE:
        at = tree.nodes[best].next_sibling
        while at != NONE:
            best = at if tree.nodes[at].visits > tree.nodes[best].visits else best
            at = tree.nodes[at].next_sibling
        depth, best = depth + 1, tree.nodes[best].first_child
    return max(depth, 1)


@inline
def _is_settled(slot: Record, player: Record) -> bool:
    count = slot.position.move_count
    if count < 2:
        return False
    ours, theirs = slot.notes[count - 2].win, slot.notes[count - 1].win
    return bool(max(ours, 1 - theirs) < player.settled or max(1 - ours, theirs) < player.settled)


@inline
def _resigns(slot: Record, side: int) -> bool:
    """An undertrained value head is often wrong, so the opponent must agree, and not too early."""
    return bool(
        slot.sides[side].hopeless_turns >= HOPELESS_TURNS
        and slot.sides[1 - side].accepts_resignation
        and slot.position.move_count >= slot.sides[side].first_resignation
    )


@helper
def _advance(buffers: SearchBuffers, row: int, move: int) -> None:
    slot = buffers.slots[row]
    player = slot.sides[side_to_play(slot)]
    player.budget = 0
    press_clock(player)
    play(slot.position, move)
    for side in range(2):
        if slot.sides[side].gumbel:  # It counts visits from zero, and reuses only the cache.
            reset_tree(tree_of(buffers, row, side))
        else:
            reuse_subtree(tree_of(buffers, row, side), move)
    if is_over(slot.position) or slot.position.move_count == slot.stop_at_move:
        _score_game(buffers, slot)
    else:
        slot.waits_for = slot.sides[side_to_play(slot)].evaluator


@inline
def _score_game(buffers: SearchBuffers, slot: Record) -> None:
    """Store Black's value and margin. Subtracting from 0 keeps a draw from becoming -0.0."""
    value, margin = outcome(slot.position, buffers.scratch[0])
    is_black = side_to_play(slot) == 0
    slot.value = value if is_black else 0 - value
    slot.margin = margin if is_black else 0 - margin
    slot.waits_for = OVER
