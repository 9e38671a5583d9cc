"""What the commands share that make one of our players an engine."""

import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import BinaryIO

from goleague.league.config import PlayOptions
from goleague.league.players.notation import (
    PlayerDefaults,
    checkpoint_in,
    game_named_by,
    parse_player,
    search_params,
)
from goleague.selfplay.core.errors import LeagueError, PlayerError
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.programs import require_program
from goleague.selfplay.networks.loader import Loader
from goleague.selfplay.networks.trained_rules import checkpoint_game
from goleague.selfplay.players.specs import EnginePlayer, Player

_PROTOCOLS = {"go": "gtp", "chess": "uci", "shogi": "usi"}


@contextmanager
def engine_streams(player: str) -> Iterator[tuple[BinaryIO, BinaryIO]]:
    """Yield the input and the output. Whatever else is printed, as by a loader, goes to stderr."""
    # With `sys.stdin`, the reading thread would still hold that file's lock when Python exits.
    streams = open(0, "rb", closefd=False), sys.stdout.buffer  # noqa: SIM115
    try:
        with redirect_stdout(sys.stderr), suppress(BrokenPipeError):
            yield streams
    except PlayerError as error:
        raise LeagueError(f"{player} cannot play: {error}") from error


def served_seed(given: int | None) -> int:
    return secrets.randbits(31) if given is None else given


def served_player(
    text: str, game: Game, options: PlayOptions, loader: Loader | None
) -> tuple[str, Player]:
    """Return a PLAYER's name and the player. One that is an engine replaces this process."""
    require_game(text, type(game))
    defaults = PlayerDefaults(search_params(options), loader)
    name, player = parse_player(text, game, defaults)
    if isinstance(player, EnginePlayer):
        if "@" in text:
            protocol = _PROTOCOLS[game.name].upper()
            raise LeagueError(
                f"{player.label} is a {protocol} engine itself.",
                "Add its own program to the GUI, and set its options there.",
            )
        os.execv(require_program(player.command[0]), player.command)
    return name, player


def require_game(player: str, game: type[Game]) -> None:
    """Refuse a PLAYER of another game than the protocol's."""
    path = checkpoint_in(player, game)
    own = checkpoint_game(path) if path else game_named_by([player])
    if own not in (None, game.name):
        raise LeagueError(
            f"{player} plays {own}, and `league {_PROTOCOLS[game.name]}` is for {game.name}.",
            f"Use `league {_PROTOCOLS[own]}`." if own in _PROTOCOLS else "",
        )
