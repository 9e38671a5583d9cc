"""What a league keeps of each command that has played in it."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

from goleague.league.store.database import COMMAND_KEY

NOT_RECORDED = (
    *("out", "watch", "max_idle", "tensorboard"),
    *("workers", "device", "ray", "gpu_memory", "engine_games", "watts"),
)
"""The settings that say where and when games are played, and not which games."""
SEEDS_DIFFER = "seeds_differ"
"""A key of `settings` in a merged league, whose stored seed is then not that of all its games."""
WITHHELD = "<withheld>"
"""It stands for an engine's command, which may hold a password."""


@dataclass(frozen=True, kw_only=True)
class RecordedCommand:
    """One command's settings. It is only ever read: nothing that it names is run."""

    id: str
    name: str | None
    """`run` or `match`. It is None for any other, such as `scale`."""
    version: str
    """Of this package."""
    started: str
    games: int = 0
    """How many it played to a result."""
    options: dict[str, Any]
    """The `Settings` that decided its games, with what the league and the defaults added."""
    objects: list[str] = field(default_factory=list)
    """The settings and players that were Python objects, which no file can repeat."""
    arguments: list[str] = field(default_factory=list)
    """The words of a match's command line that a settings file cannot hold."""
    players: list[str] = field(default_factory=list)
    """The `short_id` of a match's two players."""
    handicap: int = 0
    openings: int = 0
    book_sha256: str | None = None
    referee: str | None = None
    arithmetic: list[str] = field(default_factory=list)
    """The number formats that were chosen for its networks."""
    folder: str = field(metadata={"json": False})
    """Its working directory."""
    home: str = field(metadata={"json": False})

    def shareable(self) -> Self:
        """Return it without engines' commands, and without the user's name in any path."""
        options = {name: self._without_user(value) for name, value in self.options.items()}
        if "engine" in options:
            options["engine"] = dict.fromkeys(options["engine"], WITHHELD)
        if "engine_template" in options:
            options["engine_template"] = f"{WITHHELD} {{checkpoint}}"
        arguments, referee = self._without_user(self.arguments), self._without_user(self.referee)
        return replace(
            self, options=options, arguments=arguments, referee=referee, folder="", home=""
        )

    def _without_user(self, value: Any) -> Any:
        if isinstance(value, list):
            return list(map(self._without_user, value))
        return without_user(value, self.folder, self.home) if isinstance(value, str) else value


def without_user(text: str, folder: str, home: str) -> str:
    """Take the user's name out of the paths in a text. One in `folder` or `home` still works."""
    if user := Path(home).name:
        start = r"(?<![\w./~-])"
        if Path(folder).is_relative_to(home):
            text = re.sub(rf"{start}{re.escape(folder)}/", "./", text)
        text = re.sub(rf"{start}{re.escape(home)}(?![\w.-])", "~", text)
        text = re.sub(rf"(?<=[/~]){re.escape(user)}(?=/)", "USER", text)
    return re.sub(r"/(home|Users|users)/[\w.@-]+", r"/\1/USER", text)


def here() -> dict[str, Any]:
    """Return the `folder` and the `home` of this process."""
    home = os.path.expanduser("~")  # noqa: PTH111  # Path.home() fails for a user without one.
    return {"folder": str(Path.cwd()), "home": home}


def commands_to_merge(source: Mapping[str, Any], target: Mapping[str, Any]) -> dict[str, Any]:
    """Return the commands that one league's `settings` add to another's, which may be its copy."""
    return {
        key: command
        for key, command in source.items()
        if key.startswith(COMMAND_KEY) and command["games"] > target.get(key, {}).get("games", -1)
    }


def recorded_commands(settings: Mapping[str, Any]) -> list[RecordedCommand]:
    """Return those in a league's table `settings`, the earliest first."""
    names = {it.name for it in fields(RecordedCommand)}
    commands = (
        RecordedCommand(**{name: value for name, value in stored.items() if name in names})
        for key, stored in settings.items()
        if key.startswith(COMMAND_KEY)
    )
    return sorted(commands, key=lambda command: command.started)
