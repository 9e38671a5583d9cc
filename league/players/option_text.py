"""The options that follow the `@` of a PLAYER, or of an engine's command, as text."""

import os
import re
from collections.abc import Collection, Mapping

from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.players.engine_settings import OPTION_PREFIX, PROTOCOL_OPTION
from goleague.selfplay.players.options import PlayerOptions

_ENGINES_KEY = rf"{re.escape(OPTION_PREFIX)}[^=,@]*="
_KEY = rf"\s*(?:{_ENGINES_KEY}|\w+\s*=)"
_QUOTED_OR_SEPARATOR = re.compile(rf'({_ENGINES_KEY}\s*"[^"]*")|[,@](?={_KEY}|$)')


def split_player(text: str) -> tuple[str, str]:
    """Split off the options. A path may hold an `@`, so they begin at one that `key=` follows."""
    if os.path.exists(text):  # noqa: PTH110 (A Path raises an error if the text is long.)
        return text, ""
    head, *options = re.split(rf"@(?={_KEY}|[^/.]*$)", text.strip(), maxsplit=1)
    return head, "".join(options)


def split_command(text: str) -> tuple[str, str]:
    """Split off the options that follow a lone program, or that follow a space.

    Any other `@` belongs to an argument, as in `league uci net.pb.gz@visits=8`.
    """
    match = re.fullmatch(rf"(\s*[^\s@]+|.*?\s)@(?={_KEY})(.*)", text, re.DOTALL)
    return (match[1].strip(), match[2]) if match else (text, "")


def parse_options(text: str, allowed: Collection[str]) -> PlayerOptions:
    """The value of an engine's own option may be in double quotes, and then holds any comma."""
    options = {}
    for item in _items(text):
        key, equals, value = (part.strip() for part in item.partition("="))
        is_engines = key.startswith(OPTION_PREFIX)
        if not equals or (PROTOCOL_OPTION if is_engines else key) not in allowed:
            choices = f"Write KEY=VALUE with: {', '.join(allowed)}." if allowed else "It has none."
            raise LeagueError(f"{item!r} is not an option. {choices}")
        options[key] = re.sub(r'^"(.*)"$', r"\1", value) if is_engines else value
    return options


def keys_in(text: str) -> set[str]:
    return {item.partition("=")[0].strip() for item in _items(text)}


def with_items(text: str, values: Mapping[str, float]) -> str:
    """Return the options with these, in place of any that they have of the same names."""
    kept = [item for item in _items(text) if item.partition("=")[0].strip() not in values]
    return ",".join([*kept, *(f"{key}={number_text(value)}" for key, value in values.items())])


def without_folders(name: str) -> str:
    """Keep only the last part of a path in an engine's option, since names are published."""
    return re.sub(rf'({_ENGINES_KEY}\s*"?)[^,@]*/(?=[^,@/"])([^,@/"]*)/?', r"\1\2", name)


def number_text(value: float) -> str:
    """Millions of nodes are written out, so that they can be read as a whole number."""
    return f"{value:.0f}" if value >= 1e6 else f"{value:g}"


def _items(text: str) -> list[str]:
    marked = _QUOTED_OR_SEPARATOR.sub(lambda match: match[1] or "\0", text)
    return list(filter(str.strip, marked.split("\0")))
