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
    FromWorker,
    SetUp,
    ToWorker,
    WorkerExited,
    WorkerFailed,
)
from goleague.selfplay.core.errors import describe_exit
from goleague.selfplay.networks.loader import Loader

BYTES_PER_WORKER = 700 << 20

_STDERR = 2
# A worker has one core, and shares its GPU. By default, JAX and TensorFlow take all of both.
_LIBRARY_LIMITS = {
    **dict.fromkeys(["OPENBLAS_NUM_THREADS", "PJRT_NPROC", "TF_NUM_INTRAOP_THREADS"], "1"),
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    "TF_FORCE_GPU_ALLOW_GROWTH": "true",
}


@dataclass
class _Process:
    """One worker process, and the socket that leads to it."""

    popen: subprocess.Popen[bytes]
    connection: Connection
    index: int
    """This decides its GPU. Its replacement gets the same one."""
    is_ready: bool = False


class Processes:
    """Starts worker processes, carries their messages, and replaces any that dies once ready.

    Each gets a number that is never used again. They are fresh interpreters, so a calling script
    needs no `__main__` guard.
    """

    def __init__(
        self,
        device: str,
        loader: Loader | None,
        path: list[str],
        game_name: str,
        folder: Path | None = None,
    ) -> None:
        """The workers run in `folder`, and also look for modules in `path`."""
        self._setup, self._folder = (device, loader, path, game_name), folder
        self._processes: dict[int, _Process] = {}
        self._numbers = count()

    def __len__(self) -> int:
        return len(self._processes)

    def grow_to(self, workers: int) -> None:
        for index in range(len(self), workers):
            self._start(index)

    def close(self) -> None:
        for process in self._processes.values():
            process.connection.close()
        while self._processes:
            self._stop(next(iter(self._processes)))

    def send(self, worker: int, message: ToWorker) -> None:
        if process := self._processes.get(worker):
            with suppress(OSError):  # `receive` will find out what became of it.
                process.connection.send(message)

    def receive(self, timeout: float) -> list[tuple[int, FromWorker]]:
        """Return the next message of each worker that has one."""
        ready = set(wait([process.connection for process in self._processes.values()], timeout))
        senders = [n for n, process in self._processes.items() if process.connection in ready]
        return [(worker, self._read(worker)) for worker in senders]

    def replace(self, worker: int) -> str:
        """End a worker, start another in its stead, and return how the first ended."""
        index, how = self._processes[worker].index, self._stop(worker)
        self._start(index)
        return how

    def _start(self, index: int) -> None:
        worker = next(self._numbers)
        self._processes[worker] = _Process(*_spawn(self._folder), index)
        self.send(worker, SetUp(index, *self._setup))

    def _read(self, worker: int) -> FromWorker:
        process = self._processes[worker]
        try:
            message: FromWorker = process.connection.recv()
        except (EOFError, OSError):
            if process.is_ready:
                return WorkerExited(self.replace(worker))
            advice = "Give fewer --workers if memory ran out."
            return WorkerFailed(f"A worker {self._stop(worker)} as it started. {advice}")
        if isinstance(message, Answer) and not process.is_ready:
            process.is_ready, message = True, message.value
        return message

    def _stop(self, worker: int) -> str:
        process = self._processes.pop(worker)
        process.connection.close()
        with suppress(subprocess.TimeoutExpired):
            process.popen.wait(timeout=2)
        process.popen.kill()
        return describe_exit(process.popen.wait())


def _spawn(folder: Path | None) -> tuple[subprocess.Popen[bytes], Connection]:
    return spawn("goleague.league.workers.worker", folder)


def spawn(module: str, folder: Path | None = None) -> tuple[subprocess.Popen[bytes], Connection]:
    """Run `python -m MODULE SOCKET`, and return the process with our end of that socket."""
    ours, theirs = socket.socketpair()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", module, str(theirs.fileno())],
            stdin=subprocess.DEVNULL,
            stdout=_STDERR,  # A loader's prints must not spoil --json.
            pass_fds=[theirs.fileno()],
            process_group=0,  # Ctrl-C is the coordinator's to handle.
            cwd=folder,
            env={**_LIBRARY_LIMITS, **os.environ},
        )
    return process, Connection(ours.detach())
