"""The PLAYER notation: a checkpoint's path or a built-in name, with options after `@`.

Every game has networks, `random` and `rollout`. A `Game` may add players and options of its own.
"""

import re
import shlex
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from goleague.league.config import PlayOptions
from goleague.league.players.checkpoint_names import name_of
from goleague.selfplay.core.clock import TIME_MARGIN
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.programs import require_program
from goleague.selfplay.networks.checkpoint_files import exists
from goleague.selfplay.networks.loader import Loader
from goleague.selfplay.players.options import PlayerOptions, hash_file, parse_number
from goleague.selfplay.players.specs import (
    EnginePlayer,
    NetworkPlayer,
    Player,
    RandomPlayer,
    RolloutPlayer,
)
from goleague.selfplay.search.params import SearchParams

_SEARCH_OPTIONS = [option.name for option in fields(SearchParams)]
_WHOLE_NUMBERS = ("visits", "gumbel")

# Playouts are noisier than a value head, and there are no priors. So this search explores more, and
# chooses its move by visits alone.
_ROLLOUT_SEARCH = SearchParams(visits=1000, cpuct=4.0, fpu=0.0, focus=0.0, score=0.2, trust=1.0)


@dataclass(frozen=True)
class PlayerDefaults:
    """What every player takes from the command, unless its own options say otherwise."""

    search: SearchParams = field(default_factory=SearchParams)
    loader: Loader | None = None
    timeout: float = 60.0
    """The seconds that an engine may take for a move."""
    engines: Mapping[str, str] = field(default_factory=dict)
    """The commands of the user's engines, by name."""
    engine_template: str | None = None
    """The command of an engine that plays each checkpoint of a pool."""
    time_margin: float = TIME_MARGIN
    """The seconds by which an engine may overdraw its clock."""


def parse_player(text: str, game: Game, defaults: PlayerDefaults) -> tuple[str, Player]:
    """Return the player's name and the player."""
    if command := defaults.engines.get(text):
        return text, EnginePlayer(parse_command(command), command, defaults.timeout)
    try:
        return _parse(text, game, defaults)
    except LeagueError as error:
        raise LeagueError(f"The player {text!r}: {error}") from error


def parse_command(text: str) -> tuple[str, ...]:
    """Split an engine's command into words as a shell would. No shell ever runs it."""
    try:
        program, *arguments = shlex.split(text)
    except ValueError as error:
        raise LeagueError(f"The command {text!r} is empty, or has an unclosed quote.") from error
    if "{checkpoint}" not in program:
        require_program(program)
    return (program, *arguments)


def search_params(options: PlayOptions) -> SearchParams:
    """Return the search that `--visits`, `--seconds`, `--search` and `--resign` describe."""
    search = with_options(SearchParams(options.visits, options.seconds), options.search or "")
    return replace(search, resign=0.0) if options.resign is False else search


def with_options(search: SearchParams, text: str) -> SearchParams:
    """Apply options such as `visits=200,noise=0.25`."""
    return _changed_search(search, _parse_options(text, _SEARCH_OPTIONS))


def with_budget(text: str, unit: str, budget: float, game: type[Game]) -> str:
    """Return the PLAYER at this many `visits` or `seconds` a move."""
    head, options = _split(text)
    if unit not in _built_in_players(game).get(head.lower(), [unit]):
        raise LeagueError(f"{head} has no {unit} to vary. It can join as a --baseline.")
    if re.search(r"\b(visits|seconds)\s*=", options):
        raise LeagueError(f"The player {text!r} has a budget. Give it by --{unit} alone.")
    return with_values(text, {unit: budget})


def with_values(text: str, values: Mapping[str, float]) -> str:
    """Return the PLAYER with these options, in place of any that it has of the same names."""
    head, tail = _split(text)
    kept = [item for item in _items(tail) if item.partition("=")[0].strip() not in values]
    return f"{head}@{','.join([*kept, *(f'{key}={value:g}' for key, value in values.items())])}"


def checkpoint_in(text: str, game: type[Game]) -> Path | None:
    """Return the checkpoint that a PLAYER names, if it names one. A built-in name never does."""
    head = _split(text)[0]
    path = Path(head).expanduser()
    return path if head and head.lower() not in _built_in_players(game) and exists(path) else None


def _built_in_players(game: type[Game]) -> dict[str, list[str]]:
    """Return the options of each player that has a name in place of a path."""
    players = {"random": [], "rollout": _SEARCH_OPTIONS}
    for kind, options in game.player_options().items():
        if kind != "network":
            players[kind] = [*players.get(kind, ()), *options]
    return players


def _split(text: str) -> tuple[str, str]:
    """Split off the options. A path may hold an `@`, so they begin at one that `key=` follows."""
    if Path(text).exists():
        return text, ""
    head, *options = re.split(r"@(?=\s*\w+\s*=|[^/.]*$)", text.strip(), maxsplit=1)
    return head, "".join(options)


def _parse(text: str, game: Game, defaults: PlayerDefaults) -> tuple[str, Player]:
    head, tail = _split(text)
    kind, suffix = head.lower(), f"@{tail}" if tail else ""
    if path := checkpoint_in(text, type(game)):
        allowed = [*_SEARCH_OPTIONS, *game.player_options().get("network", ())]
        options = _parse_options(tail, allowed)
        search = _changed_search(defaults.search, options)
        network = NetworkPlayer(hash_file(path), search, defaults.loader)
        return name_of(Path(path.name)) + suffix, game.customise_player(network, options)
    built_in = _built_in_players(type(game))
    if kind not in built_in:
        raise LeagueError(
            f"it is not a file, a name given to --engine, or one of {', '.join(built_in)}."
        )
    options = _parse_options(tail, built_in[kind])
    if kind == "random":
        return kind, RandomPlayer()
    if kind == "rollout":
        search = _changed_search(replace(_ROLLOUT_SEARCH, resign=defaults.search.resign), options)
        return kind + suffix, game.customise_player(RolloutPlayer(search), options)
    player, shown = game.make_player(kind, options, defaults.timeout, defaults.search.resign > 0)
    return kind + (_suffix_showing(shown) if shown else suffix), player


def _suffix_showing(options: Mapping[str, object]) -> str:
    """Write options as a name has them. A file is given without its folder and its extension."""
    return "@" + ",".join(
        f"{key}={name_of(Path(value.name)) if isinstance(value, Path) else value}"
        for key, value in options.items()
    )


def _changed_search(search: SearchParams, options: PlayerOptions) -> SearchParams:
    numbers: dict[str, Any] = {
        key: parse_number(key, text, int)
        if key in _WHOLE_NUMBERS
        else parse_number(key, text, float)
        for key, text in options.items()
        if key in _SEARCH_OPTIONS
    }
    if numbers.keys() & {"visits", "seconds"}:
        search = replace(search, visits=None, seconds=None)
    return replace(search, **numbers)


def _parse_options(text: str, allowed: Collection[str]) -> PlayerOptions:
    options = {}
    for item in _items(text):
        key, equals, value = (part.strip() for part in item.partition("="))
        if not equals or key not in allowed:
            choices = f"Write KEY=VALUE with: {', '.join(allowed)}." if allowed else "It has none."
            raise LeagueError(f"{item!r} is not an option. {choices}")
        options[key] = value
    return options


def _items(text: str) -> list[str]:
    return list(filter(str.strip, re.split(r"[,@](?=\s*\w+\s*=|$)", text)))
