"""The kernels that move many games at once. `rows` are indices into the hall's tables.

One round for a network is `gather`, its encoder, its forward pass, and `deliver`.
"""

from goleague.selfplay.go.playout import random_move
from goleague.selfplay.go.position import copy_position, is_legal, is_over
from goleague.selfplay.jit import Array, Record, helper, kernel
from goleague.selfplay.search.hall import BUSY, RANDOM, ROLLOUT, Hall, side_to_play, tree_of
from goleague.selfplay.search.leaves import (
    cache_key,
    settle_by_count,
    settle_by_playout,
    settle_from_cache,
    store,
    symmetry_for,
)
from goleague.selfplay.search.puct import descend
from goleague.selfplay.search.tree import plant
from goleague.selfplay.search.turns import begin_search, conclude_search, play_unsearched

_SLICE = 128  # Simulations that one table may run in one call without needing a network.


@kernel
def open_table(hall: Hall, row: int) -> None:
    """Start the game whose seed, seats and position have been filled in."""
    table = hall.tables[row]
    table.rng, table.resigned = table.seed, False
    for side in range(2):
        plant(tree_of(hall, row, side))
    table.waits_for = table.seats[side_to_play(table)].evaluator


@kernel
def gather(hall: Hall, rows: Array, leaves: Array, symmetry: Array) -> int:
    """Take each table to the next leaf that needs its network, playing moves as searches end.

    Returns how many got there. Those come first in `rows`, `leaves` and `symmetry`, and are BUSY.
    """
    count = 0
    for index in range(len(rows)):
        row = rows[index]
        if _reach_leaf(hall, row, leaves[count]):
            rows[index], rows[count] = rows[count], row
            symmetry[count] = symmetry_for(hall.tables[row], leaves[count])
            hall.tables[row].waits_for = BUSY
            count += 1
    return count


@kernel
def deliver(
    hall: Hall,
    rows: Array,
    leaves: Array,
    symmetry: Array,
    policy: Array,
    value: Array,
    lead: Array,
) -> None:
    """Give the gathered leaves the network's answers, and back them up."""
    for index, row in enumerate(rows):
        table, leaf, image = hall.tables[row], leaves[index], hall.images[symmetry[index]]
        table.waits_for = table.seats[table.searcher].evaluator
        key = cache_key(leaf, table.waits_for, symmetry[index])
        store(hall, key, leaf, policy[index], image, value[index], lead[index])
        settle_from_cache(hall, tree_of(hall, row, table.searcher), table.leaf, key)


@kernel
def charge(hall: Hall, rows: Array, seconds: float) -> None:
    """Share some time among the seats that were just served."""
    for row in rows:
        seat = hall.tables[row].seats[hall.tables[row].searcher]
        seat.move_seconds += seconds / len(rows)
        seat.game_seconds += seconds / len(rows)


@kernel
def play_engine_move(hall: Hall, row: int, move: int) -> bool:
    """Returns whether the move was legal."""
    legal = is_legal(hall.tables[row].position, move)
    if legal:
        play_unsearched(hall, row, move)
    return legal


@helper
def _reach_leaf(hall: Hall, row: int, leaf: Record) -> bool:
    """Work until a network is needed, another evaluator's turn comes, or the slice is used up."""
    table = hall.tables[row]
    evaluator = table.waits_for
    for _ in range(_SLICE):
        if table.waits_for != evaluator:
            break
        table.searcher = side = side_to_play(table)
        seat, tree = table.seats[side], tree_of(hall, row, side)
        if evaluator == RANDOM:
            play_unsearched(hall, row, random_move(table.position, table))
            continue
        visits = tree.nodes[tree.header.root].visits
        if visits > 0 and not seat.budget:
            begin_search(tree, seat, table)
        if visits > 0 and (visits >= seat.budget or seat.move_seconds >= seat.seconds):
            conclude_search(hall, row)
            continue

        copy_position(leaf, table.position)
        table.leaf = node = descend(tree, seat, leaf)
        if is_over(leaf):
            settle_by_count(hall, tree, node, leaf)
        elif evaluator == ROLLOUT:
            settle_by_playout(hall, tree, node, leaf, table)
        else:
            key = cache_key(leaf, evaluator, symmetry_for(table, leaf))
            if not settle_from_cache(hall, tree, node, key):
                return True
    return False
