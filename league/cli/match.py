"""`league match`, which plays two players against each other."""

from pathlib import Path
from typing import Annotated

import typer

from goleague import league
from goleague.league.cli import options
from goleague.league.cli.help import argument, group, output
from goleague.league.cli.output import GAMES_ARE_KEPT, Json, Plot, print_json, stopped, to_json
from goleague.league.cli.output_files import OUT_FILE_HELP, OutputFiles, Table

_EXIT_CODES = {"H0": 3, "reject": 3, "undecided": 4}
_ONLY_FOR_EVEN_GAMES = ("komi", "book", "book_moves", "book_order", "book_start", "opening")
"""The keys of a settings file that a handicap match ignores."""

_test = group("Pass or fail")


@options.explains_players
@options.with_flags(options.PLAY_FLAGS)
def match(
    context: typer.Context,
    a: Annotated[str, argument("A", "The PLAYER to test. All results are from its side.")],
    b: Annotated[str, argument("B", "The PLAYER that A plays against.")],
    sprt: Annotated[
        tuple[float, float] | None,
        _test(
            "ELO0 ELO1",
            "Play until a sequential test decides whether A leads by ELO0 (it fails) or by ELO1 "
            "(it passes), as in --sprt 0 35. Default: no test.",
        ),
    ] = None,
    alpha: Annotated[
        float, _test("P", "The probability that --sprt passes a lead of only ELO0. Default: 0.05.")
    ] = 0.05,
    beta: Annotated[
        float, _test("P", "The probability that --sprt fails a lead of ELO1. Default: 0.05.")
    ] = 0.05,
    sprt_model: Annotated[
        str,
        _test(
            "NAME", "The Elo of --sprt: logistic, or normalised as in fastchess. Default: logistic."
        ),
    ] = "logistic",
    gate: Annotated[
        float | None,
        _test(
            "SHARE",
            "Pass A if it takes more than this share of the points, as in --gate 0.55. "
            "Default: no gate.",
        ),
    ] = None,
    handicap: Annotated[
        int,
        options.rules(
            "N",
            "In Go, give A Black and N stones, from 2 to 9, in fixed placement in every game. Komi "
            "is then 0.5 unless you give --komi. Default: 0, for even games.",
        ),
    ] = 0,
    games: Annotated[
        int | None,
        options.schedule(
            "N", "Play at most N games. Default: 100, or 400 with --gate, or 100,000 with --sprt."
        ),
    ] = None,
    out: Annotated[
        Path | None,
        output(
            "LEAGUE",
            "Keep the games in this folder, so that the match can be resumed. "
            f"{OUT_FILE_HELP} Default: they are discarded.",
        ),
    ] = None,
    table: Table = None,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Play two players against each other, and estimate the Elo difference.

    The exit status is 3 if A fails --sprt or --gate, and 4 if --sprt is undecided at the last game.
    """
    from goleague.league.cli.match_results import print_match
    from goleague.league.display.terminal import make_console

    files = OutputFiles.take_from(context)
    ignored = (*options.ONLY_FOR_RUN, *(_ONLY_FOR_EVEN_GAMES if handicap else ()))
    settings = options.settings_from(context, ignored=ignored)
    try:
        result = league.match(
            a,
            b,
            settings,
            sprt=sprt,
            alpha=alpha,
            beta=beta,
            sprt_model=sprt_model,
            gate=gate,
            handicap=handicap,
        )
    except KeyboardInterrupt:
        stopped(
            GAMES_ARE_KEPT
            if settings.out
            else "With --out, a match keeps its games and can be resumed."
        )
    if as_json:
        print_json(to_json(result))
    else:
        print_match(make_console(), result)
    files.write(result)
    raise typer.Exit(_EXIT_CODES.get(result.verdict, 0))
