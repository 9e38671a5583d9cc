"""How many games one worker should have in play."""

from dataclasses import dataclass, replace

from goleague.selfplay.games.go.game import Go

_TREE_BYTES = 512 << 20  # For all of a worker's trees, were every search to fill its own.
_DEVICE_TABLES = 4096


@dataclass(frozen=True)
class Capacity:
    tables: int
    batch: int
    visits: int
    batches_in_flight: int = 1
    """With 2 or more, a thread runs one batch while the CPU gathers the next."""
    keeps_policies: bool = False
    """Whether results say what each search concluded, which training needs."""
    on_host: "Capacity | None" = None
    """A smaller one for the games whose trees are not on the GPU. Any more of those wait."""
    ladder_readers: int = 256
    """The GPU threads that encode KataGo's planes, each with megabytes of its own."""
    device_bytes: int | None = None
    """The most of a CUDA device's memory that the worker may take, beside networks' weights."""


def plan_capacity(
    size: int,
    visits: int,
    on_gpu: bool,
    device_bytes: int | None = None,
    keeps_policies: bool = False,
) -> Capacity:
    """A CPU is saturated by a few thousand points a batch. More only delays the first results.

    `device_bytes` is this worker's share of a CUDA device's memory, and sizes the search there.
    """
    if on_gpu:
        batch, queued, in_flight, memory = 512, 4, 2, 4 * _TREE_BYTES
    else:
        batch, queued, in_flight, memory = max(8, min(64, 2600 // size**2)), 8, 1, _TREE_BYTES
    bytes_a_table = 2 * visits * (4 * size**2 + 48)
    tables = max(2, min(batch * queued, memory // bytes_a_table))
    capacity = Capacity(tables, min(batch, tables), visits, in_flight, keeps_policies)
    return capacity if device_bytes is None else _fit_to_device(capacity, size, device_bytes)


def _fit_to_device(host: Capacity, size: int, device_bytes: int) -> Capacity:
    """At most a third for the tables and a sixth for reading ladders. The rest runs networks."""
    from goleague.selfplay.search.gpu import (
        layout,
    )  # It imports Numba, which a CPU's plan does without.

    policies = Go(size, 0).move_cap if host.keeps_policies else 0
    affordable = device_bytes // 3 // layout.table_bytes(size, host.visits, policies)
    tables = max(2, min(_DEVICE_TABLES, affordable))
    batch = min(tables, 2048 if size <= 9 else 1024 if size <= 13 else 512)
    return replace(
        host,
        device_bytes=device_bytes,
        tables=tables,
        batch=batch,
        batches_in_flight=max(2, -(-tables // batch)),
        on_host=host,
        ladder_readers=max(1, min(tables, device_bytes // 6 // layout.workspace_bytes(size))),
    )
