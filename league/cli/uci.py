"""`league uci`, which serves a player over the Universal Chess Interface."""

import os
import secrets
from typing import Annotated, BinaryIO

import typer

from goleague.league.cli import options
from goleague.league.cli.help import argument
from goleague.league.config import Settings
from goleague.selfplay.core.errors import LeagueError


@options.explains_players
@options.with_flags(
    {
        **options.LOADER_FLAGS,
        **{name: options.SEARCH_FLAGS[name] for name in ("seconds", "search")},
        "device": options.Device,
        "float32": options.Float32,
    }
)
def uci(
    context: typer.Context,
    player: Annotated[str, argument("PLAYER", "The player that chooses the moves.")],
    visits: Annotated[
        int | None,
        options.search(
            "N", "Search visits per move. Default: what the GUI's clock or other limit allows."
        ),
    ] = None,
    seed: Annotated[
        int | None,
        options.search("N", "Seed of all random choices. Default: a new one at each start."),
    ] = None,
) -> None:
    """Run a player as a UCI engine, for a chess GUI or a match runner."""
    from goleague.league.players.serving import engine_streams

    settings = Settings(**options.given_settings(context))
    with engine_streams(player) as streams:
        _serve(player, settings, streams)


def _serve(text: str, settings: Settings, streams: tuple[BinaryIO, BinaryIO]) -> None:
    from goleague.league.players.notation import PlayerDefaults, parse_player, search_params
    from goleague.league.players.serving import require_game
    from goleague.selfplay.core.programs import require_program
    from goleague.selfplay.games.chess.game import Chess
    from goleague.selfplay.games.chess.protocol.greeting import greeting
    from goleague.selfplay.players.specs import EnginePlayer
    from goleague.selfplay.players.uci.controller import Controller

    require_game(text, Chess)
    defaults = PlayerDefaults(search_params(settings.play_options), settings.checkpoint_loader)
    name, player = parse_player(text, Chess(), defaults)
    if isinstance(player, EnginePlayer):
        if "@" in text:
            raise LeagueError(
                f"{player.label} is a UCI engine itself.",
                "Add its own program to the GUI, and set its options there.",
            )
        os.execv(require_program(player.command[0]), player.command)
    controller = Controller(*streams, greeting(name))

    from goleague.selfplay.games.chess.uci_server import serve
    from goleague.selfplay.networks.devices import choose_device

    seed = secrets.randbits(31) if settings.seed is None else settings.seed
    serve(player, choose_device(settings.device), settings.float32, seed, controller)
