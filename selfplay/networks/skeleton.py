"""Make a module from another of its structure, many times faster than by building it anew."""

from collections import OrderedDict
from collections.abc import Mapping
from typing import TypeVar

from torch import Tensor, nn

M = TypeVar("M", bound=nn.Module)

_CONTAINERS = {dict, OrderedDict, set}  # A module keeps its weights, parts and hooks in these.


def with_weights(skeleton: M, weights: Mapping[str, Tensor]) -> M:
    """Return a copy that has this state dict. Raises ValueError unless that fits exactly."""
    unused = dict(weights)
    module = _copy(skeleton, "", unused)
    if unused:
        raise ValueError(f"{min(unused)} belongs to no layer")
    return module


def _copy(skeleton: M, prefix: str, unused: dict[str, Tensor]) -> M:
    def take(name: str, like: Tensor) -> Tensor:
        tensor = unused.pop(prefix + name, None)
        if tensor is None or tensor.shape != like.shape:
            raise ValueError(f"{prefix}{name} must have the shape {list(like.shape)}")
        return tensor if tensor.dtype == like.dtype else tensor.to(like.dtype)

    module = object.__new__(type(skeleton))
    state = vars(skeleton)
    containers = {name: value.copy() for name, value in state.items() if type(value) in _CONTAINERS}
    vars(module).update(state, **containers)
    for name, parameter in skeleton._parameters.items():
        if parameter is not None:
            module._parameters[name] = nn.Parameter(take(name, parameter))
    for name, buffer in skeleton._buffers.items():
        if buffer is not None:
            module._buffers[name] = take(name, buffer)
    for name, child in skeleton._modules.items():
        if child is not None:
            module._modules[name] = _copy(child, f"{prefix}{name}.", unused)
    return module
