"""torch's CUDA streams and graphs, on the CPU.

As in CUDA, captured work changes nothing until it is replayed, a replay runs none of the Python
that queued it and uses the same memory, and the host cannot read a tensor during a capture.
"""

from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

_state = SimpleNamespace(stream=None, graph=None)


class Stream:
    def __init__(self, device=None, handle=1):
        self.cuda_stream = handle

    def wait_stream(self, other):
        pass


class Graph(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.work = []

    def replay(self):
        with torch.inference_mode():
            for job in self.work:
                job()

    def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
        if operation.__name__.startswith(("_local_scalar_dense", "item", "is_nonzero")):
            raise RuntimeError("operation not permitted when stream is capturing")
        job = partial(operation, *arguments, **keywords or {})
        if operation._schema.is_mutable:
            self.work.append(job)
            return arguments[0]
        outputs = job()
        self.work.append(partial(_into, outputs, job))
        return outputs


def _into(outputs, job):
    for old, new in zip(tree_leaves(outputs), tree_leaves(job()), strict=True):
        if isinstance(old, torch.Tensor) and old.data_ptr() != new.data_ptr():
            old.copy_(new)


def queue(job, handle):
    """Run a kernel, unless its stream is being captured."""
    if _state.graph and handle == _state.stream.cuda_stream:
        _state.graph.work.append(job)
    else:
        job()


@contextmanager
def _setting(name, value):
    before = getattr(_state, name)
    setattr(_state, name, value)
    try:
        yield
    finally:
        setattr(_state, name, before)


@contextmanager
def _capturing(graph, pool, stream, capture_error_mode):
    assert stream.cuda_stream, "The default stream cannot be captured."
    with _setting("stream", stream), _setting("graph", graph), graph:
        yield


def install(patch):
    _state.stream = Stream(handle=0)
    patch.setattr(torch.cuda, "Stream", Stream)
    patch.setattr(torch.cuda, "stream", partial(_setting, "stream"))
    patch.setattr(torch.cuda, "current_stream", lambda: _state.stream)
    patch.setattr(torch.cuda, "current_device", lambda: 0)
    patch.setattr(torch.cuda, "CUDAGraph", Graph)
    patch.setattr(torch.cuda, "graph", _capturing)
    patch.setattr(torch.cuda, "graph_pool_handle", tuple)
