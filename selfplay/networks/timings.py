"""Take a timing once on a machine, and remember it."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from goleague.selfplay.core.machine import cache_folder, one_at_a_time

Timings: TypeAlias = dict[str, float]
"""The seconds that each of some alternatives takes."""


def remembered_timings(kind: str, facts: object, measure: Callable[[], Timings]) -> Timings:
    """`kind` names a folder of the cache, and `facts` are all that the timings depend on."""
    name = f"{hashlib.sha256(repr(facts).encode()).hexdigest()[:24]}.json"
    file = folder / name if (folder := cache_folder(kind)) else None
    if timings := _read(file):
        return timings
    with one_at_a_time("timing"):
        if timings := _read(file):  # Another process may have taken them meanwhile.
            return timings
        timings = measure()
        with suppress(OSError):
            if file:
                file.write_text(json.dumps(timings))
        return timings


def _read(file: Path | None) -> Timings:
    with suppress(OSError, ValueError):
        if file:
            return dict(json.loads(file.read_text()))
    return {}
