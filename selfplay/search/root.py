"""The two ends of a search: set its budget; then resign, or move and hand the table over."""

import math

from goleague.selfplay.core.jit import Record, helper, inline
from goleague.selfplay.core.rng import next_32_bits, uniform
from goleague.selfplay.games.go.rules.area import black_margin
from goleague.selfplay.games.go.rules.position import is_over, pass_move, play
from goleague.selfplay.search.buffers import OVER, SearchBuffers, side_to_play, tree_of
from goleague.selfplay.search.gumbel import count_candidates, survivor, write_improved_policy
from goleague.selfplay.search.puct import add_noise, choose_move, write_visit_shares
from goleague.selfplay.search.tree import Tree, reset_tree, reuse_subtree

HOPELESS_TURNS = 3
_QUICK_ONCE_SETTLED = 0.8


@helper
def begin_search(tree: Tree, seat: Record, table: Record) -> None:
    """Once the root is evaluated. Quick moves are KataGo's playout cap randomisation (Wu, 2019)."""
    quick = max(seat.quick, _QUICK_ONCE_SETTLED) if _is_settled(table, seat) else seat.quick
    seat.is_quick = quick > 0 and uniform(table) < quick
    seat.budget = max(1, seat.visits // 4) if seat.is_quick else seat.visits
    if seat.gumbel:
        seat.candidates, seat.luck = count_candidates(tree, seat), next_32_bits(table)
    elif seat.noise > 0 and not seat.is_quick:
        add_noise(tree, seat.noise, table)


@helper
def conclude_search(hall: SearchBuffers, row: int) -> None:
    table = hall.tables[row]
    side, position = side_to_play(table), table.position
    seat, tree = table.seats[side], tree_of(hall, row, side)
    if seat.only_looks:
        table.waits_for = OVER
        return
    root = tree.nodes[tree.header.root]
    if seat.gumbel and root.visits > 1:  # The root's own mean counts every poor candidate.
        child = tree.nodes[survivor(tree, seat, position)]
        move, prior = child.move, child.prior
        value, lead = -child.value_sum / child.visits, -child.lead_sum / child.visits
    else:
        move, prior = choose_move(tree, seat, position, table)
        value, lead = root.value_sum / root.visits, root.lead_sum / root.visits
    win = (1 + value) / 2
    seat.confident = win > 0.5
    seat.hopeless_turns = seat.hopeless_turns + 1 if win < seat.resign else 0
    if _gives_up(table, side):
        table.resigned, table.waits_for = True, OVER
        return
    note = table.notes[position.move_count]
    note.win, note.prior, note.visits = win, prior, root.visits
    note.lead = lead if seat.score > 0 else math.nan
    if position.move_count < hall.policies.shape[1] and not seat.is_quick and root.visits > 1:
        if seat.gumbel:
            write_improved_policy(tree, seat, position, hall.policies[row, position.move_count])
        else:
            write_visit_shares(tree, hall.policies[row, position.move_count])
    _advance(hall, row, move)


@helper
def play_unsearched(hall: SearchBuffers, row: int, move: int) -> None:
    """Play the legal move of an engine or a random player."""
    table = hall.tables[row]
    note = table.notes[table.position.move_count]
    note.win = note.lead = note.prior = math.nan
    note.visits = 0
    _advance(hall, row, move)


@inline
def _is_settled(table: Record, seat: Record) -> bool:
    count = table.position.move_count
    if count < 2:
        return False
    ours, theirs = table.notes[count - 2].win, table.notes[count - 1].win
    return bool(max(ours, 1 - theirs) < seat.settled or max(1 - ours, theirs) < seat.settled)


@inline
def _gives_up(table: Record, side: int) -> bool:
    """A young value head is often wrong, so the opponent must agree, and not in the opening."""
    return bool(
        table.seats[side].hopeless_turns >= HOPELESS_TURNS
        and table.seats[1 - side].confident
        and table.position.move_count >= pass_move(table.position) // 4
    )


@helper
def _advance(hall: SearchBuffers, row: int, move: int) -> None:
    table = hall.tables[row]
    seat = table.seats[side_to_play(table)]
    seat.budget, seat.move_seconds = 0, 0.0
    play(table.position, move)
    for side in range(2):
        if table.seats[side].gumbel:  # It counts visits from nothing. The cache does the reusing.
            reset_tree(tree_of(hall, row, side))
        else:
            reuse_subtree(tree_of(hall, row, side), move)
    if is_over(table.position):
        table.margin = black_margin(hall.scratch[0].area, table.position)
        table.waits_for = OVER
    else:
        table.waits_for = table.seats[side_to_play(table)].evaluator
