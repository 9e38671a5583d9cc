"""Where torch and numba-cuda meet: torch owns the memory and the stream, and Numba borrows both.

In Numba's simulator the device is the CPU, and the kernels run as plain Python.
"""

import math
import warnings
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numba
import numpy as np
import torch
from numba import cuda
from numpy.typing import DTypeLike

from goleague.selfplay.core.jit import Array, cached_by_sources, renamed
from goleague.selfplay.core.machine import one_at_a_time

# A warp waits for every branch that any of its threads takes, so blocks are far short of a warp.
_BLOCK = 8


class DeviceArray:
    """A zeroed array on the device. `bytes` is torch's view, by row, and `array` is a kernel's."""

    def __init__(self, device: torch.device, shape: tuple[int, ...], dtype: DTypeLike) -> None:
        self._shape, self._dtype = shape, np.dtype(dtype)
        row_bytes = math.prod(shape[1:]) * self._dtype.itemsize
        self.bytes = torch.zeros((shape[0], row_bytes), dtype=torch.uint8, device=device)
        self.array: Array = _view(self.bytes, shape, self._dtype)

    @property
    def floats(self) -> torch.Tensor:
        """torch's view of a float32 buffer."""
        return self.bytes.view(torch.float32).view(self._shape)

    def read(self, rows: Sequence[int] | slice = slice(None)) -> Array:
        """Return a copy, which waits for all the work that is queued."""
        data = self.bytes[rows].to("cpu", copy=True).numpy()
        return data.view(self._dtype).reshape(-1, *self._shape[1:])

    def write(self, rows: Sequence[int] | slice, values: Array) -> None:
        """Copy values to the device. A single one fills all the rows."""
        data = np.ascontiguousarray(values, self._dtype).reshape(len(values), -1).view(np.uint8)
        self.bytes[rows] = torch.from_numpy(data).to(self.bytes.device)


def select(device: torch.device) -> None:
    """Make it this thread's device, for both libraries."""
    if device.type == "cuda":
        index = torch.cuda.current_device() if device.index is None else device.index
        torch.cuda.set_device(index)
        cuda.select_device(index)


def bind(
    kernel: Callable[..., None], modules: tuple[str, ...], threads: int, *arguments: Any
) -> Callable[..., None]:
    """Return a launch on torch's current stream, which waits for nothing.

    Calls supply any integers left. `modules` are those of the game, which the kernel's code comes
    from without importing them.
    """
    scalars = kernel.__code__.co_argcount - len(arguments)
    if numba.config.ENABLE_CUDASIM:
        warnings.filterwarnings("ignore", "overflow encountered in scalar")  # Hashes wrap.
        return partial(cuda.jit(kernel)[math.ceil(threads / _BLOCK), _BLOCK], *arguments)
    compiled = _compile(kernel, modules, (*map(numba.typeof, arguments), *[numba.int64] * scalars))

    @cache
    def on_stream(handle: int) -> Any:
        stream = cuda.external_stream(handle) if handle else 0
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*Grid size")  # A small arena is no mistake.
            return compiled[math.ceil(threads / _BLOCK), _BLOCK, stream]

    return lambda *rest: on_stream(torch.cuda.current_stream().cuda_stream)(*arguments, *rest)


@cache
def _compile(kernel: Callable[..., None], modules: tuple[str, ...], types: tuple[Any, ...]) -> Any:
    """Given its types, a kernel is spared finding them at every launch."""
    with (
        one_at_a_time("compiling-cuda"),
        cached_by_sources(kernel.__module__, *modules) as is_cached,
    ):
        return cuda.jit(types, cache=is_cached, lto=False)(renamed(kernel, str(modules)))


def _view(memory: torch.Tensor, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
    if numba.config.ENABLE_CUDASIM:
        array = memory.numpy().view(dtype).reshape(shape)
        return array.view(np.recarray) if dtype.names else array
    strides = [dtype.itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    pointer = cuda.as_cuda_array(memory, sync=False).gpu_data
    return cuda.devicearray.DeviceNDArray(shape, strides, dtype, gpu_data=pointer)
