"""The code that a node needs: the same league as the coordinator's, and the user's loader."""

import ast
import hashlib
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path

from goleague import league, selfplay


@cache
def edition() -> str:
    """Tells apart any two leagues that might play differently, whatever their version numbers."""
    sources = hashlib.sha256()
    for package in (league, selfplay):
        for path in sorted(Path(package.__path__[0]).rglob("*.py")):
            sources.update(path.read_bytes())
    return f"{version('goleague')}+{sources.hexdigest()[:8]}"


@dataclass(frozen=True)
class LoaderFiles:
    """Where the coordinator was started, and the files of its `--loader`."""

    folder: Path
    path: list[str]
    loader: str | None
    modules: dict[tuple[Path, Path], bytes]
    """By the folder that each is imported from, and its place in that."""

    @classmethod
    def here(cls, loader: str | None) -> "LoaderFiles":
        """The loader's module and all that it imports, other than installed packages."""
        roots = [Path(folder).absolute() for folder in ("", *sys.path) if not _is_library(folder)]
        modules: dict[tuple[Path, Path], bytes] = {}
        source = (loader or "").rpartition(":")[0]
        if source.endswith(".py"):
            file = Path(source).resolve()
            _gather(file.parent, Path(file.name), [file.parent, *roots], modules)
        else:
            for root, place in _files_of(source, roots):
                _gather(root, place, roots, modules)
        return cls(Path.cwd(), sys.path, loader, modules)

    def recreate(self, spare: Path) -> tuple[Path, str | None]:
        """A folder for this node's workers, and the loader as seen from there.

        On a shared disk that is the coordinator's own, where a loader finds its other files too.
        """
        with suppress(OSError):
            files = self.modules.items()
            if self.folder.is_dir() and all(Path(*at).read_bytes() == text for at, text in files):
                return self.folder, self.loader
        spare.mkdir()
        for (_, place), text in self.modules.items():
            (spare / place).parent.mkdir(parents=True, exist_ok=True)
            (spare / place).write_bytes(text)
        source, _, function = (self.loader or "").rpartition(":")
        return spare, f"{Path(source).name}:{function}" if source else self.loader


def _is_library(folder: str) -> bool:
    is_standard = Path(folder).is_relative_to(sysconfig.get_path("stdlib"))
    return is_standard or Path(folder).name in ("site-packages", "dist-packages")


def _gather(
    root: Path, place: Path, roots: Sequence[Path], modules: dict[tuple[Path, Path], bytes]
) -> None:
    if (root, place) not in modules:
        with suppress(OSError, SyntaxError, ValueError):  # The workers will say what is wrong.
            modules[root, place] = (root / place).read_bytes()
            for name in _imports(modules[root, place], place.parent.parts):
                for found in _files_of(name, roots):
                    _gather(*found, roots, modules)


def _imports(text: bytes, package: Sequence[str]) -> Iterator[str]:
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = package[: len(package) + 1 - node.level] if node.level else ()
            for alias in node.names:
                yield ".".join(filter(None, [*above, node.module, alias.name]))


def _files_of(name: str, roots: Sequence[Path]) -> Iterator[tuple[Path, Path]]:
    """Those that importing a dotted name would run."""
    parts = name.split(".")
    for depth in range(1, len(parts) + 1):
        stem = Path(*parts[:depth])
        places = (stem / "__init__.py", Path(f"{stem}.py"))
        if found := [(r, place) for r in roots for place in places if (r / place).is_file()]:
            yield found[0]
