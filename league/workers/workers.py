"""The coordinator's view of its workers, local or remote: which are ready, and what each plays."""

import math
import signal
import time
from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Self, TypeAlias, TypeVar

from goleague.league.progress import ProgressListener
from goleague.league.workers.messages import (
    Answer,
    Compiling,
    FromWorker,
    Hardware,
    OpenArena,
    Request,
    ToWorker,
    WorkerExited,
    WorkerFailed,
    WorkerReport,
    WorkerWarning,
)
from goleague.selfplay.arena.requests import GameRequest
from goleague.selfplay.core.errors import LeagueError, OutOfMemory, PlayerError, describe_exit
from goleague.selfplay.core.game import DEFAULT_GAME, Game
from goleague.selfplay.networks.loader import Loader
from goleague.selfplay.players.specs import label_of
from goleague.selfplay.search.capacity import Capacity

POLL_SECONDS = 0.25

# A request is given up once it has lost this many workers. A crash counts as several losses: nodes
# leave for reasons of their own, but a crash may be the request's doing.
_MAX_LOSSES, _LOSSES_PER_CRASH = 20, 5

T = TypeVar("T")


@dataclass(frozen=True)
class WorkerConfig:
    """How many workers to start, and what they play on."""

    device: str = "auto"
    loader: Loader | None = None
    workers: int | None = None
    """None means as many as the hardware has room for."""
    useful: float = math.inf
    """The most workers for which there is work."""
    game_name: str = DEFAULT_GAME
    """The game whose kernels the workers load as they start."""


@dataclass(frozen=True)
class WorkerJoined:
    """A new worker has an arena, and can take games."""

    capacity: Capacity


@dataclass(frozen=True)
class WorkerLeft:
    """A worker is gone. Any result that still arrives from it is dropped."""

    requests: list[GameRequest]
    """The games that it had not finished."""
    exited: WorkerExited


Event: TypeAlias = WorkerReport | WorkerJoined | WorkerLeft


class Workers(ABC):
    """A set of workers, which may come and go at any time.

    Call `start` first, and `map` or `ask` as needed. To play, call `open_arenas`, and then `play`
    and `receive`. A subclass finds the workers and carries their messages.
    """

    def __init__(self, listener: ProgressListener) -> None:
        self.hardware: dict[int, Hardware] = {}
        """By worker, for those that are ready."""
        self.capacities: dict[int, Capacity] = {}
        """By worker, for those that have an arena."""
        self.reports: dict[int, WorkerReport] = {}
        """The latest report of each worker, including those that have left."""
        self.request_ids = count()
        """Ids for games. None is used twice, so a late result cannot pass for a new game's."""
        self._listener = listener
        self._arena_for: Callable[[Hardware], OpenArena] | None = None
        self._opening: Counter[int] = Counter()
        """How many `OpenArena` requests each worker has yet to answer."""
        self._in_play: dict[int, dict[int, GameRequest]] = {}
        """By worker, and then by the game's id."""
        self._losses: Counter[int] = Counter()
        """By the game's id."""
        self._warnings: set[str] = set()
        self._gpu_seconds, self._gpus_counted = 0.0, time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __len__(self) -> int:
        return len(self.hardware)

    def __str__(self) -> str:
        kinds = Counter(hardware.kind for hardware in self.hardware.values())
        return " and ".join(f"{number:,} on {kind}" for kind, number in sorted(kinds.items()))

    @abstractmethod
    def start(self, config: WorkerConfig) -> None:
        """Start workers, and wait until some are ready."""

    @abstractmethod
    def close(self) -> None: ...

    def map(self, requests: Sequence[Request[T]]) -> Iterator[tuple[int, T | PlayerError]]:
        """Share out the requests, and yield each one's index and answer as they arrive.

        A request that kills its worker is answered with a `PlayerError`. One that fails is tried on
        every other node first, since an engine or a package may be missing from only some.
        """
        queue, working_on = _RequestQueue(len(requests)), dict[int, int]()
        while queue.waiting or working_on:
            nodes = {worker: self.node_of(worker) for worker in self.hardware}
            yield from queue.give_up(set(nodes.values()))
            for worker in nodes.keys() - working_on.keys():
                if (index := queue.next_for(nodes[worker])) is not None:
                    working_on[worker] = index
                    self._send(worker, requests[index])
            for worker, event in self._events(POLL_SECONDS) if queue.waiting or working_on else ():
                if worker not in working_on or not isinstance(event, Answer | WorkerLeft):
                    continue
                index = working_on.pop(worker)
                if isinstance(event, Answer) and not isinstance(event.value, LeagueError):
                    yield index, event.value
                else:
                    queue.put_back(index, nodes[worker], event)

    def ask(self, request: Request[T]) -> T:
        """Return the answer to one request. Raises PlayerError if no node can give it."""
        ((_, answer),) = self.map([request])
        if isinstance(answer, PlayerError):
            raise answer
        return answer

    def open_arenas(
        self,
        game: Game,
        capacity_for: Callable[[Hardware], Capacity],
        float32: bool,
        gpu_bytes: float = math.inf,
    ) -> None:
        """Give each worker an arena, and wait for them. Workers that join later get one too.

        The workers of one GPU share `gpu_bytes` of it, or half of what is free if that is less.
        """

        def arena_for(hardware: Hardware) -> OpenArena:
            sharing = self._workers_per_gpu(hardware)
            share = int(min(hardware.free_bytes / 2, gpu_bytes)) // sharing
            capacity = capacity_for(replace(hardware, free_bytes=share))
            return OpenArena(game, capacity, float32, sharing, self._cores_per_worker())

        self._arena_for = arena_for
        for worker in self.hardware:
            self._open_arena(worker)
        opening = set(self.hardware)
        while any(self._opening[worker] for worker in opening) or not self.capacities:
            list(self._events(POLL_SECONDS))
        self.reports.clear()  # They came from earlier arenas.

    def play(self, worker: int, requests: list[GameRequest]) -> None:
        self._in_play[worker].update((request.id, request) for request in requests)
        self._send(worker, requests)

    def receive(self, timeout: float) -> Iterator[tuple[int, Event]]:
        """Each game comes back once: as a result, or among the requests of a worker that left."""
        return ((w, event) for w, event in self._events(timeout) if not isinstance(event, Answer))

    def node_of(self, worker: int) -> str:
        """Return the name of the worker's machine, which is empty except on a cluster."""
        return ""

    def cpu_seconds(self) -> float:
        """Return the workers' CPU time since their arenas opened, with that of ended engines."""
        return sum(report.cpu_seconds for report in self.reports.values())

    def gpu_seconds(self) -> float:
        """Return for how long GPUs have been held, summed over them, however busy they were."""
        since, self._gpus_counted = self._gpus_counted, time.monotonic()
        self._gpu_seconds += self._gpus_held() * (self._gpus_counted - since)
        return self._gpu_seconds

    @abstractmethod
    def _send(self, worker: int, message: ToWorker) -> None: ...

    @abstractmethod
    def _poll(self, timeout: float) -> Iterable[tuple[int, FromWorker]]: ...

    def _gpus_held(self) -> int:
        return sum(hardware.kind != "cpu" for hardware in self.hardware.values())

    def _workers_per_gpu(self, hardware: Hardware) -> int:
        return 1

    def _cores_per_worker(self) -> int:
        return 1

    def _events(self, timeout: float) -> Iterator[tuple[int, Event | Answer]]:
        for worker, message in self._poll(timeout):
            match message:
                case WorkerReport() if worker in self._in_play:
                    yield worker, self._take_report(worker, message)
                case Answer() if self._opening[worker]:
                    self._opening[worker] -= 1
                case Answer() if worker in self.hardware:
                    yield worker, message
                case Hardware():
                    self.gpu_seconds()  # Count the time so far at the old number of GPUs.
                    self.hardware[worker] = message
                    if self._arena_for:
                        yield worker, WorkerJoined(self._open_arena(worker))
                case WorkerExited() if worker in self.hardware:
                    yield worker, self._remove(worker, message)
                case Compiling(function):
                    self._listener.compiling(function)
                case WorkerWarning(text):
                    self._warn_once(text)
                case WorkerFailed(text, hint):
                    raise LeagueError(text, hint)

    def _warn_once(self, text: str) -> None:
        if text not in self._warnings:
            self._warnings.add(text)
            self._listener.warn(text)

    def _open_arena(self, worker: int) -> Capacity:
        assert self._arena_for
        request = self._arena_for(self.hardware[worker])
        self.capacities[worker], self._in_play[worker] = request.capacity, {}
        self._opening[worker] += 1
        self._send(worker, request)
        return request.capacity

    def _take_report(self, worker: int, report: WorkerReport) -> WorkerReport:
        """Return the report without any result that has arrived before."""
        in_play = self._in_play[worker]
        new = [result for result in report.results if in_play.pop(result.id, None)]
        for result in new if self._losses else ():
            del self._losses[result.id]
        self.reports[worker] = report
        return report if len(new) == len(report.results) else replace(report, results=new)

    def _remove(self, worker: int, exited: WorkerExited) -> WorkerLeft:
        self.gpu_seconds()
        del self.hardware[worker], self._opening[worker]
        self.capacities.pop(worker, None)
        requests = list(self._in_play.pop(worker, {}).values())
        for request in requests:
            self._losses[request.id] += _LOSSES_PER_CRASH if exited.has_crashed else 1
        if fatal := [request for request in requests if self._losses[request.id] >= _MAX_LOSSES]:
            players = Counter(label_of(p) for it in fatal for p in (it.black, it.white))
            raise LeagueError(
                f"Every worker that is given certain games dies; the last {exited.how}. Most of "
                f"them are of {' and '.join(name for name, _ in players.most_common(2))}. Finished "
                "games are safe: repeat the command without the player at fault, or with fewer "
                "--workers if memory ran out."
            )
        return WorkerLeft(requests, exited)


class _RequestQueue:
    """The indices of one `map`'s requests that wait for a worker, and where each has failed."""

    def __init__(self, count: int) -> None:
        self.waiting = deque(range(count))
        self._errors: dict[int, dict[str, LeagueError]] = {}
        """By request, and then by node."""
        self._losses: Counter[int] = Counter()
        """How many workers have left while they had each request."""

    def next_for(self, node: str) -> int | None:
        index = next((i for i in self.waiting if node not in self._errors.get(i, ())), None)
        if index is not None:
            self.waiting.remove(index)
        return index

    def put_back(self, index: int, node: str, event: Answer | WorkerLeft) -> None:
        """A node that merely leaves is not the request's fault, unless that keeps happening."""
        self._losses[index] += isinstance(event, WorkerLeft)
        is_hopeless = self._losses[index] >= _MAX_LOSSES
        if isinstance(event, Answer) or event.exited.has_crashed or is_hopeless:
            self._errors.setdefault(index, {})[node] = _error_in(event)
        self.waiting.appendleft(index)

    def give_up(self, nodes: set[str]) -> Iterator[tuple[int, PlayerError]]:
        """Yield the requests that have failed on all these nodes, or have lost too many workers."""
        for index, errors in list(self._errors.items()):
            is_hopeless = (nodes and errors.keys() >= nodes) or self._losses[index] >= _MAX_LOSSES
            if is_hopeless and index in self.waiting:
                self.waiting.remove(index)
                yield index, _first_player_error(self._errors.pop(index).values())


def _error_in(event: Answer | WorkerLeft) -> LeagueError:
    if isinstance(event, Answer):
        error: LeagueError = event.value
        return error
    if event.exited.how == describe_exit(-signal.SIGKILL):
        return OutOfMemory(
            f"A worker {event.exited.how} while it tried a player, which is how the system ends a "
            "process when memory runs out. Free some, or give fewer --workers."
        )
    return PlayerError(f"the process that tried it {event.exited.how}.")


def _first_player_error(errors: Collection[LeagueError]) -> PlayerError:
    """If any of the errors is not the player's fault, this raises that one."""
    players = [error for error in errors if isinstance(error, PlayerError)]
    if len(players) < len(errors):
        raise next(error for error in errors if error not in players)
    return players[0]
