"""`league rate`, which fits ratings to results that already exist."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal

from goleague import league
from goleague.league.cli.help import argument, group, output
from goleague.league.cli.output import Json, print_json, to_json
from goleague.selfplay.core.errors import LeagueError

_reading, _model = group("Reading results"), group("The rating model")
_extras = group("More results")


class Prior(StrEnum):
    """The values of --prior."""

    firth = "firth"
    none = "none"


class Colour(StrEnum):
    """The values of --one-zero."""

    black = "black"
    white = "white"


def rate(
    sources: Annotated[
        list[Path],
        argument(
            "SOURCE...",
            "The results to rate: leagues; SGF, PGN, CSA or KIF; gogui-twogtp's .dat files; or "
            "CSV, TSV or Parquet with the columns black, white and result.",
        ),
    ],
    one_zero: Annotated[
        Colour | None,
        _reading(
            "COLOUR",
            "Who won where a table says 1-0 or 1: black or white. "
            "Default: such a table is refused.",
        ),
    ] = None,
    size: Annotated[
        int | None,
        _reading(
            "N",
            "Of SGF and imported games, rate only this board size. Default: the commonest size.",
        ),
    ] = None,
    anchor: Annotated[
        list[str] | None,
        _model(
            "NAME=ELO",
            "Fix a player's rating, as in gnugo@level=1=1800; or give mean to put the "
            "checkpoints' mean at 0. Default: the first checkpoint is at 0.",
        ),
    ] = None,
    prior: Annotated[
        Prior,
        _model(
            "NAME",
            "The prior: firth, which keeps ratings finite, or none for plain maximum likelihood. "
            "Default: firth.",
        ),
    ] = Prior.firth,
    colour_term: Annotated[
        bool, _model(None, "Fit an advantage for one colour. Default: on.")
    ] = True,
    cross_table: Annotated[
        bool, _extras(None, "Add the actual and expected score of each pair.", "--cross-table")
    ] = False,
    nash: Annotated[
        bool,
        _extras(
            None, "Add Nash averaging, a ranking that allows for cycles among players.", "--nash"
        ),
    ] = False,
    by_colour: Annotated[
        bool,
        _extras(
            None,
            "Add each player's wins, draws and losses as Black and as White. --out then writes "
            "these.",
            "--by-colour",
        ),
    ] = False,
    trend: Annotated[
        bool, _extras(None, "Add a smoothed rating along each training run.", "--trend")
    ] = False,
    rank: Annotated[
        str | None,
        _extras(
            "NAME=RANK",
            "Add kyu and dan ranks, given one player's, as in gnugo@level=1=6k. Default: no ranks.",
        ),
    ] = None,
    elo_a_rank: Annotated[
        float, _extras("ELO", "The Elo difference between two adjacent ranks. Default: 230.")
    ] = 230,
    out: Annotated[
        Path | None,
        output(
            "FILE",
            "Also write the table to a file: .tex or .md to publish, or .csv, .tsv or .parquet. "
            "Default: no file.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Fit Elo ratings with 95% intervals, and look for regressions and cycles."""
    from goleague.league.display.paper_tables import SUFFIXES, print_by_colour
    from goleague.league.display.standings import print_standings
    from goleague.league.display.terminal import make_console
    from goleague.league.io.overwrite_guard import require_writable

    if out := out and out.expanduser():
        require_writable(out, SUFFIXES, inputs=[source.expanduser() for source in sources])
    standings = league.rate(
        sources,
        anchor=parse_anchors(anchor or []),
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
        league.table(standings, out, by_colour=by_colour)
    if as_json:
        print_json(
            to_json(standings) | ({"by_colour": to_json(standings.by_colour)} if by_colour else {})
        )
        return
    console = make_console()
    if by_colour:
        print_by_colour(console, standings)
    print_standings(console, standings)


def parse_anchors(texts: list[str]) -> dict[str, float] | Literal["mean"]:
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
