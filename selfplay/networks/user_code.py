"""Import the functions that `--loader` and `--encoding` name."""

import importlib.util
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from goleague.selfplay.core.errors import LeagueError, describe
from goleague.selfplay.networks.loader import Loader
from goleague.selfplay.networks.pickled import PickledFunction

_EXAMPLES = {"loader": "load", "encoding": "encode"}


def import_loader(loader: Loader) -> None:
    """Import all that it names, so that a mistake in a name shows at once."""
    if loader.function:
        import_function(loader.function)
    if loader.encoding_function:
        import_function(loader.encoding_function, "encoding")


@cache
def import_function(text: str, option: str = "loader") -> Callable[..., Any]:
    """Return the function named `MODULE:FUNCTION`, where MODULE may be the path of a `.py` file."""
    if isinstance(text, PickledFunction):
        pickled: Callable[..., Any] = text.pickled.load()
        return pickled
    source, _, name = text.rpartition(":")
    if not source or not name:
        raise LeagueError(
            f"The {option} {text!r} must look like MODULE:FUNCTION.",
            f"An example is --{option} model:{_EXAMPLES[option]}.",
        )
    if source == "__main__":
        raise LeagueError(
            f"Workers cannot see the {option} {text}, which is in a script or a notebook.",
            f"Put it in a file of its own, and name that with --{option}.",
        )
    is_file = source.endswith(".py")
    folder = Path(source).resolve().parent if is_file else Path.cwd()
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    try:
        module = _import_file(Path(source)) if is_file else importlib.import_module(source)
    except (Exception, SystemExit) as error:
        raise LeagueError(
            f"league cannot import the {option} {text} from {folder} ({describe(error)}).",
            f"Run league from the folder that holds it, or give --{option} the path of its .py "
            "file.",
        ) from error
    function: Callable[..., Any] | None = getattr(module, name, None)
    if not callable(function):
        raise LeagueError(
            f"{module.__file__} has no function {name!r}.", f"Check --{option} {text}."
        )
    return function


def _import_file(path: Path) -> ModuleType:
    """Import a file under a unique name, since another module may be called the same."""
    spec = importlib.util.spec_from_file_location(f"{path.stem}_{len(sys.modules)}", path.resolve())
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
