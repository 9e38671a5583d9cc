"""Snapshots of a live torch module.

The weights go into a `.safetensors` file, which is plain data. The rest of the module is its
*skeleton*, which is pickled and stays in memory.
"""

import copyreg
import io
import json
import pickle
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn.parallel import DataParallel, DistributedDataParallel
from torch.nn.utils.parametrize import is_parametrized

from goleague.selfplay.core.errors import LeagueError, PlayerError, describe
from goleague.selfplay.networks.pickled import CodePickler, Pickled
from goleague.selfplay.networks.resnet import ResNet

SUFFIX = ".safetensors"


class ModuleSnapshot(NamedTuple):
    """A module as it was at one moment."""

    contents: bytes
    """The bytes of its checkpoint. They depend on nothing but the weights and the labels."""
    skeleton: Pickled | None
    """None for our own network, whose checkpoint gives its architecture."""


def take_snapshot(module: nn.Module, **labels: int) -> ModuleSnapshot:
    """Copy a module without running it or changing it. `labels` go into the file's header."""
    module = unwrapped(module)
    if isinstance(module, ResNet) and type(module).__module__.startswith("goleague."):
        return ModuleSnapshot(module.as_bytes(**labels), None)
    state = _weights_of(module)
    pickler = partial(_SkeletonPickler, weights={id(tensor) for tensor in state.values()})
    try:
        copies = {
            name: tensor.detach().to("cpu", copy=True, memory_format=torch.contiguous_format)
            for name, tensor in state.items()
        }
        contents = safetensors.torch.save(copies, {"snapshot": json.dumps(labels)})
    except Exception as error:
        raise LeagueError(
            f"The weights of {type(module).__name__} cannot be copied ({describe(error)}). Give a "
            "module whose weights are whole tensors, and have been initialised."
        ) from error
    try:
        return ModuleSnapshot(contents, Pickled.of(module, pickler))
    except Exception as error:
        raise LeagueError(
            f"{_culprit(module, pickler)} cannot be sent to a worker ({describe(error)}). Keep "
            "open files, locks and loggers outside the module, or give only the network inside it."
        ) from error


def restore_snapshot(path: Path, skeleton: Pickled) -> nn.Module:
    """Return a new module on the CPU, with the weights of that file."""
    module: nn.Module = skeleton.load()
    try:
        weights = safetensors.torch.load(path.read_bytes())
        state = module.state_dict()
        module.load_state_dict({k: v for k, v in state.items() if not torch.is_tensor(v)} | weights)
    except (OSError, RuntimeError, safetensors.SafetensorError) as error:
        raise PlayerError(
            f"its weights do not fit this {type(module).__name__} ({describe(error)})."
        ) from error
    return module


def unwrapped(module: nn.Module) -> nn.Module:
    """Return the module inside any wrappers of `torch.compile` and of data parallelism."""
    while child := _wrapped_child(module):
        module = module.get_submodule(child)
    return module


def _wrapped_child(module: nn.Module) -> str | None:
    if isinstance(module, DataParallel | DistributedDataParallel):
        return "module"
    return "_orig_mod" if "_orig_mod" in dict(module.named_children()) else None


def _weights_of(module: nn.Module) -> dict[str, Tensor]:
    """Return the module's own tensors, under the names that they have without any wrappers."""
    state = {k: v for k, v in module.state_dict(keep_vars=True).items() if torch.is_tensor(v)}
    for path, part in reversed([*module.named_modules(remove_duplicate=False)]):
        if child := _wrapped_child(part):
            inside = f"{path}.{child}."
            state = {
                f"{path}.{name.removeprefix(inside)}" if name.startswith(inside) else name: tensor
                for name, tensor in state.items()
            }
    return state


class _SkeletonPickler(CodePickler):
    """Leaves out a module's wrappers and the values of its weights. Other tensors go to the CPU."""

    def __init__(
        self, file: io.BytesIO, classes: list[type] | None = None, *, weights: Collection[int]
    ) -> None:
        """`weights` are ids. Where a class's code refers to one, it needs the value too."""
        super().__init__(file, classes)
        self._weights = () if classes is None else weights

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Tensor):
            is_parameter = isinstance(value, nn.Parameter)
            if id(value) in self._weights:
                return _empty_tensor, (tuple(value.shape), value.dtype, is_parameter)
            if is_parameter:
                return nn.Parameter, (value.detach(), False)
            return value.detach().cpu().__reduce_ex__(pickle.HIGHEST_PROTOCOL)
        if isinstance(value, torch.jit.ScriptModule):
            torch.jit.save(value, program := io.BytesIO())
            return _script_module, (program.getvalue(),)
        if isinstance(value, nn.Module) and _wrapped_child(value):
            return unwrapped, (unwrapped(value),)
        if isinstance(value, nn.Module) and is_parametrized(value):  # It refuses to be pickled.
            return copyreg._reconstructor, (type(value), object, None), vars(value)  # type: ignore[attr-defined]
        return super().reducer_override(value)


def _empty_tensor(shape: tuple[int, ...], dtype: torch.dtype, is_parameter: bool) -> Tensor:
    tensor = torch.empty(shape, dtype=dtype, device="cpu")
    return nn.Parameter(tensor, requires_grad=False) if is_parameter else tensor


def _script_module(program: bytes) -> Any:
    return torch.jit.load(io.BytesIO(program), map_location="cpu")


def _culprit(module: nn.Module, pickler: partial[_SkeletonPickler]) -> str:
    """Name the innermost attribute that cannot be pickled, or else the module."""
    for path, part in reversed([*module.named_modules(prefix=type(module).__name__)]):
        for name, value in vars(part).items():
            try:
                Pickled.of(None if name == "_modules" else value, pickler)
            except Exception:
                return f"{path}.{name}"
    return f"The code of {type(module).__name__}"
