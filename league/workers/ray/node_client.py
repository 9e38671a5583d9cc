"""The coordinator's line to one foreman: one call under way, and the mail for the next."""

import pickle
import time
from collections import OrderedDict
from contextlib import suppress
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from goleague.league.workers.messages import FromWorker
from goleague.league.workers.ray.loader_files import edition
from goleague.league.workers.ray.messages import FromNode, NodeConfig, ToNode
from goleague.league.workers.ray.node_agent import NodeAgent
from goleague.league.workers.ray.node_monitor import Node
from goleague.selfplay.core.errors import LeagueError, PlayerError
from goleague.selfplay.players.specs import Weights

INSTALL = "Install the coordinator's league in the Python that runs `ray start` there."

_RECENT_BYTES = 256 << 20


class ObjectCache:
    """Files in Ray's object store. The latest stay, since many nodes want the same ones."""

    def __init__(self) -> None:
        self._recent: OrderedDict[str, tuple[Any, int]] = OrderedDict()

    def of(self, weights: Weights) -> Any:
        """A reference to the contents, or a `PlayerError`."""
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
    def __init__(self, node: Node, resource: str, brief: NodeConfig, parcels: ObjectCache) -> None:
        self.node, self.brief, self.opened = node, brief, time.monotonic()
        self.outward, self._parcels = ToNode(), parcels
        self.workers: dict[int, int] = {}
        """The crew's numbers of those that are ready, by the foreman's."""
        self.has_answered = self.has_joined = self._has_started = False
        cpus = min(brief.workers, node.free.get("CPU", 0))
        reservation = {"num_cpus": cpus, "num_gpus": brief.workers * (resource == "GPU")}
        place = NodeAffinitySchedulingStrategy(node.id, soft=False)
        actor: Any = ray.remote(NodeAgent)
        self._foreman = actor.options(scheduling_strategy=place, **reservation).remote(node.name)
        self._call: Any = self._foreman.edition.remote()

    def call(self) -> Any:
        """The call under way, which is made now if there is none."""
        if self._call is None and not self._has_started:
            self._call = self._foreman.start.remote(self.brief)
        elif self._call is None:
            mail, self.outward = self.outward, ToNode()
            file = mail.delivery and self._parcels.of(mail.delivery)
            self._call = self._foreman.exchange.remote(pickle.dumps(mail), file)
        return self._call

    def collect(self) -> list[tuple[int, FromWorker]]:
        """Once the call has ended. Raises Ray's errors, and ours for a node that cannot play."""
        reply, self._call = ray.get(self._call), None
        if not self.has_answered:
            self.has_answered = True
            if reply != edition():
                raise LeagueError(f"It has league {reply}, not {edition()}. {INSTALL}")
        elif not self._has_started:
            self._has_started = True
        else:
            homeward: FromNode = pickle.loads(reply)
            self.outward.delivery = homeward.wanted
            return homeward.messages
        return []

    @staticmethod
    def close_all(posts: list["NodeClient"], patience: float) -> None:
        """Foremen get a moment to tidy up. Their workers end with them in any case."""
        try:
            if closing := [post._foreman.close.remote() for post in posts if post._has_started]:
                ray.wait(closing, num_returns=len(closing), timeout=patience)
        finally:
            for post in posts:
                with suppress(ray.exceptions.RayError):
                    ray.kill(post._foreman)
