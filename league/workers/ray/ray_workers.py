"""A crew that takes whatever a Ray cluster has free, as nodes come and go."""

import math
import time
from collections import Counter
from collections.abc import Iterator
from itertools import count

import ray
from ray.exceptions import RayError, RayTaskError

from goleague.analysis.words import counted
from goleague.league.progress import ProgressListener
from goleague.league.workers.messages import (
    Fatal,
    FromWorker,
    Hardware,
    ToWorker,
    WorkerExited,
    WorkerReport,
)
from goleague.league.workers.ray.loader_files import LoaderFiles
from goleague.league.workers.ray.messages import NodeConfig
from goleague.league.workers.ray.node_client import INSTALL, NodeClient, ObjectCache
from goleague.league.workers.ray.node_monitor import Node, NodeMonitor
from goleague.league.workers.workers import POLL_SECONDS, WorkerConfig, Workers
from goleague.selfplay.core.errors import LeagueError, describe

_STRAGGLER_SECONDS = 20  # After the first worker is ready. Later ones join play as they come.
_ANSWER_SECONDS = 60  # Another job may have taken the resources that a foreman waits for.
_CLOSING_SECONDS = 5
_FALSE_STARTS = 3
_BARREN_CRASHES = 2  # Fewer than a game survives, so that the node is blamed before its players.

_Mail = Iterator[tuple[int, FromWorker]]


class RayWorkers(Workers):
    def __init__(self, listener: ProgressListener, can_grow: bool) -> None:
        super().__init__(listener)
        self._can_grow = can_grow
        self._terms, self._workplace = WorkerConfig(useful=0), LoaderFiles.here(None)
        self._census, self._parcels = NodeMonitor(), ObjectCache()
        self._nodes: list[Node] = []
        self._posts: list[NodeClient] = []
        self._addresses: dict[int, tuple[NodeClient, int]] = {}
        self._numbers = count()
        self._node_names: dict[int, str] = {}
        """By worker, also for those that have left."""
        self._false_starts: Counter[str] = Counter()
        self._barren_crashes: Counter[str] = Counter()
        self._proven: set[int] = set()
        """The workers that have ended a game."""
        self._refused: dict[str, str] = {}
        """Why a node cannot play, by its id."""
        self._is_hired = self._is_waiting = False

    def __str__(self) -> str:
        nodes = {post.node.id for post in self._posts if post.workers}
        return f"{super().__str__()}, on {counted(len(nodes), 'node')} of Ray"

    def start(self, terms: WorkerConfig) -> None:
        self._terms, self._workplace, deadline = terms, LoaderFiles.here(terms.loader), math.inf
        may_get_gpus = self._can_grow or any(node.total.get("GPU") for node in self._census.nodes)
        if terms.device == "cuda" and not may_get_gpus:
            raise LeagueError("--device cuda: Ray finds no GPU on this machine. Use --device auto.")
        while not self or (len(self) < self._engaged() and time.monotonic() < deadline):
            list(self._events(POLL_SECONDS))
            if self:
                deadline = min(deadline, time.monotonic() + _STRAGGLER_SECONDS)
            elif self._refused and not self._posts:
                raise LeagueError(f"No node can play. {next(iter(self._refused.values()))}")
        self._is_hired = True
        for fault in self._refused.values():
            self._warn_once(fault)

    def close(self) -> None:
        self._census.close()
        NodeClient.close_all(self._posts, _CLOSING_SECONDS)

    def node_of(self, worker: int) -> str:
        return self._node_names[worker]

    def _engaged(self) -> int:
        return sum(post.brief.workers for post in self._posts)

    def _send(self, worker: int, message: ToWorker) -> None:
        post, number = self._addresses[worker]
        post.outward.messages.append((number, message))

    def _poll(self, timeout: float) -> _Mail:
        self._census.require_head()
        if self._nodes is not self._census.nodes:
            self._nodes = self._census.nodes
            yield from self._review()
        if not (calls := {post.call(): post for post in self._posts}):
            time.sleep(timeout)
        elif not timeout or ray.wait([*calls], timeout=timeout)[0]:
            for call in ray.wait([*calls], num_returns=len(calls), timeout=0)[0]:
                yield from self._collect(calls[call])

    def _review(self) -> _Mail:
        living, overdue = {node.id for node in self._nodes}, time.monotonic() - _ANSWER_SECONDS
        for post in list(self._posts):
            if post.node.id not in living:
                yield from self._lose_post(post)
            elif not post.has_answered and post.opened < overdue:
                yield from self._mourn(post, TimeoutError(f"nothing in {_ANSWER_SECONDS} s"))
        self._recruit()
        if not (self._posts or self._is_waiting or (self._refused and not self._is_hired)):
            kind = "GPU" if self._terms.device.startswith("cuda") else "CPU or GPU"
            self._listener.warn(
                f"There is no worker. Waiting for a node with a free {kind}; Ctrl-C stops."
            )
        self._is_waiting = not self._posts

    def _recruit(self) -> None:
        terms, ours = self._terms, Counter[str]()
        for post in self._posts:
            ours[post.node.id] += post.brief.workers
        wanted = min(terms.workers or math.inf, terms.useful) - ours.total()
        # Until a foreman answers, the census may not show what it has taken.
        barred = self._refused.keys() | {p.node.id for p in self._posts if not p.has_answered}
        for node in self._nodes:
            resource, vacancies = node.vacancies(terms.device, ours[node.id])
            if node.id not in barred and (workers := int(min(vacancies, wanted))):
                device = terms.device if resource == "GPU" else "cpu"
                brief = NodeConfig(workers, device, self._workplace)
                self._posts.append(NodeClient(node, resource, brief, self._parcels))
                wanted -= workers

    def _collect(self, post: NodeClient) -> _Mail:
        try:
            messages = post.collect()
        except LeagueError as error:
            yield from self._refuse(post, str(error))
        except RayError as error:
            yield from self._mourn(post, error)
        else:
            for number, message in messages:
                if isinstance(message, Fatal):
                    yield from self._refuse(post, message.message)
                    return
                worker = self._registered(post, number, message)
                is_last_straw = self._is_last_straw(post, worker, message)
                yield worker, message
                if is_last_straw:
                    yield from self._refuse(post, "Its workers crash before they end a game.")
                    return

    def _is_last_straw(self, post: NodeClient, worker: int, message: FromWorker) -> bool:
        if isinstance(message, WorkerReport) and message.results:
            self._proven.add(worker)
        if (
            not isinstance(message, WorkerExited)
            or worker in self._proven
            or not self._in_play.get(worker)
        ):
            return False
        self._barren_crashes[post.node.id] += 1
        has_others = any(other.workers and other.node.id != post.node.id for other in self._posts)
        return has_others and self._barren_crashes[post.node.id] >= _BARREN_CRASHES

    def _registered(self, post: NodeClient, number: int, message: FromWorker) -> int:
        """The crew's number for a foreman's worker. One that is not ready needs none."""
        if isinstance(message, Hardware):
            if self._is_hired and not post.has_joined:
                workers = counted(post.brief.workers, "worker")
                self._listener.note(f"The node {post.node.name} joins with {workers}.")
            post.workers[number], post.has_joined = next(self._numbers), True
            self._addresses[post.workers[number]] = post, number
            self._node_names[post.workers[number]] = post.node.name
        elif isinstance(message, WorkerExited):
            self._listener.warn(f"A worker on {post.node.name} {message.how}. It is replaced.")
            del self._addresses[worker := post.workers.pop(number)]
            return worker
        return post.workers.get(number, -1)

    def _mourn(self, post: NodeClient, error: Exception) -> _Mail:
        """A foreman that fails is tried anew, for as long as there is hope in that."""
        self._false_starts[post.node.id] += not post.has_joined
        if isinstance(error, RayTaskError):
            cause = describe(error.cause)
            yield from self._refuse(post, f"Its foreman failed ({cause}). Is its disk full?")
        elif not post.has_answered and (missing := _missing_module(error)):
            yield from self._refuse(post, f"It has another league or none ({missing}). {INSTALL}")
        elif self._false_starts[post.node.id] >= _FALSE_STARTS:
            yield from self._refuse(post, f"Ray cannot start a process there ({describe(error)}).")
        else:
            yield from self._lose_post(post)

    def _refuse(self, post: NodeClient, cause: str) -> _Mail:
        self._refused[post.node.id] = f"The node {post.node.name} is left out. {cause}"
        if self._is_hired:
            self._warn_once(self._refused[post.node.id])
        yield from self._lose_post(post)

    def _lose_post(self, post: NodeClient) -> _Mail:
        self._posts.remove(post)
        NodeClient.close_all([post], _CLOSING_SECONDS * (post.node.id in self._refused))
        if post.workers:
            workers = counted(len(post.workers), "worker")
            self._listener.warn(
                f"The node {post.node.name} is lost, with {workers}. Its games are played again."
            )
        for worker in post.workers.values():
            del self._addresses[worker]
            yield (
                worker,
                WorkerExited(f"was lost with the node {post.node.name}", has_crashed=False),
            )


def _missing_module(error: Exception) -> str | None:
    """Ray gives an import's failure only as the text of its traceback."""
    lines = (line.strip() for line in str(error).splitlines())
    return next((line for line in lines if line.startswith(("ModuleNotFound", "Import"))), None)
