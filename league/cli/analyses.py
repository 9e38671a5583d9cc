"""The commands that study games: `openings`, `joseki` and `style`."""

from collections.abc import Callable
from dataclasses import fields
from functools import partial
from typing import Annotated, Any

import typer

from goleague import league
from goleague.league.cli import selecting
from goleague.league.cli.options import group
from goleague.league.cli.output import Json, Plot, check_plot, show
from goleague.league.cli.selecting import Games, Reference, selection_from

_which, _dates = group("Which lines"), group("Dates and changes")


def _lines_command(name: str, summary: str) -> Callable[..., None]:
    def command(
        context: typer.Context,
        games: Games,
        length: Annotated[int | None, _which("L", "Only lines of so many moves, up to 20.")] = None,
        top: Annotated[int, _which("K", "How many. Default: 10.")] = 10,
        sort: Annotated[
            str | None, _which("NAME", "interest (default), count (default with --length) or time.")
        ] = None,
        line: Annotated[
            str | None, _which("MOVES", "This line and its continuations, such as 'D4 C3'.")
        ] = None,
        known: Annotated[bool, _which(None, "Every line that has a name.", "--known")] = False,
        transpositions: Annotated[
            bool, _which(None, "Add positions, with their move orders.", "--transpositions")
        ] = False,
        reference: Reference = None,
        after: Annotated[str | None, _dates("TIME", "What changed after this.")] = None,
        between: Annotated[
            tuple[str, str] | None, _dates("TIME TIME", "Compare these, such as 2010..2015 2020.")
        ] = None,
        adoption: Annotated[
            float, _dates("SHARE", "That makes a line adopted. Default: 0.01.")
        ] = 0.01,
        by: selecting.By = None,
        periods: selecting.Periods = None,
        size: selecting.Size = None,
        source: selecting.Source = None,
        run: selecting.Run = None,
        player: selecting.Player = None,
        since: selecting.Since = None,
        until: selecting.Until = None,
        plot: Plot = None,
        as_json: Json = False,
    ) -> None:
        from goleague.analysis.openings.sequences import OpeningQuery
        from goleague.league.display.sequences import print_sequences

        check_plot(plot)
        question: dict[str, Any] = {f.name: context.params[f.name] for f in fields(OpeningQuery)}
        report = getattr(league, name)(
            games, selection_from(context), reference=reference or None, **question
        )
        show(report, partial(print_sequences, changes_first=bool(after or between)), plot, as_json)

    command.__name__, command.__doc__ = name, summary
    return command


openings = _lines_command("openings", "Count and date whole-board openings, under symmetry.")
joseki = _lines_command("joseki", "Find and date corner sequences; under 13×13, whole-board lines.")


def style(
    context: typer.Context,
    games: Games,
    by: selecting.By = None,
    periods: selecting.Periods = None,
    size: selecting.Size = None,
    source: selecting.Source = None,
    run: selecting.Run = None,
    player: selecting.Player = None,
    since: selecting.Since = None,
    until: selecting.Until = None,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Show captures, ko fights, height, local answers, length and results over time."""
    from goleague.league.display.analyses import print_style

    check_plot(plot)
    show(league.style(games, selection_from(context)), print_style, plot, as_json)
