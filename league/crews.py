"""The crew of this machine, and the choice between it and a cluster's."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from math import ceil

import psutil

from goleague.league.crew import PATIENCE, Crew, Terms
from goleague.league.messages import FromWorker, Gone, Hardware, ToWorker
from goleague.league.observer import Observer
from goleague.league.processes import BYTES_A_WORKER, Processes
from goleague.selfplay.errors import LeagueError
from goleague.selfplay.machine import cores

_FEWEST_GPU_WORKERS = 2


def default_workers(gpus: int = 0) -> int:
    """One for each GPU, and two for a single one; else for each core, as far as memory allows."""
    if gpus:
        return max(gpus, _FEWEST_GPU_WORKERS)
    return max(1, min(cores(), psutil.virtual_memory().available // BYTES_A_WORKER))


class LocalCrew(Crew):
    """A worker that dies in play ends the run: on this machine, another would fare no better."""

    _processes: Processes | None = None

    def hire(self, terms: Terms) -> None:
        self._processes = self._processes or Processes(terms.device, terms.loader, sys.path)
        # Only a worker can say what the device is, and each that shares a GPU takes its memory.
        first = terms.workers or min(default_workers(), _FEWEST_GPU_WORKERS)
        self._grow_to(min(first, terms.useful))
        gpus = next(iter(self.hardware.values())).gpus
        self._grow_to(min(terms.workers or default_workers(gpus), terms.useful))

    def close(self) -> None:
        if self._processes:
            self._processes.close()

    def _sharers(self, hardware: Hardware) -> int:
        return ceil(len(self) / (hardware.gpus or 1))

    def _gpus_held(self) -> int:
        """Workers may share one."""
        present = max((hardware.gpus for hardware in self.hardware.values()), default=0)
        return min(super()._gpus_held(), present or 1)

    def _grow_to(self, workers: float) -> None:
        assert self._processes is not None
        self._processes.grow_to(int(workers))
        while len(self) < len(self._processes):
            list(self._hear(PATIENCE))

    def _send(self, worker: int, message: ToWorker) -> None:
        assert self._processes
        self._processes.send(worker, message)

    def _poll(self, timeout: float) -> Iterator[tuple[int, FromWorker]]:
        for worker, message in self._processes.receive(timeout) if self._processes else ():
            if isinstance(message, Gone) and self._staging:
                raise LeagueError(
                    f"A worker {message.how}. Finished games are safe: repeat the command to go "
                    "on, with fewer --workers if memory ran out."
                )
            yield worker, message


@contextmanager
def open_crew(ray: str | None, observer: Observer) -> Iterator[Crew]:
    if ray is None:
        with LocalCrew(observer) as crew:
            yield crew
        return
    from goleague.league.cluster.connection import connected

    with connected(ray):
        from goleague.league.cluster.crew import ClusterCrew

        with ClusterCrew(observer, can_grow=ray != "local") as cluster:
            yield cluster
