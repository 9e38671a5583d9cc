"""`league scale`, which rates players at several search budgets."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from goleague import league
from goleague.league.cli import options
from goleague.league.cli.help import argument, output
from goleague.league.cli.output import GAMES_ARE_KEPT, Json, Plot, print_json, stopped, to_json
from goleague.league.cli.output_files import OUT_FILE_HELP, OutputFiles, Table
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.validation import OneOf, check

_Number = TypeVar("_Number", int, float)


@options.explains_players
@options.with_flags(options.PLAY_FLAGS, without=["visits", "seconds", "tc", "byoyomi", "opening"])
def scale(
    context: typer.Context,
    players: Annotated[
        list[str],
        argument(
            "PLAYER...",
            "The players to measure: checkpoints, rollout, stockfish, katago@model=FILE, or the "
            "name of an --engine. One for Go needs {visits}, {seconds} or {threads} in its "
            "command.",
        ),
    ],
    by_visits: Annotated[
        list[str] | None,
        options.search(
            "N,N,...",
            "The budgets, in search visits or an engine's nodes per move. Default: 2,8,32,128.",
            "--visits",
        ),
    ] = None,
    by_seconds: Annotated[
        list[str] | None,
        options.search(
            "S,S,...", "The budgets, in seconds per move. Default: those of --visits.", "--seconds"
        ),
    ] = None,
    threads: Annotated[
        list[str] | None,
        options.search(
            "N,N,...",
            "Search threads, for katago, leelaz, a UCI or USI engine or an --engine with "
            "{threads}. Several are the budgets, or give a curve each beside several --visits or "
            "--seconds. Default: 1.",
        ),
    ] = None,
    baseline: Annotated[
        list[str] | None,
        options.players("PLAYER", "Add a player whose budget does not vary. Default: none."),
    ] = None,
    games: options.Games = None,
    precision: options.Precision = None,
    schedule: options.Schedule = None,
    out: Annotated[
        Path | None,
        output(
            "LEAGUE",
            "The folder that keeps the games. Default: data/games/<first player>-by-visits, or "
            f"-by-seconds or -by-threads. {OUT_FILE_HELP}",
        ),
    ] = None,
    table: Table = None,
    plot: Plot = None,
    against: Annotated[
        str | None,
        output(
            "COST",
            "What --plot sets Elo against: positions (a second), or the seconds, cpu (seconds), "
            "gpu (seconds) or joules of a move. Default: the budget.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Rate players at several search budgets, and give their Elo per doubling and their costs."""
    from goleague.analysis.costs import COST_AXES
    from goleague.league.cli.scale_results import print_scaling
    from goleague.league.display.terminal import make_console

    files = OutputFiles.take_from(context)
    check("against", against, Annotated[str | None, OneOf(("budget", *COST_AXES))])
    if against and not files.plot:
        raise LeagueError("--against chooses an axis of the figure. Add --plot FILE.")
    settings = options.settings_from(context, ignored=options.ONLY_FOR_RUN)
    visits, seconds = (
        _parse_numbers(by_visits, int, "--visits"),
        _parse_numbers(by_seconds, float, "--seconds"),
    )
    counts = _parse_numbers(threads, int, "--threads")
    try:
        scaling = league.scale(players, settings, visits=visits, seconds=seconds, threads=counts)
    except KeyboardInterrupt:
        stopped(GAMES_ARE_KEPT)
    if as_json:
        curves = {"points": scaling.points.to_dicts(), "slopes": scaling.slopes.to_dicts()}
        print_json({"unit": scaling.unit} | curves | to_json(scaling.standings))
    else:
        print_scaling(make_console(), scaling)
    files.write(scaling, against=against)


def _parse_numbers(
    texts: list[str] | None, kind: Callable[[str], _Number], flag: str
) -> list[_Number]:
    written = " ".join(texts or ())
    try:
        return [kind(word) for word in written.replace(",", " ").split()]
    except ValueError as error:
        raise LeagueError(f"{flag} takes numbers such as 2,8,32; not {written!r}.") from error
