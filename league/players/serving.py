"""What the commands share that make one of our players an engine."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import BinaryIO

from goleague.league.players.notation import checkpoint_in, game_named_by
from goleague.selfplay.core.errors import LeagueError, PlayerError
from goleague.selfplay.core.game import Game
from goleague.selfplay.networks.trained_rules import checkpoint_game

_COMMANDS = {"go": "league gtp", "chess": "league uci"}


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


def require_game(player: str, game: type[Game]) -> None:
    """Refuse a PLAYER of another game than the protocol's."""
    path = checkpoint_in(player, game)
    own = checkpoint_game(path) if path else game_named_by([player])
    if own not in (None, game.name):
        raise LeagueError(
            f"{player} plays {own}, and `{_COMMANDS[game.name]}` is for {game.name}.",
            f"Use `{_COMMANDS[own]}`." if own in _COMMANDS else "",
        )
