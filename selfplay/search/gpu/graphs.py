"""Capture queued work as a CUDA graph, which the host can then launch with one call."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache

import torch

from goleague.selfplay.networks.precision import full_precision


def capture(queue: Callable[[], None], device: torch.device) -> torch.cuda.CUDAGraph:
    """Run `queue` once, and then capture it. It must not wait for the device.

    The graph keeps the memory of its temporary tensors, which counts toward the process's limit.
    """
    graph, pool, stream = torch.cuda.CUDAGraph(), torch.cuda.graph_pool_handle(), _stream(device)
    usual = torch.cuda.current_stream()
    stream.wait_stream(usual)
    try:
        # No other thread runs a network within `full_precision`. The stream is set here as well,
        # since `torch.cuda.graph` does not restore it after a failure.
        with full_precision(device), torch.cuda.stream(stream):
            queue()  # cuBLAS allocates a lasting workspace when it first meets a stream.
            with torch.cuda.graph(graph, pool, stream, capture_error_mode="relaxed"):
                queue()
    except Exception:
        # After a capture that CUDA has refused, torch 2.11's allocator still takes it to be going
        # on, and no longer frees memory. If that is not so, the first of these calls raises.
        with suppress(AttributeError, RuntimeError):
            torch._C._cuda_endAllocateToPool(torch.cuda.current_device(), pool)
            torch._C._cuda_releasePool(torch.cuda.current_device(), pool)
        raise
    finally:
        usual.wait_stream(stream)
    return graph


@cache
def _stream(device: torch.device) -> torch.cuda.Stream:
    """The default stream cannot be captured."""
    return torch.cuda.Stream(device)
