"""`league gtp`."""

import secrets
import sys
from contextlib import redirect_stdout, suppress
from typing import Annotated, BinaryIO

import typer

from goleague.league.cli import options
from goleague.league.config import Settings
from goleague.selfplay.core.errors import LeagueError, PlayerError


def gtp(
    context: typer.Context,
    player: Annotated[str, typer.Argument(help=f"{options.PLAYERS}.", show_default=False)],
    loader: options.Loader = None,
    size: options.Size = None,
    komi: options.Komi = None,
    ko: options.Ko = None,
    suicide: options.Suicide = None,
    visits: Annotated[int | None, options.how("N", "A move. Default: the clock, or 3 s.")] = None,
    seconds: options.Seconds = None,
    search: options.Search = None,
    resign: options.Resign = None,
    seed: Annotated[int | None, options.how("N", "Default: a new one.")] = None,
    device: options.Device = None,
    float32: options.Float32 = None,
) -> None:
    """Be a GTP engine on stdin and stdout, for Sabaki, Lizzie, GoGui or a server."""
    settings = Settings(**options.flags_of(context))
    # Not `sys.stdin`, whose lock the reading thread would still hold when Python exits.
    streams = open(0, "rb", closefd=False), sys.stdout.buffer  # noqa: SIM115
    try:
        with redirect_stdout(sys.stderr), suppress(BrokenPipeError):  # A loader may print.
            _serve(player, settings, streams)
    except PlayerError as error:
        raise LeagueError(f"{player} cannot play: {error}") from error


def _serve(text: str, settings: Settings, streams: tuple[BinaryIO, BinaryIO]) -> None:
    from goleague.league.players.participant import check_notation, from_notation

    (participant,) = check_notation([text], settings)

    from goleague.selfplay.games.go.protocol.server import board_of, serve
    from goleague.selfplay.networks.devices import choose_device
    from goleague.selfplay.networks.trained_rules import trained_rules

    trained = trained_rules(participant.weights.path) if participant.weights else None
    rules = settings.rules_for(settings.size or board_of(participant.player), trained)
    (participant,) = from_notation([text], settings, rules)
    seed = secrets.randbits(31) if settings.seed is None else settings.seed
    device = choose_device(settings.device)
    serve(participant.name, participant.player, rules, device, settings.float32, seed, streams)
