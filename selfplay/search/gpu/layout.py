"""What lives on the device, and how large it is. This needs neither torch nor CUDA.

Each table has a hall of its own, with its own cache and scratch space, so the threads that search
share nothing that they write. They meet only in the batch, where each network has a *lane*: a run
of slots that tables claim for their leaves.
"""

from typing import NamedTuple

import numpy as np

from goleague.selfplay.core.jit import Array, record
from goleague.selfplay.games.go.features import katago as katago
from goleague.selfplay.games.go.rules.position import POSITION
from goleague.selfplay.search.buffers import SearchBuffers, allocate_buffers

ALPHAGO_ZERO, KATAGO = range(2)
NO_SLOT = -1

# Lanes are rounded up by at most a quarter, and each of a table's two networks may add a slot.
SLOTS_A_TABLE = 4

IDLE, SEATED, SEARCHING, AT_LEAF, OVER, FAULTY = range(6)

SLOT_STATUS = record(
    stage=np.int32,
    symmetry=np.int32,  # These three are the leaf's.
    encoding=np.int32,
    slot=np.int32,
    waits_for=np.int32,  # These three repeat the table, so that the host need not fetch it.
    side=np.int32,
    move_count=np.int32,
)
"""The little that the host and the kernels tell each other about a table."""

BATCH_RANGE = record(network=np.int64, encoding=np.int64, start=np.int64, length=np.int64)

_CACHED_SEARCHES = 4
_MEMOS = 1 << 10


class DeviceBuffers(NamedTuple):
    halls: SearchBuffers  # Each array but `images` has one more axis in front, for the table.
    desks: Array  # [tables] of DESK
    leaves: Array  # [tables] of POSITION


def hall_for_one(size: int, visits: int, policies: int) -> SearchBuffers:
    entry_bytes = 4 * (size * size + 1)
    policies = max(1, policies)  # Numba cannot hand a kernel an empty array.
    return allocate_buffers(size, 1, visits, policies, _CACHED_SEARCHES * visits * entry_bytes)


def workspace_for_one(size: int) -> katago.Workspace:
    return katago.build_workspace(size, _MEMOS)


def table_bytes(size: int, visits: int, policies: int) -> int:
    hall = sum(array.nbytes for array in hall_for_one(size, visits, policies))
    slot = (2 * katago.PLANES + 4) * (size * size + 1) + 4 * katago.GLOBALS
    return hall + SLOT_STATUS.itemsize + POSITION.itemsize + SLOTS_A_TABLE * slot


def workspace_bytes(size: int) -> int:
    return sum(array.nbytes for array in workspace_for_one(size))
