"""How kernels are compiled, and where their machine code is kept.

Rules and search are small functions over flat NumPy records. They neither allocate nor recurse,
so they need no reference counting and hold nothing that ties them to the CPU. A `helper` is
called from compiled code only; a `kernel` is an entry point for Python.
"""

import ast
import hashlib
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import FunctionType
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache, UserProvidedCacheLocator
from numba.core.runtime import rtsys
from numba.extending import overload
from numpy.typing import NDArray

from goleague.selfplay.core.machine import cache_folder

Array: TypeAlias = NDArray[Any]
Record: TypeAlias = Any
"""One element of a structured array. Compiled code gets it by reference."""

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_config_lock = threading.RLock()  # Numba has one configuration, and any thread may make a kernel.


def record(**fields: Any) -> np.dtype[np.void]:
    """Return an aligned record type. A field is a type, or a pair of type and shape."""
    return np.dtype(list(fields.items()), align=True)


def blank(dtype: np.dtype[np.void]) -> Record:
    """Return one record of zeros."""
    return np.zeros(1, dtype)[0]


def helper(function: F) -> F:
    """Make a function callable from kernels."""
    return compile_as(function, lambda *_: function)


def inline(function: F) -> F:
    """Make a helper that is so small and so hot that it is always inlined."""
    return compile_as(function, lambda *_: function, is_inline=True)


def macro(function: F) -> F:
    """Make a helper that is expanded in place. No other kind can return a record in a tuple."""
    register = overload(function, _OPTIONS, strict=False, inline="always")
    register(wraps(function)(lambda *_: function))
    return function


def compile_as(function: F, choose: Callable[..., Any], is_inline: bool = False) -> F:
    """Make kernels that call `function` run whatever `choose` gives for the arguments' types."""

    def implementation(*types: Any, **named: Any) -> Any:
        return renamed(choose(*types), f"{types}{named}")

    # Left unsaid, `forceinline` is inherited from the caller, and compiling takes twice as long.
    overload(function, _OPTIONS | {"forceinline": is_inline}, strict=False)(implementation)
    return function


def renamed(function: F, variant: str) -> F:
    """Return a copy of the function whose symbol in machine code has a hash of `variant`.

    Numba's own symbols tell record types apart only by the order in which a process met them. Two
    games that were compiled in different processes would give a shared helper the same symbol, and
    a process that loaded both from the cache would play the second by the rules of the first.
    """
    name = f"{function.__name__}_{hashlib.sha256(variant.encode()).hexdigest()[:12]}"
    parts = function.__code__, function.__globals__, name, function.__defaults__
    copy = FunctionType(*parts, function.__closure__)
    copy.__qualname__ = name
    return cast(F, copy)


def kernel(function: F, *modules: str) -> F:
    """Compile a function on first use, and keep the machine code on disk.

    `modules` are those that its code comes from although its own module does not import them.
    """
    with cached_by_sources(function.__module__, *modules) as is_cached:
        dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
        if is_cached and not numba.config.DISABLE_JIT:
            dispatcher._cache = _KernelCache(function)
        return cast(F, dispatcher)


class _KernelCache(FunctionCache):  # type: ignore[misc]
    """Loads machine code without first importing all that Numba can compile, and SciPy with it."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


@contextmanager
def cached_by_sources(*modules: str) -> Iterator[bool]:
    """Point Numba's cache at a folder named after these sources. Yields whether there is one.

    Numba checks its cache against the kernel's own file only, and would miss an edit to a helper
    or a constant in another.
    """
    folder = cache_folder("kernels", source_digest(*modules))
    config = numba.config
    with _config_lock:
        usual = config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES
        config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = str(folder), f"{__name__}.SharedLocator"
        try:
            yield folder is not None
        finally:
            config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = usual


class SharedLocator(UserProvidedCacheLocator):  # type: ignore[misc]
    """Ignores a source's path and time, so that all copies of it share their machine code."""

    @classmethod
    def get_suitable_cache_subpath(cls, _file: str) -> str:
        return ""

    def get_source_stamp(self) -> int:
        return 0


@cache
def source_digest(*modules: str) -> str:
    """Hash these modules, and all that they import from goleague or from their own packages."""
    packages = {"goleague", *(module.partition(".")[0] for module in modules)}
    seen, pending = set(), list(modules)
    while pending:
        name = pending.pop()
        if name not in seen and name.partition(".")[0] in packages and _file(name):
            seen.add(name)
            pending += _imports(name)
    return hashlib.sha256(b"".join(map(_source, sorted(seen)))).hexdigest()[:16]


@cache
def _file(name: str) -> Path | None:
    """Return the source file of a module, or None for a name that is defined inside one."""
    parent = name.rpartition(".")[0]
    if (above := parent and _file(parent)) and above.name != "__init__.py":
        return None
    spec = find_spec(name)
    return Path(spec.origin) if spec and spec.origin else None


@cache
def _source(module: str) -> bytes:
    return cast(Path, _file(module)).read_bytes()


@cache
def _imports(module: str) -> list[str]:
    is_package = cast(Path, _file(module)).name == "__init__.py"
    package, names = module if is_package else module.rpartition(".")[0], []
    for node in ast.parse(_source(module)).body:
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            names += [source, *(f"{source}.{alias.name}" for alias in node.names)]
    return names
