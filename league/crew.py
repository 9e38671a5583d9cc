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
from goleague.selfplay.errors import LeagueError
from goleague.selfplay.games import Order
from goleague.selfplay.machine import cores

_BYTES_A_WORKER = 700 << 20
_STDERR = 2


def default_workers() -> int:
    """One for each core, as far as memory allows."""
    return max(1, min(cores(), psutil.virtual_memory().available // _BYTES_A_WORKER))


class Crew:
    """Workers are fresh interpreters, so a calling script needs no `__main__` guard."""

    def __init__(self, on_compile: Callable[[str], None]) -> None:
        self._on_compile = on_compile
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

    def hire(self, count: int) -> None:
        for _ in range(count):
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
            self._processes.append(process)
            self._connections.append(Connection(ours.detach()))

    def get_ready(self, device: str, loader: str | None) -> str:
        """Wait for the workers' kernels. Returns the kind of device that they use."""
        calls = [(index, device, loader, sys.path) for index in range(len(self))]
        kind: str = self.map("get_ready", calls)[0]
        return kind

    def open_arenas(self, *arguments: Any) -> None:
        self.map("open_arena", [arguments] * len(self))

    def map(
        self,
        method: str,
        calls: Sequence[tuple[Any, ...]],
        on_answer: Callable[[int], None] = lambda done: None,
    ) -> list[Any]:
        """Share out calls of a `Worker` method. The first round gives one to each worker."""
        waiting = iter(enumerate(calls))
        answers: dict[int, Any] = {}
        working_on: dict[int, int] = {}

        def assign(worker: int) -> None:
            if job := next(waiting, None):
                working_on[worker] = job[0]
                self.send(worker, Call(method, job[1]))

        for worker in range(len(self)):
            assign(worker)
        while len(answers) < len(calls):
            for worker, message in self.receive(timeout=None):
                assert isinstance(message, Answer)
                answers[working_on[worker]] = message.value
                on_answer(len(answers))
                assign(worker)
        return [answers[index] for index in range(len(calls))]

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
                raise self._obituary(worker) from error
            if isinstance(message, Fatal):
                raise LeagueError(message.message)
            if isinstance(message, Compiling):
                self._on_compile(message.function)
            else:
                yield worker, message

    def _obituary(self, worker: int) -> LeagueError:
        code = self._processes[worker].wait()
        how = f"was killed by signal {-code}" if code < 0 else f"exited with status {code}"
        return LeagueError(
            f"A worker {how}. Finished games are safe: repeat the command to go on, with fewer "
            "--workers if memory ran out."
        )
