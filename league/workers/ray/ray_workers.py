"""The workers of a Ray cluster."""

import math
import time
from collections import Counter
from collections.abc import Iterator
from itertools import count

import ray
from ray.exceptions import RayError, RayTaskError

from goleague.analysis.formatting import counted
from goleague.league.progress import ProgressListener
from goleague.league.workers.messages import (
    FromWorker,
    Hardware,
    ToWorker,
    WorkerExited,
    WorkerFailed,
    WorkerReport,
)
from goleague.league.workers.ray.loader_files import LoaderFiles
from goleague.league.workers.ray.messages import NodeConfig
from goleague.league.workers.ray.node_client import INSTALL, NodeClient, ObjectCache
from goleague.league.workers.ray.node_monitor import Node, NodeMonitor
from goleague.league.workers.workers import POLL_SECONDS, WorkerConfig, Workers
from goleague.selfplay.core.errors import LeagueError, describe

_STRAGGLER_SECONDS = 20  # The wait for more workers once one is ready. Later ones join in play.
_ANSWER_SECONDS = 60  # Another job may have taken the resources that an agent waits for.
_CLOSING_SECONDS = 5
_MAX_FAILED_STARTS = 3
# A game is given up only after more crashes than this, so a node is blamed before the players are.
_MAX_EARLY_CRASHES = 2

_Messages = Iterator[tuple[int, FromWorker]]


class RayWorkers(Workers):
    """Starts workers on whatever a cluster has free, and follows its nodes as they come and go."""

    def __init__(self, listener: ProgressListener, can_grow: bool) -> None:
        super().__init__(listener)
        self._can_grow = can_grow
        self._config, self._loader_files = WorkerConfig(useful=0), LoaderFiles.here(None)
        self._monitor, self._objects = NodeMonitor(), ObjectCache()
        self._nodes: list[Node] = []
        self._clients: list[NodeClient] = []
        self._addresses: dict[int, tuple[NodeClient, int]] = {}
        self._numbers = count()
        self._node_names: dict[int, str] = {}
        """By worker, including those that have left."""
        self._failed_starts: Counter[str] = Counter()
        self._early_crashes: Counter[str] = Counter()
        """By node: how many of its workers crashed in play before they had finished a game."""
        self._proven: set[int] = set()
        """The workers that have finished a game."""
        self._refused: dict[str, str] = {}
        """Why each node that is left out cannot play, by the node's id."""
        self._has_started = self._is_waiting = False

    def __str__(self) -> str:
        nodes = {client.node.id for client in self._clients if client.workers}
        return f"{super().__str__()}, on {counted(len(nodes), 'node')} of Ray"

    def start(self, config: WorkerConfig) -> None:
        self._config, self._loader_files = config, LoaderFiles.here(config.loader)
        may_get_gpus = self._can_grow or any(node.total.get("GPU") for node in self._monitor.nodes)
        if config.device == "cuda" and not may_get_gpus:
            raise LeagueError("--device cuda: Ray finds no GPU on this machine. Use --device auto.")
        deadline = math.inf
        while not self or (len(self) < self._expected_workers() and time.monotonic() < deadline):
            list(self._events(POLL_SECONDS))
            if self:
                deadline = min(deadline, time.monotonic() + _STRAGGLER_SECONDS)
            elif self._refused and not self._clients:
                raise LeagueError(f"No node can play. {next(iter(self._refused.values()))}")
        self._has_started = True
        for cause in self._refused.values():
            self._warn_once(cause)

    def close(self) -> None:
        self._monitor.close()
        NodeClient.close_all(self._clients, _CLOSING_SECONDS)

    def node_of(self, worker: int) -> str:
        return self._node_names[worker]

    def _expected_workers(self) -> int:
        return sum(client.config.workers for client in self._clients)

    def _send(self, worker: int, message: ToWorker) -> None:
        client, number = self._addresses[worker]
        client.outbox.messages.append((number, message))

    def _poll(self, timeout: float) -> _Messages:
        self._monitor.require_head()
        if self._nodes is not self._monitor.nodes:
            self._nodes = self._monitor.nodes
            yield from self._follow_nodes()
        if not (calls := {client.call(): client for client in self._clients}):
            time.sleep(timeout)
        elif not timeout or ray.wait([*calls], timeout=timeout)[0]:
            for call in ray.wait([*calls], num_returns=len(calls), timeout=0)[0]:
                yield from self._collect(calls[call])

    def _follow_nodes(self) -> _Messages:
        alive, overdue = {node.id for node in self._nodes}, time.monotonic() - _ANSWER_SECONDS
        for client in list(self._clients):
            if client.node.id not in alive:
                yield from self._drop_client(client)
            elif not client.has_answered and client.opened < overdue:
                silence = TimeoutError(f"nothing in {_ANSWER_SECONDS} s")
                yield from self._handle_failure(client, silence)
        self._start_agents()
        if not (self._clients or self._is_waiting or (self._refused and not self._has_started)):
            kind = "GPU" if self._config.device.startswith("cuda") else "CPU or GPU"
            self._listener.warn(
                f"There is no worker. Waiting for a node with a free {kind}; Ctrl-C stops."
            )
        self._is_waiting = not self._clients

    def _start_agents(self) -> None:
        config, ours = self._config, Counter[str]()
        for client in self._clients:
            ours[client.node.id] += client.config.workers
        wanted = min(config.workers or math.inf, config.useful) - ours.total()
        # Until an agent answers, the node's free resources may still include what it took.
        barred = self._refused.keys() | {c.node.id for c in self._clients if not c.has_answered}
        for node in self._nodes:
            resource, room = node.room_for_workers(config.device, ours[node.id])
            if node.id not in barred and (workers := int(min(room, wanted))):
                device = config.device if resource == "GPU" else "cpu"
                node_config = NodeConfig(workers, device, self._loader_files, config.game_name)
                self._clients.append(NodeClient(node, resource, node_config, self._objects))
                wanted -= workers

    def _collect(self, client: NodeClient) -> _Messages:
        try:
            messages = client.collect()
        except LeagueError as error:
            yield from self._refuse(client, str(error))
        except RayError as error:
            yield from self._handle_failure(client, error)
        else:
            for number, message in messages:
                if isinstance(message, WorkerFailed):
                    yield from self._refuse(client, str(message))
                    return
                worker = self._register(client, number, message)
                is_unsound = self._crashes_too_often(client, worker, message)
                yield worker, message
                if is_unsound:
                    yield from self._refuse(client, "Its workers crash before they end a game.")
                    return

    def _crashes_too_often(self, client: NodeClient, worker: int, message: FromWorker) -> bool:
        """Count early crashes, and return whether the node should now be left out."""
        if isinstance(message, WorkerReport) and message.results:
            self._proven.add(worker)
        if (
            not isinstance(message, WorkerExited)
            or worker in self._proven
            or not self._in_play.get(worker)
        ):
            return False
        self._early_crashes[client.node.id] += 1
        has_others = any(
            other.workers and other.node.id != client.node.id for other in self._clients
        )
        return has_others and self._early_crashes[client.node.id] >= _MAX_EARLY_CRASHES

    def _register(self, client: NodeClient, number: int, message: FromWorker) -> int:
        """Track arrivals and exits, and return our number for the worker, or -1 if not ready."""
        if isinstance(message, Hardware):
            if self._has_started and not client.has_joined:
                workers = counted(client.config.workers, "worker")
                self._listener.note(f"The node {client.node.name} joins with {workers}.")
            client.workers[number], client.has_joined = next(self._numbers), True
            self._addresses[client.workers[number]] = client, number
            self._node_names[client.workers[number]] = client.node.name
        elif isinstance(message, WorkerExited):
            self._listener.warn(f"A worker on {client.node.name} {message.how}. It is replaced.")
            del self._addresses[worker := client.workers.pop(number)]
            return worker
        return client.workers.get(number, -1)

    def _handle_failure(self, client: NodeClient, error: Exception) -> _Messages:
        """Drop a failed agent. Its node gets another, unless that would fail in the same way."""
        self._failed_starts[client.node.id] += not client.has_joined
        if isinstance(error, RayTaskError):
            cause = describe(error.cause)
            yield from self._refuse(client, f"Its agent failed ({cause}). Is its disk full?")
        elif not client.has_answered and (missing := _missing_module(error)):
            yield from self._refuse(client, f"It has another league or none ({missing}). {INSTALL}")
        elif self._failed_starts[client.node.id] >= _MAX_FAILED_STARTS:
            yield from self._refuse(
                client, f"Ray cannot start a process there ({describe(error)})."
            )
        else:
            yield from self._drop_client(client)

    def _refuse(self, client: NodeClient, cause: str) -> _Messages:
        self._refused[client.node.id] = f"The node {client.node.name} is left out. {cause}"
        if self._has_started:
            self._warn_once(self._refused[client.node.id])
        yield from self._drop_client(client)

    def _drop_client(self, client: NodeClient) -> _Messages:
        self._clients.remove(client)
        NodeClient.close_all([client], _CLOSING_SECONDS * (client.node.id in self._refused))
        if client.workers:
            workers = counted(len(client.workers), "worker")
            self._listener.warn(
                f"The node {client.node.name} is lost, with {workers}. Its games are played again."
            )
        lost = WorkerExited(f"was lost with the node {client.node.name}", has_crashed=False)
        for worker in client.workers.values():
            del self._addresses[worker]
            yield worker, lost


def _missing_module(error: Exception) -> str | None:
    """Ray gives an import's failure only as the text of its traceback."""
    lines = (line.strip() for line in str(error).splitlines())
    return next((line for line in lines if line.startswith(("ModuleNotFound", "Import"))), None)
