"""The commands that read a league: `rate`, `games` and `export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal

import typer

from goleague import league
from goleague.league.cli.output import Json, print_json, show_standings
from goleague.selfplay.errors import LeagueError

League = Annotated[
    Path, typer.Argument(metavar="LEAGUE", help="A league's folder.", show_default=False)
]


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
            help="A league; or files with black, white and result as CSV, TSV or Parquet; or "
            "gogui-twogtp's .dat files.",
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
    cross_table: Annotated[
        bool, typer.Option("--cross-table", help="Add each pair's score, actual and expected.")
    ] = False,
    nash: Annotated[
        bool, typer.Option("--nash", help="Add Nash averaging, which cycles do not mislead.")
    ] = False,
    trend: Annotated[
        bool, typer.Option("--trend", help="Add a smooth curve along each run.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the ratings: .csv, .tsv or .parquet.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Fit Elo ratings with 95% intervals, and look for regressions and cycles."""
    from goleague.league.tables import write_table

    out = out and out.expanduser()
    if out and out.exists() and any(s.exists() and out.samefile(s) for s in sources):
        raise LeagueError(f"{out} holds the results, which would be lost. Give another --out.")
    standings = league.rate(
        sources,
        anchor=_anchors(anchor or []),
        prior=prior.value,
        colour_term=colour_term,
        one_zero=one_zero.value if one_zero else None,
        cross_table=cross_table,
        nash=nash,
        trend=trend,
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


def games(folder: League, as_json: Json = False) -> None:
    """List a league's games."""
    table = league.games(folder)
    if as_json:
        print_json(table.to_dicts())
        return
    columns = ("id", "black", "white", "winner", "margin", "moves", "ending", "cause")
    rows = [[name.title() for name in columns]]
    for row in table.select(columns).iter_rows():
        rows.append(["" if value is None else str(value) for value in row])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for cells in rows:
        print("  ".join(map(str.ljust, cells, widths)).rstrip())


def export(
    folder: League,
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="Ends in .sgf, .csv, .tsv or .parquet.")
    ],
    as_json: Json = False,
) -> None:
    """Write a league's games as one SGF collection, or their results as a table."""
    count = league.export(folder, out)
    if as_json:
        print_json({"games": count, "out": str(out)})
    else:
        print(f"Wrote {count:,} games to {out}.")
