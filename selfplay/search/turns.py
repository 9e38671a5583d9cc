"""The end of a search: resign, or play the move and hand the table to the other seat."""

import math

from goleague.selfplay.go.area import black_margin
from goleague.selfplay.go.position import is_over, pass_move, play
from goleague.selfplay.jit import Record, helper, inline
from goleague.selfplay.search.hall import OVER, Hall, side_to_play, tree_of
from goleague.selfplay.search.puct import choose_move
from goleague.selfplay.search.tree import follow

_HOPELESS_TURNS = 3


@helper
def conclude_search(hall: Hall, row: int) -> None:
    table = hall.tables[row]
    side = side_to_play(table)
    seat, tree = table.seats[side], tree_of(hall, row, side)
    root = tree.nodes[tree.header.root]
    win = (1 + root.value_sum / root.visits) / 2
    seat.confident = win > 0.5
    seat.hopeless_turns = seat.hopeless_turns + 1 if win < seat.resign else 0
    if _gives_up(table, side):
        table.resigned, table.waits_for = True, OVER
        return
    move, prior = choose_move(tree, seat, table.position, table)
    note = table.notes[table.position.move_count]
    note.win, note.prior, note.visits = win, prior, root.visits
    note.lead = root.lead_sum / root.visits if seat.score > 0 else math.nan
    _advance(hall, row, move)


@helper
def play_unsearched(hall: Hall, row: int, move: int) -> None:
    """Play the legal move of an engine or a random player."""
    table = hall.tables[row]
    note = table.notes[table.position.move_count]
    note.win = note.lead = note.prior = math.nan
    note.visits = 0
    _advance(hall, row, move)


@inline
def _gives_up(table: Record, side: int) -> bool:
    """A young value head is often wrong, so the opponent must agree, and not in the opening."""
    return bool(
        table.seats[side].hopeless_turns >= _HOPELESS_TURNS
        and table.seats[1 - side].confident
        and table.position.move_count >= pass_move(table.position) // 4
    )


@helper
def _advance(hall: Hall, row: int, move: int) -> None:
    table = hall.tables[row]
    seat = table.seats[side_to_play(table)]
    seat.noised, seat.move_seconds = False, 0.0
    play(table.position, move)
    for side in range(2):
        follow(tree_of(hall, row, side), move)
    if is_over(table.position):
        table.margin = black_margin(hall.scratch[0].area, table.position)
        table.waits_for = OVER
    else:
        table.waits_for = table.seats[side_to_play(table)].evaluator
