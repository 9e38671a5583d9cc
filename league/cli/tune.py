"""`league tune`, which optimises a player's search options."""

from pathlib import Path
from typing import Annotated

import typer

from goleague import league
from goleague.league.cli import options
from goleague.league.cli.help import argument, group, output
from goleague.league.cli.output import GAMES_ARE_KEPT, Json, show, stopped
from goleague.selfplay.core.errors import LeagueError

_tuning = group("Tuning")


@options.explains_players
@options.with_flags(options.PLAY_FLAGS, without=["opening"])
def tune(
    context: typer.Context,
    player: Annotated[str, argument("PLAYER", "The player to tune: a checkpoint, or rollout.")],
    vary: Annotated[
        list[str] | None,
        _tuning(
            "OPTION=LOW:HIGH",
            "Vary a search option within this range. Default: cpuct=0.2:5 and fpu=0:0.8.",
        ),
    ] = None,
    trials: Annotated[
        int, _tuning("N", "How many settings to try, earlier ones included. Default: 30.")
    ] = 30,
    trial_games: Annotated[int, _tuning("N", "How many games each trial plays. Default: 32.")] = 32,
    confirm: Annotated[
        int,
        _tuning(
            "N",
            "How many new games the best setting plays against the untuned player. Default: 200.",
        ),
    ] = 200,
    against: Annotated[
        str | None, _tuning("PLAYER", "The opponent in the trials. Default: the untuned player.")
    ] = None,
    out: Annotated[
        Path | None,
        output("LEAGUE", "The folder that keeps the games. Default: data/games/<player>-tuning."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Find a player's best search options by Bayesian optimisation.

    It needs the extra `tune`. Repeat the command to resume, or with more --trials to go on.
    """
    from goleague.league.cli.match_results import print_tuning

    settings = options.settings_from(context, ignored=options.ONLY_FOR_RUN)
    ranges = dict(map(_parse_range, vary or ()))
    try:
        result = league.tune(
            player,
            settings,
            vary=ranges,
            against=against,
            trials=trials,
            trial_games=trial_games,
            confirm=confirm,
        )
    except KeyboardInterrupt:
        stopped(GAMES_ARE_KEPT)
    show(result, print_tuning, None, as_json)


def _parse_range(text: str) -> tuple[str, list[float]]:
    name, _, ends = text.partition("=")
    try:
        return name.strip(), [float(end) for end in ends.split(":")]
    except ValueError as error:
        raise LeagueError(f"--vary {text!r} must be OPTION=LOW:HIGH, as in cpuct=0.2:5.") from error
