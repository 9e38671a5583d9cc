"""The two ends of a search: setting its budget, and then resigning or playing a move.

A game that ends on the board is scored here, by the game's `outcome`.
"""

import math

from goleague.selfplay.core.jit import Record, helper, inline
from goleague.selfplay.core.rng import next_32_bits, uniform
from goleague.selfplay.core.rules import is_over, outcome, play
from goleague.selfplay.search.buffers import OVER, SearchBuffers, side_to_play, tree_of
from goleague.selfplay.search.gumbel import best_candidate, count_candidates, write_improved_policy
from goleague.selfplay.search.puct import add_noise, choose_move, write_visit_shares
from goleague.selfplay.search.tree import Tree, reset_tree, reuse_subtree

HOPELESS_TURNS = 3
_QUICK_ONCE_SETTLED = 0.8


@helper
def begin_search(tree: Tree, player: Record, slot: Record) -> None:
    """Begin once the root is evaluated. Quick moves are playout cap randomisation (Wu, 2019)."""
    quick = max(player.quick, _QUICK_ONCE_SETTLED) if _is_settled(slot, player) else player.quick
    player.is_quick = quick > 0 and uniform(slot) < quick
    player.budget = max(1, player.visits // 4) if player.is_quick else player.visits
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
    else:
        move, prior = choose_move(tree, player, position, slot)
        value, lead = root.value_sum / root.visits, root.lead_sum / root.visits
    win = (1 + value) / 2
    player.accepts_resignation = win > 0.5
    player.hopeless_turns = player.hopeless_turns + 1 if win < player.resign else 0
    if _resigns(slot, side):
        slot.resigned, slot.waits_for = True, OVER
        return
    note = slot.notes[position.move_count]
    note.win, note.prior, note.visits = win, prior, root.visits
    note.lead = lead if player.score > 0 else math.nan
    if position.move_count < buffers.policies.shape[1] and not player.is_quick and root.visits > 1:
        if player.gumbel:
            write_improved_policy(
                tree, player, position, buffers.policies[row, position.move_count]
            )
        else:
            write_visit_shares(tree, buffers.policies[row, position.move_count])
    _advance(buffers, row, move)


@helper
def play_unsearched(buffers: SearchBuffers, row: int, move: int) -> None:
    """Play the legal move of an engine or a random player."""
    slot = buffers.slots[row]
    note = slot.notes[slot.position.move_count]
    note.win = note.lead = note.prior = math.nan
    note.visits = 0
    _advance(buffers, row, move)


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
    player.budget, player.move_seconds = 0, 0.0
    player.turns += 1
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
