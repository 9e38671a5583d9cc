"""The game and the rules that a checkpoint was trained for, where its format tells.

These functions return None for a damaged file. Whoever loads it will say what is wrong.
"""

import json
from contextlib import suppress
from pathlib import Path

from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import DEFAULT_GAME, Game, built_in_games, load_game
from goleague.selfplay.networks.formats import (
    FileKind,
    foreign_format,
    game_in,
    network_in,
    read_header,
    sniff,
)

RUN_SETTINGS = Path(".training", "run.json")
"""Where a training run keeps its settings, beside its checkpoints."""

_DAMAGE = (OSError, LeagueError, KeyError, TypeError, ValueError)


def checkpoint_game(checkpoint: Path) -> str | None:
    """Return the name of the game that a checkpoint in a built-in format plays."""
    with suppress(*_DAMAGE):
        if sniff(file := network_in(checkpoint)) is FileKind.LEAGUE:
            return game_in(read_header(file)).name
        if foreign := foreign_format(file):
            return foreign[0].name
    return None


def games_of_encoding(encoding: str | None) -> list[str]:
    """Return the names of the built-in games that have an encoding of this name."""
    if encoding is None or ":" in encoding:
        return []
    return [name for name in _default_first() if encoding in load_game(name).encoders()]


def game_of_move(text: str) -> str | None:
    """Return the name of the first built-in game in which a move is written like this."""
    for name in _default_first():
        with suppress(ValueError):
            load_game(name).with_rules().parse_move(text)
            return name
    return None


def game_of_notation(start_notation: str) -> str | None:
    """Return the name of the built-in game whose positions are written in this notation."""
    games = map(load_game, _default_first())
    return next((game.name for game in games if game.start_notation == start_notation), None)


def _default_first() -> list[str]:
    return sorted(built_in_games(), key=lambda name: name != DEFAULT_GAME)


def trained_rules(checkpoint: Path) -> Game | None:
    """Return the rules of one of our checkpoints, from its header or from the run that it is in."""
    with suppress(*_DAMAGE):
        if sniff(file := network_in(checkpoint)) is FileKind.LEAGUE:
            header, run = read_header(file), file.resolve().parent / RUN_SETTINGS
            stored = (
                header["rules"] if "rules" in header else json.loads(run.read_bytes())["settings"]
            )
            game, stored = game_in(header), stored | {"size": header["board_size"]}
            return game.with_rules(**{name: stored[name] for name in game.rule_names()})
    return None


def preferred_rules(checkpoint: Path, size: int) -> Game | None:
    """Return the rules under which it plays its best on that board, if they are known."""
    with suppress(*_DAMAGE):
        if (foreign := foreign_format(network_in(checkpoint))) and foreign[1].fixed_rules:
            return foreign[0].with_rules(size=size, **foreign[1].fixed_rules)
    return game if (game := trained_rules(checkpoint)) and game.size == size else None
