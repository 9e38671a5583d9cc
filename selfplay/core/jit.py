"""How kernels are compiled.

Rules and search are small functions over flat NumPy records. They neither allocate nor recurse,
so they need no reference counting and hold nothing that ties them to the CPU. A `helper` is
called from compiled code only; a `kernel` is an entry point for Python.
"""

import ast
import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import UserProvidedCacheLocator
from numba.extending import overload, register_jitable
from numpy.typing import NDArray

from goleague.selfplay.core.machine import cache_folder

Array: TypeAlias = NDArray[Any]
Record: TypeAlias = Any
"""One element of a structured array. Compiled code gets it by reference."""

F = TypeVar("F", bound=Callable[..., Any])

_PACKAGE = "goleague.selfplay."
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def record(**fields: Any) -> np.dtype[np.void]:
    """An aligned record type. A field is a type, or a pair of type and shape."""
    return np.dtype(list(fields.items()), align=True)


def blank(dtype: np.dtype[np.void]) -> Record:
    """One zeroed record."""
    return np.zeros(1, dtype)[0]


def helper(function: F) -> F:
    """Make a function callable from kernels."""
    # Left unsaid, `forceinline` is inherited from the caller, and compiling takes twice as long.
    return cast(F, register_jitable(forceinline=False, **_OPTIONS)(function))


def inline(function: F) -> F:
    """A helper so small and hot that it is always inlined."""
    return cast(F, register_jitable(forceinline=True, **_OPTIONS)(function))


def macro(function: F) -> F:
    """A helper that is expanded in place: the only kind that can return a record in a tuple."""
    # `register_jitable` would hide the signature, which the expansion needs.
    register = overload(function, _OPTIONS, strict=False, inline="always")
    register(wraps(function)(lambda *_: function))
    return function


def kernel(function: F) -> F:
    """Compile a function on first use, and keep the machine code on disk."""
    with cached_by_sources(function) as is_cached:
        return cast(F, numba.njit(cache=is_cached, nogil=True, **_OPTIONS)(function))


@contextmanager
def cached_by_sources(function: Callable[..., Any]) -> Iterator[bool]:
    """Point Numba's cache at a folder named after all of a kernel's sources, if there can be one.

    Numba checks its cache against the kernel's own file only, and would miss an edit to a helper
    or a constant in another.
    """
    folder = cache_folder("kernels", source_digest(function.__module__))
    config = numba.config
    usual = config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES
    config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = str(folder), f"{__name__}.SharedLocator"
    try:
        yield folder is not None
    finally:
        config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = usual


class SharedLocator(UserProvidedCacheLocator):  # type: ignore[misc]
    """The folder's name says it all, so every copy of the same sources can use what is in it."""

    @classmethod
    def get_suitable_cache_subpath(cls, _file: str) -> str:
        return ""

    def get_source_stamp(self) -> int:
        return 0


@cache
def source_digest(module: str) -> str:
    """A hash of a module's source and of every module in this package that it can reach."""
    seen, pending = set(), [module]
    while pending:
        if (name := pending.pop()) not in seen:
            seen.add(name)
            pending += _imports(name)
    return hashlib.sha256(b"".join(map(_source, sorted(seen)))).hexdigest()[:16]


@cache
def _source(module: str) -> bytes:
    """The module's text; empty for a name that turns out not to be a module."""
    path = Path(__file__).parents[1].joinpath(*module.removeprefix(_PACKAGE).split("."))
    files = [file for file in (path.with_suffix(".py"), path / "__init__.py") if file.is_file()]
    return files[0].read_bytes() if files else b""


@cache
def _imports(module: str) -> list[str]:
    names = []
    for node in ast.parse(_source(module)).body:
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)]
    return [name for name in names if name.startswith(_PACKAGE)]
