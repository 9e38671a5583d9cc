"""The flags that choose games and divide their time."""

from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from goleague import league
from goleague.league.cli.options import group

if TYPE_CHECKING:
    from goleague.league.queries.selection import Selection

_games = group("Which games")

Games = Annotated[
    list[Path],
    typer.Argument(
        metavar="LEAGUE", help="A league; or SGF files, folders and archives.", show_default=False
    ),
]
Reference = Annotated[
    list[Path] | None, _games("GAMES", "A league or SGF to compare with, such as professionals'.")
]
By = Annotated[
    str | None, _games("AXIS", "steps, decade, year, month, day, hour, folder or order.")
]
Periods = Annotated[int | None, _games("N", "Merge time into at most so many.")]
Size = Annotated[int | None, _games("N", "Only this board.")]
Source = Annotated[str | None, _games("NAME", "self-play, league, import or all.")]
Run = Annotated[str | None, _games("NAME", "Only this training run.")]
Player = Annotated[str | None, _games("NAME", "Only this player.")]
Since = Annotated[str | None, _games("TIME", "Steps or a date, such as 10k or 2016-03.")]
Until = Annotated[str | None, _games("TIME", "It is included.")]


def selection_from(context: typer.Context) -> "Selection":
    names = (field.name for field in fields(league.Selection))
    return league.Selection(**{name: context.params.get(name) for name in names})
