"""The memory of all the games in play: a *hall* of tables, each with two seats and two trees."""

import math
from dataclasses import asdict
from typing import NamedTuple

import numpy as np

from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.jit import Array, Record, inline, macro, record
from goleague.selfplay.games.go.rules.area import AREA
from goleague.selfplay.games.go.rules.board import BOARD
from goleague.selfplay.games.go.rules.coords import symmetries
from goleague.selfplay.games.go.rules.position import MAX_MOVES, POSITION
from goleague.selfplay.search.params import SearchParams
from goleague.selfplay.search.tree import HEADER, NODE, Tree

# What a table waits for. From ENGINE on, these are also the seats' *evaluators*; each network
# has its own number, counted from FIRST_NETWORK.
FREE, BUSY, OVER, ENGINE, SEARCHER, RANDOM, ROLLOUT, FIRST_NETWORK = range(8)

_CACHE_BYTES = 32 << 20

SIDE = record(
    evaluator=np.int64,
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
    tree=HEADER,
    only_looks=np.bool_,  # It plays no move: its table is OVER once it has searched.
    budget=np.int64,  # The visits of this move, or 0 until its root is evaluated.
    is_quick=np.bool_,
    candidates=np.int64,  # Of this move's Gumbel search,
    luck=np.uint64,  # and the seed of its noise.
    hopeless_turns=np.int32,
    confident=np.bool_,  # It would accept the opponent's resignation.
    move_seconds=np.float64,
    game_seconds=np.float64,
)

MOVE_STATS = record(win=np.float32, lead=np.float32, prior=np.float32, visits=np.int32)
"""What the mover's search made of one move."""

GAME_SLOT = record(
    waits_for=np.int64,
    seed=np.uint64,
    rng=np.uint64,
    leaf=np.int64,  # The node that waits for its evaluation.
    searcher=np.int64,  # The seat that last did any work, and pays for the time.
    resigned=np.bool_,  # The player to move has.
    margin=np.float64,  # Black's, once the game is over by count.
    seats=(SIDE, 2),  # Black, White.
    position=POSITION,
    notes=(MOVE_STATS, MAX_MOVES),
)

SCRATCH = record(area=AREA, board=BOARD)


class SearchBuffers(NamedTuple):
    tables: Array  # [tables] of TABLE
    nodes: Array  # [tables, 2, capacity] of NODE
    priors: Array  # [tables, 2, capacity, moves]
    policies: Array  # [tables, move cap or 0, moves]: what each search concluded, for training
    cache_keys: Array  # [slots]
    cache: Array  # [slots, moves + 2]: priors, value and lead
    images: Array  # [8, moves], from `coords.symmetries`
    scratch: Array  # [1] of SCRATCH


def allocate_buffers(
    size: int, tables: int, visits: int, policies: int = 0, cache_bytes: int = _CACHE_BYTES
) -> SearchBuffers:
    """Room for searches of up to `visits`, and for the `policies` of so many moves a game.

    Pages that no search reaches are never touched.
    """
    moves = size * size + 1
    slots = max(1, cache_bytes // (4 * moves))
    return SearchBuffers(
        tables=np.zeros(tables, GAME_SLOT),
        nodes=np.zeros((tables, 2, visits + 1), NODE),
        priors=np.zeros((tables, 2, visits + 1, moves), np.float32),
        policies=np.zeros((tables, policies, moves), np.float32),
        cache_keys=np.zeros(slots, np.uint64),
        cache=np.zeros((slots, moves + 2), np.float32),
        images=symmetries(size),
        scratch=np.zeros(1, SCRATCH),
    )


def new_side(hall: SearchBuffers, evaluator: int, search: SearchParams) -> Record:
    """A search without a number of visits ends when its tree is full, if not before."""
    room = hall.nodes.shape[2] - 1
    if search.visits and search.visits > room:
        raise ValueError(f"this hall has room for {room} visits, not {search.visits}")
    seat = np.zeros(1, SIDE)[0]
    budget = {"visits": search.visits or room, "seconds": search.seconds or math.inf}
    for name, value in (asdict(search) | budget).items():
        seat[name] = value
    seat["evaluator"] = evaluator
    seat["confident"] = evaluator in (ENGINE, SEARCHER)  # They cannot say so. Random play never is.
    return seat


@inline
def side_to_play(table: Record) -> int:
    return int(table.position.to_play - BLACK)


@macro
def tree_of(hall: SearchBuffers, row: int, side: int) -> Tree:
    seat = hall.tables[row].seats[side]
    return Tree(seat.tree, hall.nodes[row, side], hall.priors[row, side], seat.focus)
