"""The coordinator's end of its worker processes."""

import os
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any, Self

import psutil

from goleague.league.messages import Answer, Call, Compiling, Fatal, Report
from goleague.selfplay.errors import LeagueError, PlayerError, describe_exit
from goleague.selfplay.games import Order
from goleague.selfplay.machine import cores

GPU_WORKERS = 2

_BYTES_A_WORKER = 700 << 20
_STDERR = 2


def default_workers() -> int:
    """One for each core, as far as memory allows."""
    return max(1, min(cores(), psutil.virtual_memory().available // _BYTES_A_WORKER))


class WorkerDeath(LeagueError):
    def __init__(self, worker: int, status: int) -> None:
        self.worker, self.how = worker, describe_exit(status)
        super().__init__(
            f"A worker {self.how}. Finished games are safe: repeat the command to go on, with "
            "fewer --workers if memory ran out."
        )


class Crew:
    """Workers are fresh interpreters, so a calling script needs no `__main__` guard."""

    def __init__(self, on_compile: Callable[[str], None]) -> None:
        self._on_compile = on_compile
        self._setup: tuple[Any, ...] = ()
        self._connections: list[Connection] = []
        self._processes: list[subprocess.Popen[bytes]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for connection in self._connections:
            connection.close()
        for process in self._processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(timeout=2)
            process.kill()
            process.wait()

    def __len__(self) -> int:
        return len(self._connections)

    @property
    def process_ids(self) -> list[int]:
        return [process.pid for process in self._processes]

    def hire(self, count: int, device: str, loader: str | None) -> str:
        """Grow to `count` workers and wait for their kernels. Returns their kind of device."""
        self._setup = device, loader, sys.path
        while len(self) < count:
            process, connection = _spawn()
            self._processes.append(process)
            self._connections.append(connection)
        kind: str = self.tell_all("get_ready", *self._setup)
        return kind

    def tell_all(self, method: str, *arguments: Any) -> Any:
        """Call a `Worker` method on each, with its index first. Returns one of the answers."""
        for worker in range(len(self)):
            self.send(worker, Call(method, (worker, *arguments)))
        answers: list[Any] = []
        while len(answers) < len(self):
            answers += [message for _, message in self.receive(timeout=None)]
        return answers[0].value

    def map(self, method: str, calls: Sequence[tuple[Any, ...]]) -> Iterator[tuple[int, Any]]:
        """Share out calls about players, and yield each one's index and answer as they come.

        A call that kills its worker is answered with a `PlayerError`, and the worker is replaced.
        """
        waiting = iter(enumerate(calls))
        working_on: dict[int, int | None] = {}  # None while a new worker gets ready.

        def assign(worker: int) -> None:
            if job := next(waiting, None):
                working_on[worker] = job[0]
                self.send(worker, Call(method, job[1]))

        for worker in range(len(self)):
            assign(worker)
        while working_on:
            try:
                for worker, message in self.receive(timeout=None):
                    assert isinstance(message, Answer)
                    index = working_on.pop(worker)
                    assign(worker)
                    if index is not None:
                        yield index, message.value
            except WorkerDeath as death:
                if (index := working_on.get(death.worker)) is None:
                    raise
                self._connections[death.worker].close()
                self._processes[death.worker], self._connections[death.worker] = _spawn()
                self.send(death.worker, Call("get_ready", (death.worker, *self._setup)))
                working_on[death.worker] = None
                yield index, PlayerError(f"the process that tried it {death.how}.")

    def send(self, worker: int, message: Call | Order) -> None:
        with suppress(OSError):  # `receive` will find out what became of the worker.
            self._connections[worker].send(message)

    def receive(self, timeout: float | None) -> Iterator[tuple[int, Answer | Report]]:
        """The next message of each worker that has one."""
        ready = wait(self._connections, timeout)
        for worker in [i for i, connection in enumerate(self._connections) if connection in ready]:
            try:
                message = self._connections[worker].recv()
            except (EOFError, OSError) as error:
                raise WorkerDeath(worker, self._processes[worker].wait()) from error
            if isinstance(message, Fatal):
                raise LeagueError(message.message)
            if isinstance(message, Compiling):
                self._on_compile(message.function)
            else:
                yield worker, message


def _spawn() -> tuple[subprocess.Popen[bytes], Connection]:
    ours, theirs = socket.socketpair()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "goleague.league.worker", str(theirs.fileno())],
            stdin=subprocess.DEVNULL,
            stdout=_STDERR,  # A loader's prints must not spoil --json.
            pass_fds=[theirs.fileno()],
            process_group=0,  # Ctrl-C is the coordinator's to handle.
            env={"OPENBLAS_NUM_THREADS": "1", **os.environ},
        )
    return process, Connection(ours.detach())
