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
from goleague.selfplay.networks.loader import Loader


@cache
def code_version() -> str:
    """Return the version and a hash of the source, which may change within one version."""
    sources = hashlib.sha256()
    for package in (league, selfplay):
        for path in sorted(Path(package.__path__[0]).rglob("*.py")):
            sources.update(path.read_bytes())
    return f"{version('goleague')}+{sources.hexdigest()[:8]}"


@dataclass(frozen=True)
class LoaderFiles:
    """Where the coordinator was started, and the files of its `--loader` and `--encoding`."""

    folder: Path
    path: list[str]
    loader: Loader | None
    modules: dict[tuple[Path, Path], bytes]
    """The text of each, by the folder that it is imported from and its path within that."""

    @classmethod
    def here(cls, loader: Loader | None) -> "LoaderFiles":
        """Gather the loader's modules and all that they import, other than installed packages."""
        roots = [Path(folder).absolute() for folder in ("", *sys.path) if not _is_library(folder)]
        modules: dict[tuple[Path, Path], bytes] = {}
        for source in loader.sources if loader else ():
            if source.endswith(".py"):
                file = Path(source).resolve()
                _gather(file.parent, Path(file.name), [file.parent, *roots], modules)
            else:
                for root, relative in _files_of(source, roots):
                    _gather(root, relative, roots, modules)
        return cls(Path.cwd(), sys.path, loader, modules)

    def recreate(self, spare: Path) -> tuple[Path, Loader | None]:
        """Return a folder for this node's workers, and the loader as seen from there.

        On a shared disk this is the coordinator's folder, where a loader finds its other files too.
        Otherwise the modules are written to the new folder `spare`.
        """
        with suppress(OSError):
            files = self.modules.items()
            if self.folder.is_dir() and all(Path(*at).read_bytes() == text for at, text in files):
                return self.folder, self.loader
        spare.mkdir()
        for (_, relative), text in self.modules.items():
            (spare / relative).parent.mkdir(parents=True, exist_ok=True)
            (spare / relative).write_bytes(text)
        return spare, self.loader and self.loader.with_sources(lambda source: Path(source).name)


def _is_library(folder: str) -> bool:
    is_standard = Path(folder).is_relative_to(sysconfig.get_path("stdlib"))
    return is_standard or Path(folder).name in ("site-packages", "dist-packages")


def _gather(
    root: Path, relative: Path, roots: Sequence[Path], modules: dict[tuple[Path, Path], bytes]
) -> None:
    if (root, relative) not in modules:
        with suppress(OSError, SyntaxError, ValueError):  # The workers will say what is wrong.
            modules[root, relative] = (root / relative).read_bytes()
            for name in _imports(modules[root, relative], relative.parent.parts):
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
    """Yield the files that importing a dotted name would run."""
    parts = name.split(".")
    for depth in range(1, len(parts) + 1):
        stem = Path(*parts[:depth])
        candidates = (stem / "__init__.py", Path(f"{stem}.py"))
        if found := [
            (r, relative) for r in roots for relative in candidates if (r / relative).is_file()
        ]:
            yield found[0]
