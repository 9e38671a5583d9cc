"""`league rate`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal

import typer

from goleague import league
from goleague.league.cli.output import Json, show_standings
from goleague.selfplay.core.errors import LeagueError


class Prior(StrEnum):
    firth = "firth"
    none = "none"


class Colour(StrEnum):
    black = "black"
    white = "white"


def rate(
    sources: Annotated[
        list[Path],
        typer.Argument(
            metavar="SOURCE...",
            help="Leagues; SGF; files with black, white and result as CSV, TSV or Parquet; PGN; "
            "or gogui-twogtp's .dat files.",
            show_default=False,
        ),
    ],
    anchor: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=ELO",
            help="Hold a player at a rating (repeatable), or put the checkpoints' `mean` at 0. "
            "Default: the first checkpoint is 0.",
        ),
    ] = None,
    prior: Annotated[Prior, typer.Option(help="none is plain maximum likelihood.")] = Prior.firth,
    colour_term: Annotated[bool, typer.Option(help="Fit an advantage for Black.")] = True,
    one_zero: Annotated[
        Colour | None, typer.Option(help="Who won where a file says 1-0, or 1.", show_default=False)
    ] = None,
    size: Annotated[
        int | None,
        typer.Option(metavar="N", help="Of games from elsewhere. Default: the commonest."),
    ] = None,
    cross_table: Annotated[
        bool, typer.Option("--cross-table", help="Add each pair's score, actual and expected.")
    ] = False,
    nash: Annotated[
        bool, typer.Option("--nash", help="Add Nash averaging, which cycles do not mislead.")
    ] = False,
    trend: Annotated[
        bool, typer.Option("--trend", help="Add a smooth curve along each run.")
    ] = False,
    rank: Annotated[
        str | None, typer.Option(metavar="NAME=RANK", help="Add kyu and dan, from one such as 6k.")
    ] = None,
    elo_a_rank: Annotated[float, typer.Option(metavar="ELO", help="For --rank.")] = 230,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the ratings: .csv, .tsv or .parquet.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Fit Elo ratings with 95% intervals, and look for regressions and cycles."""
    from goleague.league.io.outputs import require_writable
    from goleague.league.tables import TABLE_SUFFIXES, write_table

    if out := out and out.expanduser():
        require_writable(out, TABLE_SUFFIXES, inputs=[source.expanduser() for source in sources])
    standings = league.rate(
        sources,
        anchor=_anchors(anchor or []),
        prior=prior.value,
        colour_term=colour_term,
        one_zero=one_zero.value if one_zero else None,
        size=size,
        cross_table=cross_table,
        nash=nash,
        trend=trend,
        rank=dict([rank.rpartition("=")[::2]]) if rank else None,
        elo_a_rank=elo_a_rank,
    )
    if out:
        write_table(standings.players, out)
    show_standings(standings, as_json)


def _anchors(texts: list[str]) -> dict[str, float] | Literal["mean"]:
    if texts == ["mean"]:
        return "mean"
    anchors = {}
    for text in texts:
        name, _, elo = text.rpartition("=")
        try:
            anchors[name] = float(elo)
        except ValueError as error:
            raise LeagueError(f"--anchor {text!r} must be NAME=ELO, or mean alone.") from error
    return anchors
