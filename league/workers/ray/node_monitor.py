"""A cluster's nodes, and how many workers each has room for."""

import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass

import ray
from ray._private.state import available_resources_per_node  # Ray's public call gives only a sum.

from goleague.league.workers.processes import BYTES_PER_WORKER
from goleague.selfplay.core.errors import LeagueError

_REFRESH_SECONDS = 0.5
_PAUSE_FACTOR = 20  # Listing a large cluster may take only a twentieth of the coordinator's time.
_SILENCE_SECONDS = 30  # After 60, Ray would end the process before we could explain.


@dataclass(frozen=True)
class Node:
    """One machine of the cluster, with its resources by Ray's names for them."""

    id: str
    name: str
    total: Mapping[str, float]
    free: Mapping[str, float]

    def room_for_workers(self, device: str, ours: int) -> tuple[str, int]:
        """Return the resource that each worker takes one of, and how many more workers fit."""
        on_gpus = device.startswith("cuda") or (device == "auto" and self.total.get("GPU"))
        resource = "GPU" if on_gpus else "CPU"
        room = min(self.total.get(resource, 0), max(1, self.total["memory"] // BYTES_PER_WORKER))
        return resource, int(max(0, min(room - ours, self.free.get(resource, 0))))


class NodeMonitor:
    """Keeps the list of nodes up to date on a thread, since asking a dead head would block."""

    def __init__(self) -> None:
        self.nodes = _list_nodes()
        self._refreshed = self._asked = time.monotonic()
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._keep_refreshing, daemon=True)
        self._thread.start()

    def require_head(self) -> None:
        before, self._asked = self._asked, time.monotonic()
        if self._asked > before + _SILENCE_SECONDS / 2:  # This process was itself paused.
            self._refreshed = self._asked
        if self._asked > self._refreshed + _SILENCE_SECONDS:
            raise LeagueError(
                f"The cluster's head has not answered for {_SILENCE_SECONDS} s. Finished games "
                "are safe: start the cluster again, and repeat the command to go on."
            )

    def close(self) -> None:
        self._done.set()
        self._thread.join(timeout=2)

    def _keep_refreshing(self) -> None:
        pause = _REFRESH_SECONDS
        while not self._done.wait(pause):
            start = time.thread_time()
            try:
                self.nodes = _list_nodes()
            except Exception:  # If it goes on, the silence is reported.
                continue
            self._refreshed = time.monotonic()
            pause = max(_REFRESH_SECONDS, _PAUSE_FACTOR * (time.thread_time() - start))


def _list_nodes() -> list[Node]:
    """List the largest first, so that a few workers need few copies of the weights."""
    free = available_resources_per_node()
    nodes = [
        Node(
            node["NodeID"],
            f"{node['NodeManagerHostname']} ({node['NodeID'][:6]})",
            node["Resources"],
            free.get(node["NodeID"], {}),
        )
        for node in ray.nodes()
        if node["Alive"]
    ]
    return sorted(nodes, key=lambda node: (-node.free.get("GPU", 0), -node.free.get("CPU", 0)))
