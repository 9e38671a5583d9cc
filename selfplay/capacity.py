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


def plan_capacity(size: int, visits: int, on_gpu: bool) -> Capacity:
    """A CPU is saturated by a few thousand points a batch. More only delays the first results."""
    batch = 512 if on_gpu else max(8, min(64, 2600 // size**2))
    bytes_a_table = 2 * visits * (4 * size**2 + 40)
    tables = max(
        2, min(batch * (4 if on_gpu else 8), _TREE_BYTES * (4 if on_gpu else 1) // bytes_a_table)
    )
    return Capacity(tables, min(batch, tables), visits, 2 if on_gpu else 1)
