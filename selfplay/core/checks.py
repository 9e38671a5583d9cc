"""Refuse a bad setting by name."""

import difflib
import os
from collections.abc import Collection, Mapping
from typing import Any

from goleague.selfplay.core.errors import LeagueError

PATH, NUMBER, LIST = (str, os.PathLike), (int, float), (list, tuple)

_KIND_NAMES = {
    PATH: "a path",
    NUMBER: "a number",
    LIST: "a list",
    int: "a whole number",
    bool: "true or false",
    str: "text",
    Mapping: "a table of names and commands",
}


def require_kind(name: str, value: Any, kind: Any) -> None:
    """A list or a table must hold text."""
    if not isinstance(value, kind) or isinstance(value, bool) != (kind is bool):
        raise LeagueError(f"{name} must be {_KIND_NAMES[kind]}, not {value!r}.")
    if kind in (LIST, Mapping):
        for item in value.values() if kind is Mapping else value:
            if not isinstance(item, str):
                raise LeagueError(f"Each {name} must be text, not {item!r}.")


def require_range(name: str, value: float | None, low: float, high: float) -> None:
    if value is not None and not low <= value <= high:
        raise LeagueError(f"{name} must be from {low:,} to {high:,}, not {value:,}.")


def require_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise LeagueError(f"{name} must be one of {', '.join(choices)}; not {value!r}.")


def require_known(names: Collection[str], known: Collection[str], command: str) -> None:
    for name in names:
        if name not in known:
            near = difflib.get_close_matches(name, known, n=1)
            advice = f"Did you mean {near[0]}?" if near else f"See the flags of `{command}`."
            raise LeagueError(f"there is no setting {name!r}. {advice}")
