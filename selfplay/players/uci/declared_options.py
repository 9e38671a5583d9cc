"""The options that an engine declares in its greeting, and which values each takes."""

import difflib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from typing import Self

from goleague.selfplay.players.engine import BadOption

_DECLARATION = re.compile(r"option name (.+?) type (\w+)(.*)")
_FIELD = re.compile(r" (default|min|max|var)(?: |$)")
_INTEGER = re.compile(r"[+-]?[0-9]{1,20}")


@dataclass(frozen=True)
class UciOption:
    """One `option` line. Its `kind` is check, spin, combo, button or string."""

    name: str
    kind: str
    default: str = ""
    bounds: tuple[int, int] | None = None
    choices: tuple[str, ...] = ()

    @classmethod
    def parse(cls, line: str) -> Self | None:
        if not (match := _DECLARATION.fullmatch(" ".join(line.split()))):
            return None
        parts = _FIELD.split(match[3])
        pairs = list(zip(parts[1::2], parts[2::2], strict=True))
        fields = dict(pairs)
        low, high = fields.get("min", ""), fields.get("max", "")
        bounds = (int(low), int(high)) if all(map(_INTEGER.fullmatch, (low, high))) else None
        choices = tuple(value for key, value in pairs if key == "var")
        return cls(match[1], match[2], fields.get("default", ""), bounds, choices)

    def __str__(self) -> str:
        bounds = " min {} max {}".format(*self.bounds) if self.bounds else ""
        choices = "".join(f" var {choice}" for choice in self.choices)
        return f"option name {self.name} type {self.kind} default {self.default}{bounds}{choices}"

    def checked(self, value: str) -> str:
        """Return a value as the engine spells it, or raise BadOption.

        Engines ignore a bad value without a word, and would play at another strength than asked.
        """
        choices = ("true", "false") if self.kind == "check" else self.choices
        if choices:
            if choice := next((it for it in choices if it.lower() == value.lower()), None):
                return choice
            expected = f"one of {', '.join(choices)}"
        elif self.bounds:
            low, high = self.bounds
            if _INTEGER.fullmatch(value) and low <= int(value) <= high:
                return str(int(value))
            expected = f"a whole number from {low} to {high}"
        elif value.isprintable():
            return value
        else:
            expected = "one line of text"
        raise BadOption(f"its option {self.name} must be {expected}, not {value[:80]!r}.")

    def command(self, value: str) -> str:
        setting = "" if self.kind == "button" else f" value {self.checked(value)}"
        return f"setoption name {self.name}{setting}"


def by_name(*options: UciOption) -> dict[str, UciOption]:
    """Return the options by their names in lower case, since the protocol ignores case."""
    return {option.name.lower(): option for option in options}


def declared_in(greeting: Iterable[str]) -> dict[str, UciOption]:
    return by_name(*filter(None, map(UciOption.parse, greeting)))


def greeting_of(name: str, options: Mapping[str, UciOption]) -> list[str]:
    """Return what one of our players says of itself."""
    return [
        f"id name league {' '.join(name.split())}",
        f"id author league {version('goleague')}",
        *map(str, options.values()),
    ]


def option_named(name: str, declared: Mapping[str, UciOption]) -> UciOption:
    if option := declared.get(name.lower()):
        return option
    if near := difflib.get_close_matches(name.lower(), declared, n=1):
        advice = f"Did you mean {declared[near[0]].name}?"
    else:
        advice = f"It has {', '.join(it.name for it in declared.values())[:600] or 'none'}."
    raise BadOption(f"it has no option {name[:80]!r}. {advice}")
