"""The files of the two linear models. Reading them needs no Numba."""

import json
import math
from functools import cache
from pathlib import Path

from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.players.specs import LinearModel

VERSION = 1
KINDS = ("patterns", "evaluation")

TERMS = (
    *("turn", "komi", "stones", "influence", "liberties", "chains", "eyes"),
    *("first line", "second line"),
    *("own stones in atari", "other stones in atari"),
    *("own chains in atari", "other chains in atari"),
    *("own stones with two liberties", "other stones with two liberties"),
)
"""The evaluation has a weight for each of these."""

# A pattern's number is one of these offsets plus its code. See `patterns.py`.
SHAPES = 0
CROSSES = SHAPES + (1 << 20)
REPLIES = CROSSES + (1 << 12)
SPOTS = REPLIES + 12 * (1 << 16)
EXTENSIONS = SPOTS + 12
RESCUE, RECAPTURE, PATTERNS = range(EXTENSIONS + 4, EXTENSIONS + 7)

_MAX_BYTES = 4 << 20


def as_file(model: LinearModel, kind: str) -> bytes:
    """Return the contents of the JSON file that `read_model` reads."""
    return f'{{"version":{VERSION},"kind":"{kind}","weights":{model.text}}}\n'.encode()


@cache
def bundled(kind: str) -> LinearModel:
    """Return the model of that kind that comes with league."""
    return read_model(Path(__file__).with_name(f"{kind}.json"), kind)


def read_model(path: Path, kind: str) -> LinearModel:
    advice = f"`league fit {kind}` writes such a file."
    try:
        with path.open("rb") as file:
            written = json.loads(file.read(_MAX_BYTES))
        if written["version"] > VERSION:
            raise LeagueError(f"{path} has format version {written['version']}. Upgrade league.")
        if written["kind"] != kind:
            raise LeagueError(f"{path} holds {written['kind']}, not {kind}. {advice}")
        weights = {name: float(weight) for name, weight in written["weights"].items()}
    except OSError as error:
        raise LeagueError(f"{path} cannot be read ({error.strerror}). {advice}") from error
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
        raise LeagueError(f"{path} is damaged, or is not a file of {kind}. {advice}") from error
    for name, weight in weights.items():
        if not (_is_known(name, kind) and math.isfinite(weight)):
            raise LeagueError(
                f"{path} has a weight, {name[:40]!r}, that is unknown or not finite. {advice}"
            )
    return LinearModel.of(weights)


def _is_known(name: str, kind: str) -> bool:
    if kind == "evaluation":
        return name in TERMS
    return name.isdecimal() and len(name) < 9 and int(name) < PATTERNS
