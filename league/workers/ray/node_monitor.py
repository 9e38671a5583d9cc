"""A cluster's nodes, and how many workers each has room for."""

import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass

import ray
from ray._private.state import available_resources_per_node  # Ray's public call gives only a sum.

from goleague.league.workers.processes import BYTES_A_WORKER
from goleague.selfplay.core.errors import LeagueError

_LOOK_SECONDS, _REST = 0.5, 20  # A large cluster's listing must leave the coordinator its time.
_SILENCE_SECONDS = 30  # After 60, Ray ends the process without a word of ours.


@dataclass(frozen=True)
class Node:
    id: str
    name: str
    total: Mapping[str, float]
    free: Mapping[str, float]
    """A moment ago."""

    def vacancies(self, device: str, ours: int) -> tuple[str, int]:
        """The resource that its workers take one of each, and how many more it can have."""
        on_gpus = device.startswith("cuda") or (device == "auto" and self.total.get("GPU"))
        resource = "GPU" if on_gpus else "CPU"
        room = min(self.total.get(resource, 0), max(1, self.total["memory"] // BYTES_A_WORKER))
        return resource, int(max(0, min(room - ours, self.free.get(resource, 0))))


class NodeMonitor:
    """Taken by a thread, since asking a head that has died blocks."""

    def __init__(self) -> None:
        self.nodes = _living_nodes()
        self._taken = self._asked = time.monotonic()
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._keep_counting, daemon=True)
        self._thread.start()

    def require_head(self) -> None:
        before, self._asked = self._asked, time.monotonic()
        if self._asked > before + _SILENCE_SECONDS / 2:  # It was this process that stood still.
            self._taken = self._asked
        if self._asked > self._taken + _SILENCE_SECONDS:
            raise LeagueError(
                f"The cluster's head has not answered for {_SILENCE_SECONDS} s. Finished games "
                "are safe: start the cluster again, and repeat the command to go on."
            )

    def close(self) -> None:
        self._done.set()
        self._thread.join(timeout=2)

    def _keep_counting(self) -> None:
        pause = _LOOK_SECONDS
        while not self._done.wait(pause):
            start = time.thread_time()
            try:
                self.nodes = _living_nodes()
            except Exception:  # If it goes on, the silence is reported.
                continue
            self._taken = time.monotonic()
            pause = max(_LOOK_SECONDS, _REST * (time.thread_time() - start))


def _living_nodes() -> list[Node]:
    """The largest first, so that a few workers need few copies of the weights."""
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
