"""One round on the device: `gather`, the encoders, then the networks, then `deliver`.

A thread serves one game, which is slot 0 of its own buffers.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

from numba import cuda

from goleague.selfplay.core.jit import Array, macro
from goleague.selfplay.networks.network import HIGHEST_VALUE, LOWEST_LOGIT
from goleague.selfplay.search.buffers import OVER, SearchBuffers, side_to_play
from goleague.selfplay.search.device_layout import (
    AT_LEAF,
    ENDED,
    FAULTY,
    NO_ROW,
    SEARCHING,
    STARTING,
    DeviceBuffers,
)
from goleague.selfplay.search.expand import symmetry_for
from goleague.selfplay.search.simulation import begin_game, receive, simulate

_SLICE = 4  # Simulations in search of a leaf. Every game waits for the slowest.


def gather(device: DeviceBuffers, ranges: Array, claims: Array) -> None:
    """Take each game to a leaf and claim a row of the batch, or else try again next round.

    A game that is at a leaf only claims a row again, so this may be repeated before `deliver`.
    """
    row = cuda.grid(1)
    if row >= len(device.statuses):
        return
    buffers, status, leaf = _buffers_of(device, row), device.statuses[row], device.leaves[row]
    slot = buffers.slots[0]
    if status.stage == STARTING:
        begin_game(buffers, 0)
        status.stage = SEARCHING
    for _ in range(_SLICE):
        if status.stage != SEARCHING:
            break
        if simulate(buffers, 0, leaf):
            status.stage, status.symmetry = AT_LEAF, symmetry_for(buffers, slot, leaf)
        elif slot.waits_for == OVER:
            status.stage = ENDED
    status.waits_for, status.side = slot.waits_for, side_to_play(slot)
    status.move_count, status.batch_row = slot.position.move_count, NO_ROW
    if status.stage == AT_LEAF:
        for index in range(len(ranges)):
            if ranges[index].network == slot.waits_for:
                own, claimed = ranges[index], cuda.atomic.add(claims, index, 1)
                if claimed < own.length:
                    status.batch_row, status.encoding = own.start + claimed, own.encoding
                break


@cache
def encoding_kernel(encode_position: Callable[..., None]) -> Callable[..., None]:
    """Return the kernel around the `encode` of a DeviceEncoder."""

    def encode(
        device: DeviceBuffers, planes: Array, features: Array, workspaces: Any, encoding: int
    ) -> None:
        """A workspace may take megabytes, so here one thread may serve several games."""
        thread, threads = cuda.grid(1), len(workspaces[0])
        if thread >= threads:
            return
        for row in range(thread, len(device.statuses), threads):
            status = device.statuses[row]
            if status.batch_row != NO_ROW and status.encoding == encoding:
                symmetry, at = device.search.symmetries[status.symmetry], status.batch_row
                leaf = device.leaves[row]
                encode_position(leaf, symmetry, planes[at], features[at], workspaces, thread)

    return encode


def deliver(device: DeviceBuffers, policy: Array, value: Array, lead: Array, draw: Array) -> None:
    """Back up each answer that is fit to search with. Any other stops its game."""
    row = cuda.grid(1)
    if row >= len(device.statuses) or device.statuses[row].batch_row == NO_ROW:
        return
    status = device.statuses[row]
    at, logits = status.batch_row, policy[status.batch_row]
    is_fit = abs(value[at]) <= HIGHEST_VALUE and math.isfinite(lead[at] + draw[at])
    for index in range(len(logits)):
        if logits[index] < LOWEST_LOGIT:
            logits[index] = LOWEST_LOGIT
        is_fit &= math.isfinite(logits[index])
    if is_fit:
        buffers, leaf = _buffers_of(device, row), device.leaves[row]
        receive(buffers, 0, leaf, status.symmetry, logits, value[at], lead[at], draw[at])
    status.stage = SEARCHING if is_fit else FAULTY


@macro
def _buffers_of(device: DeviceBuffers, row: int) -> SearchBuffers:
    every = device.search
    return SearchBuffers(
        every.slots[row],
        every.nodes[row],
        every.moves[row],
        every.priors[row],
        every.policies[row],
        every.cache_keys[row],
        every.cache[row],
        every.symmetries,
        every.scratch[row],
    )
