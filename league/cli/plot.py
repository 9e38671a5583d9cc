"""`league plot`, which writes a league's figure for a paper."""

from pathlib import Path
from typing import Annotated

from goleague import league
from goleague.league.cli.help import argument, group, output
from goleague.league.cli.output import Json, announce_figure, print_json
from goleague.league.cli.rate import parse_anchors
from goleague.selfplay.core.text_files import printable

_content, _look = group("What to draw"), group("How it looks")


def plot(
    folder: Annotated[Path, argument("LEAGUE", "The league to draw.")],
    out: Annotated[Path, output("FILE", "The file to write: .pdf, .svg or .png.")],
    kind: Annotated[
        str | None,
        _content(
            "NAME",
            "The figure: elo, comparison, scaling, ranking, openings, joseki or losses. "
            "Default: the one that suits the league.",
        ),
    ] = None,
    against: Annotated[
        str | None,
        _content(
            "AXIS",
            "The horizontal axis. For training it is steps, games, hours or order. For search it "
            "is budget, or a cost: positions, seconds, cpu, gpu or joules. For openings it is a "
            "unit of time, such as year. Default: steps, or the budget.",
        ),
    ] = None,
    anchor: Annotated[
        list[str] | None,
        _content(
            "NAME=ELO",
            "Fix a player's rating, or give mean, as in `league rate`. Default: the first "
            "checkpoint is at 0.",
        ),
    ] = None,
    run: Annotated[
        list[str] | None,
        _content("NAME", "Draw only this run, or the runs in this folder. Default: all runs."),
    ] = None,
    by_method: Annotated[
        str | None,
        _content(
            "REGEX",
            "Group the runs into methods, as in `league compare`. Default: as they were compared.",
            "--group",
        ),
    ] = None,
    top: Annotated[
        int | None, _content("N", "How many openings or joseki to draw. Default: 5.")
    ] = None,
    log: Annotated[
        bool | None,
        _look(
            None,
            "Make the horizontal axis logarithmic. Default: on for search, and where most "
            "checkpoints are early.",
        ),
    ] = None,
    width: Annotated[
        float | None,
        _look(
            "INCHES",
            "The figure's width. Default: 3.25, one column of two; 6.75 for named openings.",
        ),
    ] = None,
    style: Annotated[
        str | None,
        _look("NAME", "A Matplotlib style, or a .mplstyle file, to apply. Default: none."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Draw a league's figure for print, with no browser.

    It prints a caption, which says what the ratings are relative to.
    """
    figure = league.plot(
        folder,
        out,
        kind=kind,
        against=against,
        log=log,
        anchor=parse_anchors(anchor or []) or None,
        run=run or (),
        group=by_method,
        top=top,
        width=width,
        style=style,
    )
    if as_json:
        files = {"league": str(folder), "out": str(out)}
        print_json(files | {"caption": figure.caption, "warnings": figure.warnings})
    else:
        print(printable(figure.caption))
        announce_figure(out, figure.warnings)
