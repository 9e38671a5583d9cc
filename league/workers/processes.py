"""The worker processes of one machine."""

import os
import socket
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from multiprocessing.connection import Connection, wait
from pathlib import Path

from goleague.league.workers.messages import (
    Answer,
    Fatal,
    FromWorker,
    SetUp,
    ToWorker,
    WorkerExited,
)
from goleague.selfplay.core.errors import describe_exit

BYTES_A_WORKER = 700 << 20

_STDERR = 2


@dataclass
class _Process:
    popen: subprocess.Popen[bytes]
    connection: Connection
    place: int
    """Decides its GPU, and passes to its replacement."""
    is_ready: bool = False


class Processes:
    """Workers are fresh interpreters, so a calling script needs no `__main__` guard.

    Each has a number that no other will get. One that dies after it was ready is replaced.
    """

    def __init__(
        self, device: str, loader: str | None, path: list[str], folder: Path | None = None
    ) -> None:
        """They work in the `folder`, and look for modules in the `path` too."""
        self._setup, self._folder = (device, loader, path), folder
        self._processes: dict[int, _Process] = {}
        self._numbers = count()

    def __len__(self) -> int:
        return len(self._processes)

    def grow_to(self, workers: int) -> None:
        for place in range(len(self), workers):
            self._start(place)

    def close(self) -> None:
        for process in self._processes.values():
            process.connection.close()
        while self._processes:
            self._bury(next(iter(self._processes)))

    def send(self, worker: int, message: ToWorker) -> None:
        if process := self._processes.get(worker):
            with suppress(OSError):  # `receive` will find out what became of it.
                process.connection.send(message)

    def receive(self, timeout: float) -> list[tuple[int, FromWorker]]:
        """The next message of each worker that has one."""
        ready = set(wait([process.connection for process in self._processes.values()], timeout))
        speakers = [n for n, process in self._processes.items() if process.connection in ready]
        return [(worker, self._read(worker)) for worker in speakers]

    def replace(self, worker: int) -> str:
        """Returns how it ended."""
        place, how = self._processes[worker].place, self._bury(worker)
        self._start(place)
        return how

    def _start(self, place: int) -> None:
        worker = next(self._numbers)
        self._processes[worker] = _Process(*_spawn(self._folder), place)
        self.send(worker, SetUp(place, *self._setup))

    def _read(self, worker: int) -> FromWorker:
        process = self._processes[worker]
        try:
            message: FromWorker = process.connection.recv()
        except (EOFError, OSError):
            if process.is_ready:
                return WorkerExited(self.replace(worker))
            advice = "Give fewer --workers if memory ran out."
            return Fatal(f"A worker {self._bury(worker)} as it started. {advice}")
        if isinstance(message, Answer) and not process.is_ready:
            process.is_ready, message = True, message.value
        return message

    def _bury(self, worker: int) -> str:
        process = self._processes.pop(worker)
        process.connection.close()
        with suppress(subprocess.TimeoutExpired):
            process.popen.wait(timeout=2)
        process.popen.kill()
        return describe_exit(process.popen.wait())


def _spawn(folder: Path | None) -> tuple[subprocess.Popen[bytes], Connection]:
    ours, theirs = socket.socketpair()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "goleague.league.workers.worker", str(theirs.fileno())],
            stdin=subprocess.DEVNULL,
            stdout=_STDERR,  # A loader's prints must not spoil --json.
            pass_fds=[theirs.fileno()],
            process_group=0,  # Ctrl-C is the coordinator's to handle.
            cwd=folder,
            env={"OPENBLAS_NUM_THREADS": "1", **os.environ},
        )
    return process, Connection(ours.detach())
