"""Let a function that takes checkpoints take torch modules too. This does not import torch."""

import os
import re
import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from contextvars import ContextVar
from dataclasses import fields, is_dataclass, replace
from functools import wraps
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, ParamSpec, TypeAlias, TypeVar

from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.networks.pickled import Pickled

T = TypeVar("T")
P = ParamSpec("P")

Skeletons: TypeAlias = tuple[tuple[str, Pickled], ...]
"""The code of some modules, each with the name of the file that has its weights."""

current_skeletons: ContextVar[Skeletons] = ContextVar("current_skeletons", default=())
"""Those of the modules that were given to the call in progress."""

NEEDS_ENCODING = (
    'a module needs to be told its inputs. Give an encoding, as in encoding="alphago-zero", or a '
    "function from a position to its planes."
)


def is_module(value: object) -> bool:
    """Until torch has been imported, nothing is a module."""
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].nn.Module)


def _is_tensor(value: object) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


class _MatchesModules(type):
    """Makes a class that stands for `torch.nn.Module` where settings are checked."""

    def __instancecheck__(cls, value: object) -> bool:
        return is_module(value)


if TYPE_CHECKING:
    TorchModule: TypeAlias = Any  # Inside a function that `takes_modules`, it has become a path.
else:
    TorchModule = _MatchesModules("TorchModule", (), {})


def player_text(player: object) -> str:
    """Return the PLAYER for an argument of a function that `takes_modules`."""
    if not isinstance(player, str | os.PathLike):
        raise LeagueError(
            f"A player must be a PLAYER, a path or a torch module, not {type(player).__name__}.",
            "Any other model plays as a file with a loader.",
        )
    return str(player)


def takes_modules(function: Callable[P, T]) -> Callable[P, T]:
    """Replace each module among the arguments by the path of a snapshot that lasts for the call.

    A module may also be in a list, or in a field of the settings.
    """

    @wraps(function)
    def with_snapshots(*args: Any, **kwargs: Any) -> T:
        with ExitStack() as stack:
            files = SnapshotFiles(stack)
            values = [files.replaced(value) for value in args]
            keywords = {name: files.replaced(value) for name, value in kwargs.items()}
            token = current_skeletons.set(current_skeletons.get() + files.skeletons)
            stack.callback(current_skeletons.reset, token)
            return function(*values, **keywords)

    return with_snapshots


class SnapshotFiles:
    """Temporary checkpoints of modules, which last until the `stack` closes."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._paths: dict[int, Path] = {}
        self.skeletons: Skeletons = ()

    def replaced(self, value: Any) -> Any:
        """Return the value with paths in place of its modules. One without any is not copied."""
        if is_module(value):
            if id(value) not in self._paths:
                self._paths[id(value)] = self._write(value)
            return str(self._paths[id(value)])
        if isinstance(value, Mapping) and any(map(_is_tensor, value.values())):
            raise LeagueError("A state_dict cannot play. Give the module that it belongs to.")
        if isinstance(value, list | tuple) and any(map(is_module, value)):
            return list(map(self.replaced, value))
        if is_dataclass(value) and not isinstance(value, type):
            old = {field.name: getattr(value, field.name) for field in fields(value)}
            changes = {k: new for k, v in old.items() if (new := self.replaced(v)) is not v}
            return replace(value, **changes) if changes else value
        return value

    def _write(self, module: TorchModule, **labels: int) -> Path:
        """Name the file after the class and the weights, so that it has that name in every call."""
        from goleague.selfplay.networks.snapshots import SUFFIX, take_snapshot, unwrapped

        contents, skeleton = take_snapshot(module, **labels)
        kind = re.sub(r"\W", "", type(unwrapped(module)).__name__)
        ending = f"-{sha256(contents).hexdigest()[:8]}{SUFFIX}"
        if skeleton and any(path.name.endswith(ending) for path in self._paths.values()):
            return self._write(module, place=len(self._paths))  # Its code may still differ.
        folder = self._stack.enter_context(TemporaryDirectory(prefix="league-"))
        (path := Path(folder, kind + ending)).write_bytes(contents)
        if skeleton:
            self.skeletons += ((path.name, skeleton),)
        return path
