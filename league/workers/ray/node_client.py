"""The coordinator's connection to the agent on one node."""

import pickle
import time
from collections import OrderedDict
from contextlib import suppress
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from goleague.league.workers.messages import FromWorker
from goleague.league.workers.ray.loader_files import code_version
from goleague.league.workers.ray.messages import FromNode, NodeConfig, ToNode
from goleague.league.workers.ray.node_agent import NodeAgent
from goleague.league.workers.ray.node_monitor import Node
from goleague.selfplay.core.errors import LeagueError, PlayerError
from goleague.selfplay.players.specs import Weights

INSTALL = "Install the coordinator's league in the Python that runs `ray start` there."

_RECENT_BYTES = 256 << 20


class ObjectCache:
    """Puts files in Ray's object store, and keeps the latest, since many nodes want the same."""

    def __init__(self) -> None:
        self._recent: OrderedDict[str, tuple[Any, int]] = OrderedDict()

    def reference(self, weights: Weights) -> Any:
        """Return a reference to the file's contents, or a `PlayerError` if it cannot be read."""
        if weights.sha256 not in self._recent:
            try:
                contents = weights.read()
            except PlayerError as error:
                return PlayerError(str(error))
            while sum(size for _, size in self._recent.values()) > _RECENT_BYTES:
                self._recent.popitem(last=False)
            self._recent[weights.sha256] = ray.put(contents), sum(map(len, contents.values()))
        self._recent.move_to_end(weights.sha256)
        return self._recent[weights.sha256][0]


class NodeClient:
    """Starts an agent, keeps one call to it under way, and gathers the messages for the next."""

    def __init__(self, node: Node, resource: str, config: NodeConfig, objects: ObjectCache) -> None:
        self.node, self.config, self.opened = node, config, time.monotonic()
        self.outbox, self._objects = ToNode(), objects
        self.workers: dict[int, int] = {}
        """For each ready worker: the coordinator's number for it, by the agent's number."""
        self.has_answered = self.has_joined = self._has_started = False
        cpus = min(config.workers, node.free.get("CPU", 0))
        reservation = {"num_cpus": cpus, "num_gpus": config.workers * (resource == "GPU")}
        placement = NodeAffinitySchedulingStrategy(node.id, soft=False)
        actor: Any = ray.remote(NodeAgent)
        self._agent = actor.options(scheduling_strategy=placement, **reservation).remote(node.name)
        self._call: Any = self._agent.code_version.remote()

    def call(self) -> Any:
        """Return the call under way, and make one if there is none."""
        if self._call is None and not self._has_started:
            self._call = self._agent.start.remote(self.config)
        elif self._call is None:
            to_node, self.outbox = self.outbox, ToNode()
            file = to_node.delivery and self._objects.reference(to_node.delivery)
            self._call = self._agent.exchange.remote(pickle.dumps(to_node), file)
        return self._call

    def collect(self) -> list[tuple[int, FromWorker]]:
        """Return a finished call's messages. Raises RayError, or LeagueError for a bad node."""
        reply, self._call = ray.get(self._call), None
        if not self.has_answered:
            self.has_answered = True
            if reply != code_version():
                raise LeagueError(f"It has league {reply}, not {code_version()}. {INSTALL}")
        elif not self._has_started:
            self._has_started = True
        else:
            from_node: FromNode = pickle.loads(reply)
            self.outbox.delivery = from_node.wanted
            return from_node.messages
        return []

    @staticmethod
    def close_all(clients: list["NodeClient"], timeout: float) -> None:
        """Give the agents a moment to delete their files, and then kill them and their workers."""
        try:
            if closing := [
                client._agent.close.remote() for client in clients if client._has_started
            ]:
                ray.wait(closing, num_returns=len(closing), timeout=timeout)
        finally:
            for client in clients:
                with suppress(ray.exceptions.RayError):
                    ray.kill(client._agent)
