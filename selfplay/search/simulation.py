"""What one table does next. The kernels of the CPU and of the GPU are loops around these."""

from goleague.selfplay.core.jit import Array, Record, inline
from goleague.selfplay.games.go.rules.playout import random_move
from goleague.selfplay.games.go.rules.position import copy_position, is_over
from goleague.selfplay.search.buffers import RANDOM, ROLLOUT, SearchBuffers, side_to_play, tree_of
from goleague.selfplay.search.expand import (
    cache_key,
    expand_from_cache,
    expand_terminal,
    store,
    symmetry_for,
)
from goleague.selfplay.search.puct import descend
from goleague.selfplay.search.root import begin_search, conclude_search, play_unsearched
from goleague.selfplay.search.tree import reset_tree


@inline
def begin_game(hall: SearchBuffers, row: int) -> None:
    """Once its seed, seats and position have been filled in."""
    table = hall.tables[row]
    table.rng, table.resigned = table.seed, False
    for side in range(2):
        reset_tree(tree_of(hall, row, side))
    table.waits_for = table.seats[side_to_play(table)].evaluator


@inline
def simulate(hall: SearchBuffers, row: int, leaf: Record) -> bool:
    """Play one move or run one simulation. Returns whether that stopped at a `leaf` to evaluate."""
    table = hall.tables[row]
    evaluator = table.waits_for
    table.searcher = side = side_to_play(table)
    seat, tree = table.seats[side], tree_of(hall, row, side)
    if evaluator == RANDOM:
        play_unsearched(hall, row, random_move(table.position, table))
        return False
    visits = tree.nodes[tree.header.root].visits
    if visits > 0 and not seat.budget:
        begin_search(tree, seat, table)
    if visits > 0 and (visits >= seat.budget or seat.move_seconds >= seat.seconds):
        conclude_search(hall, row)
        return False

    copy_position(leaf, table.position)
    table.leaf = node = descend(tree, seat, leaf)
    if is_over(leaf):
        expand_terminal(hall, tree, node, leaf)
        return False
    if evaluator == ROLLOUT:
        return True
    key = cache_key(leaf, evaluator, symmetry_for(table, leaf))
    return not expand_from_cache(hall, tree, node, key)


@inline
def receive(
    hall: SearchBuffers,
    row: int,
    leaf: Record,
    symmetry: int,
    logits: Array,
    value: float,
    lead: float,
) -> None:
    """Give the leaf its network's answer, and back that up."""
    table = hall.tables[row]
    table.waits_for = table.seats[table.searcher].evaluator
    key = cache_key(leaf, table.waits_for, symmetry)
    store(hall, key, leaf, logits, hall.images[symmetry], value, lead)
    expand_from_cache(hall, tree_of(hall, row, table.searcher), table.leaf, key)
