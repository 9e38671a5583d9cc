"""`league gtp`, which serves a player over the Go Text Protocol."""

from typing import Annotated, BinaryIO

import typer

from goleague.league.cli import options
from goleague.league.cli.help import argument
from goleague.league.config import Settings


@options.explains_players
@options.with_flags(
    {
        **options.LOADER_FLAGS,
        **options.RULE_FLAGS,
        **options.SEARCH_FLAGS,
        "seed": options.ServedSeed,
        "device": options.Device,
        "float32": options.Float32,
    }
)
def gtp(
    context: typer.Context,
    player: Annotated[str, argument("PLAYER", "The player that chooses the moves.")],
    visits: Annotated[
        int | None,
        options.search(
            "N",
            "Search visits per move. Default: what the game's clock allows, or else 3 seconds' "
            "worth.",
        ),
    ] = None,
) -> None:
    """Run a player as a GTP engine, for Sabaki, Lizzie, GoGui or a Go server."""
    from goleague.league.players.serving import engine_streams

    settings = Settings(**options.given_settings(context))
    with engine_streams(player) as streams:
        _serve(player, settings, streams)


def _serve(text: str, settings: Settings, streams: tuple[BinaryIO, BinaryIO]) -> None:
    from goleague.league.players.notation import PlayerDefaults, search_params
    from goleague.league.players.participant import from_notation
    from goleague.league.players.serving import require_game, served_seed
    from goleague.selfplay.games.go.game import Go

    defaults = PlayerDefaults(search_params(settings.play_options), settings.checkpoint_loader)
    require_game(text, Go)
    (participant,) = from_notation([text], Go.with_rules(**settings.rules), defaults)

    from goleague.selfplay.games.go.gtp_server import board_of, serve
    from goleague.selfplay.networks.devices import choose_device
    from goleague.selfplay.networks.trained_rules import trained_rules

    trained = trained_rules(participant.weights.path) if participant.weights else None
    size = settings.size or board_of(participant.player)
    rules = Go.with_rules(trained, **settings.rules | {"size": size})
    (participant,) = from_notation([text], rules, defaults)
    seed, device = served_seed(settings.seed), choose_device(settings.device)
    serve(participant.name, participant.player, rules, device, settings.float32, seed, streams)
