"""The commands that answer one question about named players: `match` and `scale`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from goleague import league
from goleague.league.cli import options
from goleague.league.cli.help import argument, group, output
from goleague.league.cli.output import GAMES_ARE_KEPT, Json, print_json, stopped, to_json
from goleague.selfplay.core.errors import LeagueError

_EXIT_CODES = {"H0": 3, "reject": 3, "undecided": 4}

_Number = TypeVar("_Number", int, float)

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
    gate: Annotated[
        float | None,
        _test(
            "SHARE",
            "Pass A if it takes more than this share of the points, as in --gate 0.55. "
            "Default: no gate.",
        ),
    ] = None,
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
            "Default: they are discarded.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Play two players against each other, and estimate the Elo difference.

    The exit status is 3 if A fails --sprt or --gate, and 4 if --sprt is undecided at the last game.
    """
    from goleague.league.cli.match_results import print_match
    from goleague.league.display.terminal import make_console

    settings = options.settings_from(context, ignored=options.ONLY_FOR_RUN)
    try:
        result = league.match(a, b, settings, sprt=sprt, alpha=alpha, beta=beta, gate=gate)
    except KeyboardInterrupt:
        stopped(
            GAMES_ARE_KEPT if out else "With --out, a match keeps its games and can be resumed."
        )
    if as_json:
        print_json(to_json(result))
    else:
        print_match(make_console(), result)
    raise typer.Exit(_EXIT_CODES.get(result.verdict, 0))


@options.explains_players
@options.with_flags(options.PLAY_FLAGS, without=["visits", "seconds", "opening"])
def scale(
    context: typer.Context,
    players: Annotated[
        list[str],
        argument(
            "PLAYER...",
            "The players to measure: checkpoints, rollout, katago@model=FILE, or the name of an "
            "--engine whose command has {visits} or {seconds} in it.",
        ),
    ],
    by_visits: Annotated[
        list[str] | None,
        options.search(
            "N,N,...", "The budgets, in search visits per move. Default: 2,8,32,128.", "--visits"
        ),
    ] = None,
    by_seconds: Annotated[
        list[str] | None,
        options.search(
            "S,S,...", "The budgets, in seconds per move. Default: those of --visits.", "--seconds"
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
            "-by-seconds.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Rate players at several search budgets, and give their Elo gain per doubling."""
    from goleague.league.cli.match_results import print_scaling
    from goleague.league.display.terminal import make_console

    settings = options.settings_from(context, ignored=options.ONLY_FOR_RUN)
    visits, seconds = (
        _parse_numbers(by_visits, int, "--visits"),
        _parse_numbers(by_seconds, float, "--seconds"),
    )
    try:
        scaling = league.scale(players, settings, visits=visits, seconds=seconds)
    except KeyboardInterrupt:
        stopped(GAMES_ARE_KEPT)
    if as_json:
        curves = {"points": scaling.points.to_dicts(), "slopes": scaling.slopes.to_dicts()}
        print_json({"unit": scaling.unit} | curves | to_json(scaling.standings))
    else:
        print_scaling(make_console(), scaling)


def _parse_numbers(
    texts: list[str] | None, kind: Callable[[str], _Number], flag: str
) -> list[_Number]:
    written = " ".join(texts or ())
    try:
        return [kind(word) for word in written.replace(",", " ").split()]
    except ValueError as error:
        raise LeagueError(f"{flag} takes numbers such as 2,8,32; not {written!r}.") from error
