"""Decide whether to search on the device. Until that is wanted, numba-cuda is not imported."""

import hashlib
import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import metadata
from typing import Literal

import numba
import torch

from goleague.selfplay.core import reaper
from goleague.selfplay.core.errors import LeagueError, describe, describe_exit
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import source_digest
from goleague.selfplay.core.machine import cache_folder, one_at_a_time
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.search.capacity import Capacity
from goleague.selfplay.search.device_layout import device_encoders
from goleague.selfplay.search.inference_stats import InferenceStats
from goleague.selfplay.search.slots import Slots

_CHECK = [sys.executable, "-P", "-m", "goleague.selfplay.search.gpu.check"]
_KERNELS = "goleague.selfplay.search.gpu.kernels"
_LASTING = (signal.SIGABRT, signal.SIGALRM, signal.SIGBUS, signal.SIGSEGV)  # A crash, or a hang.

Trees = Literal["auto", "cpu", "gpu"]
"""Where trees are kept. With `auto`, they go to the GPU where that is measured to be faster."""


def users_trees() -> Trees:
    if os.environ.get("LEAGUE_CPU_TREES"):
        return "cpu"
    return "gpu" if os.environ.get("LEAGUE_GPU_TREES") else "auto"


def cuda_slots(
    game: Game,
    capacity: Capacity,
    device: torch.device,
    backends: Callable[[int], Backend],
    stats: InferenceStats,
    warn: Callable[[str], None],
    on_compile: Callable[[str], None],
) -> Slots | None:
    """Return None where they cannot be used, and, with a warning, where they do not work."""
    if not _has_cuda(device) or not device_encoders(game):
        return None
    try:
        _check_apart(game, device, on_compile)
        from goleague.selfplay.search.gpu.check import compare
        from goleague.selfplay.search.gpu.cuda_slots import CudaSlots

        compare(game, device)
        return CudaSlots(game, capacity, device, backends, stats, warn)
    except Exception as error:
        cause = str(error) if isinstance(error, LeagueError) else f"{describe(error)}."
    torch.cuda.empty_cache()
    warn(
        f"Search on the GPU is off: {cause} The networks still run there, with trees on the CPU. "
        "LEAGUE_CPU_TREES=1 chooses that without this warning."
    )
    return None


def _has_cuda(device: torch.device) -> bool:
    return bool(device.type == "cuda" or numba.config.ENABLE_CUDASIM)


def _check_apart(game: Game, device: torch.device, on_compile: Callable[[str], None]) -> None:
    """Kernels that are new to a machine are compiled and checked in a process of their own first.

    One that crashes or hangs takes its process's use of the GPU with it, inference included.
    """
    gpu = torch.cuda.get_device_name(device) if device.type == "cuda" else "simulator"
    facts = repr([gpu, _numba_cuda_version(), numba.__version__, sys.version]).encode()
    encoders = (type(encoder).__module__ for encoder in device_encoders(game))
    folder = cache_folder("kernels", source_digest(_KERNELS, game.kernels.module, *encoders))
    verdict = folder and folder / f"checked-{hashlib.sha256(facts).hexdigest()[:16]}"
    with one_at_a_time("checking-cuda"):
        if verdict and verdict.exists():
            if fault := verdict.read_text():
                raise LeagueError(f"{fault} To check again, delete {verdict}.")
            return
        on_compile("search on the GPU")
        code, lines = _run([*_CHECK, str(device), game.name, json.dumps(game.rules)])
        if code == os.EX_TEMPFAIL:  # The check is left to the process that has the GPU.
            return
        fault = f"its self-check {describe_exit(code)}." if code else ""
        with suppress(OSError):
            if verdict and (not code or -code in _LASTING):
                verdict.write_text(fault)
        if code:
            raise LeagueError(lines[-1] if code == 1 and lines else fault)


def _run(command: list[str]) -> tuple[int, list[str]]:
    """Return its exit code and its stderr. It does not outlive this process."""
    process = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, start_new_session=True
    )
    reaper.watch(process.pid)
    stderr = process.communicate()[1]
    reaper.forget(process.pid)
    return process.returncode, stderr.decode(errors="replace").splitlines()


def _numba_cuda_version() -> str:
    try:
        return metadata.version("numba-cuda")
    except metadata.PackageNotFoundError:
        raise LeagueError(
            'it needs numba-cuda, which `pip install ".[cuda]"` adds in a clone of league.'
        ) from None
