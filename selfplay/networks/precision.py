"""Make float32 mean float32, whatever a user's code has told torch."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from operator import attrgetter
from typing import Any

import torch

_OPERATIONS = {
    "cpu": ("mkldnn.matmul", "mkldnn.conv", "mkldnn.rnn"),
    "cuda": ("cuda.matmul", "cudnn.conv", "cudnn.rnn"),
}
# torch 2.9 gave each operation a setting. Its two older switches must stay in step with those.
_SETTINGS = {
    kind: [attrgetter(name)(torch.backends) for name in names]
    for kind, names in _OPERATIONS.items()
    if hasattr(torch.backends, "fp32_precision")
}
_lock = threading.RLock()  # The settings belong to the whole process.


@contextmanager
def full_precision(device: torch.device) -> Iterator[None]:
    """Left alone, cuDNN rounds a convolution's inputs to TF32's 10 bits.

    `set_float32_matmul_precision` and `fp32_precision` extend that to matrices, and to some CPUs.
    `cudnn.benchmark` is off too, since it would time its kernels anew for each size of batch.
    """
    with _lock, ExitStack() as stack:
        if device.type == "cuda" or _rounds_on_cpu():
            settings = [setting for group in _SETTINGS.values() for setting in group]
            for setting in settings:
                stack.callback(setattr, setting, "fp32_precision", setting.fp32_precision)
            matmul, cudnn = torch.get_float32_matmul_precision, torch.backends.cudnn
            _switch(stack, matmul, torch.set_float32_matmul_precision, "highest")
            _switch(stack, lambda: cudnn.allow_tf32, partial(setattr, cudnn, "allow_tf32"), False)
            _switch(stack, lambda: cudnn.benchmark, partial(setattr, cudnn, "benchmark"), False)
            for setting in settings:
                setting.fp32_precision = "ieee"
        yield


def _rounds_on_cpu() -> bool:
    if not _SETTINGS:
        return torch.get_float32_matmul_precision() != "highest"
    return any(setting.fp32_precision not in ("none", "ieee") for setting in _SETTINGS["cpu"])


def _switch(
    stack: ExitStack, read: Callable[[], Any], write: Callable[[Any], None], value: Any
) -> None:
    with suppress(RuntimeError):  # It cannot be read once the newer settings contradict it.
        stack.callback(write, read())
    write(value)
