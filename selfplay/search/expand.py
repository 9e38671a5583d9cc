"""The ways a leaf gets its priors and its value: the count, a playout, the cache, a network."""

import math

import numpy as np

from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.jit import Array, Record, helper, inline
from goleague.selfplay.core.rng import mix, uniform
from goleague.selfplay.games.go.rules.area import black_margin
from goleague.selfplay.games.go.rules.board import move_of, point_of
from goleague.selfplay.games.go.rules.playout import is_eye, play_out
from goleague.selfplay.games.go.rules.position import is_legal_point, pass_move, pass_would_end
from goleague.selfplay.search.buffers import SearchBuffers
from goleague.selfplay.search.tree import UNAVAILABLE, Tree, back_up, find_untried


@inline
def expand_terminal(hall: SearchBuffers, tree: Tree, leaf: int, position: Record) -> None:
    _back_up_margin(tree, leaf, position, black_margin(hall.scratch[0].area, position))


@helper
def expand_by_rollout(
    hall: SearchBuffers, tree: Tree, leaf: int, position: Record, owner: Record
) -> None:
    """Equal priors for the moves that fill no own eye, and the result of one random game."""
    priors, passing, total = tree.priors[leaf], pass_move(position), 0.0
    _mark_legal(priors, position)
    for move in range(passing):
        if priors[move] != UNAVAILABLE:
            if is_eye(position.board, point_of(position.board, move), position.to_play):
                priors[move] = UNAVAILABLE
            else:
                priors[move] = 1 + 0.01 * uniform(owner)  # So that they are tried in any order.
                total += priors[move]
    # A pass is worth a look only if it ends the game, or if nothing else is left.
    priors[passing] = 1.02 if total == 0 or pass_would_end(position) else UNAVAILABLE
    _normalise(priors, total + max(priors[passing], 0))
    find_untried(tree, leaf)
    _back_up_margin(tree, leaf, position, play_out(hall.scratch[0].board, position, owner))


@inline
def symmetry_for(table: Record, position: Record) -> int:
    """Random from game to game, but fixed within one, so that the cache changes no result."""
    return int(np.uint8(mix(table.seed, position.path)) & 7)


@inline
def cache_key(position: Record, evaluator: int, symmetry: int) -> np.uint64:
    """The whole line of play is hashed, so a hit is exact whatever history an encoding reads."""
    return mix(position.path, 8 * evaluator + symmetry)


@helper
def expand_from_cache(hall: SearchBuffers, tree: Tree, leaf: int, key: np.uint64) -> bool:
    slot = key % np.uint64(len(hall.cache_keys))
    if hall.cache_keys[slot] != key:
        return False
    entry, priors = hall.cache[slot], tree.priors[leaf]
    for move in range(len(priors)):
        priors[move] = entry[move]
    find_untried(tree, leaf)
    back_up(tree, leaf, float(entry[len(priors)]), float(entry[len(priors) + 1]))
    return True


@helper
def store(
    hall: SearchBuffers,
    key: np.uint64,
    position: Record,
    logits: Array,
    image: Array,
    value: float,
    lead: float,
) -> None:
    """Cache a network's answer, turned back by its symmetry and spread over the legal moves."""
    slot = key % np.uint64(len(hall.cache_keys))
    hall.cache_keys[slot] = key
    entry, moves = hall.cache[slot], len(logits)
    priors = entry[:moves]
    entry[moves], entry[moves + 1] = value, lead
    _mark_legal(priors, position)
    highest, total = logits[moves - 1], 0.0
    for move in range(moves):
        if priors[move] != UNAVAILABLE:
            highest = max(highest, logits[image[move]])
    for move in range(moves):
        if priors[move] != UNAVAILABLE:
            priors[move] = math.exp(logits[image[move]] - highest)
            total += priors[move]
    _normalise(priors, total)


@helper
def _mark_legal(priors: Array, position: Record) -> None:
    board = position.board
    for move in range(len(priors)):
        priors[move] = UNAVAILABLE
    priors[pass_move(position)] = 0
    for slot in range(board.empty_count):
        if is_legal_point(position, board.empties[slot]):
            priors[move_of(board, board.empties[slot])] = 0


@inline
def _normalise(priors: Array, total: float) -> None:
    scale = np.float32(1 / total)
    for move in range(len(priors)):
        priors[move] = priors[move] * scale if priors[move] > 0 else priors[move]


@inline
def _back_up_margin(tree: Tree, leaf: int, position: Record, black_lead: float) -> None:
    lead = black_lead if position.to_play == BLACK else -black_lead
    back_up(tree, leaf, float(int(lead > 0) - int(lead < 0)), lead)
