"""Make the search's buffers, and the records of the games that go into them."""

import math
from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Record, blank
from goleague.selfplay.core.notes import blank_notes
from goleague.selfplay.search.buffers import (
    ENGINE,
    SEARCHER,
    SIDE,
    SearchBuffers,
    slot_type,
)
from goleague.selfplay.search.params import SearchParams
from goleague.selfplay.search.tree import NODE

_CACHE_BYTES = 32 << 20


def allocate_buffers(
    game: Game, slots: int, visits: int, policies: int = 0, cache_bytes: int = _CACHE_BYTES
) -> SearchBuffers:
    """Make room for searches of up to `visits`, and for the `policies` of this many moves a game.

    Pages of memory that no search reaches are never touched.
    """
    nodes, entries = (slots, 2, visits + 1), max(1, cache_bytes // (4 * game.max_legal))
    return SearchBuffers(
        slots=np.zeros(slots, slot_type(game.kernels.position)),
        nodes=np.zeros(nodes, NODE),
        moves=np.zeros((*nodes, game.max_legal), np.uint16),
        priors=np.zeros((*nodes, game.max_legal), np.float32),
        policies=np.zeros((slots, policies, game.max_legal), np.float32),
        cache_keys=np.zeros(entries, np.uint64),
        cache=np.zeros((entries, game.max_legal + 3), np.float32),
        symmetries=game.symmetries,
        scratch=np.zeros(1, game.kernels.scratch),
    )


def new_slot(
    game: Game, seed: int, opening: Sequence[int] = (), start: str | None = None
) -> Record:
    """Return the record of a game after its opening. Its sides are still to be filled in."""
    slot, state = blank(slot_type(game.kernels.position)), game.state_at(start)
    for move in opening:
        state.play(move)
    slot["seed"], slot["position"] = seed, state.position
    slot["notes"][: len(opening)] = blank_notes(len(opening))
    return slot


def new_side(game: Game, buffers: SearchBuffers, evaluator: int, search: SearchParams) -> Record:
    """Return a SIDE. A search without a number of visits still ends when its tree is full."""
    room = buffers.nodes.shape[2] - 1
    if search.visits and search.visits > room:
        raise ValueError(f"these buffers have room for {room} visits, not {search.visits}")
    player = blank(SIDE)
    budget = {"visits": search.visits or room, "seconds": search.seconds or math.inf}
    for name, value in (asdict(search) | budget | game.search_constants._asdict()).items():
        player[name] = value
    player["evaluator"], player["has_margin"] = evaluator, game.has_margin
    player["time_left"] = search.clock
    player["accepts_resignation"] = evaluator in (ENGINE, SEARCHER)  # They give no estimate.
    return player
