"""Tell a lack of memory from a fault of the network, and keep within a share of a GPU's."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from goleague.selfplay.core.errors import OutOfMemory, describe

# Only CUDA's allocator has an error of its own. MPS, the CPU, cuBLAS and cuDNN say it in words.
_SIGNS = re.compile(r"out of memory|can(no|')t allocate memory|_ALLOC(ATION)?_FAILED", re.I)
PLAYING_ADVICE = (
    "No checkpoint is at fault, and finished games are safe. Free some memory, or repeat the "
    "command with fewer --workers, a larger --gpu-memory or another --device."
)


def lack_of_memory(error: BaseException | None) -> BaseException | None:
    """The error, or the one among its causes, that says that memory ran out."""
    while error:
        is_worded = isinstance(error, RuntimeError | OSError) and _SIGNS.search(str(error))
        if is_worded or isinstance(error, MemoryError | torch.OutOfMemoryError):
            return error
        error = error.__cause__
    return None


@contextmanager
def reporting_memory(doing: str, advice: str = PLAYING_ADVICE) -> Iterator[None]:
    """Raises OutOfMemory in place of any error that came of that."""
    try:
        yield
    except Exception as error:
        if lack := lack_of_memory(error):
            raise OutOfMemory(f"Memory ran out while {doing} ({describe(lack)}).", advice) from lack
        raise


def limit_memory(device: torch.device, nbytes: int | None) -> None:
    """Past this many bytes of a CUDA device, torch raises in this process. None lifts the limit."""
    if device.type == "cuda":
        total = torch.cuda.get_device_properties(device).total_memory
        share = 1.0 if nbytes is None else min(1.0, nbytes / total)
        torch.cuda.set_per_process_memory_fraction(share, device.index)


def release_memory(device: torch.device) -> None:
    """Give what torch has freed back to the device's other users."""
    if device.type == "cuda":
        torch.cuda.empty_cache()
    elif device.type == "mps":
        torch.mps.empty_cache()
