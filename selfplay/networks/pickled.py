"""Carry the caller's own functions and classes to workers, also from a script or a notebook.

These pickles are made from live objects, and travel only in messages. None is ever read from a
file or kept in a league.
"""

import io
import pickle
import sys
import sysconfig
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from hashlib import sha256
from itertools import takewhile
from types import FunctionType
from typing import Any, Self

import cloudpickle

from goleague.selfplay.core.errors import LeagueError, PlayerError, describe

_classes: dict[bytes, list[type]] = {}
"""The classes of each `Pickled`. To unpickle them at their origin would rewrite the originals."""


class CodePickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Pickles by value all code that another process could not import."""

    def __init__(self, file: io.BytesIO, classes: list[type] | None = None) -> None:
        """Given a list of `classes`, it adds each class to that, and pickles only its index."""
        super().__init__(file)
        self._listed = classes
        self.sources: set[str] = set()
        """The modules in which the functions and classes were defined."""

    def persistent_id(self, value: object) -> int | None:
        if self._listed is None or not isinstance(value, type):
            return None
        if value not in self._listed:
            self._listed.append(value)
        return self._listed.index(value)

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType) and value.__module__ in sys.modules:
            self.sources.add(name := value.__module__)
            if name != "__main__" and not _is_importable(name.partition(".")[0]):
                cloudpickle.register_pickle_by_value(sys.modules[name])
        return super().reducer_override(value)


class _Unpickler(pickle.Unpickler):
    """Reads what a `CodePickler` wrote with a list of classes."""

    def __init__(self, data: bytes, classes: list[type]) -> None:
        super().__init__(io.BytesIO(data))
        self._listed = classes

    def persistent_load(self, index: int) -> type:
        return self._listed[index]


@dataclass(frozen=True)
class Pickled:
    """An object as it was at one moment, with its code."""

    data: bytes = field(repr=False)
    classes: bytes = field(repr=False)
    sources: frozenset[str]
    """The modules that a worker may have to import to load it."""
    folders: tuple[str, ...]
    """The start of Python's path. A module there goes before an installed one of its name."""

    @classmethod
    def of(cls, value: object, pickler: Callable[..., CodePickler] = CodePickler) -> Self:
        data, code, classes = io.BytesIO(), io.BytesIO(), list[type]()
        (first := pickler(data, classes)).dump(value)
        (second := pickler(code)).dump(classes)
        _classes[sha256(code.getvalue()).digest()] = classes
        folders = takewhile(lambda it: it != sysconfig.get_path("stdlib"), sys.path)
        sources = frozenset(first.sources | second.sources)
        return cls(data.getvalue(), code.getvalue(), sources, tuple(folders))

    def load(self) -> Any:
        """Return a new copy of the object."""
        sys.path[:] = dict.fromkeys([*self.folders, *sys.path])
        try:
            if (key := sha256(self.classes).digest()) not in _classes:
                _classes[key] = pickle.loads(self.classes)
            return _Unpickler(self.data, _classes[key]).load()
        except Exception as error:
            raise PlayerError(
                f"its code cannot be loaded in a worker ({describe(error)}). "
                "Put the modules that it needs on Python's path."
            ) from error


class PickledFunction(str):
    """A function's name as `MODULE:FUNCTION`, which brings the function with it."""

    pickled: Pickled

    @classmethod
    def of(cls, function: Callable[..., object], option: str) -> Self:
        """`option` is the name of the setting, for an error message."""
        named = function if hasattr(function, "__qualname__") else type(function)
        name = cls(f"{named.__module__}:{named.__qualname__}")
        try:
            name.pickled = Pickled.of(function)
        except Exception as error:
            raise LeagueError(
                f"The {option} {name} cannot be sent to a worker ({describe(error)}). It must not "
                "use a variable from outside it that holds an open file, a lock or a connection."
            ) from error
        return name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PickledFunction) and self.pickled == other.pickled

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.pickled)


@cache
def _is_importable(package: str) -> bool:
    """Whether an import would find it anew. One that was loaded from a file's path may not be."""
    for finder in sys.meta_path:
        with suppress(ImportError, AttributeError):
            if finder.find_spec(package, None):
                return True
    return False
