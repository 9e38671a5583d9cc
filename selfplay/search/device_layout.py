"""What a search keeps on a CUDA device, and how large that is. This needs neither torch nor CUDA.

Each slot has buffers of its own, with its own cache and scratch space, so the threads that search
share nothing that they write. They meet only in the batch, where each network has a range of rows
that the slots claim for their leaves.
"""

from typing import NamedTuple

import numpy as np

from goleague.selfplay.core.encoder import Encoder
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Array, record
from goleague.selfplay.search.allocation import allocate_buffers
from goleague.selfplay.search.buffers import SearchBuffers

NO_ROW = -1

# The shortest ranges take up to three rows a game, and are rounded up by at most a quarter.
BATCH_ROWS_PER_SLOT = 4

IDLE, STARTING, SEARCHING, AT_LEAF, ENDED, FAULTY = range(6)

SLOT_STATUS = record(
    stage=np.int32,
    symmetry=np.int32,  # These three are the leaf's.
    encoding=np.int32,  # An index into `device_encoders`.
    batch_row=np.int32,
    waits_for=np.int32,  # These three repeat the slot, so that the host need not fetch it.
    side=np.int32,
    move_count=np.int32,
)
"""The little that the host and the kernels tell each other about a slot."""

BATCH_RANGE = record(network=np.int64, encoding=np.int64, start=np.int64, length=np.int64)

_CACHED_SEARCHES = 4


class DeviceBuffers(NamedTuple):
    """What the CUDA kernels read and write, apart from the batch."""

    search: SearchBuffers  # Each array but `symmetries` has one more axis in front, for the slot.
    statuses: Array  # [slots] of SLOT_STATUS
    leaves: Array  # [slots] of positions


def device_encoders(game: Game) -> list[Encoder]:
    """Return those of the game's encoders that can run on the device."""
    return [encoder for encoder in game.encoders().values() if encoder.on_device]


def slot_buffers(game: Game, visits: int, policies: int) -> SearchBuffers:
    """Return the buffers of one slot, as a pattern for the device's."""
    policies = max(1, policies)  # Numba cannot hand a kernel an empty array.
    return allocate_buffers(
        game, 1, visits, policies, _CACHED_SEARCHES * visits * 4 * game.max_legal
    )


def thread_workspace(game: Game, encoder: Encoder) -> tuple[Array, ...]:
    """Return what one thread needs to run an encoder, which may be nothing."""
    assert encoder.on_device
    return encoder.on_device.workspace(game.size) if encoder.on_device.workspace else ()


def slot_bytes(game: Game, visits: int, policies: int) -> int:
    search = sum(array.nbytes for array in slot_buffers(game, visits, policies))
    inputs = sum(
        (1 if encoder.is_binary else 4) * encoder.planes * game.size**2 + 4 * encoder.features
        for encoder in device_encoders(game)
    )
    batch = BATCH_ROWS_PER_SLOT * (inputs + 4 * (game.policy_size + 3))
    return search + SLOT_STATUS.itemsize + game.kernels.position.itemsize + batch


def workspace_bytes(game: Game) -> int:
    workspaces = (thread_workspace(game, encoder) for encoder in device_encoders(game))
    return sum(array.nbytes for workspace in workspaces for array in workspace)
