"""How a training run divides the machine between learning and self-play."""

from collections.abc import Iterable
from dataclasses import dataclass

import torch

from goleague.analysis.formatting import counted
from goleague.league.workers.hardware import count_gpus
from goleague.league.workers.local_workers import default_workers
from goleague.league.workers.messages import Hardware
from goleague.selfplay.core.machine import cores
from goleague.selfplay.networks.devices import choose_device

_GAMES_PER_WORKER, _GAMES_PER_GPU_WORKER = 32, 256


@dataclass(frozen=True)
class CoreSplit:
    """The learner's device and threads, and the number of self-play workers beside it."""

    device: torch.device
    workers: int
    threads: int = 1

    def __str__(self) -> str:
        threads = f" with {self.threads} threads" if self.threads > 1 else ""
        workers = f", and {counted(self.workers, 'self-play worker')}"
        return f"learning on {self.device}{threads}{workers if self.workers else ''}"


def smallest_full_generation(workers: Iterable[Hardware]) -> int:
    """Return the fewest games that keep every worker's batches full."""
    return sum(_GAMES_PER_WORKER if w.kind == "cpu" else _GAMES_PER_GPU_WORKER for w in workers)


def split_cores(device: str, workers: int | None, plays: bool) -> CoreSplit:
    """Divide the machine. On a CPU, learning is about a third of the work.

    A learner with one thread can share its core with a worker, but several threads would stall.
    """
    chosen = choose_device(device, trains=True)
    if chosen.type != "cpu":
        gpus = count_gpus(device, chosen)
        return CoreSplit(chosen, (workers or default_workers(gpus)) if plays else 0)
    if not plays:
        return CoreSplit(chosen, 0, threads=min(cores(), workers or cores()))
    threads = max(1, min(cores() // 3, (workers or cores()) // 2))
    spare = cores() if threads == 1 else cores() - threads
    return CoreSplit(chosen, workers or min(spare, default_workers()), threads)
