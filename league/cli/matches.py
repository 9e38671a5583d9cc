"""The commands that answer one question about named players: `match` and `scale`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from goleague import league
from goleague.league.cli import options
from goleague.league.cli.options import how, length, who
from goleague.league.cli.output import KEPT, Json, print_json, stopped, to_json
from goleague.selfplay.core.errors import LeagueError

_EXIT_CODES = {"H0": 3, "reject": 3, "undecided": 4}

_Number = TypeVar("_Number", int, float)


def match(
    context: typer.Context,
    a: Annotated[str, typer.Argument(metavar="A", help=f"{options.PLAYERS}.", show_default=False)],
    b: Annotated[str, typer.Argument(metavar="B", help="Its opponent.", show_default=False)],
    games: Annotated[
        int | None, length("N", "Default: 100; 400 for a gate; up to 100,000 for an SPRT.")
    ] = None,
    sprt: Annotated[
        tuple[float, float] | None, length("ELO0 ELO1", "Test which of two gaps A leads by.")
    ] = None,
    alpha: Annotated[float, length("P", "The risk of passing at ELO0. Default: 0.05.")] = 0.05,
    beta: Annotated[float, length("P", "The risk of failing at ELO1. Default: 0.05.")] = 0.05,
    gate: Annotated[float | None, length("SHARE", "Promote A above this, such as 0.55.")] = None,
    out: Annotated[Path | None, length("LEAGUE", "Keep the games here, and resume.")] = None,
    seed: options.Seed = None,
    config: options.Config = None,
    loader: options.Loader = None,
    check: options.Check = None,
    engine: options.Engine = None,
    referee: options.Referee = None,
    size: options.Size = None,
    komi: options.Komi = None,
    ko: options.Ko = None,
    suicide: options.Suicide = None,
    visits: options.MatchVisits = None,
    seconds: options.Seconds = None,
    search: options.Search = None,
    resign: options.Resign = None,
    book: options.Book = None,
    book_moves: options.BookMoves = None,
    opening: options.Opening = None,
    workers: options.Workers = None,
    device: options.Device = None,
    ray: options.Ray = None,
    float32: options.Float32 = None,
    gpu_memory: options.GpuMemory = None,
    move_timeout: options.MoveTimeout = None,
    engine_games: options.EngineGames = None,
    as_json: Json = False,
) -> None:
    """Play A against B. Exits with 3 if A fails a test, and with 4 if that stays undecided."""
    from goleague.league.display.matches import print_match
    from goleague.league.display.terminal import make_console

    settings = options.settings_from(context, ignored=options.OF_THE_FILES_RUN)
    try:
        result = league.match(a, b, settings, sprt=sprt, alpha=alpha, beta=beta, gate=gate)
    except KeyboardInterrupt:
        stopped(KEPT if out else "With --out, a match keeps its games and can be resumed.")
    if as_json:
        print_json(to_json(result))
    else:
        print_match(make_console(), result)
    raise typer.Exit(_EXIT_CODES.get(result.verdict, 0))


def scale(
    context: typer.Context,
    players: Annotated[
        list[str],
        typer.Argument(
            metavar="PLAYER...",
            help="A checkpoint, rollout, katago@model=FILE, or an --engine with {visits} or "
            "{seconds} in its command.",
            show_default=False,
        ),
    ],
    by_visits: Annotated[
        list[str] | None, how("N,N,...", "A move. Default: 2,8,32,128.", "--visits")
    ] = None,
    by_seconds: Annotated[
        list[str] | None, how("S,S,...", "A move, in place of visits.", "--seconds")
    ] = None,
    search: options.Search = None,
    resign: options.Resign = None,
    book: options.Book = None,
    book_moves: options.BookMoves = None,
    baseline: Annotated[list[str] | None, who("PLAYER", "A fixed landmark. Repeatable.")] = None,
    loader: options.Loader = None,
    check: options.Check = None,
    engine: options.Engine = None,
    referee: options.Referee = None,
    size: options.Size = None,
    komi: options.Komi = None,
    ko: options.Ko = None,
    suicide: options.Suicide = None,
    out: Annotated[
        Path | None, length("LEAGUE", "Default: data/games/<first player>-by-visits.")
    ] = None,
    precision: options.Precision = None,
    games: options.Games = None,
    schedule: options.Schedule = None,
    seed: options.Seed = None,
    config: options.Config = None,
    workers: options.Workers = None,
    device: options.Device = None,
    ray: options.Ray = None,
    float32: options.Float32 = None,
    gpu_memory: options.GpuMemory = None,
    move_timeout: options.MoveTimeout = None,
    engine_games: options.EngineGames = None,
    as_json: Json = False,
) -> None:
    """Rate players at several budgets on one scale, and give their Elo per doubling."""
    from goleague.league.display.matches import print_scaling
    from goleague.league.display.terminal import make_console

    settings = options.settings_from(context, ignored=options.OF_THE_FILES_RUN)
    visits, seconds = _numbers(by_visits, int, "--visits"), _numbers(by_seconds, float, "--seconds")
    try:
        scaling = league.scale(players, settings, visits=visits, seconds=seconds)
    except KeyboardInterrupt:
        stopped(KEPT)
    if as_json:
        curves = {"points": scaling.points.to_dicts(), "slopes": scaling.slopes.to_dicts()}
        print_json({"unit": scaling.unit} | curves | to_json(scaling.standings))
    else:
        print_scaling(make_console(), scaling)


def _numbers(texts: list[str] | None, kind: Callable[[str], _Number], flag: str) -> list[_Number]:
    written = " ".join(texts or ())
    try:
        return [kind(word) for word in written.replace(",", " ").split()]
    except ValueError as error:
        raise LeagueError(f"{flag} takes numbers such as 2,8,32; not {written!r}.") from error
