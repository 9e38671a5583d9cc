"""`league uci` and `league usi`, which serve a player over the protocols of chess and shogi.

Each answers the GUI's first command before it imports torch.
"""

from typing import Annotated

import typer

from goleague.league.cli import options
from goleague.league.cli.help import argument
from goleague.league.config import Settings

_Player = Annotated[str, argument("PLAYER", "The player that chooses the moves.")]
_Visits = Annotated[
    int | None,
    options.search(
        "N", "Search visits per move. Default: what the GUI's clock or other limit allows."
    ),
]
_FLAGS = {
    "visits": _Visits,
    "seed": options.ServedSeed,
    **options.LOADER_FLAGS,
    **{name: options.SEARCH_FLAGS[name] for name in ("seconds", "search")},
    "device": options.Device,
    "float32": options.Float32,
}


@options.explains_players
@options.with_flags(_FLAGS)
def uci(context: typer.Context, player: _Player) -> None:
    """Run a player as a UCI engine, for a chess GUI or a match runner."""
    from goleague.league.players.serving import engine_streams, served_player, served_seed
    from goleague.selfplay.games.chess.game import Chess
    from goleague.selfplay.games.chess.protocol.greeting import greeting
    from goleague.selfplay.players.uci.controller import Controller

    settings = Settings(**options.given_settings(context))
    with engine_streams(player) as streams:
        name, served = served_player(
            player, Chess(), settings.play_options, settings.checkpoint_loader
        )
        controller = Controller(*streams, greeting(name))

        from goleague.selfplay.games.chess.uci_server import serve
        from goleague.selfplay.networks.devices import choose_device

        device = choose_device(settings.device)
        serve(served, device, settings.float32, served_seed(settings.seed), controller)


@options.explains_players
@options.with_flags(_FLAGS)
def usi(context: typer.Context, player: _Player) -> None:
    """Run a player as a USI engine, for a shogi GUI or a match runner."""
    from goleague.league.players.serving import engine_streams, served_player, served_seed
    from goleague.selfplay.games.shogi.game import Shogi
    from goleague.selfplay.games.shogi.protocol.greeting import greeting
    from goleague.selfplay.players.uci.controller import Controller
    from goleague.selfplay.players.uci.dialect import USI

    settings = Settings(**options.given_settings(context))
    with engine_streams(player) as streams:
        name, served = served_player(
            player, Shogi(), settings.play_options, settings.checkpoint_loader
        )
        controller = Controller(*streams, greeting(name), USI)

        from goleague.selfplay.games.shogi.usi_server import serve
        from goleague.selfplay.networks.devices import choose_device

        device = choose_device(settings.device)
        serve(served, device, settings.float32, served_seed(settings.seed), controller)
