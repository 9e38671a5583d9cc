"""The memory of all the games in play. Each game has a *slot*, with two sides and two trees."""

from functools import cache, wraps
from typing import Any, NamedTuple, cast

import numpy as np

from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.jit import Array, F, Record, inline, macro, record
from goleague.selfplay.core.notes import NOTE
from goleague.selfplay.core.rules import rules_of
from goleague.selfplay.search.tree import HEADER, Tree

# What a slot waits for. From ENGINE on, these are also the sides' *evaluators*; each network has
# its own number, counted from FIRST_NETWORK.
FREE, BUSY, OVER, ENGINE, SEARCHER, RANDOM, ROLLOUT, FIRST_NETWORK = range(8)

SIDE = record(
    evaluator=np.int64,
    # The fields of `SearchParams`.
    visits=np.int64,
    seconds=np.float64,
    cpuct=np.float64,
    fpu=np.float64,
    focus=np.float64,
    score=np.float64,
    noise=np.float64,
    trust=np.float64,
    temperature=np.float64,
    final_temperature=np.float64,
    resign=np.float64,
    gumbel=np.int64,
    quick=np.float64,
    settled=np.float64,
    contempt=np.float64,
    clock=np.float64,
    increment=np.float64,
    clock_moves=np.int64,
    byoyomi=np.float64,
    # The fields of the game's `SearchConstants`, and its `has_margin`.
    dirichlet_alpha=np.float64,
    temperature_half_life=np.float64,
    margin_scale=np.float64,
    first_resignation=np.int64,
    proves_mates=np.bool_,
    has_margin=np.bool_,
    # What changes during the game.
    tree=HEADER,
    only_searches=np.bool_,  # It plays no move: its slot is OVER once it has searched.
    budget=np.int64,  # The visits of this move, or 0 until its root is evaluated.
    is_quick=np.bool_,
    gumbel_candidates=np.int64,
    gumbel_seed=np.uint64,
    hopeless_turns=np.int32,
    accepts_resignation=np.bool_,
    move_seconds=np.float64,
    move_limit=np.float64,  # The seconds that this move may take.
    time_left=np.float64,  # On its clock, before this move.
    # What its moves have cost in this game.
    turns=np.int64,
    positions=np.int64,
    game_seconds=np.float64,
    cpu_seconds=np.float64,
)
"""One player in one game. Compiled code calls such a record `player`."""


@cache
def slot_type(position: np.dtype[np.void]) -> np.dtype[np.void]:
    """Return the record of one game in play, for a game with that type of position."""
    return record(
        waits_for=np.int64,
        seed=np.uint64,
        rng=np.uint64,
        leaf=np.int64,  # The node that waits for its evaluation.
        active_side=np.int64,  # The side that last did any work, and is charged for the time.
        stop_at_move=np.int64,  # If not 0, the game is scored at this move count.
        resigned=np.bool_,  # The side to move has resigned.
        value=np.float64,  # Black's, once the game has ended on the board.
        margin=np.float64,  # Black's too.
        sides=(SIDE, 2),  # Black, White.
        position=position,
        notes=(NOTE, position["moves"].shape),
    )


class SearchBuffers(NamedTuple):
    """All that the search kernels read and write. Priors and policies are by legal move."""

    slots: Array  # [slots] of `slot_type`
    nodes: Array  # [slots, 2, nodes] of NODE
    moves: Array  # [slots, 2, nodes, max_legal]
    priors: Array  # [slots, 2, nodes, max_legal]
    policies: Array  # [slots, max_moves or 0, max_legal]: each search's result, for training
    cache_keys: Array  # [entries]
    cache: Array  # [entries, max_legal + 3]: priors, value, lead and draw
    symmetries: Array  # `Game.symmetries`
    scratch: Array  # [1] of the game's scratch record


def search_kernel(function: F) -> F:
    """Make a kernel that is compiled for whichever game its first argument, the buffers, holds."""

    @wraps(function)
    def call(buffers: SearchBuffers, *arguments: Any) -> Any:
        return rules_of(buffers.slots.dtype["position"]).kernel(function)(buffers, *arguments)

    return cast(F, call)


@inline
def side_to_play(slot: Record) -> int:
    """Return 0 for Black and 1 for White."""
    return int(slot.position.to_play - BLACK)


@macro
def tree_of(buffers: SearchBuffers, row: int, side: int) -> Tree:
    player = buffers.slots[row].sides[side]
    nodes, moves = buffers.nodes[row, side], buffers.moves[row, side]
    priors = buffers.priors[row, side]
    return Tree(player.tree, nodes, moves, priors, player.focus, player.contempt, side)
