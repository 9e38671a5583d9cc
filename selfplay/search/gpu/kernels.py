"""One round on the device: `gather`, the encoders, then the networks, then `deliver`.

A thread serves one table, which is row 0 of its own hall.
"""

import math

from numba import cuda

from goleague.selfplay.core.jit import Array, Record, inline, macro
from goleague.selfplay.games.go.features import alphago_zero
from goleague.selfplay.games.go.features import katago as katago
from goleague.selfplay.networks.network import HIGHEST_VALUE, LOWEST_LOGIT
from goleague.selfplay.search import buffers as halls
from goleague.selfplay.search.expand import symmetry_for
from goleague.selfplay.search.gpu.layout import (
    ALPHAGO_ZERO,
    AT_LEAF,
    FAULTY,
    KATAGO,
    NO_SLOT,
    OVER,
    SEARCHING,
    SEATED,
    DeviceBuffers,
)
from goleague.selfplay.search.simulation import begin_game, receive, simulate

_SLICE = 4  # Steps in search of a leaf. Every table waits for the slowest.


def gather(floor: DeviceBuffers, lanes: Array, claims: Array, round_: int) -> None:
    """Take each table to a leaf, and claim it a slot. With none left, it tries again next round."""
    row = cuda.grid(1)
    if row >= len(floor.desks):
        return
    hall, desk, leaf = _hall_of(floor, row), floor.desks[row], floor.leaves[row]
    table = hall.tables[0]
    if desk.stage == SEATED:
        begin_game(hall, 0)
        desk.stage = SEARCHING
    for _ in range(_SLICE):
        if desk.stage != SEARCHING:
            break
        if simulate(hall, 0, leaf):
            desk.stage, desk.symmetry = AT_LEAF, symmetry_for(table, leaf)
        elif table.waits_for == halls.OVER:
            desk.stage = OVER
    desk.waits_for, desk.side = table.waits_for, halls.side_to_play(table)
    desk.move_count, desk.slot = table.position.move_count, NO_SLOT
    if desk.stage == AT_LEAF:
        for index in range(len(lanes)):
            if lanes[index].network == table.waits_for:
                lane, place = lanes[index], cuda.atomic.add(claims, (index, round_), 1)
                if place < lane.length:
                    desk.slot, desk.encoding = lane.start + place, lane.encoding
                break


def encode_alphago_zero(floor: DeviceBuffers, planes: Array) -> None:
    row = cuda.grid(1)
    if row < len(floor.desks) and _wants(floor.desks[row], ALPHAGO_ZERO):
        desk = floor.desks[row]
        image = floor.halls.images[desk.symmetry]
        alphago_zero.encode_position(floor.leaves[row], image, planes[desk.slot])


def encode_katago(
    floor: DeviceBuffers, spaces: katago.Workspace, planes: Array, features: Array
) -> None:
    """Ladders take megabytes to read, so here a thread may serve several tables."""
    thread, threads = cuda.grid(1), len(spaces.scratch)
    if thread >= threads:
        return
    space = katago.Workspace(spaces.scratch[thread], spaces.frames[thread], spaces.memos[thread])
    for row in range(thread, len(floor.desks), threads):
        desk = floor.desks[row]
        if _wants(desk, KATAGO):
            for point in range(planes.shape[1]):
                _clear(planes[desk.slot, point])
            _clear(features[desk.slot])
            leaf, image = floor.leaves[row], floor.halls.images[desk.symmetry]
            katago.encode_position(space, leaf, image, planes[desk.slot], features[desk.slot])


def deliver(floor: DeviceBuffers, policy: Array, value: Array, lead: Array) -> None:
    """Back up each answer that is fit to search with. Any other stops its table."""
    row = cuda.grid(1)
    if row >= len(floor.desks) or floor.desks[row].slot == NO_SLOT:
        return
    desk = floor.desks[row]
    slot, logits = desk.slot, policy[desk.slot]
    is_fit = abs(value[slot]) <= HIGHEST_VALUE and math.isfinite(lead[slot])
    for move in range(len(logits)):
        if logits[move] < LOWEST_LOGIT:
            logits[move] = LOWEST_LOGIT
        is_fit &= math.isfinite(logits[move])
    if is_fit:
        hall = _hall_of(floor, row)
        receive(hall, 0, floor.leaves[row], desk.symmetry, logits, value[slot], lead[slot])
    desk.stage = SEARCHING if is_fit else FAULTY


@macro
def _hall_of(floor: DeviceBuffers, row: int) -> halls.SearchBuffers:
    every = floor.halls
    return halls.SearchBuffers(
        every.tables[row],
        every.nodes[row],
        every.priors[row],
        every.policies[row],
        every.cache_keys[row],
        every.cache[row],
        every.images,
        every.scratch[row],
    )


@inline
def _wants(desk: Record, encoding: int) -> bool:
    return bool(desk.slot != NO_SLOT and desk.encoding == encoding)


@inline
def _clear(values: Array) -> None:
    for index in range(len(values)):
        values[index] = 0
