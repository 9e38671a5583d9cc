"""The workers of this machine, and the choice between them and a cluster's."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from math import ceil

import psutil

from goleague.league.progress import ProgressListener
from goleague.league.workers.messages import FromWorker, Hardware, ToWorker, WorkerExited
from goleague.league.workers.processes import BYTES_PER_WORKER, Processes
from goleague.league.workers.workers import POLL_SECONDS, WorkerConfig, Workers
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.machine import cores

_FEWEST_GPU_WORKERS = 2


def default_workers(gpus: int = 0) -> int:
    """Return one for each GPU but at least two, or else one for each core if memory allows."""
    if gpus:
        return max(gpus, _FEWEST_GPU_WORKERS)
    return max(1, min(cores(), psutil.virtual_memory().available // BYTES_PER_WORKER))


class LocalWorkers(Workers):
    """Workers on this machine. If one dies in play the run ends, since another would too."""

    _processes: Processes | None = None

    def start(self, config: WorkerConfig) -> None:
        self._processes = self._processes or Processes(
            config.device, config.loader, sys.path, config.game_name
        )
        # Start few: only a worker can tell if there is a GPU, and each would take memory on it.
        first = config.workers or min(default_workers(), _FEWEST_GPU_WORKERS)
        self._grow_to(min(first, config.useful))
        gpus = next(iter(self.hardware.values())).gpus
        self._grow_to(min(config.workers or default_workers(gpus), config.useful))

    def close(self) -> None:
        if self._processes:
            self._processes.close()

    def _workers_per_gpu(self, hardware: Hardware) -> int:
        return ceil(len(self) / (hardware.gpus or 1))

    def _cores_per_worker(self) -> int:
        return max(1, cores() // len(self))

    def _gpus_held(self) -> int:
        """Several workers may share one GPU."""
        present = max((hardware.gpus for hardware in self.hardware.values()), default=0)
        return min(super()._gpus_held(), present or 1)

    def _grow_to(self, workers: float) -> None:
        assert self._processes is not None
        self._processes.grow_to(int(workers))
        while len(self) < len(self._processes):
            list(self._events(POLL_SECONDS))

    def _send(self, worker: int, message: ToWorker) -> None:
        assert self._processes
        self._processes.send(worker, message)

    def _poll(self, timeout: float) -> Iterator[tuple[int, FromWorker]]:
        for worker, message in self._processes.receive(timeout) if self._processes else ():
            if isinstance(message, WorkerExited) and self._arena_for:
                raise LeagueError(
                    f"A worker {message.how}. Finished games are safe: repeat the command to go "
                    "on, with fewer --workers if memory ran out."
                )
            yield worker, message


@contextmanager
def open_workers(ray: str | None, listener: ProgressListener) -> Iterator[Workers]:
    if ray is None:
        with LocalWorkers(listener) as workers:
            yield workers
        return
    from goleague.league.workers.ray.connection import connected

    with connected(ray):
        from goleague.league.workers.ray.ray_workers import RayWorkers

        with RayWorkers(listener, can_grow=ray != "local") as cluster:
            yield cluster
