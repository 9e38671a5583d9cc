"""The commands that study games: `openings`, `joseki` and `style`."""

from collections.abc import Callable
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from goleague import league
from goleague.league.cli.help import group
from goleague.league.cli.options import with_flags
from goleague.league.cli.output import Json, Plot, check_plot, show
from goleague.league.cli.selection_options import (
    REFERENCE_HELP,
    SELECTION_FLAGS,
    Games,
    selection_from,
)

_lines, _changes = group("Which sequences"), group("Changes over time")


def _sequences_command(name: str, description: str) -> Callable[..., None]:
    """Make `openings` or `joseki`, which take the same flags."""

    def command(
        context: typer.Context,
        games: Games,
        length: Annotated[
            int | None,
            _lines("N", "List only sequences of N moves, from 1 to 20. Default: any length."),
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
                "List this sequence and its continuations, as in 'D4 C3'. Default: all sequences.",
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

        check_plot(plot)
        query: dict[str, Any] = {f.name: context.params[f.name] for f in fields(OpeningQuery)}
        report = getattr(league, name)(
            games, selection_from(context), reference=reference or None, **query
        )
        show(report, partial(print_sequences, changes_first=bool(after or between)), plot, as_json)

    command.__name__, command.__doc__ = name, description
    return with_flags(SELECTION_FLAGS)(command)


openings = _sequences_command(
    "openings",
    "Count the openings of a set of games, and show when each was adopted.\n\n"
    "Openings that differ only by a symmetry of the board count as one.",
)
joseki = _sequences_command(
    "joseki",
    "Count the corner sequences of Go games, and show when each was adopted.\n\n"
    "Boards smaller than 13×13 have no separate corners, so there it counts whole-board openings.",
)


@with_flags(SELECTION_FLAGS)
def style(context: typer.Context, games: Games, plot: Plot = None, as_json: Json = False) -> None:
    """Show how the style of play changes over time.

    In Go it measures captures, ko fights, the height of moves, local replies, length and results.
    """
    from goleague.league.display.analyses import print_style

    check_plot(plot)
    show(league.style(games, selection_from(context)), print_style, plot, as_json)
