"""How many games one worker should have in play."""

from dataclasses import dataclass

_TREE_BYTES = 512 << 20  # For all of a worker's trees, were every search to fill its own.


@dataclass(frozen=True)
class Capacity:
    tables: int
    batch: int
    visits: int
    batches_in_flight: int = 1
    """With 2, a thread runs one batch while the next is gathered."""
    keeps_policies: bool = False
    """Whether results say what each search concluded, which training needs."""


def plan_capacity(size: int, visits: int, on_gpu: bool) -> Capacity:
    """A CPU is saturated by a few thousand points a batch. More only delays the first results."""
    if on_gpu:
        batch, queued, in_flight, memory = 512, 4, 2, 4 * _TREE_BYTES
    else:
        batch, queued, in_flight, memory = max(8, min(64, 2600 // size**2)), 8, 1, _TREE_BYTES
    bytes_a_table = 2 * visits * (4 * size**2 + 40)
    tables = max(2, min(batch * queued, memory // bytes_a_table))
    return Capacity(tables, min(batch, tables), visits, in_flight)
