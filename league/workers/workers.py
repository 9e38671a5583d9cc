"""The coordinator's view of its workers, wherever they are: who is there, and what each has."""

import math
import signal
import time
from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

from goleague.league.progress import ProgressListener
from goleague.league.workers.messages import (
    Answer,
    Call,
    Compiling,
    Fatal,
    FromWorker,
    Hardware,
    ToWorker,
    WorkerExited,
    WorkerReport,
    WorkerWarning,
)
from goleague.selfplay.arena.requests import GameRequest
from goleague.selfplay.core.errors import LeagueError, OutOfMemory, PlayerError, describe_exit
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.players.specs import label_of
from goleague.selfplay.search.capacity import Capacity

PATIENCE = 0.25  # Seconds for which to listen before looking around again.

# Nodes leave for reasons of their own, but a game can also take its node down.
_LIVES, _COST_OF_A_CRASH = 20, 5


@dataclass(frozen=True)
class WorkerConfig:
    device: str = "auto"
    loader: str | None = None
    workers: int | None = None
    """None is as many as the hardware has room for."""
    useful: float = math.inf
    """There is no work for more."""


@dataclass(frozen=True)
class Joined:
    capacity: Capacity


@dataclass(frozen=True)
class Left:
    orders: list[GameRequest]
    """Those that it had not finished. Any result that it still sends is dropped."""
    gone: WorkerExited


Event: TypeAlias = WorkerReport | Joined | Left


class Workers(ABC):
    """First `hire`, then `map` calls, then `open_arenas`, and then `start` games and `receive`.

    Workers may come and go at any stage. Subclasses find them, and carry their messages.
    """

    def __init__(self, listener: ProgressListener) -> None:
        self.hardware: dict[int, Hardware] = {}
        """Of each worker that is ready."""
        self.capacities: dict[int, Capacity] = {}
        """Of each that has an arena."""
        self.reports: dict[int, WorkerReport] = {}
        """The latest of each, also of those that have left."""
        self._listener = listener
        self._staging: tuple[Go, Callable[[Hardware], Capacity], bool] | None = None
        self._orders: dict[int, dict[int, GameRequest]] = {}
        self._lives_lost: Counter[int] = Counter()
        self._cautions: set[str] = set()
        self._gpu_seconds, self._gpus_counted = 0.0, time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __len__(self) -> int:
        return len(self.hardware)

    def __str__(self) -> str:
        kinds = Counter(hardware.kind for hardware in self.hardware.values())
        return " and ".join(f"{count:,} on {kind}" for kind, count in sorted(kinds.items()))

    def cpu_seconds(self) -> float:
        """Of the workers since their arenas opened, with the engines that have ended."""
        return sum(report.cpu_seconds for report in self.reports.values())

    def gpu_seconds(self) -> float:
        """For which GPUs have been held, however busy they were."""
        since, self._gpus_counted = self._gpus_counted, time.monotonic()
        self._gpu_seconds += self._gpus_held() * (self._gpus_counted - since)
        return self._gpu_seconds

    def _gpus_held(self) -> int:
        return sum(hardware.kind != "cpu" for hardware in self.hardware.values())

    def _sharers(self, hardware: Hardware) -> int:
        """The workers on one GPU."""
        return 1

    def node_of(self, worker: int) -> str:
        """The machine that it runs on, which has no name unless it is a cluster's."""
        return ""

    @abstractmethod
    def hire(self, terms: WorkerConfig) -> None:
        """Start workers, and wait until there are some that are ready."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _send(self, worker: int, message: ToWorker) -> None: ...

    @abstractmethod
    def _poll(self, timeout: float) -> Iterable[tuple[int, FromWorker]]: ...

    def map(self, method: str, calls: Sequence[tuple[Any, ...]]) -> Iterator[tuple[int, Any]]:
        """Share out calls about players, and yield each one's index and answer as they come.

        A call that kills its worker is answered with a `PlayerError`. One that fails is tried on
        each other node first, since an engine or a package may be missing from some only.
        """
        queue, working_on = _Calls(len(calls)), dict[int, int]()
        while queue.waiting or working_on:
            nodes = {worker: self.node_of(worker) for worker in self.hardware}
            yield from queue.give_up(set(nodes.values()))
            for worker in nodes.keys() - working_on.keys():
                if (index := queue.next_for(nodes[worker])) is not None:
                    working_on[worker] = index
                    self._send(worker, Call(method, calls[index]))
            for worker, event in self._hear(PATIENCE) if queue.waiting or working_on else ():
                if worker not in working_on or not isinstance(event, Answer | Left):
                    continue
                index = working_on.pop(worker)
                if isinstance(event, Answer) and not isinstance(event.value, LeagueError):
                    yield index, event.value
                else:
                    queue.put_back(index, nodes[worker], event)

    def open_arenas(
        self,
        rules: Go,
        plan: Callable[[Hardware], Capacity],
        exact: bool,
        gpu_bytes: float = math.inf,
    ) -> None:
        """For the workers of now, who are waited for, and for any that join.

        The workers of one GPU share `gpu_bytes` of it, or half of what is free if that is less.
        """

        def with_its_share(hardware: Hardware) -> Capacity:
            allowed = int(min(hardware.free_bytes / 2, gpu_bytes))
            return plan(replace(hardware, free_bytes=allowed // self._sharers(hardware)))

        self._staging = rules, with_its_share, exact
        for worker in self.hardware:
            self._open_arena(worker)
        opening = set(self.hardware)
        while opening or not self.capacities:
            opening -= {w for w, event in self._hear(PATIENCE) if not isinstance(event, Joined)}
        self.reports.clear()  # They are of any arenas before these.

    def start(self, worker: int, orders: list[GameRequest]) -> None:
        self._orders[worker].update((order.ticket, order) for order in orders)
        self._send(worker, orders)

    def receive(self, timeout: float) -> Iterator[tuple[int, Event]]:
        """Each order comes back once: as a result, or among those of a worker that left."""
        return ((w, event) for w, event in self._hear(timeout) if not isinstance(event, Answer))

    def _hear(self, timeout: float) -> Iterator[tuple[int, Event | Answer]]:
        for worker, message in self._poll(timeout):
            match message:
                case WorkerReport() if worker in self._orders:
                    yield worker, self._take(worker, message)
                case Answer() if worker in self.hardware:
                    yield worker, message
                case Hardware():
                    self.gpu_seconds()  # Up to now, at the old number.
                    self.hardware[worker] = message
                    if self._staging:
                        yield worker, Joined(self._open_arena(worker))
                case WorkerExited() if worker in self.hardware:
                    yield worker, self._lose(worker, message)
                case Compiling(function):
                    self._listener.compiling(function)
                case WorkerWarning(text):
                    self._warn_once(text)
                case Fatal(text):
                    raise LeagueError(text)

    def _warn_once(self, text: str) -> None:
        if text not in self._cautions:
            self._cautions.add(text)
            self._listener.warn(text)

    def _open_arena(self, worker: int) -> Capacity:
        assert self._staging
        rules, plan, exact = self._staging
        self.capacities[worker], self._orders[worker] = plan(self.hardware[worker]), {}
        self._send(worker, Call("open_arena", (rules, self.capacities[worker], exact)))
        return self.capacities[worker]

    def _take(self, worker: int, report: WorkerReport) -> WorkerReport:
        orders = self._orders[worker]
        due = [result for result in report.results if orders.pop(result.ticket, None)]
        for result in due if self._lives_lost else ():
            del self._lives_lost[result.ticket]
        self.reports[worker] = report
        return report if len(due) == len(report.results) else replace(report, results=due)

    def _lose(self, worker: int, gone: WorkerExited) -> Left:
        self.gpu_seconds()
        del self.hardware[worker]
        self.capacities.pop(worker, None)
        orders = list(self._orders.pop(worker, {}).values())
        for order in orders:
            self._lives_lost[order.ticket] += _COST_OF_A_CRASH if gone.has_crashed else 1
        if doomed := [order for order in orders if self._lives_lost[order.ticket] >= _LIVES]:
            seats = Counter(label_of(p) for order in doomed for p in (order.black, order.white))
            raise LeagueError(
                f"Every worker that is given certain games dies; the last {gone.how}. Most of "
                f"them are of {' and '.join(name for name, _ in seats.most_common(2))}. Finished "
                "games are safe: repeat the command without the player at fault, or with fewer "
                "--workers if memory ran out."
            )
        return Left(orders, gone)


class _Calls:
    """The calls of one `map` that wait for a worker, by index, and where each has failed."""

    def __init__(self, count: int) -> None:
        self.waiting = deque(range(count))
        self._faults: dict[int, dict[str, LeagueError]] = {}
        """By call, and then by node."""
        self._losses: Counter[int] = Counter()
        """The workers that have left with each call."""

    def next_for(self, node: str) -> int | None:
        index = next((i for i in self.waiting if node not in self._faults.get(i, ())), None)
        if index is not None:
            self.waiting.remove(index)
        return index

    def put_back(self, index: int, node: str, event: Answer | Left) -> None:
        """A node that merely leaves is no fault of the call's, unless that keeps happening."""
        self._losses[index] += isinstance(event, Left)
        if isinstance(event, Answer) or event.gone.has_crashed or self._losses[index] >= _LIVES:
            self._faults.setdefault(index, {})[node] = _fault_in(event)
        self.waiting.appendleft(index)

    def give_up(self, nodes: set[str]) -> Iterator[tuple[int, PlayerError]]:
        """On those that have failed on every one of the nodes, or have cost too many workers."""
        for index, faults in list(self._faults.items()):
            is_hopeless = (nodes and faults.keys() >= nodes) or self._losses[index] >= _LIVES
            if is_hopeless and index in self.waiting:
                self.waiting.remove(index)
                yield index, _verdict(self._faults.pop(index).values())


def _fault_in(event: Answer | Left) -> LeagueError:
    if isinstance(event, Answer):
        fault: LeagueError = event.value
        return fault
    if event.gone.how == describe_exit(-signal.SIGKILL):
        return OutOfMemory(
            f"A worker {event.gone.how} while it tried a player, which is how the system ends a "
            "process when memory runs out. Free some, or give fewer --workers."
        )
    return PlayerError(f"the process that tried it {event.gone.how}.")


def _verdict(faults: Collection[LeagueError]) -> PlayerError:
    """The first of the nodes' faults. One that is no player's is raised."""
    blamed = [fault for fault in faults if isinstance(fault, PlayerError)]
    if len(blamed) < len(faults):
        raise next(fault for fault in faults if fault not in blamed)
    return blamed[0]
