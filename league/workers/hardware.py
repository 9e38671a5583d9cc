"""Chooses and describes the device of a worker. Unlike the coordinator's side, it needs torch."""

from collections.abc import Callable

import torch

from goleague.league.workers.messages import Hardware
from goleague.selfplay.core.machine import processor
from goleague.selfplay.networks.devices import choose_device


def take_device(
    name: str, index: int, warn: Callable[[str], None]
) -> tuple[torch.device, Hardware]:
    """`index` is the worker's position among those of its machine, which decides its GPU."""
    device, free_bytes = choose_device(name, index, warn=warn), 0
    if device.type == "cuda":
        torch.cuda.set_device(device)
        free_bytes = torch.cuda.mem_get_info(device)[0]
    return device, Hardware(device.type, model_of(device), count_gpus(name, device), free_bytes)


def count_gpus(name: str, chosen: torch.device) -> int:
    """Return how many GPUs the `--device` of this name stands for."""
    if chosen.type == "cuda" and ":" not in name:
        return torch.cuda.device_count()
    return int(chosen.type != "cpu")


def model_of(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return f"{processor()} ({device.type})"
