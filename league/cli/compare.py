"""`league compare`, which compares training methods over seeds."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from goleague import league
from goleague.league.cli import options
from goleague.league.cli.help import argument, group
from goleague.league.cli.output import GAMES_ARE_KEPT, Json, Plot, show, stopped
from goleague.league.cli.output_files import OutputFiles, Table
from goleague.league.config import Settings

_question = group("The question")


@options.explains_players
@options.with_flags(options.POOL_FLAGS)
def compare(
    context: typer.Context,
    source: Annotated[
        Path,
        argument(
            "POOL_OR_LEAGUE",
            "A folder of runs, laid out as METHOD/SEED/ or METHOD-seed1/, whose checkpoints are "
            "to play; or a league, whose games are compared as they are.",
        ),
    ],
    pattern_of_method: Annotated[
        str | None,
        _question(
            "REGEX",
            "Read each run's method from its folder's path, as the first group of REGEX. The "
            "league remembers it. Default: from the layout.",
            "--group",
        ),
    ] = None,
    by: Annotated[
        str | None,
        _question(
            "AXIS",
            "Compare at equal steps, games or hours; or give last for each run's last checkpoint. "
            "Default: the first of these that all runs have.",
        ),
    ] = None,
    at: Annotated[
        float | None,
        _question("N", "Compare at this point of the axis. Default: the last that all runs share."),
    ] = None,
    reach: Annotated[
        str | None,
        _question(
            "ELO",
            "Also give the time that each method takes to reach this Elo, or that of a player "
            "such as gnugo@level=1. Default: not asked.",
        ),
    ] = None,
    anchor: Annotated[
        list[str] | None,
        _question(
            "NAME=ELO",
            "Fix a player's rating, or give mean to put the checkpoints' mean at 0. Default: the "
            "first checkpoint is at 0.",
        ),
    ] = None,
    out: options.PoolLeague = None,
    table: Table = None,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Tell whether one training method is better than another, over several seeds of each.

    The intervals allow for the luck of seeds as well as that of games. Repeat the command to
    resume, or to add seeds.
    """
    from goleague.league.cli.rate import parse_anchors
    from goleague.league.display.comparison import print_comparison
    from goleague.league.tournament.compare import is_pool

    files = OutputFiles.take_from(context)
    if is_pool(source.expanduser()):
        settings = options.settings_from(context)
    else:  # A settings file is about play.
        settings = Settings(**options.given_settings(context))
    try:
        comparison = league.compare(
            source,
            settings,
            group=pattern_of_method,
            by=by,
            at=at,
            reach=reach and _elo_or_name(reach),
            anchor=parse_anchors(anchor or []),
        )
    except KeyboardInterrupt:
        stopped(GAMES_ARE_KEPT)
    show(comparison, print_comparison, None, as_json)
    files.write(comparison)


def _elo_or_name(text: str) -> float | str:
    with suppress(ValueError):
        return float(text)
    return text
