"""The flags that select games and divide them into periods, for the analyses and `export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from goleague import league
from goleague.league.cli.help import argument, group

if TYPE_CHECKING:
    from goleague.league.queries.selection import Selection

which_games, _time = group("Which games"), group("Time")

REFERENCE_HELP = (
    "Games to compare with. A sequence that they lack is marked novel, and for any other the dates "
    "say who played it first. Default: no comparison."
)
Games = Annotated[
    list[Path],
    argument(
        "GAMES...",
        "One league or training run, or game records in files, folders or archives.",
    ),
]
SELECTION_FLAGS = {
    "size": Annotated[
        int | None,
        which_games("N", "Use only games of this board size. Default: the commonest size."),
    ],
    "source": Annotated[
        str | None,
        which_games(
            "NAME",
            "Use only games of this origin: self-play, league, import, handicap or all. "
            "Default: self-play if there is any, or else all but those of handicap matches.",
        ),
    ],
    "run": Annotated[
        str | None,
        which_games(
            "NAME",
            "Use only this training run. Default: all runs, or the one with the most games when "
            "time is in steps.",
        ),
    ],
    "player": Annotated[
        str | None, which_games("NAME", "Use only this player. Default: all players.")
    ],
    "since": Annotated[
        str | None,
        _time(
            "TIME",
            "Leave out games before TIME, in training steps or as a date, as in 10k or 2016-03. "
            "Default: no limit.",
        ),
    ],
    "until": Annotated[str | None, _time("TIME", "Leave out games after TIME. Default: no limit.")],
    "by": Annotated[
        str | None,
        _time(
            "UNIT",
            "Measure time by steps, decade, year, month, day, hour, folder or order (of the file "
            "names). Default: steps if most games have them, or else their dates, folders or "
            "order.",
        ),
    ],
    "periods": Annotated[
        int | None,
        _time(
            "N",
            "Merge time into at most N periods with equal numbers of games. Default: more than 40 "
            "are merged into 4 to 20, unless they are years or the calendar unit of --by.",
        ),
    ],
}


def selection_from(context: typer.Context) -> "Selection":
    """Read the values of `SELECTION_FLAGS`."""
    return league.Selection(**{name: context.params[name] for name in SELECTION_FLAGS})
