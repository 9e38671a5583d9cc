"""Read what `torch.save` wrote, without importing or calling anything that the file names."""

import io
import os
import pickle
import zipfile
from collections import OrderedDict
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from goleague.selfplay.core.errors import LeagueError, describe

_STORAGES = {
    "FloatStorage": torch.float32,
    "DoubleStorage": torch.float64,
    "HalfStorage": torch.float16,
    "BFloat16Storage": torch.bfloat16,
    "LongStorage": torch.int64,
    "IntStorage": torch.int32,
    "ShortStorage": torch.int16,
    "CharStorage": torch.int8,
    "ByteStorage": torch.uint8,
    "BoolStorage": torch.bool,
}


def read_checkpoint(path: str | os.PathLike[str]) -> Any:
    """Return the contents of a file from `torch.save` or Lightning, with its tensors on the CPU.

    Unlike `torch.load`, it runs no code and refuses no object. An object other than a tensor or
    plain data becomes a dict of its items and attributes.
    """
    try:
        with zipfile.ZipFile(Path(path).expanduser()) as archive:
            return _DataUnpickler(archive).load()
    except Exception as error:
        raise LeagueError(
            f"{path} is not a whole file from torch.save of torch 1.6 or later "
            f"({describe(error)}).",
            "Copy or save it again.",
        ) from error


def is_lightning(path: Path) -> bool:
    with suppress(OSError, ValueError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return b"pytorch-lightning_version" in archive.read(_pickle_in(archive))
    return False


def _pickle_in(archive: zipfile.ZipFile) -> str:
    names = [name for name in archive.namelist() if name.partition("/")[2] == "data.pkl"]
    if not names:
        raise ValueError("it has no data.pkl")
    return names[0]


class _Object(dict[Any, Any]):
    """Stands for any class, function or object of a pickle, and keeps only its data."""

    __hash__ = object.__hash__  # type: ignore[assignment]

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__()

    def __call__(self, *arguments: Any) -> "_Object":
        return _Object()

    def __setstate__(self, state: Any) -> None:
        for part in state if isinstance(state, tuple) else [state]:
            if isinstance(part, dict):
                self.update(part)

    def extend(self, items: list[Any]) -> None:
        self.update(enumerate(items, start=len(self)))


class _DataUnpickler(pickle.Unpickler):
    """Builds tensors and plain data. Every other name in the file stands for `_Object`."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        name = _pickle_in(archive)
        super().__init__(io.BytesIO(archive.read(name)))
        self._archive, self._folder = archive, name.partition("/")[0]
        self._storages: dict[str, Tensor] = {}

    def find_class(self, module: str, name: str) -> Any:
        """Return new functions and classes, since a pickle can set the attributes of any."""
        match module, name:
            case "collections", "OrderedDict":
                return OrderedDict
            case "torch", _ if name in _STORAGES:
                return _STORAGES[name]
            case "torch._utils", "_rebuild_tensor_v2":
                return lambda data, offset, size, stride, *_: _view(data, offset, size, stride)
            case "torch._utils", "_rebuild_parameter" | "_rebuild_parameter_with_state":
                return lambda tensor, *_: tensor
        return type("Object", (_Object,), {})

    def persistent_load(self, saved: Any) -> Tensor | None:
        _, dtype, key, _, count = saved
        if not isinstance(dtype, torch.dtype):
            return None
        if not count:
            return torch.empty(0, dtype=dtype)
        if key not in self._storages:
            data = bytearray(self._archive.read(f"{self._folder}/data/{key}"))
            self._storages[key] = torch.frombuffer(data, dtype=dtype)
        return self._storages[key]


def _view(data: Any, offset: int, size: tuple[int, ...], stride: tuple[int, ...]) -> Any:
    return data.as_strided(size, stride, offset) if isinstance(data, Tensor) else _Object()
