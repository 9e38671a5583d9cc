"""`league tune`."""

from pathlib import Path
from typing import Annotated

import typer

from goleague import league
from goleague.league.cli import options
from goleague.league.cli.options import length, who
from goleague.league.cli.output import KEPT, Json, show, stopped
from goleague.selfplay.core.errors import LeagueError

_tuning = options.group("The tuning")


def tune(
    context: typer.Context,
    player: Annotated[str, typer.Argument(help="A checkpoint, or rollout.", show_default=False)],
    vary: Annotated[
        list[str] | None,
        _tuning("OPTION=LOW:HIGH", "Repeatable. Default: cpuct=0.2:5 and fpu=0:0.8."),
    ] = None,
    trials: Annotated[int, _tuning("N", "In all, earlier ones included. Default: 30.")] = 30,
    trial_games: Annotated[int, _tuning("N", "Of each trial. Default: 32.")] = 32,
    confirm: Annotated[int, _tuning("N", "Fresh games for the winner. Default: 200.")] = 200,
    against: Annotated[str | None, who("PLAYER", "In the trials. Default: itself.")] = None,
    loader: options.Loader = None,
    check: options.Check = None,
    engine: options.Engine = None,
    referee: options.Referee = None,
    size: options.Size = None,
    komi: options.Komi = None,
    ko: options.Ko = None,
    suicide: options.Suicide = None,
    visits: options.MatchVisits = None,
    seconds: options.Seconds = None,
    search: options.Search = None,
    resign: options.Resign = None,
    book: options.Book = None,
    book_moves: options.BookMoves = None,
    out: Annotated[Path | None, length("LEAGUE", "Default: data/games/<player>-tuning.")] = None,
    seed: options.Seed = None,
    config: options.Config = None,
    workers: options.Workers = None,
    device: options.Device = None,
    ray: options.Ray = None,
    float32: options.Float32 = None,
    gpu_memory: options.GpuMemory = None,
    move_timeout: options.MoveTimeout = None,
    engine_games: options.EngineGames = None,
    as_json: Json = False,
) -> None:
    """Find a player's best search options by Bayesian optimisation, and confirm the winner."""
    from goleague.league.display.matches import print_tuning

    settings = options.settings_from(context, ignored=options.OF_THE_FILES_RUN)
    ranges = dict(map(_range, vary or ()))
    try:
        found = league.tune(
            player,
            settings,
            vary=ranges,
            against=against,
            trials=trials,
            trial_games=trial_games,
            confirm=confirm,
        )
    except KeyboardInterrupt:
        stopped(KEPT)
    show(found, print_tuning, None, as_json)


def _range(text: str) -> tuple[str, list[float]]:
    name, _, ends = text.partition("=")
    try:
        return name.strip(), [float(end) for end in ends.split(":")]
    except ValueError as error:
        raise LeagueError(f"--vary {text!r} must be OPTION=LOW:HIGH, as in cpuct=0.2:5.") from error
