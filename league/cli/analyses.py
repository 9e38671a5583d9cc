"""The commands that study games: `openings`, `joseki` and `style`."""

from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from goleague import league
from goleague.league.cli import options
from goleague.league.cli.help import group, output
from goleague.league.cli.options import with_flags
from goleague.league.cli.output import GAMES_ARE_KEPT, Json, Plot, check_plot, show, stopped
from goleague.league.cli.output_files import OutputFiles
from goleague.league.cli.selection_options import (
    REFERENCE_HELP,
    SELECTION_FLAGS,
    Games,
    selection_from,
)
from goleague.league.config import Settings
from goleague.selfplay.core.errors import LeagueError

if TYPE_CHECKING:
    from goleague.analysis.openings.sequences import Sequences

_lines, _changes = group("Which sequences"), group("Changes over time")
_study = group("A checkpoint in each opening, for chess and shogi")

_STUDY_FLAGS = {
    "opening": Annotated[
        list[str] | None,
        _lines(
            "OPENING",
            "List this opening of chess or shogi: a name, moves, an ECO code, alphazero for that "
            "paper's twelve of chess, or classic for all named lines of shogi. Repeat it for more. "
            "Default: the commonest.",
        ),
    ],
    "net": Annotated[
        Path | None,
        _study(
            "FILE",
            "The checkpoint whose lines and results are shown. Default: the last of the league or "
            "the run, or --player.",
        ),
    ],
    "against": Annotated[
        str | None,
        _study(
            "PLAYER",
            "Show its results against this player from each opening, and play the games that the "
            "league lacks. Default: the results of the selected games.",
        ),
    ],
    "games": Annotated[
        int | None,
        _study(
            "N",
            "Play until each opening has N games against that player, or give 0 to play none. "
            "Default: 20.",
        ),
    ],
    "visits": Annotated[
        int | None, _study("N", "Search visits per move. Default: the league's, or else 100.")
    ],
    **{name: options.PLAY_FLAGS[name] for name in ("engine", "check", "seed", "workers", "device")},
    **options.LOADER_FLAGS,
    "out": Annotated[
        Path | None,
        output(
            "FOLDER",
            "Keep the new games in a league of their own in this folder. A name with the ending "
            "of a figure writes that file instead. Default: data/openings.",
        ),
    ],
}


def _openings(context: typer.Context, sources: list[Path], **question: Any) -> "Sequences":
    """Count the openings, and play the games that --against lacks."""
    from goleague.analysis.openings.sequences import NamedSequences

    flags = options.given_flags(context)
    if unused := flags.keys() & {"games", "engine", "out"} if "against" not in flags else ():
        raise LeagueError(f"--{min(unused)} is for games from the openings. Add --against PLAYER.")
    given = options.given_settings(context)
    settings = Settings(
        **{k: v for k, v in given.items() if k != "opening" and (k, v) != ("games", 0)}
    )
    asked = "opening", "net", "against", "visits", "device", *options.LOADER_FLAGS
    question |= {name: flags[name] for name in asked if name in flags}
    report = league.openings(sources, selection_from(context), **question)
    if not (isinstance(report, NamedSequences) and report.rematch) or flags.get("games") == 0:
        return report
    try:
        return league.match_openings(report, settings)
    except KeyboardInterrupt:
        stopped(GAMES_ARE_KEPT)


def _joseki(context: typer.Context, sources: list[Path], **question: Any) -> "Sequences":
    return league.joseki(sources, selection_from(context), **question)


def _sequences_command(
    count: Callable[..., "Sequences"], description: str, own_flags: Mapping[str, Any]
) -> Callable[..., None]:
    """Make `openings` or `joseki`, which share most flags."""

    def command(
        context: typer.Context,
        sources: Games,
        length: Annotated[
            int | None,
            _lines(
                "N",
                "List only sequences of N moves of either side, from 1 to 20. Default: any length.",
            ),
        ] = None,
        top: Annotated[int, _lines("N", "How many sequences to list. Default: 10.")] = 10,
        sort: Annotated[
            str | None,
            _lines(
                "NAME",
                "Sort by interest (long and often repeated), count, or time of adoption. "
                "Default: interest, or count with --length.",
            ),
        ] = None,
        line: Annotated[
            str | None,
            _lines(
                "MOVES",
                "List this sequence and its continuations, as in 'D4 C3', '1. e4 c5' or "
                "'P-7f P-3d'. Default: all sequences.",
            ),
        ] = None,
        known: Annotated[
            bool, _lines(None, "List every sequence that has a name.", "--known")
        ] = False,
        transpositions: Annotated[
            bool,
            _lines(
                None,
                "Also list positions, with the move orders that reach them.",
                "--transpositions",
            ),
        ] = False,
        reference: Annotated[list[Path] | None, _lines("GAMES", REFERENCE_HELP)] = None,
        after: Annotated[
            str | None,
            _changes(
                "TIME",
                "Show which sequences rose and fell after TIME. Default: the second half of the "
                "games is compared with the first.",
            ),
        ] = None,
        between: Annotated[
            tuple[str, str] | None,
            _changes(
                "TIME TIME",
                "Compare two times or ranges, as in --between 2010..2015 2020. "
                "Default: see --after.",
            ),
        ] = None,
        adoption: Annotated[
            float,
            _changes(
                "SHARE",
                "A sequence counts as adopted once it occurs in this share of the games (or "
                "corners) of "
                "two periods in a row. Default: 0.01.",
            ),
        ] = 0.01,
        plot: Plot = None,
        as_json: Json = False,
    ) -> None:
        from goleague.analysis.openings.sequences import OpeningQuery
        from goleague.league.display.sequences import print_sequences

        files = OutputFiles.take_from(context)
        if files.table:
            raise LeagueError(f"{files.table} cannot be written. --json gives the table.")
        query = {
            f.name: context.params[f.name] for f in fields(OpeningQuery) if f.name != "opening"
        }
        report = count(context, sources, reference=reference or None, **query)
        plot = files.plot
        show(report, partial(print_sequences, changes_first=bool(after or between)), plot, as_json)

    command.__name__, command.__doc__ = count.__name__.lstrip("_"), description
    return with_flags({**SELECTION_FLAGS, **own_flags})(command)


openings = _sequences_command(
    _openings,
    "Count the openings of a set of games, and show when each was adopted.\n\n"
    "Openings that differ only by a symmetry of the board count as one. Those of chess and shogi "
    "are named by position, and --plot draws each with its board, share, results and preferred "
    "line. Shogi also has the players' static or ranging rooks, and their castles.",
    _STUDY_FLAGS,
)
joseki = _sequences_command(
    _joseki,
    "Count the corner sequences of Go games, and show when each was adopted.\n\n"
    "Boards smaller than 13×13 have no separate corners, so there it counts whole-board openings.",
    {},
)


@with_flags(SELECTION_FLAGS)
def style(context: typer.Context, games: Games, plot: Plot = None, as_json: Json = False) -> None:
    """Show how the style of play changes over time.

    In Go it measures captures, ko fights, the height of moves, local replies, length and results.
    In chess it measures captures, checks, castling, material, length and results.
    In shogi, drops, promotions and entering kings take the place of castling.
    """
    from goleague.league.display.analyses import print_style

    check_plot(plot)
    show(league.style(games, selection_from(context)), print_style, plot, as_json)
